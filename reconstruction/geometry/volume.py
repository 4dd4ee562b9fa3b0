"""A solid as a grid of signed distances, and rays cast at it."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import ndimage
from skimage.measure import marching_cubes

from carsite.vision.arrays import Array
from carsite.vision.box import Box
from carsite.vision.camera import Camera
from carsite.vision.images import box_to_grid
from reconstruction.geometry.model import Mesh

MESH_STRIDE = 2  # voxels between mesh vertices: smooth enough, and a quarter of the bytes


@dataclass(frozen=True, eq=False)
class Volume:
    origin: Array  # (3,) the centre of the first voxel
    step: float
    distance: Array  # (X, Y, Z) float32, negative inside

    @property
    def inside_points(self) -> Array:
        return self.origin + self.step * np.argwhere(self.distance < 0)

    def at(self, points: Array) -> Array:
        """The signed distance at points (N, 3)."""
        cells = (points - self.origin) / self.step
        return np.asarray(ndimage.map_coordinates(self.distance, cells.T, order=1, mode="nearest"))

    def cast(self, camera: Camera, pixels: Array) -> tuple[Array, Array]:
        """For pixels (N, 2): the range at which the ray enters the solid, and the least signed
        distance on its way (down to a few voxels). A ray that misses gives its nearest pass."""
        start = (camera.centre - self.origin) / self.step
        ranges, least = _march(self.distance, 1 / self.step, start, camera.rays(pixels), False)
        return ranges * self.step, least * self.step

    def graze(self, camera: Camera, pixels: Array) -> Array:
        """For pixels on the outline: the range of the middle of the stretch that the ray skims."""
        start = (camera.centre - self.origin) / self.step
        return _march(self.distance, 1 / self.step, start, camera.rays(pixels), True)[0] * self.step

    def depth_map(self, camera: Camera, size: tuple[int, int]) -> Array:
        """(height, width): depth along the optical axis, NaN where the solid is not seen."""
        pixels = pixel_grid(size)
        ranges, least = self.cast(camera, pixels)
        depths = camera.depth(camera.centre + ranges[:, None] * camera.rays(pixels))
        return np.where(least < 0, depths, np.nan).reshape(size[::-1])

    def mesh(self) -> Mesh:
        padded = np.pad(self.distance, MESH_STRIDE, constant_values=self.step)
        smooth = ndimage.gaussian_filter(padded, 1.0)
        vertices, faces, _, _ = marching_cubes(
            smooth, 0, step_size=MESH_STRIDE, allow_degenerate=False
        )
        points = self.origin + self.step * (vertices - MESH_STRIDE)
        return Mesh(points.astype(np.float32), faces.astype(np.int32))


def coarser(camera: Camera, size: tuple[int, int], shrink: int) -> tuple[Camera, tuple[int, int]]:
    """The camera and size of a picture with `shrink` times fewer pixels each way."""
    small = max(size[0] // shrink, 1), max(size[1] // shrink, 1)
    return camera.warped(box_to_grid(Box(0, 0, *size), small)), small


def pixel_grid(size: tuple[int, int]) -> Array:
    """(height * width, 2): every pixel, row by row."""
    return np.stack(np.meshgrid(*map(np.arange, size)), axis=-1).reshape(-1, 2).astype(float)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _march(
    grid: Array, to_voxels: float, start: Array, rays: Array, skim: bool
) -> tuple[Array, Array]:
    """Sphere-trace each ray, in voxel units."""
    ranges, lowest = np.empty(len(rays)), np.empty(len(rays))
    last = np.array(grid.shape) - 1.001
    for n in range(len(rays)):
        near, far = 0.0, 1e9
        for axis in range(3):
            slope = rays[n, axis] if abs(rays[n, axis]) > 1e-9 else 1e-9
            a, b = -start[axis] / slope, (last[axis] - start[axis]) / slope
            near, far = max(near, min(a, b)), min(far, max(a, b))
        at, least, nearest, entry = near, 1e3, (near + far) / 2, -1.0
        before, stride, weights, moment = 0.0, 0.0, 0.0, 0.0
        while at < far and (skim or least > -3):
            x, y, z = (
                start[0] + at * rays[n, 0],
                start[1] + at * rays[n, 1],
                start[2] + at * rays[n, 2],
            )
            here = _trilinear(grid, x, y, z) * to_voxels
            if here < 0 and entry < 0:
                entry = at - stride * here / (here - before)
            if here < least:
                least, nearest = here, at
            before, stride = here, max(0.9 * here, 1.0)
            if skim and here < 8:
                weight = np.exp(-3 * max(here, -8.0))
                weights, moment = weights + weight, moment + weight * at
            at += stride
        ranges[n] = moment / weights if weights > 0 else entry if entry >= 0 else nearest
        lowest[n] = least
    return ranges, lowest


@numba.njit(cache=True, fastmath=True, inline="always")
def _trilinear(grid: Array, x: float, y: float, z: float) -> float:
    i, j, k = int(x), int(y), int(z)
    u, v, w = x - i, y - j, z - k
    total = 0.0
    for a in range(2):
        for b in range(2):
            column = grid[i + a, j + b, k] * (1 - w) + grid[i + a, j + b, k + 1] * w
            total += column * (u if a else 1 - u) * (v if b else 1 - v)
    return total
