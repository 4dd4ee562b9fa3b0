"""3D chamfer matching: pull projected curve points onto the photo's edges (section 4)."""

from typing import NamedTuple

import numba
import numpy as np

from carsite.vision.arrays import Array
from recognition.matching.pose import Pose, Pulls, improve, project, rotated

HUBER_PX = 10.0
MAX_TWIST_SINE = 0.34  # 20° between a curve and the edge that may attract it
SEARCH_STRIDE_PX = 2.0
SEARCH_REACH = 1.5  # in scales of the weight


class EdgeField(NamedTuple):
    """A photo's edges, ready for look-ups."""

    nearest: Array  # (height, width) index of the nearest edge point
    points: Array  # (E, 2)
    normals: Array  # (E, 2)


class Settings(NamedTuple):
    """The paper's choices, beside the defaults that measure better."""

    oriented: bool = True  # only edges that run the curve's way attract it; else the nearest does
    perpendicular: bool = True  # points may slide along their edge; else Euclidean distance
    huber: bool = False  # Huber at 10 px; else a redescending weight at a falling scale


@numba.njit(cache=True, fastmath=True, nogil=True)
def align(
    pose: Pose,
    points: Array,
    tangents: Array,
    field: EdgeField,
    scales_px: Array,
    settings: Settings,
) -> Pose:
    """Alternate between finding each point's edge and one step, once for each scale."""
    for scale_px in scales_px:
        pixels, normals = project_curves(pose, points, tangents)
        if settings.oriented:
            edges = oriented_edges(pixels, normals, field, SEARCH_REACH * scale_px)
        else:
            edges = nearest_edges(pixels, field)
        pulls = _pulls(points, pixels, edges, field, scale_px, settings)
        pose = improve(pose, pulls, scale_px**2 / 4)
    return pose


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def project_curves(pose: Pose, points: Array, tangents: Array) -> tuple[Array, Array]:
    """Pixels (N, 2) and unit normals (N, 2)."""
    pixels, normals = project(pose, points), np.empty((len(points), 2))
    for n in range(len(pixels)):
        x, y, z = rotated(pose.R, tangents, n)
        recession = z * pose.nearness / pose.scale  # what goes away moves towards the centre
        across = x - recession * (pixels[n, 0] - pose.centre_x)
        down = y - recession * (pixels[n, 1] - pose.centre_y)
        length = np.sqrt(across * across + down * down) + 1e-9
        normals[n, 0], normals[n, 1] = down / length, -across / length
    return pixels, normals


@numba.njit(cache=True, nogil=True, fastmath=True)
def nearest_edges(pixels: Array, field: EdgeField) -> Array:
    edges = np.empty(len(pixels), np.int32)
    for n in range(len(pixels)):
        edges[n] = _look_up(field.nearest, pixels[n, 0], pixels[n, 1])
    return edges


@numba.njit(cache=True, nogil=True, fastmath=True)
def oriented_edges(pixels: Array, normals: Array, field: EdgeField, reach_px: float) -> Array:
    """The nearest edge of matching direction along each point's normal, or -1.

    All points take each probe together, so that no branch or load waits for another's outcome.
    """
    nearest, points, directions = field
    edges, seeking = np.empty(len(pixels), np.int32), np.arange(len(pixels), dtype=np.uint32)
    for probe in range(2 * int(reach_px / SEARCH_STRIDE_PX) + 1):
        away, misses = SEARCH_STRIDE_PX * ((probe + 1) // 2) * (1 if probe % 2 else -1), 0
        for n in seeking:
            x, y = _aside(pixels, normals, n, away)
            edges[n] = _look_up(nearest, x, y)
        for n in seeking:
            (x, y), edge = _aside(pixels, normals, n, away), np.uint32(edges[n])
            gap = (points[edge, 0] - x) ** 2 + (points[edge, 1] - y) ** 2
            twist = normals[n, 0] * directions[edge, 1] - normals[n, 1] * directions[edge, 0]
            seeking[misses] = n
            misses += (gap >= 1.5 * SEARCH_STRIDE_PX**2) | (abs(twist) >= MAX_TWIST_SINE)
        seeking = seeking[:misses]
    edges[seeking] = -1
    return edges


@numba.njit(cache=True, nogil=True, fastmath=True)
def _pulls(
    points: Array,
    pixels: Array,
    edges: Array,
    field: EdgeField,
    scale_px: float,
    settings: Settings,
) -> Pulls:
    """One pull for each point with an edge; two, across each other, for Euclidean distance."""
    each = 1 if settings.perpendicular else 2
    matched = np.flatnonzero(edges >= 0).repeat(each)
    size = len(matched)
    pulls = Pulls(np.empty((size, 3)), np.empty((size, 2)), np.empty((size, 2)), np.empty(size))
    for row, n in enumerate(matched):
        x, y = field.points[edges[n], 0], field.points[edges[n], 1]
        nx, ny = field.normals[edges[n], 0], field.normals[edges[n], 1]
        gap = np.sqrt((x - pixels[n, 0]) ** 2 + (y - pixels[n, 1]) ** 2)
        if not settings.oriented and gap > 1:  # the nearest edge may be the end of a chain
            nx, ny = (x - pixels[n, 0]) / gap, (y - pixels[n, 1]) / gap
        if row % each:
            nx, ny = -ny, nx
        for axis in range(3):
            pulls.points[row, axis] = points[n, axis]
        pulls.targets[row, 0], pulls.targets[row, 1] = x, y
        pulls.normals[row, 0], pulls.normals[row, 1] = nx, ny
        redescending = 1 / (1 + (gap / scale_px) ** 2) ** 2
        pulls.weights[row] = HUBER_PX / max(gap, HUBER_PX) if settings.huber else redescending
    return pulls


@numba.njit(cache=True, fastmath=True, inline="always")
def _aside(pixels: Array, normals: Array, n: np.uint32, away_px: float) -> tuple[float, float]:
    return pixels[n, 0] + away_px * normals[n, 0], pixels[n, 1] + away_px * normals[n, 1]


@numba.njit(cache=True, fastmath=True, inline="always")
def _look_up(nearest: Array, x: float, y: float) -> int:
    """Unsigned indices spare the test for counting from the end."""
    height, width = nearest.shape
    row, column = min(max(y + 0.5, 0), height - 1), min(max(x + 0.5, 0), width - 1)
    return int(nearest[np.uint32(row), np.uint32(column)])
