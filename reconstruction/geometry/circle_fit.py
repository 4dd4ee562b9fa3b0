"""Fit a turntable to the silhouettes alone, from no prior knowledge."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.optimize import least_squares

from carsite.vision.arrays import Array
from reconstruction.geometry.matches import Matches
from reconstruction.geometry.tangency import Tangency
from reconstruction.geometry.turntable import Turntable

START_CAMERAS = ((1.3, 8), (3.0, 2), (1.5, 25))  # focal length in picture widths, pitch in degrees
START_SWEEPS_DEG = (360, 180)  # half a turn too, so as to name that fault
STARTS_FREED = 2
SAFE_PAIR_DEG = 115  # further apart, the epipole may fall on the car while the fit is still rough
ROUGH_NOISE, FINE_NOISE = 0.005, 0.001  # of the car's extent in the picture
# Unbounded, a fisheye or a distant camera on a still table would explain any outlines.
CAMERA_BOUNDS = np.array(  # log focal length in picture widths; pitch, pan and roll in radians
    [[np.log(0.3), -0.3, -0.4, -0.3], [np.log(15), 1.0, 0.4, 0.3]]
)
ANY_TURN, FULL_TURN = (0.5, 1.5), (0.98, 1.02)  # times the start's sweep
SLACK = 1.0  # radians that one fit may move an angle
# Weak holds, for what the tangents barely depend on: the change that costs as much as one miss.
FOCAL_SPREAD = 2.0  # in its logarithm
ANGLE_SPREAD = 0.15  # radians
SWAY_SPREAD = np.array([0.3, 0.2, 0.05])  # as in `Turntable.sway`
SWAY_BEND_SPREAD = 0.02  # radians; a rig sways smoothly, and a hand does not


def fit_circle(tangency: Tangency, matches: Matches, size: tuple[int, int]) -> Turntable:
    """The turntable that best explains the outlines. Steps start even, and are then freed.

    The matches only choose between the fits: free steps can bend a wrong start to any outlines.
    """
    sweeps_deg = np.outer(matches.ways, START_SWEEPS_DEG).ravel()
    even = _even_fits(tangency, size, sweeps_deg, ANY_TURN)
    freed = [_freed(tangency, table) for table in _distinct(even)[:STARTS_FREED]]
    best = min(
        freed, key=lambda t: _misfit(tangency, t, FINE_NOISE) + _mismatch(tangency, matches, t)
    )
    return _fit(tangency, best, tangency.usable_pairs(best), FINE_NOISE)


def fit_swinging(tangency: Tangency, matches: Matches, size: tuple[int, int]) -> Turntable:
    """As `fit_circle`, for one whole turn of a camera that rises and falls on its way."""
    level = _even_fits(tangency, size, np.multiply(matches.ways, 360), FULL_TURN)[0]
    table = _freed(tangency, replace(level, sway=np.zeros((tangency.frames, 3))))
    return _fit(tangency, table, tangency.usable_pairs(table), FINE_NOISE)


def fit_even_turn(tangency: Tangency, size: tuple[int, int]) -> Turntable:
    """A rough fit that takes one whole turn in even steps for granted."""
    return _even_fits(tangency, size, (360, -360), FULL_TURN)[0]


def adjust(start: Turntable, residuals: Callable[[Turntable], Array]) -> Turntable:
    """Free all of a table's parameters. `residuals` are in units of their noise."""
    slack = start.parameters[4:] + np.array([[-SLACK], [SLACK]])
    bounds = np.c_[_camera_bounds(start), slack]
    return _minimise(start, start.with_parameters, start.parameters, bounds, residuals)


def _even_fits(
    tangency: Tangency,
    size: tuple[int, int],
    sweeps_deg: Iterable[float],
    stretch: tuple[float, float],
) -> list[Turntable]:
    """From each start, with the steps kept even. Best first."""
    centre = (size[0] - 1) / 2, (size[1] - 1) / 2
    steps = np.arange(tangency.frames) / tangency.frames
    starts = [
        Turntable(widths * max(size), centre, np.radians([pitch, 0, 0]), np.radians(sweep) * steps)
        for (widths, pitch), sweep in product(START_CAMERAS, sweeps_deg)
    ]
    fits = [_fit_even(tangency, start, stretch) for start in starts]
    return sorted(fits, key=lambda table: _misfit(tangency, table, ROUGH_NOISE))


def _fit_even(tangency: Tangency, start: Turntable, stretch: tuple[float, float]) -> Turntable:
    pairs = _safe_pairs(tangency, start)
    return _minimise(
        start,
        lambda values: start.with_parameters(np.r_[values[:4], values[4] * start.angles[1:]]),
        np.r_[start.parameters[:4], 1],
        np.c_[_camera_bounds(start), stretch],
        lambda table: _misses(tangency, table, pairs, ROUGH_NOISE),
    )


def _freed(tangency: Tangency, start: Turntable) -> Turntable:
    return _fit(tangency, start, _safe_pairs(tangency, start), ROUGH_NOISE)


def _fit(tangency: Tangency, start: Turntable, pairs: Array, noise: float) -> Turntable:
    return adjust(start, lambda table: _misses(tangency, table, pairs, noise))


def _minimise(
    start: Turntable,
    table_of: Callable[[Array], Turntable],
    values: Array,
    bounds: Array,
    residuals: Callable[[Turntable], Array],
) -> Turntable:
    def held(values: Array) -> Array:
        table = table_of(values)
        drift = np.log(table.focal_px / start.focal_px) / FOCAL_SPREAD
        slips = (table.angles - start.angles) / ANGLE_SPREAD
        sway = np.zeros((0, 3)) if table.sway is None else table.sway
        bends = np.diff(sway, 2, axis=0) / SWAY_BEND_SPREAD
        return np.r_[residuals(table), drift, slips, np.ravel(sway / SWAY_SPREAD), bends.ravel()]

    options = {"loss": "cauchy", "x_scale": 0.1, "ftol": 1e-4, "max_nfev": 40}
    return table_of(least_squares(held, values.clip(*bounds), bounds=bounds, **options).x)


def _camera_bounds(table: Turntable) -> Array:
    return CAMERA_BOUNDS + np.array([np.log(2 * max(table.centre_px)), 0, 0, 0])


def _safe_pairs(tangency: Tangency, table: Turntable) -> Array:
    apart = np.diff(table.angles[tangency.all_pairs], axis=1)[:, 0]
    return tangency.all_pairs[np.cos(apart) > np.cos(np.radians(SAFE_PAIR_DEG))]


def _misses(tangency: Tangency, table: Turntable, pairs: Array, noise: float) -> Array:
    return tangency.residuals_px(table, pairs).ravel() / (noise * tangency.extent_px)


def _misfit(tangency: Tangency, table: Turntable, noise: float) -> float:
    pairs = tangency.usable_pairs(table)
    if 2 * len(pairs) < len(tangency.all_pairs):
        return np.inf
    return float(np.mean(np.log1p(_misses(tangency, table, pairs, noise) ** 2)))


def _mismatch(tangency: Tangency, matches: Matches, table: Turntable) -> float:
    costs = np.log1p((matches.residuals_px(table) / (FINE_NOISE * tangency.extent_px)) ** 2)
    return float(costs.sum() / max(len(costs), 1))


def _distinct(tables: list[Turntable]) -> list[Turntable]:
    """One table for each sweep that the starts settled on, to the nearest half radian."""
    by_sweep: dict[int, Turntable] = {}
    for table in tables:
        by_sweep.setdefault(round(2 * table.angles[-1]), table)
    return list(by_sweep.values())
