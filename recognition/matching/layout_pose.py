"""The paper's layout search (section 6.1): from a box and a coarse viewpoint, a local search over
pose that compares dense descriptors of the blurred edges of photo and model."""

import numba
import numpy as np

from carsite.vision.arrays import Array
from recognition.matching.chamfer import project_curves
from recognition.matching.patch_pose import boxed_pose
from recognition.matching.pose import Pose, moved
from recognition.matching.scene import Scene
from recognition.matching.template import Templates

VIEWS_TRIED = 4
CELL_PX = 8
DIRECTIONS = 4  # as `_direction` tells them apart
BORDER = 2  # cells: the blur's reach
SOFTENING = 0.5  # of the mean descriptor's length: cells with few edges stay faint
# One move along each of a pose's parameters; the search halves them after each round.
MOVES = np.diag([0.08, 0.16, 0.08, 0.03, 0.03, 0.08, 0.2])
# Pitch, roll and lens may bend to make up for the rest, so a second search leaves them alone.
SEARCHES = MOVES, MOVES[[1, 3, 4, 5]]
ROUNDS = 3
MAX_MOVES = 3  # along one parameter, in one round


def poses_from_layout(scene: Scene, templates: Templates, centre: Array) -> list[Pose]:
    columns, rows = (side // CELL_PX + 1 + 2 * BORDER for side in scene.crop.size)
    edges = scene.edges.points.astype(float), scene.edges.normals.astype(float)
    photo = descriptors(*edges, rows, columns)
    views = templates.likest(scene.layout, VIEWS_TRIED)
    starts = [(boxed_pose(scene, view, centre), *view.sparse, photo) for view in views]
    best = min(starts, key=lambda start: _distance(*start))
    return [search(*best, moves) for moves in SEARCHES]


@numba.njit(cache=True, nogil=True, fastmath=True)
def search(pose: Pose, points: Array, tangents: Array, photo: Array, moves: Array) -> Pose:
    least = _distance(pose, points, tangents, photo)
    for turn in range(ROUNDS):
        for move in np.vstack((moves, -moves)) * 0.5**turn:
            for _ in range(MAX_MOVES):
                trial = moved(pose, move)
                gap = _distance(trial, points, tangents, photo)
                if gap >= least:
                    break
                pose, least = trial, gap
    return pose


@numba.njit(cache=True, nogil=True, fastmath=True)
def _distance(pose: Pose, points: Array, tangents: Array, photo: Array) -> float:
    """One less the cosine of the two sets of descriptors, up to the photo's constant length."""
    pixels, normals = project_curves(pose, points, tangents)
    model = descriptors(pixels, normals, photo.shape[1], photo.shape[2]).ravel()
    return float(1 - model @ photo.ravel() / (np.sqrt(model @ model) + 1e-9))


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def descriptors(pixels: Array, normals: Array, rows: int, columns: int) -> Array:
    """(DIRECTIONS, rows, columns): how much edge of each direction lies about each cell."""
    counts = np.zeros((DIRECTIONS, rows, columns), np.float32)
    for n in range(len(pixels)):
        column, row = pixels[n, 0] / CELL_PX + BORDER, pixels[n, 1] / CELL_PX + BORDER
        if BORDER <= column < columns - BORDER and BORDER <= row < rows - BORDER:
            counts[_direction(normals[n, 0], normals[n, 1]), int(row), int(column)] += 1
    blurred = _blurred(_blurred(counts.ravel(), 1), columns).reshape(DIRECTIONS, -1)
    lengths = np.sqrt(blurred[0] ** 2 + blurred[1] ** 2 + blurred[2] ** 2 + blurred[3] ** 2)
    shrink = np.float32(1) / (lengths + np.float32(SOFTENING * lengths.mean() + 1e-9))
    for plane in blurred:
        for cell in range(len(plane)):
            plane[cell] *= shrink[cell]
    return blurred.reshape(counts.shape)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _direction(x: float, y: float) -> int:
    """The nearest multiple of 45°, modulo 180°, to a unit vector. Doubling its angle tells."""
    cos, sin = x * x - y * y, 2 * x * y
    return 2 * (cos < 0) if abs(cos) > abs(sin) else 1 + 2 * (sin < 0)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _blurred(cells: Array, stride: int) -> Array:
    """By a Gaussian of one cell along one axis of a flat grid, whose border keeps rows apart."""
    result, four, six = np.zeros_like(cells), np.float32(4), np.float32(6)
    # Slices, not offsets, let the loop be vectorised.
    before, own, after = cells[stride:], cells[2 * stride :], cells[3 * stride :]
    last, blurred = cells[4 * stride :], result[2 * stride :]
    for n in range(len(last)):
        blurred[n] = cells[n] + four * (before[n] + after[n]) + six * own[n] + last[n]
    return result
