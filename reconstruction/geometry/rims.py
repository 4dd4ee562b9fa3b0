"""The top and bottom of each wheel rim in space, from the wheel pairs of calibrated frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from carsite.vision.arrays import Array, unit
from carsite.vision.camera import UP, Camera
from carsite.vision.ellipses import Ellipse
from carsite.vision.wheels import WheelPair

MAX_MISS_RADII = 0.05  # well under the step from a rim to a whitewall or a hubcap's inner ring
MAX_MISS_PX = 1.5  # what good cameras leave, which counts where rims are small
MIN_PARALLAX_DEG = 15
MIN_UPRIGHTNESS = 0.97  # cosine: no wheel leans by 14°
MAX_SIZE_MISMATCH = 0.15  # between a side's two rims
MAX_AXIS_ERROR_DEG = 25  # of the rough direction that tells the sides apart
STEERING_DEG = np.arange(-45, 45.1, 0.25)


@dataclass(frozen=True, eq=False)
class Rims:
    """No, two or four wheels: a side counts only if both of its wheels were found."""

    points: Array  # (W, 2, 3): each rim's top, then its bottom
    tracks: list[tuple[Array, Array]]  # for each of those points, frames (n,) and pixels (n, 2)


class _Sighting(NamedTuple):
    frame: int
    camera: Camera
    ellipse: Ellipse
    pixels: Array  # (2, 2): top, bottom


class _Wheel(NamedTuple):
    points: Array  # (2, 3): top, bottom
    sightings: list[_Sighting]


def locate_rims(cameras: Sequence[Camera], pairs: Sequence[WheelPair | None]) -> Rims:
    """Triangulate the rims from each frame's pair. The cameras' frame may be any with z up."""
    seen = [
        (
            _Sighting(frame, camera, pair.left, pair.points[0]),
            _Sighting(frame, camera, pair.right, pair.points[1]),
        )
        for frame, (camera, pair) in enumerate(zip(cameras, pairs, strict=True))
        if pair is not None
    ]
    wheels = [wheel for side in _split_sides(seen) for wheel in _locate_side(side)]
    tracks = [
        (
            np.array([s.frame for s in wheel.sightings]),
            np.array([s.pixels[end] for s in wheel.sightings]),
        )
        for wheel in wheels
        for end in (0, 1)
    ]
    return Rims(np.reshape([wheel.points for wheel in wheels], (-1, 2, 3)), tracks)


def wheelbase(points: Array) -> float | None:
    """The distance between the axles, from rim points (W, 2, 3) that include one whole side."""
    spans = _side_spans(points)
    return float(np.linalg.norm(spans, axis=1).mean()) if len(spans) else None


def long_axis(points: Array) -> Array | None:
    """A level unit vector (3,) along the car, forward or backward, from rim points (W, 2, 3)."""
    spans = _side_spans(points)
    return unit(np.sign(spans @ spans[0]) @ spans * [1, 1, 0]) if len(spans) else None


def _side_spans(points: Array) -> Array:
    """Vectors between each side's wheels: longer than the axles, shorter than the diagonals."""
    spans = sorted((b - a for a, b in combinations(points.mean(axis=1), 2)), key=lambda v: v @ v)
    third = len(spans) // 3
    return np.array(spans[third : len(spans) - third])


def _split_sides(
    seen: list[tuple[_Sighting, _Sighting]],
) -> list[list[tuple[_Sighting, _Sighting]]]:
    """Left to right runs one way along the car from one side, and the other way from the other."""
    if not seen:
        return []
    directions = unit(
        np.array([_rough_offset(right) - _rough_offset(left) for left, right in seen])
    )
    cosines, least = directions @ directions.T, np.cos(np.radians(MAX_AXIS_ERROR_DEG))
    along = cosines[(np.abs(cosines) > least).sum(axis=1).argmax()]
    return [[seen[i] for i in np.flatnonzero(sign * along > least)] for sign in (1, -1)]


