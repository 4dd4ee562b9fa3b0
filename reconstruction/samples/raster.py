"""The compiled loops of the renderer: which surface each pixel sees, and its colour."""

import numpy as np
from numba import njit

from carsite.vision.arrays import Array, unit
from reconstruction.samples.livery import FRONT, REAR, SHEET_PX, SIDE, TOP

Vector = tuple[float, float, float]

# Lamps are given in the room's frame, whose x points from the table to the camera.
KEY_LIGHT = unit(np.array([[0.55, -0.4, 0.73]]))
STRIP_LAMPS = unit(np.array([[0.5, 0.8, 0.3], [0.45, -0.85, 0.25], [0.9, 0.2, -0.35]]))  # normals
STRIP_HALF_WIDTH_RAD = 0.04
STRIP_REACH = 0.45  # sine of their ends' elevation: overhead lamps would stay put as the car turns


@njit(cache=True, fastmath=True, error_model="numpy")
def rasterise(
    pixels: Array, depths: Array, normals: Array, faces: Array, width: int, height: int
) -> tuple[Array, Array]:
    """The nearest surface at each pixel's centre: 1 / depth (0 for none) and its normal."""
    nearness = np.zeros((height, width), np.float32)
    facing = np.empty((height, width, 3), np.float32)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, bx, cx = pixels[a, 0], pixels[b, 0], pixels[c, 0]
        ay, by, cy = pixels[a, 1], pixels[b, 1], pixels[c, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if area >= 0 or min(depths[a], depths[b], depths[c]) <= 0:  # facing away, or behind
            continue
        left, right = max(np.ceil(min(ax, bx, cx)), 0), min(np.floor(max(ax, bx, cx)), width - 1)
        top, foot = max(np.ceil(min(ay, by, cy)), 0), min(np.floor(max(ay, by, cy)), height - 1)
        over_a, over_b, over_c = 1 / area / depths[a], 1 / area / depths[b], 1 / area / depths[c]
        for y in range(int(top), int(foot) + 1):
            for x in range(int(left), int(right) + 1):
                u = ((bx - x) * (cy - y) - (by - y) * (cx - x)) * over_a
                v = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) * over_b
                w = ((ax - x) * (by - y) - (ay - y) * (bx - x)) * over_c
                if min(u, v, w) >= -1e-9 and u + v + w > nearness[y, x]:
                    nearness[y, x] = u + v + w
                    for i in range(3):
                        facing[y, x, i] = u * normals[a, i] + v * normals[b, i] + w * normals[c, i]
    return nearness, facing


@njit(cache=True, fastmath=True, error_model="numpy")
def shade(
    nearness: Array,
    facing: Array,
    to_ray: Array,
    eye: Array,
    sheets: Array,
    finishes: Array,
    room: Array,
    reflections: bool,
) -> tuple[Array, Array, Array]:
    """Each pixel's RGBA colour, its part, and whether it mirrors a strip lamp.

    `to_ray` maps a pixel to its ray at depth 1, `room` turns the car frame into the room's, and a
    row of `finishes` is a part's linear red, green and blue and its gloss.
    """
    height, width = nearness.shape
    colours = np.zeros((height, width, 4), np.uint8)
    parts = np.zeros((height, width), np.uint8)
    streaks = np.zeros((height, width), np.bool_)
    for y in range(height):
        for x in range(width):
            if nearness[y, x] == 0:
                continue
            ray, depth = _times(to_ray, (float(x), float(y), 1.0)), 1 / nearness[y, x]
            point = eye[0] + ray[0] * depth, eye[1] + ray[1] * depth, eye[2] + ray[2] * depth
            normal = _unit((float(facing[y, x, 0]), float(facing[y, x, 1]), float(facing[y, x, 2])))
            part = parts[y, x] = _part_at(sheets, point, normal)
            matte, sheen, strip = _light(_times(room, _unit(ray)), _times(room, normal), point[2])
            gloss = finishes[part, 3]
            if reflections and strip and gloss >= 1:
                streaks[y, x] = True
                sheen += 0.6
            for i in range(3):
                colours[y, x, i] = 255 * np.sqrt(min(finishes[part, i] * matte + gloss * sheen, 1))
            colours[y, x, 3] = 255
    return colours, parts, streaks


@njit(fastmath=True, error_model="numpy")
def _part_at(sheets: Array, point: Vector, normal: Vector) -> int:
    x, y, z = point[0], abs(point[1]), max(point[2], 0.0)
    along, up = int((x + 0.5) * SHEET_PX + 0.5), int(z * SHEET_PX + 0.5)
    part = sheets[SIDE, up, along]
    if part == 0 and (x * normal[0] > 0.03 or normal[0] > 0.2):
        part = sheets[FRONT if normal[0] > 0 else REAR, up, int((y + 0.5) * SHEET_PX + 0.5)]
    if part == 0 and normal[2] > 0.5:
        part = sheets[TOP, int(y * SHEET_PX + 0.5), along]
    return int(part)


@njit(fastmath=True, error_model="numpy")
def _light(ray: Vector, normal: Vector, height: float) -> tuple[float, float, bool]:
    """Diffuse light, mirrored light from soft lamps, and whether a strip lamp is mirrored."""
    cosine = -(ray[0] * normal[0] + ray[1] * normal[1] + ray[2] * normal[2])
    bounce = (
        ray[0] + 2 * cosine * normal[0],
        ray[1] + 2 * cosine * normal[1],
        ray[2] + 2 * cosine * normal[2],
    )
    key = max(_row(KEY_LIGHT, 0, normal), 0.0)
    open_sky = min(0.5 + 3.5 * height, 1.0)  # the ground shades the lower panels
    matte = (0.3 + 0.2 * normal[2] + 0.5 * key + 0.2 * cosine) * open_sky
    sky = min(max(0.4 + 2.2 * bounce[2], 0.0), 1.0)
    fresnel = 0.035 + 0.3 * (1 - max(cosine, 0.0)) ** 4
    highlight = max(_row(KEY_LIGHT, 0, bounce), 0.0) ** 24
    sheen = fresnel * (0.12 + sky * sky * (3 - 2 * sky)) + 0.3 * highlight
    off = _times(STRIP_LAMPS, bounce)
    strip = min(abs(off[0]), abs(off[1]), abs(off[2])) < STRIP_HALF_WIDTH_RAD
    return matte, sheen, strip and abs(bounce[2]) < STRIP_REACH


@njit(fastmath=True, error_model="numpy")
def _row(matrix: Array, row: int, vector: Vector) -> float:
    return matrix[row, 0] * vector[0] + matrix[row, 1] * vector[1] + matrix[row, 2] * vector[2]


@njit(fastmath=True, error_model="numpy")
def _times(matrix: Array, vector: Vector) -> Vector:
    return _row(matrix, 0, vector), _row(matrix, 1, vector), _row(matrix, 2, vector)


@njit(fastmath=True, error_model="numpy")
def _unit(vector: Vector) -> Vector:
    scale = 1 / np.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2)
    return vector[0] * scale, vector[1] * scale, vector[2] * scale
