"""A car's pose from one pair of wheels (Ramnath et al., section 6.2).

Both estimates start from the homography of the bitangents' four points, then fit the rims' whole
outlines. They work in the side frame: x along the car to the picture's right, y away from the
camera and z up, in rim radii from midway between the hubs. Wheels do not say which end is the
front, so each returns two cameras: one that sees the car's left, then one that sees its right.
"""

from typing import NamedTuple

import numba
import numpy as np
from scipy.optimize import leastsq

from carsite.vision.arrays import Array, cross, unit
from carsite.vision.camera import UP, Camera, intrinsics
from carsite.vision.ellipses import unit_circle
from carsite.vision.wheels import WheelPair
from recognition.matching.pose import times, turned

# A typical car, in lengths: 4.6 m long, with a 2.7 m wheelbase and hubs 0.33 m up and 0.9 m out.
TYPICAL_WHEELBASE = 0.59
TYPICAL_HUB_HEIGHT = 0.072
TYPICAL_HALF_WIDTH = 0.195
TYPICAL_RIM_RADIUS = 0.051
PIVOT_RADII = 0.5  # how far behind its rim a front wheel's steering axis lies

# What is expected of each unknown, as a standard deviation. They settle what a view leaves open.
OUTLINE_NOISE = 0.01  # rim radii
FOCAL_SPREAD = 0.5  # of the log, about the fallback
OWN_RIM_SPREAD = 0.03  # of the log: one model is sold on wheels of several sizes
ANY_RIM_SPREAD = 0.15
STEERING_SPREAD = 0.2  # radians, as are the next three
ROLL_SPREAD = 0.1
TILT_SPREAD = 0.15
TYPICAL_TILT = 0.1  # below the horizon
OUTLINE = unit_circle(8)

Pixel = Array | tuple[float, float]


class _Side(NamedTuple):
    """One side's wheels in the car frame."""

    hubs: Array  # (2, 3): left, then right, as seen from outside
    up: Array  # (3,): from a hub to its rim's top

    @property
    def wheelbase(self) -> float:
        return float(np.linalg.norm(self.hubs[1] - self.hubs[0]))

    def mirrored(self) -> "_Side":
        return _Side(self.hubs[::-1] * [1, -1, 1], self.up * [1, -1, 1])


def poses_from_rims(
    pair: WheelPair, rims: Array, centre_px: Pixel, fallback_focal_px: float
) -> list[Camera]:
    """Cameras that lay a model's rim points (W, 2, 3), in the car frame, on the pair.

    A side that the model lacks is the other's mirror image. With neither, there are no cameras.
    """
    left, right = _side_of(rims, 1), _side_of(rims, -1)
    sides = left or (right and right.mirrored()), right or (left and left.mirrored())
    K = intrinsics(fallback_focal_px, centre_px)
    return [_pose(pair, side, K, OWN_RIM_SPREAD) for side in sides if side]


def poses_without_model(
    pair: WheelPair, length: float, centre_px: Pixel, fallback_focal_px: float
) -> list[Camera]:
    """Cameras from the vanishing points and the rims' shapes, placed as on a typical car."""
    front = length * np.array([TYPICAL_WHEELBASE / 2, TYPICAL_HALF_WIDTH, TYPICAL_HUB_HEIGHT])
    left = _Side(np.array([front, front * [-1, 1, 1]]), length * TYPICAL_RIM_RADIUS * UP)
    K = intrinsics(fallback_focal_px, centre_px)
    return [_pose(pair, side, K, ANY_RIM_SPREAD) for side in (left, left.mirrored())]


def _side_of(rims: Array, sign_of_y: int) -> _Side | None:
    rims = rims[sign_of_y * rims[:, 0, 1] > 0]
    if len(rims) != 2:
        return None
    hubs = rims.mean(axis=1)
    return _Side(hubs[np.argsort(-sign_of_y * hubs[:, 0])], (rims[:, 0] - hubs).mean(axis=0))


