"""Work on many photos: imports, bulk actions and the review queue."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from carsite.accounts.roles import curator_required
from carsite.vision.images import ImageError
from recognition import cards, imports, services
from recognition.filters import PhotoFilter
from recognition.forms import NameForm
from recognition.models import Photo
from recognition.sheets import SheetError, read_sheet
from reconstruction.models import CarModel
from reconstruction.web import as_id, cleaned, curator_action, query_id, sent_file

REVIEW_CHOICES = 5


@curator_required
def import_page(request: HttpRequest) -> HttpResponse:
    """Previews, and applies when asked. The file stays in the page's form between the two."""
    by_folder, plan, error = "folders" in request.GET, None, ""
    try:
        if by_folder:
            plan = imports.match_folders()
        elif request.method == "POST":
            plan = imports.match_sheet(read_sheet(sent_file(request)))
    except (ImageError, SheetError) as refusal:
        error = str(refusal)
    if plan is None or "apply" not in request.POST:
        context = {"by_folder": by_folder, "plan": plan, "error": error}
        return render(request, "recognition/import.html", context)
    imports.apply(plan)
    messages.success(request, f"Updated {_photos(len({match.photo for match in plan.matches}))}.")
    return redirect("recognition:listings" if plan.listing_count else "recognition:photos")


@curator_action
def bulk(request: HttpRequest) -> HttpResponse:
    """Acts on the ticked photos, or on all that pass the filters in the URL."""
    try:
        messages.success(request, _act(request, _chosen(request)))
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect(reverse("recognition:photos", query=request.GET))


def _chosen(request: HttpRequest) -> QuerySet[Photo]:
    if "everything" in request.POST:
        return Photo.objects.filter(pk__in=PhotoFilter(request.GET).photos().values("pk"))
    if ticked := list(filter(None, map(as_id, request.POST.getlist("photo")))):
        return Photo.objects.filter(pk__in=ticked)
    raise ValidationError("No photo is selected. Tick some first.")


def _act(request: HttpRequest, photos: QuerySet[Photo]) -> str:
    if "delete" in request.POST:
        return f"Moved {_photos(services.delete_photos(photos))} to the bin."
    if "unlabel" in request.POST:
        return f"Took the label off {_photos(services.label_photos(photos, ''))}."
    if label := services.label_named(cleaned(NameForm(request.POST))["name"]):
        return f"Labelled {_photos(services.label_photos(photos, label))} as {label}."
    raise ValidationError("Type a model's name, or “other”.")


def _photos(count: int) -> str:
    return f"{count:,} photo{pluralize(count)}"


@curator_required
def review(request: HttpRequest) -> HttpResponse:
    queue, skipped = cards.to_review(), query_id(request, "skip") or 0
    count = queue.count()
    shown = cards.photo_cards(queue[min(skipped, count) :][:1], best_only=False)
    context = {
        "card": shown[0] if shown else None,
        "choices": shown[0].cars[0].candidates[:REVIEW_CHOICES] if shown else [],
        "left": max(count - skipped, 0),
        "skipped": min(skipped, count),
        "last": cards.photos().filter(cards.LABELLED, pk=query_id(request, "last") or 0).first(),
        "names": CarModel.objects.values_list("name", flat=True),
    }
    return render(request, "recognition/review.html", context)


@curator_action
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    """A blank name undoes a decision, which puts the photo back in its place in the queue."""
    try:
        services.set_label(get_object_or_404(Photo, pk=pk), cleaned(NameForm(request.POST))["name"])
    except ValidationError as error:
        messages.error(request, error.messages[0])
    place = {"skip": query_id(request, "skip") or 0, "last": pk}
    return redirect(reverse("recognition:review", query=place))
