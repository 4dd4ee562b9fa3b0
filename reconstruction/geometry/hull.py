"""The visual hull, carved by vote so that one bad silhouette cannot cut into the car."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numba
import numpy as np

from carsite.vision.arrays import Array, Mask
from carsite.vision.camera import Camera
from carsite.vision.images import resize
from carsite.vision.parallel import THREADS, in_parallel
from reconstruction.geometry.silhouettes import solid
from reconstruction.geometry.volume import Volume, coarser, pixel_grid

LONE_CUT_VOXELS = 4  # how much deeper than the runner-up one view may cut
MENDING_SHRINK = 4  # the hull is smooth, so its outline is traced on a coarser grid
MENDING_SLACK_VOXELS = 0.5


@dataclass(frozen=True, eq=False)
class VisualHull:
    solid: Volume
    lenient: Volume  # as if the strictest view at each voxel were missing

    def mend(self, mask: Mask, camera: Camera) -> Mask:
        """Fill what the other views show to be car, and clear what they show to be empty."""
        slack = MENDING_SLACK_VOXELS * self.solid.step
        surely_car = _nearest_pass(self.solid, camera, mask) < -slack
        maybe_car = _nearest_pass(self.lenient, camera, mask) < slack
        return solid((mask | surely_car) & maybe_car)


def carve_hull(
    masks: Sequence[Mask], cameras: Sequence[Camera], corners: Array, voxels: int, ground_z: float
) -> VisualHull:
    """Carve the box between `corners` (2, 3), with this many voxels along its longest side."""
    step = float(np.ptp(corners, axis=0).max() / voxels)
    shape = tuple(np.ceil(np.ptp(corners, axis=0) / step).astype(int) + 1)
    strictest, runner_up = np.full((2, *shape), -np.inf, np.float32)
    to_world = np.vstack([np.c_[step * np.eye(3), corners[0]], [0, 0, 0, 1]])
    distances = in_parallel(signed_distance_px, masks)

    def carve(start: int, stop: int) -> None:
        for pixels, camera in zip(distances, cameras, strict=True):
            projection = camera.matrix @ to_world
            _vote(strictest, runner_up, start, stop, projection, pixels, 1 / camera.focal_px)

    slabs = np.linspace(0, shape[0], THREADS + 1).astype(int)
    in_parallel(carve, slabs[:-1], slabs[1:])
    underground = (ground_z - corners[0, 2] - step * np.arange(shape[2])).astype(np.float32)
    voted = np.minimum(strictest, runner_up + np.float32(LONE_CUT_VOXELS * step))
    return VisualHull(
        Volume(corners[0], step, np.maximum(voted, underground)),
        Volume(corners[0], step, np.maximum(runner_up, underground - np.float32(step))),
    )


def signed_distance_px(mask: Mask) -> Array:
    """The distance to a mask's outline, negative inside."""
    inside, outside = (
        cv2.distanceTransform(side.astype(np.uint8), cv2.DIST_L2, 5) for side in (mask, ~mask)
    )
    return np.where(mask, 0.5 - inside, outside - 0.5).clip(-sum(mask.shape), sum(mask.shape))


def _nearest_pass(volume: Volume, camera: Camera, mask: Mask) -> Array:
    """For each pixel of a mask, the least signed distance along its ray."""
    height, width = mask.shape
    shrunk, coarse = coarser(camera, (width, height), MENDING_SHRINK)
    least = volume.cast(shrunk, pixel_grid(coarse))[1].clip(-3 * volume.step, 3 * volume.step)
    return resize(least.reshape(coarse[::-1]), (width, height))


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp"})
def _vote(
    strictest: Array,
    runner_up: Array,
    start: int,
    stop: int,
    projection: Array,
    distances: Array,
    to_angle: float,
) -> None:
    """Beyond a mask's border its last value holds, so a car cut by the frame is not carved."""
    height, width = distances.shape
    (a, b, c, d), (e, f, g, h), (p, q, r, s) = projection[0], projection[1], projection[2]
    for i in range(start, stop):
        for j in range(strictest.shape[1]):
            first, second = strictest[i, j], runner_up[i, j]
            for k in range(len(first)):
                depth = max(p * i + q * j + r * k + s, 1e-3)
                x = min(max((a * i + b * j + c * k + d) / depth, 0.0), width - 1.001)
                y = min(max((e * i + f * j + g * k + h) / depth, 0.0), height - 1.001)
                cut = np.float32(_bilinear(distances, x, y) * depth * to_angle)
                second[k] = max(second[k], min(cut, first[k]))
                first[k] = max(first[k], cut)


@numba.njit(cache=True, fastmath=True, inline="always")
def _bilinear(grid: Array, x: float, y: float) -> float:
    left, top = np.uint32(x), np.uint32(y)  # unsigned indices need no check for wrapping round
    right, bottom, u, v = left + np.uint32(1), top + np.uint32(1), x - left, y - top
    upper = grid[top, left] * (1 - u) + grid[top, right] * u
    lower = grid[bottom, left] * (1 - u) + grid[bottom, right] * u
    return upper * (1 - v) + lower * v
