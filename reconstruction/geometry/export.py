"""A curve model in the formats that other 3D software reads."""

import json
import re
import struct
from typing import Any

import numpy as np

from carsite.vision.arrays import Array, unit
from reconstruction.geometry.model import CurveModel, Curves, Mesh

# glTF's assets have y up and face +z, so its x, y and z are the car's left, up and forward.
GLTF_AXES = [1, 2, 0]
GLTF_LINES, GLTF_TRIANGLES = 1, 4
GLTF_FLOAT, GLTF_UNSIGNED = 5126, 5125
GLTF_VERTEX_BUFFER, GLTF_INDEX_BUFFER = 34962, 34963
HULL_RGBA = (0.72, 0.75, 0.8, 0.5)  # see-through, as the curves lie just inside the hull
CURVE_RGBA = (0.02, 0.12, 0.6, 1.0)
COLMAP_PIXEL_SHIFT = 0.5  # COLMAP puts the first pixel's centre at (0.5, 0.5), and we at (0, 0)
COLMAP_MAX_POINTS = 200_000  # a sparse cloud, which COLMAP's viewer still turns smoothly


def to_glb(model: CurveModel) -> bytes:
    """Binary glTF with a "hull" mesh and "curves" as lines."""
    gltf, hull = _Gltf(), model.hull
    points, segments = _curve_segments(model)
    surface = {"POSITION": hull.vertices, "NORMAL": _vertex_normals(hull)}
    gltf.add("hull", GLTF_TRIANGLES, surface, hull.faces, HULL_RGBA)
    gltf.add("curves", GLTF_LINES, {"POSITION": points}, segments, CURVE_RGBA)
    return gltf.packed()


def to_ply(model: CurveModel) -> bytes:
    """Binary PLY in the car frame: the hull as faces and the curves as edges."""
    points, segments = _curve_segments(model)
    vertices = np.concatenate([model.hull.vertices, points]).astype("<f4")
    faces = np.empty(len(model.hull.faces), [("corners", "u1"), ("indices", "<i4", 3)])
    faces["corners"], faces["indices"] = 3, model.hull.faces
    edges = (segments + len(model.hull.vertices)).astype("<i4")
    header = _lines(
        "ply",
        "format binary_little_endian 1.0",
        f"comment {_frame_note(model)}",
        f"element vertex {len(vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        f"element edge {len(edges)}",
        "property int vertex1",
        "property int vertex2",
        "end_header",
    )
    return header.encode() + vertices.tobytes() + faces.tobytes() + edges.tobytes()


