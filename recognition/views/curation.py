"""Labelling at length: imports and the review queue."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone

from carsite.accounts.roles import curator_required
from carsite.vision.images import ImageError
from recognition import cards, imports, services
from recognition.filters import PhotoFilter
from recognition.forms import LabelForm
from recognition.models import Photo
from recognition.sheets import SheetError, read_sheet
from recognition.views.common import counted, filters_of, grid_url, refusals_shown, say_spared
from reconstruction.models import CarModel
from reconstruction.web import cleaned, curator_action, query_id, sent_file

REVIEW_CHOICES = 5


@curator_required
def import_page(request: HttpRequest) -> HttpResponse:
    """Previews, and applies when asked. The file stays in the page's form between the two."""
    seen, by_folder, plan, error = timezone.now(), "folders" in request.GET, None, ""
    try:
        if by_folder:
            plan = imports.match_folders()
        elif request.method == "POST":
            plan = imports.match_sheet(read_sheet(sent_file(request)))
    except (ImageError, SheetError) as refusal:
        error = str(refusal)
    if plan is None or "apply" not in request.POST:
        context = {"by_folder": by_folder, "plan": plan, "error": error, "seen": seen}
        replaced = {"replaced": plan and not by_folder and imports.replaced_labels(plan)}
        return render(request, "recognition/import.html", context | replaced)
    with refusals_shown(request):
        spared = imports.apply(plan, cleaned(LabelForm(request.POST))["seen"])
        messages.success(request, f"Updated {counted(plan.photo_count - spared)}.")
        say_spared(request, spared)
    return redirect("recognition:listings" if plan.listing_count else "recognition:photos")


@curator_required
def review(request: HttpRequest) -> HttpResponse:
    seen, filters, skipped = (
        timezone.now(),
        PhotoFilter(request.GET),
        query_id(request, "skip") or 0,
    )
    queue = cards.to_review(filters.photos() if filters.is_valid() else Photo.objects.none())
    count = queue.count()
    first = queue.values_list("pk", flat=True)[min(skipped, count) :][:1]  # ids sort quickest
    shown = cards.photo_cards(cards.photos().filter(pk__in=list(first)), best_only=False)
    context = {
        "card": shown[0] if shown else None,
        "choices": shown[0].cars[0].candidates[:REVIEW_CHOICES] if shown else [],
        "left": max(count - skipped, 0),
        "skipped": min(skipped, count),
        "last": cards.photos().filter(cards.LABELLED, pk=query_id(request, "last") or 0).first(),
        "names": CarModel.objects.values_list("name", flat=True),
        "narrowed": filters_of(request).keys() - {"sort"},
        "grid_url": grid_url(request),
        "seen": seen,
    }
    return render(request, "recognition/review.html", context)


@curator_action
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    """A blank name undoes a decision, which puts the photo back in its place in the queue."""
    place = filters_of(request) | {"skip": query_id(request, "skip") or 0}
    with refusals_shown(request):
        fields = cleaned(LabelForm(request.POST))
        services.set_label(get_object_or_404(Photo, pk=pk), fields["name"], fields["seen"])
        place["last"] = pk
    return redirect(reverse("recognition:review", query=place))
