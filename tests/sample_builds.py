"""Sample cars through the real pipeline, built once for all tests."""

from functools import cache

from reconstruction.geometry.build import build_curve_model
from reconstruction.geometry.frames import Frame
from reconstruction.samples.showroom import SAMPLE_CARS, render_turntable

SALOON, SUV, HATCHBACK = SAMPLE_CARS


def masked(views):
    return [Frame.of(f"{n:02}.png", v.picture, v.silhouette) for n, v in enumerate(views, 1)]


@cache
def saloon():
    """The truth and its build: no masks, uneven steps, clockwise, from behind, with reflections."""
    truth = render_turntable(SALOON, jitter_deg=4, start_deg=200, direction=-1, reflections=True)
    return truth, build_curve_model(truth.frames)


@cache
def suv():
    truth = render_turntable(SUV, frames=12)
    return truth, build_curve_model(masked(truth.views))
