import csv
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from carsite.dashboard import bin, merging
from recognition import listing_index, listings, rulings, services
from recognition.checks import TITLES
from recognition.models import UNJUDGED, Listing, Photo
from reconstruction.models import Sequence
from reconstruction.services import delete_model, delete_sequence, find_model
from tests.reconstruction.commands import run
from tests.reconstruction.toys import noise


@pytest.fixture(autouse=True)
def models(built, matcher):
    built("Kia K9"), built("Omoda C5")


@pytest.fixture
def lot(tmp_path):
    for seed, name in enumerate(["a/1.png", "a/2.png", "b/1.png"]):
        (tmp_path / "lot" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "lot" / name).write_bytes(noise(seed))
    return tmp_path / "lot"


@pytest.fixture
def mixed(recognised):
    for seed, model in enumerate(["Kia K9", "Kia K9", "Omoda C5"]):
        listing = listings.file_under(recognised(seed, f"{seed}.png", {model: 0.99}), "=Lot")
    return listing


def verdicts():
    """As stored, and not as the checks work them out."""
    index = listing_index.current()
    return {check.name: verdict for verdict in TITLES for check in index.having(verdict)}


def drop(curator, seed, path, **fields):
    file = SimpleUploadedFile("any.png", noise(seed))
    curator.post("/photos/add/", {"file": file, "path": path, **fields})


def test_the_command_gives_each_folder_one_line(lot):
    lines = run("recognize", lot, "--listings", "--claim", "omoda c5", "--json").lines
    assert [(each["listing"], each["verdict"], each["usable"]) for each in lines] == [
        ("lot/a", "mismatch", 2),
        ("lot/b", "mismatch", 1),
    ]
    assert lines[1]["photos"][0]["photo"] == str(lot / "b/1.png")


def test_an_unreadable_photo_fails_the_command_but_not_its_listing(lot):
    (lot / "b/2.png").write_bytes(b"")
    result = run("recognize", lot / "b", "--listings")
    assert result.lines[0] == "b: consistent (seen as Kia K9, 1 usable)"
    assert result.failure == "1 of 1 failed."


def test_the_command_follows_a_sheet_and_goes_on_past_its_bad_rows(lot):
    rows = ["Photo;Listing;Claim", "A\\1.PNG;x;", "2;X;kia k9", "b/1.png;;Omoda C5"]
    rows += ["1.png;y;", "b/1.png;x;Omoda C5", "a/1.png;z;Kia K8"]
    (lot / "stock.csv").write_text("\n".join(rows), "utf-16")

    result = run("recognize", "--csv", lot / "stock.csv", "--json")

    assert [(each["listing"], each["verdict"]) for each in result.lines] == [
        ("x", "match"),
        (None, "mismatch"),
    ]
    assert result.lines[0]["photos"][0]["claim"]["verdict"] == "match"
    assert "Line 5 is skipped. 2 photos are named" in result.progress
    assert "Line 6 is skipped. Line 3 says Kia K9" in result.progress
    assert "Line 7 is skipped. No model is named" in result.progress
    assert result.failure == "Skipped 3 of the inputs, as said above."


def test_dropped_folders_become_listings_that_may_share_a_photo(curator, run_jobs):
    for seed, path in [(0, "lot/a/1.png"), (1, "lot/a/logo.png"), (1, "lot/b/logo.png")]:
        drop(curator, seed, path, by_folder="on")
    assert verdicts() == {"lot/a": "waiting", "lot/b": "waiting"}
    run_jobs()
    found = listing_index.current()
    assert [len(check.shots) for check in found] == [1, 2]
    assert set(verdicts().values()) == {"consistent"}


