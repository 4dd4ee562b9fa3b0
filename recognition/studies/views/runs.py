"""Listing, starting and ending studies."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from carsite.accounts.roles import curator_required
from carsite.jobs.models import Job
from recognition.studies import inputs, services, verifiers
from recognition.studies.forms import FORMS
from recognition.studies.models import Kind, Study
from recognition.studies.views import keypoints, results
from recognition.studies.views.common import item
from reconstruction.web import curator_action, page_of, query_id


def study_list(request: HttpRequest) -> HttpResponse:
    # Asked first, or a study that ends in between would stay on the page without its result.
    waiting = Job.objects.active().filter(handler=services.HANDLER).exists()
    page = page_of(request, Study.objects.all())
    jobs = services.jobs_of(page)
    context = {
        "page": page,
        "rows": [(study, jobs.get(study.pk)) for study in page],
        "waiting": waiting,
        "active": verifiers.active_training(),
    }
    return render(request, "studies/list.html", context)


@curator_required
def new(request: HttpRequest, kind: str) -> HttpResponse:
    sent = request.POST if request.method == "POST" else None
    initial = {"photo_set": query_id(request, "set")}
    form = item(FORMS, kind)(sent, initial=initial, label_suffix="")
    if form.is_valid():
        try:
            study = inputs.pin(kind, form.cleaned_data["photo_set"], form.settings())
            return redirect(services.request(study))
        except ValidationError as error:
            form.add_error(None, error)
    return render(request, "studies/new.html", {"form": form, "kind": Kind(kind)})


def study_page(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    if not study.results:
        return render(
            request, "studies/waiting.html", {"study": study, "job": services.job_of(study)}
        )
    page = keypoints.page if study.kind == Kind.KEYPOINTS else results.page
    return page(request, study)


def status(request: HttpRequest, pk: int) -> HttpResponse:
    """A waiting study's progress. It reloads the page once the job has ended."""
    job = Job.objects.active().filter(handler=services.HANDLER, subject=pk).first()
    if job is None:
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    return render(request, "jobs/_meter.html", {"work": job})


def study_action(
    act: Callable[[Study], Study | str | None], done: str
) -> Callable[..., HttpResponse]:
    """A view that goes where `act` says, or back to the study, and says how it went."""

    @curator_action
    @wraps(act)
    def view(request: HttpRequest, pk: int) -> HttpResponse:
        study = get_object_or_404(Study, pk=pk)
        confirmation = done.format(str(study).lower())
        try:
            onwards = act(study)
        except ValidationError as error:
            messages.error(request, error.messages[0])
            return redirect(study)
        messages.success(request, confirmation)
        return redirect(onwards or study)

    return view


def _delete(study: Study) -> str:
    services.delete(study)
    return "studies:list"


rerun = study_action(services.rerun, "Started {} again, on today's inputs.")
repeat = study_action(services.repeat, "Started {} again, on the same inputs.")
activate = study_action(verifiers.activate, "Recognition now uses the verifier of {}.")
roll_back = study_action(verifiers.roll_back, "Rolled back the verifier of {}.")
delete = study_action(_delete, "Deleted {}.")
