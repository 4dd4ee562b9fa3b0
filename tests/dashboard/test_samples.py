from functools import partial

import pytest

from recognition.models import Photo
from reconstruction.geometry.frames import SequenceError
from reconstruction.models import Build
from reconstruction.samples import showroom


@pytest.fixture(autouse=True)
def tiny_renders(monkeypatch):
    small = {"size": (96, 64)}
    monkeypatch.setattr(showroom, "render_photo", partial(showroom.render_photo, **small))
    turntable = partial(showroom.render_turntable, frames=8, **small)
    monkeypatch.setattr(showroom, "render_turntable", turntable)


def test_the_button_builds_three_cars_and_then_recognises_photos(
    curator, pipeline, matcher, run_jobs
):
    assert "Load three sample cars" in curator.get("/").text
    curator.post("/samples/")
    assert "Loading the sample cars" in curator.post("/samples/", follow=True).text

    jobs = run_jobs()

    assert [job.state for job in jobs] == ["done"] * 7
    assert Build.objects.serving().count() == 3
    assert [photo.answer.candidates.count() for photo in Photo.objects.all()] == [3] * 6


def test_a_failure_to_load_the_samples_is_shown_with_its_cause(curator, pipeline, run_jobs):
    pipeline.error = SequenceError("No car was found.")
    curator.post("/samples/")
    run_jobs()
    assert "was not built. No car was found." in curator.get("/").text