def test_a_sheet_is_previewed_and_then_its_claims_are_checked(curator, run_jobs):
    drop(curator, 0, "lot/a/1.png"), drop(curator, 1, "lot/b/1.png")
    run_jobs()

    def send(**fields):
        sheet = b"photo,listing,claim\na/1.png,A,kia k9\nb/1.png,B,Omoda C5\nc/1.png,C,"
        return curator.post("/photos/import/", {"file": SimpleUploadedFile("s", sheet), **fields})

    preview = send().text
    assert "2 photos matched, in 2 listings. 1 row will be skipped." in preview
    assert "<td>kia k9</td><td>Kia K9</td>" in preview
    assert not Listing.objects.exists()

    send(apply="")
    run_jobs()
    assert verdicts() == {"A": "match", "B": "mismatch"}
    assert [photo.answer.verdict for photo in Photo.objects.all()] == ["mismatch", "match"]
    assert not services.unchecked_claims()


def test_flagged_listings_and_lone_claims_are_listed_and_exported(viewer, mixed, recognised):
    listings.file_under(recognised(3), "Sound")
    listings.file_under(lone := recognised(4, "lone.png"), "Sound")
    Photo.objects.filter(pk=lone.pk).update(claim=services.claimable("Kia K9"))

    page = viewer.get("/listings/", {"show": "flagged"}).context["page"]
    export = viewer.get("/listings.csv", {"show": "flagged"}).getvalue().decode("utf-8-sig")

    assert [check.name for check in page] == ["=Lot", "lone.png"]
    rows = csv.DictReader(StringIO(export))
    assert [(row["listing"], row["verdict"], row["stray photos"]) for row in rows] == [
        ("'=Lot", "mixed", "2.png (Omoda C5)"),
        ("lone.png", "mismatch", ""),
    ]


@pytest.mark.parametrize(
    "mend", ["/photos/{photo}/label/", "/photos/{photo}/delete/", "{listing}remove/{photo}/"]
)
def test_the_verdict_follows_a_stray_s_label_deletion_or_removal(curator, mixed, mend):
    url = mixed.get_absolute_url()
    (stray,) = curator.get(url).context["groups"]["Another car"]
    curator.post(mend.format(photo=stray.photo.pk, listing=url), {"name": "Kia K9"})
    assert verdicts() == {"=Lot": "consistent"}


def test_a_listing_s_claim_can_be_set_and_taken_away(curator, recognised, run_jobs):
    url = listings.file_under(recognised(), "A").get_absolute_url()
    for name, verdict in [("Omoda C5", "mismatch"), ("Kia K8", "mismatch"), ("", "")]:
        curator.post(url + "claim/", {"name": name})
        run_jobs()
        assert Photo.objects.get().answer.verdict == verdict
        assert verdicts() == {"A": verdict or "consistent"}


def test_a_sheet_gives_claims_to_whole_folders_by_their_last_name(curator, lot, run_jobs):
    sheet = b"photo,listing,model\n,A,Omoda C5\nb/1.png,b,Kia K9\n,c,Kia K9"
    run("recognize", lot, "--listings")
    curator.post("/photos/import/", {"file": SimpleUploadedFile("s", sheet), "apply": ""})
    run_jobs()
    assert verdicts() == {"lot/a": "mismatch", "lot/b": "match"}

    (lot / "stock.csv").write_text("listing,model\nA,Kia K9\nc,Kia K9")
    result = run("recognize", "--csv", lot / "stock.csv")
    assert result.lines[0] == "A: match (seen as Kia K9, claimed as Kia K9, 2 usable)"
    assert "Line 3 is skipped. No folder is named “c”." in result.progress


def test_a_remembered_verdict_follows_labels_the_bin_and_new_answers(built, recognised, matcher):
    kia, _ = built("Kia K9").car_model, built("Omoda C5", seed=1)
    first, second = recognised(0), recognised(1)
    for photo in (first, second):
        listings.file_under(photo, "A17", kia)
    seen = [verdicts()["A17"]]
    for change in (
        lambda: services.set_label(second, "other"),
        lambda: services.delete_photo(second),
        lambda: recognised(0, probabilities={"Omoda C5": 0.97}),
    ):
        change()
        seen.append(verdicts()["A17"])
    assert seen == ["match", "mixed", "match", "mismatch"]


def test_a_verdict_follows_a_merge_and_its_undoing(mixed):
    omoda, kia = find_model("Omoda C5"), find_model("Kia K9")
    assert verdicts() == {"=Lot": "mixed"}
    merging.merge_models(omoda, kia)
    assert verdicts() == {"=Lot": "consistent"}
    omoda.refresh_from_db()
    bin.restore(omoda)
    assert verdicts() == {"=Lot": "mixed"}


