"""What workers run."""

from django.urls import reverse

from carsite.jobs import services as jobs
from carsite.jobs.runner import JobError, Run
from carsite.vision.weights import WeightsError, downloads_reported
from reconstruction import builds, services, uploads
from reconstruction.geometry.frames import SequenceError, WalkAroundError
from reconstruction.models import Sequence, Upload


def build_sequence(run: Run) -> None:
    sequence = Sequence.objects.filter(pk=run.subject, car_model__deleted_at=None).first()
    if sequence is None:
        raise JobError("The sequence has been deleted.")
    # This run sees the latest corrections, so no earlier one may publish after it.
    jobs.cancel_all(services.build_jobs([sequence]).filter(pk__lt=run.job_id))
    Sequence.objects.filter(pk=sequence.pk).update(job=run.job_id)
    try:
        with downloads_reported(run.report):
            draft = builds.compute_build(sequence, run.report)
    except WalkAroundError as error:
        guide = reverse("reconstruction:capture")
        raise JobError(f"{error} The capture guide is at {guide} in the dashboard.") from error
    except (SequenceError, WeightsError) as error:
        raise JobError(str(error)) from error
    with run.commit():
        builds.publish(draft)
    builds.free_unused_builds()


def unpack_upload(run: Run) -> None:
    upload = Upload.objects.filter(pk=run.subject).first()
    if upload is None:
        raise JobError("The files are no longer kept. Upload them again.")
    run.report("unpacking", 0, 1)
    try:
        intake = uploads.unpack(upload)
    except SequenceError as error:
        raise JobError(str(error)) from error
    with run.commit():
        for sequence in [] if upload.preview else intake.to_build:
            services.request_build(sequence)
        Upload.objects.filter(pk=upload.pk).update(sequence=intake.sequences[0])
    uploads.discard_parts(upload)
