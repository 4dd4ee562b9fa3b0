from dataclasses import replace

import pytest

from carsite.vision.box import Box
from recognition.evaluation.keypoints.specimens import frame_specimen
from reconstruction.samples.showroom import SAMPLE_CARS, render_turntable
from tests.reconstruction.toys import toy_model, toy_view

SIZE = (480, 320)


def true_build(car):
    """A build of three frames from the renderer's truth, and its pictures by name."""
    turn = render_turntable(car, 3, size=SIZE, start_deg=50)
    views = tuple(
        replace(
            toy_view(frame.name, 0),
            size=SIZE,
            camera=view.camera,
            box=Box(0, 0, *SIZE),
            silhouette=view.silhouette,
        )
        for frame, view in zip(turn.frames, turn.views, strict=True)
    )
    pictures = {frame.name: frame.load() for frame in turn.frames}
    return replace(toy_model(["01.png"]), views=views, rims=car.rims), pictures


@pytest.fixture(scope="session")
def true_builds():
    return {car.name: true_build(car) for car in SAMPLE_CARS[:2]}


@pytest.fixture(scope="session")
def car_frame(true_builds):
    """A picture of a car's front left, its view and the car's rims."""
    build, pictures = true_builds[SAMPLE_CARS[0].name]
    return pictures["01.png"], build.views[0], build.rims


@pytest.fixture(scope="session")
def specimen(car_frame):
    return frame_specimen(*car_frame)
