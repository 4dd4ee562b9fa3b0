"""A car's pose from one pair of wheels (Ramnath et al., section 6.2).

Both estimates start from the homography of the bitangents' four points, then fit the rims' whole
outlines. They work in the side frame: x along the car to the picture's right, y away from the
camera and z up, in rim radii from midway between the hubs. Wheels do not say which end is the
front, so each returns two cameras: one that sees the car's left, then one that sees its right.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from carsite.vision.arrays import Array, unit
from carsite.vision.camera import UP, Camera, intrinsics
from carsite.vision.ellipses import unit_circle
from carsite.vision.images import transform
from carsite.vision.wheels import WheelPair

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
    to_circles = [np.linalg.inv(rim.from_circle) for rim in (pair.left, pair.right)]
    spreads = np.array([FOCAL_SPREAD, rim_spread, STEERING_SPREAD, ROLL_SPREAD, TILT_SPREAD])

    def residuals(step: Array) -> Array:
        camera = _moved(start, step[:3], step[3:6], zoom=np.exp(step[6]))
        outlines = camera.project(_outlines(wheelbase_radii * np.exp(step[7]), step[8] * is_front))
        radii = np.linalg.norm(list(map(transform, to_circles, outlines)), axis=-1)
        roll, _, rise = camera.R[:, 2]
        priors = np.array([*step[6:], roll, rise + TYPICAL_TILT])
        return np.append((radii - 1) / OUTLINE_NOISE, priors / spreads)

    step = least_squares(residuals, np.zeros(9), method="lm", x_scale=1.0, ftol=1e-3).x
    return _moved(start, step[:3], step[3:6], np.exp(step[6])), wheelbase_radii * np.exp(step[7])


def _moved(camera: Camera, turn: Array, shift: Array, zoom: float) -> Camera:
    """It backs away as it zooms, which keeps the unknowns nearly independent."""
    R = Rotation.from_rotvec(turn).as_matrix() @ camera.R
    return Camera(camera.K * [zoom, zoom, 1], R, (camera.t + shift * camera.t[2]) * [1, 1, zoom])


def _outlines(wheelbase_radii: float, steering: Array) -> Array:
    """Points (2, N, 3) round both rims in the side frame, for their steering angles (2,)."""
    cos, sin = np.cos(steering)[:, None], np.sin(steering)[:, None]
    across, up = OUTLINE.T
    x = cos * across + sin * PIVOT_RADII + np.array([[-0.5], [0.5]]) * wheelbase_radii
    y = sin * across + (1 - cos) * PIVOT_RADII
    return np.stack([x, y, [up, up]], axis=-1)


def _rotation_from(x: Array, z: Array) -> Array:
    """The rotation whose first column lies along `x`, and whose last lies as near `z` as it can."""
    y = np.cross(z, x)
    return unit(np.stack([x, y, np.cross(x, y)])).T
