"""What the 3D viewer downloads. static/js/scene.js reads it.

A little-endian uint32 gives the length of a JSON header. 16-bit arrays follow: the hull's
vertices and faces, then for each view the lengths and points of its curves and of its raw curves.
"""

import json
import struct
from itertools import count

import numpy as np

from carsite.vision.arrays import Array
from reconstruction.geometry.model import CurveModel, Curves, Mesh, View

MAX_SCENE_BYTES = 1_500_000
MAX_HULL_BYTES = 450_000  # about 25,000 vertices, so indices fit in 16 bits too
STEPS_PER_LENGTH = 16_000  # 0.3 mm on a real car, and room for two lengths from the origin
FIRST_CELL_STEPS = 40
CELL_GROWTH = 1.25


def pack_scene(model: CurveModel) -> bytes:
    """The model with its length scaled to 1, thinned until it fits in MAX_SCENE_BYTES."""
    hull = _light_hull(model.hull, model.length)
    scenes = (_pack(model, hull, stride) for stride in count(1))
    return next(scene for scene in scenes if len(scene) <= MAX_SCENE_BYTES)


def _pack(model: CurveModel, hull: list[Array], stride: int) -> bytes:
    arrays = list(hull)
    for view in model.views:
        arrays += _thinned(view.curves, stride, model.length)
        arrays += _thinned(view.raw_curves, stride, model.length)
    header = {
        "step": 1 / STEPS_PER_LENGTH,
        "sizes": [array.size for array in arrays],
        "rims": _rounded(model.rims / model.length),
        "views": [_describe(view, model.length) for view in model.views],
    }
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (len(text) % 2)  # typed arrays start at even offsets
    return b"".join([struct.pack("<I", len(text)), text, *(array.tobytes() for array in arrays)])


def _describe(view: View, length: float) -> dict[str, object]:
    width, height = view.size
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]])
    return {
        "name": view.name,
        "centre": _rounded(view.camera.centre / length),
        "corners": _rounded(view.camera.rays(corners)),
    }


def _thinned(curves: Curves, stride: int, length: float) -> list[Array]:
    """Every `stride`-th point of each curve, and its ends."""
    lengths = np.diff(curves.bounds)
    own_length = np.repeat(lengths, lengths)
    along = np.arange(len(curves.points)) - np.repeat(curves.bounds[:-1], lengths)
    kept = ((along % stride == 0) | (along == own_length - 1)) & (own_length > stride)
    kept_lengths = np.bincount(np.repeat(np.arange(len(lengths)), lengths)[kept])
    return [kept_lengths[kept_lengths > 0].astype("<u2"), _quantised(curves.points[kept], length)]


def _light_hull(hull: Mesh, length: float) -> list[Array]:
    vertices, faces = _quantised(hull.vertices, length), hull.faces
    mesh, cell = (vertices, faces), float(FIRST_CELL_STEPS)
    while 2 * (mesh[0].size + mesh[1].size) > MAX_HULL_BYTES:
        mesh, cell = _clustered(vertices, faces, cell), cell * CELL_GROWTH
    return [mesh[0].astype("<i2"), mesh[1].astype("<u2")]


def _clustered(vertices: Array, faces: Array, cell: float) -> tuple[Array, Array]:
    """Merge the vertices that share a cell of a grid."""
    _, cluster = np.unique(vertices // cell @ [1, 2**16, 2**32], return_inverse=True)
    sums = np.stack([np.bincount(cluster, axis) for axis in vertices.T], axis=1)
    merged = cluster[faces]
    whole = (merged != np.roll(merged, 1, axis=1)).all(axis=1)
    return sums / np.bincount(cluster)[:, None], merged[whole]


def _quantised(points: Array, length: float) -> Array:
    limit = np.iinfo(np.int16).max
    return np.rint(points * (STEPS_PER_LENGTH / length)).clip(-limit, limit).astype("<i2")


def _rounded(values: Array) -> list[object]:
    return values.astype(float).round(6).tolist()