def _pose(pair: WheelPair, side: _Side, K: Array, rim_spread: float) -> Camera:
    expected_radii = side.wheelbase / float(np.linalg.norm(side.up))
    start = _from_homography(pair, expected_radii, K)
    is_front = side.hubs[:, 0] == side.hubs[:, 0].max()
    camera, wheelbase_radii = _fit_outlines(pair, start, is_front, expected_radii, rim_spread)
    R = camera.R @ _rotation_from(side.hubs[1] - side.hubs[0], side.up).T
    t = camera.t * side.wheelbase / wheelbase_radii - R @ side.hubs.mean(axis=0)
    return Camera(camera.K, R, t)


def _from_homography(pair: WheelPair, wheelbase_radii: float, K: Array) -> Camera:
    """The linear estimate: the two vanishing points are two of the rotation's axes."""
    along, _, middle = np.linalg.solve(K, pair.homography).T
    # The vertical one is too frail to trust for depth, so the start has the camera upright.
    up = np.array([0, -np.cos(TYPICAL_TILT), -np.sin(TYPICAL_TILT)])
    t = middle * wheelbase_radii / (2 * np.linalg.norm(along))
    return Camera(K, _rotation_from(along, up), t)


def _fit_outlines(
    pair: WheelPair, start: Camera, is_front: Array, wheelbase_radii: float, rim_spread: float
) -> tuple[Camera, float]:
    """Refine the camera and the wheelbase in radii, leaving the front wheel free to steer."""
    to_circles = np.linalg.inv([pair.left.from_circle, pair.right.from_circle]) @ start.K
    spreads = np.array([FOCAL_SPREAD, rim_spread, STEERING_SPREAD, ROLL_SPREAD, TILT_SPREAD])
    R, t = np.ascontiguousarray(start.R), start.t
    known = R, t, to_circles, is_front, wheelbase_radii, spreads
    step, *_ = leastsq(_residuals, np.zeros(9), known, full_output=True, ftol=1e-3, diag=np.ones(9))
    R, t, zoom = _moved(R, t, step)
    return Camera(start.K * [zoom, zoom, 1], R, t), wheelbase_radii * np.exp(step[7])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _residuals(
    step: Array,
    R: Array,
    t: Array,
    to_circles: Array,
    is_front: Array,
    wheelbase_radii: float,
    spreads: Array,
) -> Array:
    """How far each outline point is from its rim, then the priors, in standard deviations.

    `step` (9,) is as in `_moved`, then the log of the wheelbase and the steering angle.
    `to_circles` (2, 3, 3) takes rays of the unzoomed camera to each rim's unit circle.
    """
    R, t, zoom = _moved(R, t, step)
    misses = np.empty((2, len(OUTLINE)))
    for wheel in range(2):
        cos, sin = np.cos(step[8] * is_front[wheel]), np.sin(step[8] * is_front[wheel])
        hub = (wheel - 0.5) * wheelbase_radii * np.exp(step[7])
        for n in range(len(OUTLINE)):
            along = cos * OUTLINE[n, 0] + sin * PIVOT_RADII + hub
            inward = sin * OUTLINE[n, 0] + (1 - cos) * PIVOT_RADII
            x, y, z = times(R, (along, inward, OUTLINE[n, 1]))
            u, v, w = times(to_circles[wheel], (zoom * (x + t[0]), zoom * (y + t[1]), z + t[2]))
            misses[wheel, n] = (np.hypot(u / w, v / w) - 1) / OUTLINE_NOISE
    priors = np.array([step[6], step[7], step[8], R[0, 2], R[2, 2] + TYPICAL_TILT])
    return np.append(misses, priors / spreads)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _moved(R: Array, t: Array, step: Array) -> tuple[Array, Array, float]:
    """After a turn (3), a shift (3) and the log of a zoom. The camera backs away as it zooms,
    which keeps the unknowns nearly independent."""
    zoom, shifted = np.exp(step[6]), t + step[3:6] * t[2]
    shifted[2] *= zoom
    return turned(R, step[:3]), shifted, zoom


def _rotation_from(x: Array, z: Array) -> Array:
    """The rotation whose first column lies along `x`, and whose last lies as near `z` as it can."""
    y = cross(z, x)
    return unit(np.array([x, y, cross(x, y)])).T
