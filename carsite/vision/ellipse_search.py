"""Compiled search for ellipses that are lighter inside than out.

An ellipse here is a (2, 3) map from the unit circle: its stretch, then its centre.
"""

import numba
import numpy as np

from carsite.vision.arrays import Array
from carsite.vision.ellipses import unit_circle

SECTORS = 24  # directions of the normal that are counted apart
CELLS_PER_RADIUS = 9  # votes for a centre are pooled this finely
VOTES_PER_RADIUS = 6  # along a chain; closer points only repeat one another
RAYS = 48
DIRECTIONS = unit_circle(RAYS)
RAY_STEP_PX = 0.5
MIN_ALIGNMENT = 0.9  # cosine between an edge's normal and the ellipse's: within 26°
MIN_GRADIENT = 1.5  # grey levels a pixel, just above the noise on a tyre
ON_EDGE_PX = 0.8


@numba.njit(cache=True, nogil=True, fastmath=True)
def vote(points: Array, outward: Array, stretches: Array, min_share: float) -> tuple[Array, Array]:
    """Ellipses (M, 2, 3) of the given shapes, and the share of directions where each has an edge.

    An edge point and its normal fix the centre of an ellipse of known shape. Counting directions
    rather than points keeps long straight edges and busy texture from winning.
    """
    found = [0.0][:0]  # empty, with a type that numba can infer
    width, height = points[:, 0].max(), points[:, 1].max()
    for stretch in stretches:
        (a, b), (_, d) = stretch
        cell = d / CELLS_PER_RADIUS
        seen = np.zeros((int(height / cell) + 2, int(width / cell) + 2), np.uint32)
        counts = np.zeros(seen.shape, np.uint8)
        for i in range(0, len(points), max(int(d / VOTES_PER_RADIUS), 1)):
            u, v = a * outward[i, 0] + b * outward[i, 1], b * outward[i, 0] + d * outward[i, 1]
            length = np.sqrt(u * u + v * v)
            u, v = u / length, v / length
            x, y = points[i, 0] - a * u - b * v, points[i, 1] - b * u - d * v
            if 0 <= x < width and 0 <= y < height:
                _mark(seen, counts, int(x / cell), int(y / cell), _sector(u, v))
        for row, column in _peaks(counts, int(min_share * SECTORS)):
            found.extend([a, b, column * cell, b, d, row * cell, counts[row, column] / SECTORS])
    table = np.array(found).reshape(-1, 7)
    return table[:, :6].copy().reshape(-1, 2, 3), table[:, 6].copy()


@numba.njit(cache=True, fastmath=True, inline="always")
def _sector(u: float, v: float) -> int:
    """Nearly equal sectors, without an arctangent."""
    quarters = v / (abs(u) + abs(v))
    return int((1 + quarters if u >= 0 else 3 - quarters) * SECTORS / 4) % SECTORS


@numba.njit(cache=True, inline="always")
def _mark(seen: Array, counts: Array, column: int, row: int, sector: int) -> None:
    for y in range(row, row + 2):
        for x in range(column, column + 2):
            counts[y, x] += 1 - (seen[y, x] >> sector & 1)
            seen[y, x] |= 1 << sector


@numba.njit(cache=True, nogil=True)
def _peaks(counts: Array, least: int) -> list[tuple[int, int]]:
    peaks = []
    for y in range(1, counts.shape[0] - 1):
        for x in range(1, counts.shape[1] - 1):
            if counts[y, x] >= least and counts[y, x] == counts[y - 1 : y + 2, x - 1 : x + 2].max():
                peaks.append((y, x))
    return peaks


@numba.njit(cache=True, nogil=True)
def distinct(ellipses: Array, gap: float, limit: int) -> Array:
    """The first `limit` ellipses (M, 2, 3) that differ from those before by `gap` of a radius."""
    kept, count = np.empty((limit, 2, 3)), 0
    for ellipse in ellipses:
        for other in kept[:count]:
            if np.abs(ellipse - other).max() < gap * other[1, 1]:
                break
        else:
            kept[count], count = ellipse, count + 1
            if count == limit:
                break
    return kept[:count]