def _rough_offset(sighting: _Sighting) -> Array:
    """From the camera to the wheel, in rim diameters."""
    top, bottom = sighting.camera.rays(sighting.pixels)
    return unit(top + bottom) / np.linalg.norm(top - bottom)


def _locate_side(seen: list[tuple[_Sighting, _Sighting]]) -> list[_Wheel]:
    left, right = (_consensus([both[i] for both in seen]) for i in (0, 1))
    if left is None or right is None:
        return []
    sizes = [np.linalg.norm(np.subtract(*wheel.points)) for wheel in (left, right)]
    if abs(np.log(sizes[0] / sizes[1])) > MAX_SIZE_MISMATCH:
        return []
    along = unit((right.points - left.points).mean(axis=0) * [1, 1, 0])
    return [_allow_for_steering(wheel, along) for wheel in (left, right)]


def _consensus(sightings: list[_Sighting]) -> _Wheel | None:
    """The upright rim that most sightings agree on, tried from every two of them."""
    guesses = np.reshape(
        [_triangulate(two) for two in combinations(sightings, 2) if _has_parallax(*two)], (-1, 2, 3)
    )
    guesses = guesses[unit(guesses[:, 0] - guesses[:, 1]) @ UP > MIN_UPRIGHTNESS]
    if not len(guesses):
        return None
    misses = np.array([_miss(sighting, guesses) for sighting in sightings])
    best = misses[:, np.minimum(misses, 1).sum(axis=0).argmin()]
    inliers = [sightings[i] for i in np.flatnonzero(best < 1)]
    if not any(_has_parallax(*two) for two in combinations(inliers, 2)):
        return None
    return _Wheel(_triangulate(inliers), inliers)


def _has_parallax(first: _Sighting, second: _Sighting) -> bool:
    rays = [sighting.camera.rays(sighting.ellipse.centre) for sighting in (first, second)]
    return bool(rays[0] @ rays[1] < np.cos(np.radians(MIN_PARALLAX_DEG)))


def _miss(sighting: _Sighting, guesses: Array) -> Array:
    """How far rims (G, 2, 3) project from a sighting, where 1 is the most that passes."""
    gaps = np.linalg.norm(sighting.camera.project(guesses) - sighting.pixels, axis=-1).max(axis=1)
    return gaps / max(MAX_MISS_RADII * sighting.ellipse.axes[0], MAX_MISS_PX)


def _triangulate(sightings: Sequence[_Sighting]) -> Array:
    """The top and bottom (2, 3) nearest to all the sightings' rays."""
    rays = np.array([sighting.camera.rays(sighting.pixels) for sighting in sightings])
    centres = np.array([sighting.camera.centre for sighting in sightings])
    across = np.eye(3) - rays[..., :, None] * rays[..., None, :]
    pull = np.einsum("seij,sj->ei", across, centres)
    return np.linalg.solve(across.sum(axis=0), pull[..., None])[..., 0]


def _allow_for_steering(wheel: _Wheel, along: Array) -> _Wheel:
    """Mark the top and bottom again, by tangents from the wheel's own vanishing point.

    A bitangent touches a steered or odd-sized rim at a point that slides as the car turns.
    """
    heading = _heading(wheel, along)
    sightings = [
        s._replace(pixels=s.ellipse.tangent_points(s.camera.K @ s.camera.R @ heading))
        for s in wheel.sightings
    ]
    return _Wheel(_triangulate(sightings), sightings)


def _heading(wheel: _Wheel, along: Array) -> Array:
    """The level direction (3,) in which the rim best fills the width of its ellipses."""
    angles = np.radians(STEERING_DEG)[:, None]
    headings = np.cos(angles) * along + np.sin(angles) * np.cross(UP, along)
    radius = np.linalg.norm(np.subtract(*wheel.points)) / 2
    ends = wheel.points.mean(axis=0) + radius * np.stack([headings, -headings])
    misfit = [np.abs(s.ellipse.radius_of(s.camera.project(ends)) - 1) for s in wheel.sightings]
    return headings[np.sum(misfit, axis=(0, 1)).argmin()]
