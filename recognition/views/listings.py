"""The listings with their verdicts, and each listing's page."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from recognition import cards, checks, intake, listing_index, listings, services
from recognition.forms import NameForm
from recognition.models import Listing, Photo
from recognition.views.common import refusals_shown
from reconstruction import files
from reconstruction.models import Build, CarModel
from reconstruction.web import PAGE_SIZE, cleaned, curator_action, search_words

TABS = {
    "all": "All",
    "flagged": "Flagged",
    "mismatch": "Failed claims",
    "mixed": "Mixed cars",
    "unsure": "Unsure",
    "unusable": "No usable photo",
}


def _searched(request: HttpRequest) -> list[listing_index.Entry]:
    words = [word.casefold() for word in search_words(request)]
    return [
        entry
        for entry in listing_index.entries()
        if all(word in f"{entry.name} {entry.claim or ''}".casefold() for word in words)
    ]


def _tab(request: HttpRequest) -> str:
    return show if (show := request.GET.get("show", "")) in TABS else "all"


def listing_list(request: HttpRequest) -> HttpResponse:
    found, show = _searched(request), _tab(request)
    page = Paginator(listing_index.having(show, found), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "checks": listing_index.checks_of(page),
        "tabs": [
            (key, title, len(listing_index.having(key, found))) for key, title in TABS.items()
        ],
        "show": show,
        "waiting": len(listing_index.having("waiting", found)),
        "stale": services.count_stale(),
        "zips": intake.recent_zips(),
        "has_models": Build.objects.serving().exists(),
    }
    return render(request, "recognition/listings.html", context)


def export(request: HttpRequest) -> FileResponse:
    shown = listing_index.checks_of(listing_index.having(_tab(request), _searched(request)))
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
    chosen.delete()
    messages.success(request, f"Ungrouped {chosen}. Its photos are kept.")
    return redirect("recognition:listings")
