"""What workers run."""

from django.db import IntegrityError

from carsite.jobs.runner import JobError, Run
from carsite.vision.images import ImageError
from carsite.vision.weights import WeightsError, downloads_reported
from recognition import predictions, prints, services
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
    serving = predictions.serving_builds()
    try:
        with downloads_reported(run.report):
            findings = predictions.find_cars(photo, photo.load(), serving)
        with run.commit():
            predictions.store_findings(photo, findings)
    except (predictions.NoModelsError, ArchiveError, ImageError, WeightsError) as error:
        _close_batch()
        raise JobError(str(error)) from error
    except (FileNotFoundError, KeyError, IntegrityError):  # as when a build in use is freed
        if predictions.serving_builds() == serving:
            raise
        run.start_again("The catalogue changed")
    _close_batch()


def _close_batch() -> None:
    """Its last photo looks for near-duplicates on behalf of all, even if it got no answer."""
    if not services.photos_are_queued():
        prints.catch_up()


def rerun_stale(run: Run) -> None:
    services.queue_photos(services.stale_photos(), f"stale-{run.job_id}", run.report)


def check_claims(run: Run) -> None:
    services.queue_photos(services.unchecked_claims(), f"claims-{run.job_id}", run.report)
