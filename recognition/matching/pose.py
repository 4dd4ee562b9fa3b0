"""The paper's seven camera parameters, their Jacobian, and one Levenberg-Marquardt step.

A point X of a car of length 1 appears at

    centre + scale * ((R X)[:2] + shift) / (1 + nearness * (R X)[2])

where nearness is one over the camera's distance, and the focal length is scale / nearness. Unlike
focal length and distance, scale and nearness are all but independent, and a long lens is no pole.
"""

from typing import NamedTuple, Self

import numba
import numpy as np

from carsite.vision.arrays import Array
from carsite.vision.camera import Camera, intrinsics

USUAL_NEARNESS, NEARNESS_SPREAD = 0.8, 0.3  # most photos are taken from one or two car lengths
NEARNESS_RANGE = (0.02, 1.4)
PRIOR_WEIGHT = 0.02  # squared pixels of mean error for straying one spread from the usual
MIDDLE_HEIGHT = 0.18  # car lengths
DAMPINGS = (1e-4, 1e-2, 1.0, 100.0)


class Pose(NamedTuple):
    R: Array  # (3, 3)
    shift_x: float
    shift_y: float
    scale: float  # pixels for one car length
    nearness: float
    centre_x: float  # the principal point, which is not fitted
    centre_y: float

    @classmethod
    def of(cls, camera: Camera) -> Self:
        x, y, z = map(float, camera.t)
        centre_x, centre_y = map(float, camera.K[:2, 2])
        return cls(
            np.ascontiguousarray(camera.R), x, y, camera.focal_px / z, 1 / z, centre_x, centre_y
        )

    @property
    def camera(self) -> Camera:
        K = intrinsics(self.scale / self.nearness, (self.centre_x, self.centre_y))
        return Camera(K, self.R, np.array([self.shift_x, self.shift_y, 1 / self.nearness]))

    def zoomed(self, factor: float) -> Self:
        """The car grown about its middle, which stays where it is in the picture."""
        middle = MIDDLE_HEIGHT * self.R[:2, 2]
        x, y = map(float, (middle + np.array([self.shift_x, self.shift_y])) / factor - middle)
        return self._replace(scale=self.scale * factor, shift_x=x, shift_y=y)


class Pulls(NamedTuple):
    """Each point should lie on the line through its target, across its normal."""

    points: Array  # (N, 3)
    targets: Array  # (N, 2)
    normals: Array  # (N, 2)
    weights: Array  # (N,)


@numba.njit(cache=True, fastmath=True, inline="always")
def times(M: Array, vector: tuple[float, float, float]) -> tuple[float, float, float]:
    """A (3, 3) product that allocates nothing."""
    x, y, z = vector
    return (
        M[0, 0] * x + M[0, 1] * y + M[0, 2] * z,
        M[1, 0] * x + M[1, 1] * y + M[1, 2] * z,
        M[2, 0] * x + M[2, 1] * y + M[2, 2] * z,
    )


@numba.njit(cache=True, fastmath=True, inline="always")
def rotated(R: Array, points: Array, n: int) -> tuple[float, float, float]:
    return times(R, (points[n, 0], points[n, 1], points[n, 2]))


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def project(pose: Pose, points: Array) -> Array:
    pixels = np.empty((len(points), 2))
    for n in range(len(points)):
        x, y, z = rotated(pose.R, points, n)
        zoom = pose.scale / max(1 + pose.nearness * z, 0.05)
        pixels[n, 0] = pose.centre_x + zoom * (x + pose.shift_x)
        pixels[n, 1] = pose.centre_y + zoom * (y + pose.shift_y)
    return pixels


@numba.njit(cache=True, nogil=True, fastmath=True)
def extent(pose: Pose, points: Array) -> Array:
    """(2, 2): the least and the greatest pixel."""
    x, y = project(pose, points).T
    return np.array(((x.min(), y.min()), (x.max(), y.max())))


