"""The groups of near-duplicates, and the ways to settle one."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone

from carsite.jobs.models import Job
from recognition import duplicates, prints, services
from recognition.forms import LabelForm
from recognition.models import Photo
from recognition.views.common import counted, refusals_shown, say_labelled, undo_url
from reconstruction.web import cleaned, curator_action, page_of


def duplicate_list(request: HttpRequest) -> HttpResponse:
    # The job first, so that if it ends meanwhile the page is still refreshed.
    comparing = Job.objects.active().filter(handler=prints.HANDLER).first()
    seen, counts = timezone.now(), {key: duplicates.tallies(key).count() for key in duplicates.TABS}
    first = "conflicts" if counts["conflicts"] else "all"
    show = asked if (asked := request.GET.get("tab", "")) in counts else first
    page = page_of(request, duplicates.tallies(show))
    context = {
        "page": page,
        "groups": duplicates.groups(page),
        "tabs": [(key, title, counts[key]) for key, (title, _) in duplicates.TABS.items()],
        "show": show,
        "uncompared": prints.uncompared().count(),
        "comparing": comparing,
        "seen": seen,
    }
    return render(request, "recognition/duplicates.html", context)


def _back(request: HttpRequest) -> HttpResponse:
    return redirect(reverse("recognition:duplicates", query=request.GET))


@curator_action
def compare(request: HttpRequest) -> HttpResponse:
    prints.request_comparison()
    return _back(request)


@curator_action
def label(request: HttpRequest, group: int) -> HttpResponse:
    with refusals_shown(request):
        fields = cleaned(LabelForm(request.POST))
        name = services.label_named(fields["name"])
        labelled = services.label_photos(duplicates.photos_in(group), name, fields["seen"])
        say_labelled(request, labelled, name)
    return _back(request)


@curator_action
def accept(request: HttpRequest, group: int) -> HttpResponse:
    accepted = "again" not in request.POST
    photos = counted(duplicates.accept(group, accepted))
    messages.success(request, f"Left {photos} as they are." if accepted else f"Flagged {photos}.")
    return _back(request)


@curator_action
def keep(request: HttpRequest, pk: int) -> HttpResponse:
    photo, now = get_object_or_404(Photo, pk=pk), timezone.now()
    with refusals_shown(request):
        count = duplicates.keep_only(photo, cleaned(LabelForm(request.POST))["seen"], now)
        said = f"Kept {photo}, and moved {counted(count)} to the bin."
        messages.success(request, said, undo_url(request, now))
    return _back(request)
