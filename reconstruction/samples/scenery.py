"""What stands behind and under a sample car."""

from typing import Literal

import cv2
import numpy as np

from carsite.vision.arrays import Array, Image
from carsite.vision.box import Box
from carsite.vision.camera import Camera
from carsite.vision.images import box_to_grid
from reconstruction.samples.cars import Shape

Background = Literal["plain", "studio", "outdoor"]

PLAIN = (246, 246, 246)
STUDIO_TINT = np.array([0.98, 0.99, 1.02], np.float32)
SKY, HAZE, TREES, GRASS = np.array(
    [(112, 160, 220), (226, 234, 242), (58, 88, 52), (112, 138, 76)], np.float32
)
SHADOW_GROUND = Box(-0.8, -0.8, 0.8, 0.8)  # in car lengths
SHADOW_PX = 160  # a soft shadow needs few
PAVED_GROUND = Box(-4, -4, 4, 4)
PAVED_PX = 1024


def backdrop(
    background: Background, shape: Shape, camera: Camera, size: tuple[int, int], seed: int
) -> Image:
    if background == "plain":
        return np.tile(np.array(PLAIN, np.uint8), (size[1], size[0], 1))
    scene = _studio(camera, size) if background == "studio" else _outdoors(camera, size, seed)
    light = 1 - _on_ground(_shadow(shape), SHADOW_GROUND, camera, size)
    return (scene * light[..., None]).astype(np.uint8)


def _studio(camera: Camera, size: tuple[int, int]) -> Array:
    """A grey floor that curves up into a paler wall."""
    slopes = _row_slopes(camera, size)
    grey = np.interp(slopes, [-0.45, -0.12, -0.06, -0.04, 0.3], [188, 208, 196, 226, 206])
    vignette = 1 - 0.1 * np.linspace(-1, 1, size[0]) ** 2
    return np.outer(grey, vignette).astype(np.float32)[..., None] * STUDIO_TINT


def _outdoors(camera: Camera, size: tuple[int, int], seed: int) -> Array:
    """A car park in a field, with a line of trees and a clouded sky."""
    random = np.random.default_rng(seed)
    slopes = _row_slopes(camera, size).astype(np.float32)[:, None, None]
    cloud = np.clip(1 - 3 * slopes + 0.25 * _noise(random, size, 5)[..., None], 0, 1)
    leaves = _noise(random, size, 90)[..., None]
    skyline = 0.06 + 0.02 * _noise(random, (size[0], 1), 14)[..., None] + 0.005 * leaves
    above = np.where(slopes > skyline, SKY + cloud * (HAZE - SKY), TREES * (1 + 0.1 * leaves))
    grey, cover = np.dsplit(_on_ground(_paving(random), PAVED_GROUND, camera, size), 2)
    return np.where(slopes > 0, above, grey + (1 - cover) * GRASS * (1 + 0.04 * leaves))


def _paving(random: np.random.Generator) -> Array:
    """Asphalt with parking bays, as grey and opacity."""
    size = (PAVED_PX, PAVED_PX)
    grey = random.uniform(105, 150) + 4 * _noise(random, size, 24) + 4 * _noise(random, size, 700)
    per_length = PAVED_PX / PAVED_GROUND.width
    rows = np.rint(PAVED_PX / 2 + per_length * 0.7 * (np.arange(-4, 4) + 0.5)).astype(int)
    reach = round(0.6 * per_length)
    for row in rows:
        grey[row - 1 : row + 2, PAVED_PX // 2 - reach : PAVED_PX // 2 + reach] = 222
    return np.dstack([grey, np.ones_like(grey)])


def _shadow(shape: Shape) -> Array:
    """How much light the car takes from the ground: nearly all beneath it, and a soft fringe."""
    x = np.linspace(SHADOW_GROUND.left, SHADOW_GROUND.right, SHADOW_PX, dtype=np.float32)
    beneath = ((x / 0.49) ** 6 + (x[:, None] / shape.half_width) ** 6 < 1).astype(np.float32)
    core, fringe = (cv2.GaussianBlur(beneath, (0, 0), sigma_px) for sigma_px in (2, 7))
    return 0.55 * core + 0.35 * fringe


def _on_ground(texture: Array, ground: Box, camera: Camera, size: tuple[int, int]) -> Array:
    """The camera's view of a texture that covers a box of the ground, with zeros around it."""
    rows, columns = texture.shape[:2]
    to_ground = np.linalg.inv(box_to_grid(ground, (columns, rows)))
    to_ground[:2, 2] += 0.5  # the ground has no pixel centres
    return cv2.warpPerspective(texture, camera.matrix[:, [0, 1, 3]] @ to_ground, size)


def _row_slopes(camera: Camera, size: tuple[int, int]) -> Array:
    """The sine of the angle above the horizon at the middle of each row."""
    middle = np.column_stack([np.full(size[1], size[0] / 2), np.arange(size[1])])
    return camera.rays(middle)[:, 2]


def _noise(random: np.random.Generator, size: tuple[int, int], blobs_across: int) -> Array:
    coarse = (max(blobs_across * size[1] // size[0], 1), blobs_across)
    return cv2.resize(random.standard_normal(coarse, np.float32), size, None, 0, 0, cv2.INTER_CUBIC)