@numba.njit(cache=True, nogil=True, fastmath=True)
def residuals(pose: Pose, pulls: Pulls) -> Array:
    """(N,): the paper's perpendicular distances, in pixels."""
    pixels, distances = project(pose, pulls.points), np.empty(len(pulls.points))
    for n in range(len(pixels)):
        across, down = pixels[n, 0] - pulls.targets[n, 0], pixels[n, 1] - pulls.targets[n, 1]
        distances[n] = across * pulls.normals[n, 0] + down * pulls.normals[n, 1]
    return distances


@numba.njit(cache=True, nogil=True, fastmath=True)
def jacobian(pose: Pose, pulls: Pulls) -> Array:
    """(N, 7): the derivatives of `residuals` by the step that `moved` takes."""
    rows = np.empty((len(pulls.points), 7))
    for n in range(len(rows)):
        x, y, z = rotated(pose.R, pulls.points, n)
        shrink = 1 / max(1 + pose.nearness * z, 0.05)
        gx, gy = (
            pose.scale * shrink * pulls.normals[n, 0],
            pose.scale * shrink * pulls.normals[n, 1],
        )
        outward = gx * (x + pose.shift_x) + gy * (y + pose.shift_y)
        gz = -outward * shrink * pose.nearness
        rows[n, 0], rows[n, 1], rows[n, 2] = y * gz - z * gy, z * gx - x * gz, x * gy - y * gx
        rows[n, 3], rows[n, 4], rows[n, 5], rows[n, 6] = gx, gy, outward, -outward * shrink * z
    return rows


@numba.njit(cache=True, nogil=True, fastmath=True)
def turned(R: Array, turn: Array) -> Array:
    """A rotation, then a rotation vector (3,). This is Rodrigues' formula, column by column."""
    angle = np.sqrt(turn[0] ** 2 + turn[1] ** 2 + turn[2] ** 2) + 1e-12
    axis, result = (turn[0] / angle, turn[1] / angle, turn[2] / angle), np.empty((3, 3))
    cos, sin = np.cos(angle), np.sin(angle)
    for column in range(3):
        along = axis[0] * R[0, column] + axis[1] * R[1, column] + axis[2] * R[2, column]
        for i, j, k in (0, 1, 2), (1, 2, 0), (2, 0, 1):
            across = axis[j] * R[k, column] - axis[k] * R[j, column]
            result[i, column] = cos * R[i, column] + sin * across + (1 - cos) * along * axis[i]
    return result


@numba.njit(cache=True, nogil=True, fastmath=True)
def moved(pose: Pose, step: Array) -> Pose:
    """Take a step (7,): a rotation vector, the shift, the log of the scale, the nearness."""
    return Pose(
        turned(pose.R, step[:3]),
        pose.shift_x + step[3],
        pose.shift_y + step[4],
        pose.scale * np.exp(min(max(step[5], -1.0), 1.0)),
        min(max(pose.nearness + step[6], NEARNESS_RANGE[0]), NEARNESS_RANGE[1]),
        pose.centre_x,
        pose.centre_y,
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def improve(pose: Pose, pulls: Pulls, stiffness: float) -> Pose:
    """One step, damped until it lowers the cost. `stiffness` scales the prior on nearness."""
    prior = stiffness * PRIOR_WEIGHT * pulls.weights.sum() / NEARNESS_SPREAD**2
    rows, misses, root = jacobian(pose, pulls), residuals(pose, pulls), np.sqrt(pulls.weights)
    for n in range(len(rows)):
        for column in range(7):
            rows[n, column] *= root[n]
    curvature, slope = rows.T @ rows, rows.T @ (root * misses)
    curvature[6, 6] += prior
    slope[6] += prior * (pose.nearness - USUAL_NEARNESS)
    before = _cost(pose, misses, pulls.weights, prior)
    for damping in DAMPINGS:
        step = np.linalg.solve(curvature + np.diag(damping * np.diag(curvature) + 1e-6), -slope)
        trial = moved(pose, step)
        if _cost(trial, residuals(trial, pulls), pulls.weights, prior) < before:
            return trial
    return pose


@numba.njit(cache=True, nogil=True, fastmath=True)
def _cost(pose: Pose, misses: Array, weights: Array, prior: float) -> float:
    error = np.sum(weights * misses**2)
    return float(error + prior * (pose.nearness - USUAL_NEARNESS) ** 2)
