"""What the history calls each action, by the name of its URL. The thing's name comes after."""

DEEDS = {
    "accounts:change_access": "changed the access of",
    "accounts:join": "joined",
    "accounts:password": "changed their password",
    "accounts:revoke": "revoked the invitation",
    "accounts:revoke_token": "revoked the token",
    "api:DELETE listings/<id>": "ungrouped the listing",
    "api:DELETE listings/<id>/photos/<photo>": "took a photo out of the listing",
    "api:DELETE models/<id>": "deleted",
    "api:DELETE photos/<id>": "deleted",
    "api:DELETE sequences/<id>": "deleted a sequence of",
    "api:PATCH listings/<id>": "changed the claim of the listing",
    "api:PATCH models/<id>": "edited",
    "api:PATCH photos/<id>": "edited",
    "api:POST jobs/<id>/cancel": "cancelled",
    "api:POST jobs/<id>/retry": "retried",
    "api:POST listings": "grouped photos as the listing",
    "api:POST photos": "added",
    "api:POST photos/<id>/rerun": "re-ran",
    "api:POST recognize": "recognised",
    "api:POST sequences/<id>/build": "rebuilt",
    "api:POST sheets": "imported a sheet",
    "api:POST uploads": "uploaded a turn of",
    "dashboard:purge": "emptied the bin",
    "dashboard:restore": "restored",
    "dashboard:samples": "loaded the sample cars",
    "jobs:cancel": "cancelled",
    "jobs:retry": "retried",
    "recognition:add": "added",
    "recognition:claim": "changed the claim of",
    "recognition:decide": "reviewed",
    "recognition:delete": "deleted",
    "recognition:draw_box": "drew a box on",
    "recognition:erase_box": "took a box off",
    "recognition:import": "imported labels and claims",
    "recognition:label": "labelled",
    "recognition:listing_claim": "changed the claim of the listing",
    "recognition:listing_remove": "took a photo out of the listing",
    "recognition:listing_ungroup": "ungrouped the listing",
    "recognition:rerun": "re-ran",
    "recognition:rerun_stale": "re-ran the stale photos",
    "reconstruction:commit": "uploaded a turn of",
    "reconstruction:delete": "deleted",
    "reconstruction:delete_sequence": "deleted a sequence of",
    "reconstruction:edit": "edited",
    "reconstruction:exclude": "changed the use of",
    "reconstruction:flip": "flipped the front of",
    "reconstruction:rebuild": "rebuilt",
    "reconstruction:replace_mask": "corrected the mask of",
    "reconstruction:undo_mask": "undid a correction to the mask of",
    "studies:activate": "activated the verifier of",
    "studies:add_to_set": "added a photo to a set",
    "studies:delete": "deleted",
    "studies:delete_set": "deleted the set",
    "studies:new": "started",
    "studies:repeat": "repeated",
    "studies:rerun": "re-ran",
    "studies:roll_back": "rolled back the verifier of",
}

# The message that confirms these says it best: “Labelled 12 photos as Kia K9.”
AS_CONFIRMED = {"accounts:people", "accounts:tokens", "recognition:bulk", "studies:import_poses"}

# These write rows, but change nothing that others see, or lead to an action that does.
UNRECORDED = {
    "accounts:login",
    "accounts:logout",
    "reconstruction:add_part",
    "reconstruction:start_upload",
}


def deed(action: str, confirmation: str, *, has_thing: bool) -> str:
    """An action with no wording here is recorded all the same, under its URL's name."""
    if action in DEEDS:
        return DEEDS[action]
    if action in AS_CONFIRMED and confirmation:
        return confirmation[0].lower() + confirmation[1:].removesuffix(".")
    words = action.partition(":")[2].replace("_", " ")
    return f"used “{words}” on" if has_thing else f"used “{words}”"
