"""Fit a turntable to the silhouettes alone, from no prior knowledge."""

from collections.abc import Callable, Iterable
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
ANGLE_SLACK = 1.0  # radians
ANGLE_SPREAD = 0.15  # radians; a weak hold on frames whose tangents barely depend on their angle
FOCAL_PRIOR = 0.5  # residuals for each e-fold from the start; it only stops a runaway


def fit_circle(tangency: Tangency, matches: Matches, size: tuple[int, int]) -> Turntable:
    """The turntable that best explains the outlines. Steps start even, and are then freed.

    The matches only choose between the fits: free steps can bend a wrong start to any outlines.
    """
    rough, fine = ROUGH_NOISE * tangency.extent_px, FINE_NOISE * tangency.extent_px
    starts = _starts(tangency.frames, size, np.outer(matches.ways, START_SWEEPS_DEG).ravel())
    even = [_fit_even_steps(tangency, start, rough, ANY_TURN) for start in starts]
    even.sort(key=lambda table: _misfit(tangency, table, rough))
    freed = [
        _fit_free_steps(tangency, table, _safe_pairs(tangency, table), rough)
        for table in _distinct(even)[:STARTS_FREED]
    ]
    best = min(
        freed, key=lambda table: _misfit(tangency, table, fine) + _mismatch(matches, table, fine)
    )
    return _fit_free_steps(tangency, best, tangency.usable_pairs(best), fine)


def fit_full_turn(tangency: Tangency, size: tuple[int, int]) -> Turntable:
    """A rough fit that takes one whole turn for granted, in either direction."""
    noise_px = ROUGH_NOISE * tangency.extent_px
    fits = [
        _fit_even_steps(tangency, start, noise_px, FULL_TURN)
        for start in _starts(tangency.frames, size, (360, -360))
    ]
    return min(fits, key=lambda table: _misfit(tangency, table, noise_px))


def minimise(residuals: Callable[[Array], Array], start: Array, bounds: Array) -> Array:
    """Robust least squares, on residuals in units of their noise."""
    fit = least_squares(
        residuals,
        start.clip(*bounds),
        bounds=bounds,
        loss="cauchy",
        x_scale=0.1,
        ftol=1e-5,
        max_nfev=40,
    )
    return np.asarray(fit.x)


def bounds_of(table: Turntable) -> Array:
    """(2, N): the least and the most that a fit may make of a table's parameters."""
    camera = CAMERA_BOUNDS + np.array([np.log(2 * max(table.centre_px)), 0, 0, 0])
    return np.c_[camera, table.angles[1:] + np.array([[-ANGLE_SLACK], [ANGLE_SLACK]])]


def _starts(frames: int, size: tuple[int, int], sweeps_deg: Iterable[float]) -> list[Turntable]:
    centre = (size[0] - 1) / 2, (size[1] - 1) / 2
    steps = np.arange(frames) / frames
    return [
        Turntable(widths * max(size), centre, np.radians([pitch, 0, 0]), np.radians(sweep) * steps)
        for (widths, pitch), sweep in product(START_CAMERAS, sweeps_deg)
    ]


def _fit_even_steps(
    tangency: Tangency, start: Turntable, noise_px: float, sweeps: tuple[float, float]
) -> Turntable:
    pairs = _safe_pairs(tangency, start)

    def table(values: Array) -> Turntable:
        return start.with_parameters(np.r_[values[:4], values[4] * start.angles[1:]])

    def residuals(values: Array) -> Array:
        return _residuals(tangency, table(values), pairs, noise_px, start)

    return table(
        minimise(residuals, np.r_[start.parameters[:4], 1], np.c_[bounds_of(start)[:, :4], sweeps])
    )


def _fit_free_steps(
    tangency: Tangency, start: Turntable, pairs: Array, noise_px: float
) -> Turntable:
    def residuals(values: Array) -> Array:
        return _residuals(tangency, start.with_parameters(values), pairs, noise_px, start)

    return start.with_parameters(minimise(residuals, start.parameters, bounds_of(start)))


def _residuals(
    tangency: Tangency, table: Turntable, pairs: Array, noise_px: float, start: Turntable
) -> Array:
    drift = FOCAL_PRIOR * np.log(table.focal_px / start.focal_px)
    slips = (table.angles - start.angles) / ANGLE_SPREAD
    return np.r_[tangency.residuals_px(table, pairs).ravel() / noise_px, drift, slips]


def _safe_pairs(tangency: Tangency, table: Turntable) -> Array:
    apart = np.diff(table.angles[tangency.all_pairs], axis=1)[:, 0]
    return tangency.all_pairs[np.cos(apart) > np.cos(np.radians(SAFE_PAIR_DEG))]


def _misfit(tangency: Tangency, table: Turntable, noise_px: float) -> float:
    pairs = tangency.usable_pairs(table)
    if 2 * len(pairs) < len(tangency.all_pairs):
        return np.inf
    return float(np.mean(np.log1p((tangency.residuals_px(table, pairs) / noise_px) ** 2)))


def _mismatch(matches: Matches, table: Turntable, noise_px: float) -> float:
    costs = np.log1p((matches.residuals_px(table) / noise_px) ** 2)
    return float(costs.sum() / max(len(costs), 1))


def _distinct(tables: list[Turntable]) -> list[Turntable]:
    """One table for each sweep that the starts settled on, to the nearest half radian."""
    by_sweep: dict[int, Turntable] = {}
    for table in tables:
        by_sweep.setdefault(round(2 * table.angles[-1]), table)
    return list(by_sweep.values())
