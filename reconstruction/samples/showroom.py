"""Turntables and photos of the sample cars, with known truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from carsite.vision.arrays import Array, Mask
from carsite.vision.camera import Camera, intrinsics
from reconstruction.geometry.frames import Frame
from reconstruction.samples.cars import OTHER_CARS, PAINTS, SAMPLE_CARS, Car
from reconstruction.samples.render import SampleView, render_view
from reconstruction.samples.scenery import Background

__all__ = [
    "OTHER_CARS",
    "SAMPLE_CARS",
    "SamplePhoto",
    "SampleTurntable",
    "SampleView",
    "orbit_camera",
    "render_photo",
    "render_turntable",
    "render_view",
]

SamplePhoto = SampleView
FOCAL_WIDTHS = 1.75  # in picture widths: from the usual distance the car fills four fifths
DISTANCE = 2.4  # in car lengths


@dataclass(frozen=True, eq=False)
class SampleTurntable:
    car: Car
    views: list[SampleView]  # each with its `points`, `depth`, `edges` and `streaks`
    angles_deg: Array  # how far the table has turned since the first frame, in either direction

    @cached_property
    def frames(self) -> list[Frame]:
        return [Frame.of(f"{n:02}.png", view.picture) for n, view in enumerate(self.views, 1)]

    @cached_property
    def silhouettes(self) -> list[Mask]:
        return [view.silhouette for view in self.views]

    @property
    def cameras(self) -> list[Camera]:
        return [view.camera for view in self.views]


def orbit_camera(
    size: tuple[int, int],
    focal_px: float,
    azimuth_deg: float,
    elevation_deg: float = 10,
    distance: float = DISTANCE,
    target: tuple[float, float, float] = (0, 0, 0.15),
) -> Camera:
    """An upright camera that looks at `target`, with its optic centre in the picture's middle."""
    azimuth, elevation = np.radians([azimuth_deg, elevation_deg])
    away = np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]) * np.cos(elevation)
    K = intrinsics(focal_px, (np.array(size) - 1) / 2)
    return Camera.looking_at(K, target + distance * away, np.array(target))


def render_turntable(
    car: Car,
    frames: int = 16,
    *,
    size: tuple[int, int] = (960, 640),
    focal_px: float | None = None,
    elevation_deg: float = 10,
    distance: float = DISTANCE,
    jitter_deg: float = 0,
    start_deg: float = 0,
    direction: int = 1,
    sweep_deg: float = 360,
    offset: tuple[float, float] = (0, 0),
    background: Background = "plain",
    reflections: bool = False,
    seed: int = 0,
) -> SampleTurntable:
    """One turn before a fixed camera, whose azimuth is `start_deg + direction * angles_deg`.

    Each frame after the first is up to `jitter_deg` off its even step. The car's centre stands
    `offset` (forward, left) from the table's axis.
    """
    angles_deg = np.linspace(0, sweep_deg, frames, endpoint=False)
    angles_deg[1:] += np.random.default_rng(seed).uniform(-jitter_deg, jitter_deg, frames - 1)
    focal_px = focal_px or FOCAL_WIDTHS * size[0]
    axis = (-offset[0], -offset[1], 0.4 * car.shape.height)
    cameras = [
        orbit_camera(size, focal_px, azimuth_deg, elevation_deg, distance, axis)
        for azimuth_deg in start_deg + direction * angles_deg
    ]
    views = [
        render_view(car, camera, size, background=background, reflections=reflections, seed=seed)
        for camera in cameras
    ]
    return SampleTurntable(car, views, angles_deg)


def render_photo(car: Car, seed: int = 0, *, size: tuple[int, int] = (960, 640)) -> SamplePhoto:
    """The car in a car park, in another colour, from any side and through any ordinary lens."""
    random = np.random.default_rng([seed, *car.name.encode()])
    paints = [paint for paint in PAINTS if paint != car.paint]
    azimuth_deg, elevation_deg = random.uniform(0, 360), random.uniform(4, 14)
    distance, filled = random.uniform(1.6, 2.8), random.uniform(0.55, 0.7)
    target = (random.uniform(-0.06, 0.06), random.uniform(-0.06, 0.06), random.uniform(0.15, 0.21))
    focal_px = filled * distance * size[0]
    return render_view(
        car.painted(paints[random.integers(len(paints))]),
        orbit_camera(size, focal_px, azimuth_deg, elevation_deg, distance, target),
        size,
        background="outdoor",
        lights_deg=azimuth_deg + random.uniform(-30, 80),
        seed=seed,
    )