def to_colmap(model: CurveModel) -> dict[str, str]:
    """COLMAP's text model: a camera for each frame, and curve points without tracks."""
    cameras = ["# CAMERA_ID MODEL WIDTH HEIGHT FX FY CX CY"]
    images = ["# IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME, then a line of 2D points"]
    names = _colmap_names([view.name for view in model.views])
    for number, (view, name) in enumerate(zip(model.views, names, strict=True), 1):
        K, R, t = view.camera.K, view.camera.R, view.camera.t
        centre = K[:2, 2] + COLMAP_PIXEL_SHIFT
        cameras.append(_words(number, "PINHOLE", *view.size, K[0, 0], K[1, 1], *centre))
        if name != view.name:
            images.append(f"# {name} was {json.dumps(view.name, ensure_ascii=False)}")
        images += [_words(number, *_quaternion(R), *t, number, name), ""]
    points, _ = _curve_segments(model)
    sparse = points[:: len(points) // COLMAP_MAX_POINTS + 1].tolist()
    return {
        "cameras.txt": _lines(*cameras),
        "images.txt": _lines(*images),
        "points3D.txt": _lines(
            f"# POINT3D_ID X Y Z R G B ERROR; {_frame_note(model)}",
            *(f"{n} {x:.6f} {y:.6f} {z:.6f} 0 0 0 0" for n, (x, y, z) in enumerate(sparse, 1)),
        ),
    }


class _Gltf:
    def __init__(self) -> None:
        self.buffer = bytearray()
        self.lists: dict[str, list[dict[str, Any]]] = {
            name: [] for name in ("nodes", "meshes", "materials", "accessors", "bufferViews")
        }

    def add(
        self, name: str, mode: int, vectors: dict[str, Array], cells: Array, rgba: tuple[float, ...]
    ) -> None:
        if len(cells) == 0:  # glTF forbids empty accessors
            return
        material = {
            "name": name,
            "pbrMetallicRoughness": {"baseColorFactor": rgba, "metallicFactor": 0},
            "alphaMode": "BLEND" if rgba[3] < 1 else "OPAQUE",
        }
        primitive = {
            "mode": mode,
            "attributes": {key: self._vectors(values) for key, values in vectors.items()},
            "indices": self._indices(cells),
            "material": self._append("materials", material),
        }
        mesh = self._append("meshes", {"name": name, "primitives": [primitive]})
        self._append("nodes", {"name": name, "mesh": mesh})

    def packed(self) -> bytes:
        document = {
            "asset": {"version": "2.0", "generator": "Carsite"},
            "scene": 0,
            "scenes": [{"nodes": list(range(len(self.lists["nodes"])))}],
            "buffers": [{"byteLength": len(self.buffer)}],
            **self.lists,
        }
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.buffer), b"BIN") + self.buffer
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def _vectors(self, vectors: Array) -> int:
        values = vectors[:, GLTF_AXES].astype("<f4")
        bounds = {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self._store(
            values, GLTF_VERTEX_BUFFER, type="VEC3", componentType=GLTF_FLOAT, **bounds
        )

    def _indices(self, cells: Array) -> int:
        values = cells.astype("<u4").ravel()
        return self._store(values, GLTF_INDEX_BUFFER, type="SCALAR", componentType=GLTF_UNSIGNED)

    def _store(self, values: Array, target: int, **accessor: Any) -> int:
        span = {"byteOffset": len(self.buffer), "byteLength": values.nbytes}
        view = self._append("bufferViews", {"buffer": 0, "target": target, **span})
        self.buffer += values.tobytes()
        return self._append("accessors", {"bufferView": view, "count": len(values), **accessor})

    def _append(self, kind: str, item: dict[str, Any]) -> int:
        self.lists[kind].append(item)
        return len(self.lists[kind]) - 1


def _curve_segments(model: CurveModel) -> tuple[Array, Array]:
    """All views' curve points (N, 3), and the pairs of them (S, 2) that are joined."""
    curves = Curves.of([curve for view in model.views for curve in view.curves])
    ends = np.setdiff1d(np.arange(len(curves.points)), curves.bounds)
    return curves.points, np.column_stack([ends - 1, ends])


def _vertex_normals(mesh: Mesh) -> Array:
    a, b, c = mesh.vertices[mesh.faces.T].astype(float)
    sums = np.zeros(mesh.vertices.shape)
    np.add.at(sums, mesh.faces, np.cross(b - a, c - a)[:, None])
    sums[np.linalg.norm(sums, axis=1) < 1e-12] = (0, 0, 1)  # glTF allows only unit normals
    return unit(sums)


def _quaternion(R: Array) -> Array:
    """(w, x, y, z), as the leading eigenvector of 4 q qᵀ, which is sound at every angle."""
    skew, trace = np.array([R[2, 1] - R[1, 2], R[0, 2] - R[2, 0], R[1, 0] - R[0, 1]]), np.trace(R)
    outer = np.block([[1 + trace, skew], [skew[:, None], R + R.T + (1 - trace) * np.eye(3)]])
    quaternion = np.linalg.eigh(outer).eigenvectors[:, -1]
    return quaternion if quaternion[0] >= 0 else -quaternion


def _colmap_names(names: list[str]) -> list[str]:
    """COLMAP ends a name at its first space, and needs the names to differ."""
    written: list[str] = []
    for original in names:
        name = re.sub(r"\s", "_", original)
        while name in written or (name != original and name in names):
            name = f"_{name}"
        written.append(name)
    return written


def _frame_note(model: CurveModel) -> str:
    return f"x forward, y left, z up, in {'metres' if model.in_metres else 'car lengths'}"


def _words(*values: object) -> str:
    return " ".join(map(str, values))


def _lines(*lines: str) -> str:
    return "".join(f"{line}\n" for line in lines)
