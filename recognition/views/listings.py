"""The listings with their verdicts, and each listing's page."""

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from recognition import cards, checks, intake, listing_index, listings, services
from recognition.forms import NameForm
from recognition.models import Listing, Photo
from recognition.views.common import refusals_shown
from reconstruction import files
from reconstruction.models import Build, CarModel
from reconstruction.web import cleaned, curator_action, page_of, search_words

TABS = {
    "all": "All",
    "flagged": "Flagged",
    "mismatch": "Failed claims",
    "mixed": "Mixed cars",
    "unsure": "Unsure",
    "unusable": "No usable photo",
}


def _searched(request: HttpRequest) -> listing_index.Index:
    return listing_index.current().searched(search_words(request))


def _tab(request: HttpRequest) -> str:
    return show if (show := request.GET.get("show", "")) in TABS else "all"


@require_safe
def listing_list(request: HttpRequest) -> HttpResponse:
    busy = services.count_active_jobs()
    found, show = _searched(request), _tab(request)
    tally = found.tally()
    context = {
        "page": page_of(request, found.having(show)),
        "tabs": [
            (key, title, sum(tally[verdict] for verdict in listing_index.meant_by(key)))
            for key, title in TABS.items()
        ],
        "show": show,
        "busy": busy,
        "waiting": tally["waiting"],
        "stale": services.count_stale(),
        "zips": intake.recent_zips(),
        "has_models": Build.objects.serving().exists(),
    }
    return render(request, "recognition/listings.html", context)


@require_safe
def export(request: HttpRequest) -> FileResponse:
    shown = _searched(request).having(_tab(request))
    return files.download(checks.checks_csv(shown, request.build_absolute_uri("/")), "listings.csv")


def listing_page(request: HttpRequest, pk: int) -> HttpResponse:
    check = checks.check_listing(get_object_or_404(Listing, pk=pk))
    shown = cards.photo_cards(cards.photos().filter(listings=pk).order_by("pk"))
    strays, agreeing = ({shot.photo for shot in each} for each in (check.strays, check.agreeing))
    groups = {
        "Another car": [card for card in shown if card.photo.pk in strays],
        "The car": [card for card in shown if card.photo.pk in agreeing],
        "Not counted": [card for card in shown if card.photo.pk not in strays | agreeing],
    }
    context = {
        "check": check,
        "groups": {title: group for title, group in groups.items() if group},
        "names": CarModel.objects.values_list("name", flat=True),
    }
    return render(request, "recognition/listing.html", context)


@curator_action
def claim(request: HttpRequest, pk: int) -> HttpResponse:
    chosen = get_object_or_404(Listing, pk=pk)
    with refusals_shown(request):
        name = cleaned(NameForm(request.POST))["name"]
        listings.set_claim(chosen, model := services.claimable(name) if name else None)
        messages.success(
            request, f"Claimed {chosen} as {model}." if model else "Dropped the claim."
        )
    return redirect(chosen)


@curator_action
def remove_photo(request: HttpRequest, pk: int, photo: int) -> HttpResponse:
    chosen = get_object_or_404(Listing, pk=pk)
    listings.remove_photo(chosen, leaving := get_object_or_404(Photo, pk=photo))
    messages.success(request, f"Took {leaving} out of {chosen}.")
    return redirect(chosen)


@curator_action
def ungroup(request: HttpRequest, pk: int) -> HttpResponse:
    chosen = get_object_or_404(Listing, pk=pk)
    listings.ungroup(chosen)
    messages.success(request, f"Ungrouped {chosen}. Its photos are kept.")
    return redirect("recognition:listings")