@numba.njit(cache=True, nogil=True, fastmath=True)
def snap(dx: Array, dy: Array, starts: Array, reaches: Array) -> tuple[Array, Array]:
    """Fit ellipses (M, 2, 3) to the edges near them, searching `reaches` (in radii) in turn.

    Also returns the gradient (M, RAYS) round each, which is 0 where it lies on no edge.
    """
    ellipses, strengths = starts.copy(), np.zeros((len(starts), RAYS))
    rows, offsets = np.empty((RAYS, 5)), np.empty(RAYS)
    for ellipse, strength in zip(ellipses, strengths):  # noqa: B905 (numba has no `strict`)
        for reach in reaches:
            reach_px = max(reach * ellipse[1, 1], 2 * ON_EDGE_PX)
            _cast_rays(dx, dy, ellipse, reach_px, rows, offsets, strength)
            a, b, d, x, y = _robust_step(rows, offsets, strength, reach_px)
            ellipse += np.array([[a, b, x], [b, d, y]])
        strength[np.abs(offsets) > ON_EDGE_PX] = 0
    return ellipses, strengths


@numba.njit(cache=True, nogil=True, fastmath=True)
def _cast_rays(
    dx: Array, dy: Array, ellipse: Array, reach: float, rows: Array, offsets: Array, strength: Array
) -> None:
    """Find the strongest fall in brightness along each normal, and how the ellipse moves there."""
    (a, b, centre_x), (_, d, centre_y) = ellipse
    steps = int(reach / RAY_STEP_PX) + 1
    for ray in range(RAYS):
        u, v = DIRECTIONS[ray]
        x, y = centre_x + a * u + b * v, centre_y + b * u + d * v
        nx, ny = d * u - b * v, a * v - b * u
        length = np.sqrt(nx * nx + ny * ny) + 1e-9
        nx, ny = nx / length, ny / length
        rows[ray] = nx * u, nx * v + ny * u, ny * v, nx, ny
        offsets[ray] = strength[ray] = before = peak = 0.0
        aligned = False
        for step in range(-steps, steps + 1):
            gx, gy = _sample(dx, dy, x + nx * step * RAY_STEP_PX, y + ny * step * RAY_STEP_PX)
            fall = -gx * nx - gy * ny
            is_peak = step > 1 - steps and before < peak >= fall
            if is_peak and aligned and peak > max(strength[ray], MIN_GRADIENT):
                shift = 0.5 * (before - fall) / (before - 2 * peak + fall)
                offsets[ray], strength[ray] = (step - 1 + shift) * RAY_STEP_PX, peak
            aligned = fall * fall > MIN_ALIGNMENT**2 * (gx * gx + gy * gy)
            before, peak = peak, fall


@numba.njit(cache=True, fastmath=True, inline="always")
def _sample(dx: Array, dy: Array, x: float, y: float) -> tuple[float, float]:
    if not (0 <= x < dx.shape[1] - 1 and 0 <= y < dx.shape[0] - 1):
        return 0.0, 0.0
    i, j = int(x), int(y)
    p, q = x - i, y - j
    a, b, c, d = (1 - p) * (1 - q), p * (1 - q), (1 - p) * q, p * q
    return (
        a * dx[j, i] + b * dx[j, i + 1] + c * dx[j + 1, i] + d * dx[j + 1, i + 1],
        a * dy[j, i] + b * dy[j, i + 1] + c * dy[j + 1, i] + d * dy[j + 1, i + 1],
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _robust_step(rows: Array, offsets: Array, strength: Array, reach: float) -> Array:
    """Cauchy-weighted least squares, damped so that a short arc leaves the shape alone."""
    step: Array = np.zeros(5)
    for scale in (reach / 2, reach / 4, reach / 6):
        normal, right = 0.2 * np.eye(5), np.zeros(5)
        for ray in np.flatnonzero(strength):
            miss = offsets[ray]
            for i in range(5):
                miss -= rows[ray, i] * step[i]
            weight = 1 / (1 + (miss / scale) ** 2)
            for i in range(5):
                right[i] += weight * rows[ray, i] * offsets[ray]
                for j in range(5):
                    normal[i, j] += weight * rows[ray, i] * rows[ray, j]
        step = np.linalg.solve(normal, right)
    return step
