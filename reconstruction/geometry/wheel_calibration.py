"""Focal length and optic centre from the wheels alone (Ramnath et al., section 3.2).

The bitangents of a wheel pair meet at one vanishing point, and the lines through the rims' tops and
bottoms at another. The paper asks that the two be orthogonal. On a turntable that says little, as
the vertical one is all but infinite, so we also ask that the wheelbase be the same in every frame,
and that it make the rims circles.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import least_squares

from carsite.vision.arrays import Array, unit
from carsite.vision.camera import intrinsics
from carsite.vision.ellipses import homogeneous
from carsite.vision.wheels import WheelPair
from reconstruction.geometry.model import FocalEstimate

MIN_PAIRS = 3
SQUARENESS_NOISE = 0.03  # radians; the two wheels differ in camber by a degree or so
WHEELBASE_NOISE = 0.005  # relative, as are the next three
ROUNDNESS_NOISE = 0.03  # wide, as a steered wheel looks rounder or thinner than it should
CENTRE_SPREAD = 0.05  # of the picture's longer side: how far a crop may move the optic centre
MAX_FOCAL_ERROR = 0.15  # one standard error
FOCAL_RANGE = (0.2, 20)  # in longer sides


def calibrate_from_wheels(
    pairs: Sequence[WheelPair], size: tuple[int, int], *, free_centre: bool
) -> FocalEstimate | None:
    """Calibrate one camera from its frames' pairs; None where they leave the focal length open.

    Without `free_centre`, the optic centre is the picture's centre. With it, it is drawn there.
    """
    if len(pairs) < MIN_PAIRS:
        return None
    side, middle = max(size), (np.array(size) - 1) / 2
    homographies = np.array([pair.homography for pair in pairs])
    conics = np.array([(pair.left.conic, pair.right.conic) for pair in pairs])
    points = np.array([pair.points for pair in pairs])
    roundness = np.log([pair.wheelbase_radii for pair in pairs])

    def camera_matrix(unknowns: Array) -> Array:
        shift = unknowns[2:] * CENTRE_SPREAD * side if free_centre else 0
        return intrinsics(side * np.exp(unknowns[0]), middle + shift)

    def residuals(unknowns: Array) -> Array:
        K = camera_matrix(unknowns)
        return np.r_[
            _squareness(homographies, K) / SQUARENESS_NOISE,
            (np.log(_wheelbases(conics, points, K)) - unknowns[1]) / WHEELBASE_NOISE,
            (roundness.ravel() - unknowns[1]) / ROUNDNESS_NOISE,
            unknowns[2:],
        ]

    start = np.array([0, np.median(roundness), 0, 0])
    near = least_squares(residuals, start, loss="soft_l1")
    fit = least_squares(residuals, near.x, loss="cauchy", f_scale=2)
    K = camera_matrix(fit.x)
    in_range = FOCAL_RANGE[0] < K[0, 0] / side < FOCAL_RANGE[1]
    if not in_range or _focal_error(fit.jac) > MAX_FOCAL_ERROR:
        return None
    return FocalEstimate("wheels", float(K[0, 0]), (float(K[0, 2]), float(K[1, 2])))


def _squareness(homographies: Array, K: Array) -> Array:
    """For each pair, the cosine between the directions of its two vanishing points."""
    along, up, _ = unit(np.moveaxis(np.linalg.solve(K, homographies), -1, 0))
    return np.vecdot(along, up)


def _wheelbases(conics: Array, points: Array, K: Array) -> Array:
    """For each pair, the distance between its hubs in rim radii.

    A circle's widest angle tells its distance whichever way it faces, so steering does no harm.
    """
    axial, widest, _ = np.moveaxis(np.linalg.eigvalsh(K.T @ conics @ K), -1, 0)
    directions = unit(unit(homogeneous(points) @ np.linalg.inv(K).T).sum(axis=2))
    hubs = directions * np.sqrt(-widest / axial)[..., None]
    return np.linalg.norm(hubs[:, 1] - hubs[:, 0], axis=-1)


def _focal_error(jacobian: Array) -> float:
    """The standard error of the first unknown, given all the others."""
    focal, others = jacobian[:, 0], jacobian[:, 1:]
    unexplained = focal - others @ np.linalg.lstsq(others, focal)[0]
    return float(1 / max(np.linalg.norm(unexplained), np.finfo(float).eps))
