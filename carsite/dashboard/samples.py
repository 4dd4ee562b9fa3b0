"""Loads the sample cars and photos of them, through the same pipeline as anyone's own."""

from io import BytesIO

import PIL.Image
from django.db import transaction
from django.urls import reverse

from carsite.jobs import services as jobs
from carsite.jobs.models import Job, State
from carsite.jobs.runner import JobError, Run
from carsite.vision.images import Picture
from carsite.vision.progress import reported, silent
from recognition import services as photos
from reconstruction import services as models
from reconstruction.geometry.sources import SourceFile

HANDLER = "carsite.dashboard.samples.load_samples"
PHOTOS_A_CAR = 2
JPEG_QUALITY = 95


def latest_job() -> Job | None:
    return Job.objects.filter(handler=HANDLER).order_by("pk").last()


@transaction.atomic
def request_samples() -> None:
    if not Job.objects.active().filter(handler=HANDLER).exists():
        home = reverse("dashboard:home")
        jobs.enqueue(HANDLER, 0, title="Load the sample cars", queue=jobs.Queue.BUILDS, url=home)


def load_samples(run: Run) -> None:
    """The builds run inside this job, because the photos must wait for all three."""
    from reconstruction.samples import showroom  # numba stays out of the web process

    sequences = []
    for car in reported("rendering turntables", showroom.SAMPLE_CARS, run.report):
        frames = showroom.render_turntable(car).frames
        sources = [SourceFile(frame.name, _encoded(frame.load(), "PNG")) for frame in frames]
        sequences.append(models.add_sequence(models.model_named(car.name), car.name, sources))

    for sequence in reported("building models", sequences, run.report):
        if sequence.build_id is None:
            job = models.build_now(sequence, silent)
            if job.state != State.DONE:
                raise JobError(f"{sequence.car_model} was not built. {job.error}")

    shots = [(car, seed) for seed in range(PHOTOS_A_CAR) for car in showroom.SAMPLE_CARS]
    for car, seed in reported("rendering photos", shots, run.report):
        data = _encoded(showroom.render_photo(car, seed).picture, "JPEG")
        photo, _ = photos.add_photo(f"{car.name} {seed + 1}.jpg", data)
        photos.request_recognition(photo, batch=f"samples-{run.job_id}")


def _encoded(picture: Picture, kind: str) -> bytes:
    out = BytesIO()
    PIL.Image.fromarray(picture.pixels).save(out, kind, quality=JPEG_QUALITY)
    return out.getvalue()