def test_a_verdict_follows_a_merge_of_models_whose_candidates_were_purged(mixed, built):
    for seed, sequence in enumerate(Sequence.objects.all(), 5):
        built(sequence.car_model.name, seed)
        delete_sequence(sequence)
    bin.empty()
    assert verdicts() == {"=Lot": "mixed"}
    merging.merge_models(find_model("Omoda C5"), find_model("Kia K9"))
    assert verdicts() == {"=Lot": "consistent"}


def test_a_verdict_follows_the_purge_of_the_sequences_that_left_it_in_doubt(recognised):
    for seed, doubt in enumerate([(0.6, 0.4), (0.4, 0.6)]):
        probabilities = dict(zip(["Kia K9", "Omoda C5"], doubt, strict=True))
        listings.file_under(recognised(seed, f"{seed}.png", probabilities), "A")
    assert verdicts() == {"A": "consistent"}
    for sequence in Sequence.objects.all():
        delete_sequence(sequence)
    bin.empty()
    assert verdicts() == {"A": "mixed"}


def test_a_verdict_follows_a_photo_that_is_purged_before_anyone_looks(mixed):
    assert verdicts() == {"=Lot": "mixed"}
    services.delete_photo(mixed.photos.get(name="2.png"))
    bin.empty()
    assert verdicts() == {"=Lot": "consistent"}


def test_a_verdict_follows_the_purge_of_the_claimed_model(recognised):
    listing = listings.file_under(recognised(0, "0.png", {"Kia K9": 0.99}), "A")
    Listing.objects.filter(pk=listing.pk).update(claim=find_model("Omoda C5"))
    assert verdicts() == {"A": "mismatch"}
    delete_model(find_model("Omoda C5"))
    bin.empty()
    assert verdicts() == {"A": "consistent"}


def test_a_claimed_photo_is_listed_only_while_no_listing_makes_its_claim(recognised, run_jobs):
    services.set_claim(photo := recognised(0, "0.png", {"Kia K9": 0.99}), "Kia K9")
    run_jobs()
    assert verdicts() == {"0.png": "match"}
    listing = listings.file_under(photo, "A", photo.claim)
    assert verdicts() == {"A": "match"}
    listings.ungroup(listing)
    assert verdicts() == {"0.png": "match"}
    services.delete_photo(photo)
    assert verdicts() == {}


def test_a_listing_that_loses_its_last_photo_has_no_usable_one(recognised):
    listing = listings.file_under(photo := recognised(), "A")
    assert verdicts() == {"A": "consistent"}
    listings.remove_photo(listing, photo)
    assert verdicts() == {"A": "unusable"}


def test_listings_are_searched_by_name_and_claim_in_any_case(viewer, recognised):
    listings.file_under(recognised(0), "Škoda lot")
    listings.file_under(recognised(1), "Other lot", find_model("Kia K9"))
    for words, names in [("ŠKODA", ["Škoda lot"]), ("k9 LOT", ["Other lot"]), ("%", [])]:
        page = viewer.get("/listings/", {"q": words}).context["page"]
        assert [check.name for check in page] == names


def test_a_claimed_photo_is_found_by_its_name_in_any_case(viewer, recognised, run_jobs):
    services.set_claim(recognised(0, "Škoda (1).png"), "Kia K9")
    run_jobs()
    for words, found in [("škoda (1", 1), ("š.oda", 0)]:
        assert len(viewer.get("/listings/", {"q": words}).context["page"]) == found


def test_more_changed_listings_take_no_more_queries(recognised):
    counts = []
    for seeds in ([0], [1, 2, 3]):
        for seed in seeds:
            listings.file_under(recognised(seed), f"Lot {seed}")
        with CaptureQueriesContext(connection) as queries:
            rulings.catch_up()
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL scans any small table")
def test_the_changed_photos_are_found_by_their_index():
    assert "photos_unjudged" in Photo.with_deleted.filter(UNJUDGED).order_by().explain()
