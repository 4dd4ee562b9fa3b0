"""What workers run."""

from django.db.models import QuerySet

from carsite.jobs.runner import JobError, Run
from carsite.vision.images import ImageError
from carsite.vision.progress import reported
from carsite.vision.weights import WeightsError, downloads_reported
from recognition import predictions, services
from recognition.models import Photo
from reconstruction.geometry.archive import ArchiveError


def warm_up() -> None:
    from recognition.matching import warm_up

    warm_up.warm_up()


def recognize_photo(run: Run) -> None:
    photo = Photo.objects.filter(pk=run.subject).first()
    if photo is None:
        raise JobError("The photo has been deleted.")
    Photo.objects.filter(pk=photo.pk).update(job=run.job_id)  # an old job may have been retried
    try:
        with downloads_reported(run.report):
            findings = predictions.find_cars(photo, photo.load())
    except (predictions.NoModelsError, ArchiveError, ImageError, WeightsError) as error:
        raise JobError(str(error)) from error
    with run.commit():
        predictions.store_findings(photo, findings)


def rerun_stale(run: Run) -> None:
    _queue(services.stale_photos(), f"stale-{run.job_id}", run)


def check_claims(run: Run) -> None:
    _queue(services.unchecked_claims(), f"claims-{run.job_id}", run)


def _queue(photos: QuerySet[Photo], batch: str, run: Run) -> None:
    for photo in reported("queueing photos", list(photos), run.report):
        services.request_recognition(photo, batch)
