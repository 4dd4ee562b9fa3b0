"""The paper's layout search (section 6.1): from a box and a coarse viewpoint, a local search over
pose that compares dense descriptors of the blurred edges of photo and model."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from carsite.vision.arrays import Array
from recognition.matching.chamfer import project_curves
from recognition.matching.patch_pose import boxed_pose
from recognition.matching.pose import Pose, moved
from recognition.matching.scene import Scene
from recognition.matching.template import Template, Templates

VIEWS_TRIED = 4
CELL_PX = 8
DIRECTIONS = 4
SOFTENING = 0.5  # of the mean descriptor's length: cells with few edges stay faint
# One move along each of a pose's parameters; the search halves them after each round.
MOVES = np.diag([0.08, 0.16, 0.08, 0.03, 0.03, 0.08, 0.2])
# Pitch, roll and lens may bend to make up for the rest, so a second search leaves them alone.
SEARCHES = MOVES, MOVES[[1, 3, 4, 5]]
ROUNDS = 3
MAX_MOVES = 3  # along one parameter, in one round


def poses_from_layout(scene: Scene, templates: Templates, centre: Array) -> list[Pose]:
    size = scene.crop.size
    photo = _descriptors(scene.edges.points, scene.edges.normals, size)

    def distance(pose: Pose, view: Template) -> float:
        model = _descriptors(*project_curves(pose, *view.sparse), size)
        return float(
            1 - np.vdot(model, photo) / (np.linalg.norm(model) * np.linalg.norm(photo) + 1e-9)
        )

    views = templates.likest(scene.layout, VIEWS_TRIED)
    pose, view = min(
        ((boxed_pose(scene, v, centre), v) for v in views), key=lambda pair: distance(*pair)
    )
    return [_search(pose, moves, partial(distance, view=view)) for moves in SEARCHES]


def _search(pose: Pose, moves: Array, distance: Callable[[Pose], float]) -> Pose:
    least = distance(pose)
    rounds = [sign * moves / 2**turn for turn in range(ROUNDS) for sign in (1, -1)]
    for move in np.concatenate(rounds):
        for _ in range(MAX_MOVES):
            trial = moved(pose, move)
            if (gap := distance(trial)) >= least:
                break
            pose, least = trial, gap
    return pose


def _descriptors(pixels: Array, normals: Array, size: tuple[int, int]) -> Array:
    """(rows, columns, DIRECTIONS): how much edge of each direction lies about each cell."""
    shape = size[1] // CELL_PX + 3, size[0] // CELL_PX + 3, DIRECTIONS
    columns, rows = (pixels / CELL_PX + 1).clip(0, (shape[1] - 1, shape[0] - 1)).astype(int).T
    directions = np.rint(np.arctan2(normals[:, 1], normals[:, 0]) / np.pi * DIRECTIONS).astype(int)
    cells = np.ravel_multi_index((rows, columns, directions % DIRECTIONS), shape)
    counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(np.float32)
    blurred = cv2.GaussianBlur(counts[1:-1, 1:-1], (5, 5), 1.0)
    lengths = np.sqrt(np.einsum("ijk,ijk->ij", blurred, blurred))[..., None]
    return np.asarray(blurred / (lengths + SOFTENING * lengths.mean() + 1e-9))
