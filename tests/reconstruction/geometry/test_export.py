import io
import json
import struct
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from plyfile import PlyData
from scipy.spatial.transform import Rotation

from carsite.vision.box import Box
from carsite.vision.camera import Camera, intrinsics
from reconstruction.geometry.export import to_colmap, to_glb, to_ply
from reconstruction.geometry.model import CurveModel, Curves, Mesh, Patches, Quality, View

BALL = trimesh.creation.icosphere(2, radius=0.5)
POLYLINES = np.split(np.random.default_rng(0).uniform(-0.5, 0.5, (12, 3)), [4, 5, 7])
SEGMENTS = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in POLYLINES])


def view(name, size, rotation, polylines):
    K = intrinsics(1.5 * size[0], (size[0] / 2 + 7, size[1] / 2 - 3), aspect=1.1)
    camera = Camera(K, rotation.as_matrix(), np.array([0.1, -0.2, 3]))
    curves, patches = Curves.of(polylines), Patches(np.empty((0, 4)), np.empty((0, 3)))
    return View(name, size, camera, 0, Box(0, 0, *size), np.ones((2, 2)), curves, curves, patches)


@pytest.fixture
def model():
    views = (
        view("車 1.jpg", (640, 480), Rotation.from_rotvec([0.3, -2, 1]), POLYLINES[:2]),
        view("車_1.jpg", (1920, 1080), Rotation.from_rotvec([0, np.pi, 0]), []),
        view("a\nb.jpg", (333, 500), Rotation.identity(), POLYLINES[2:]),
    )
    hull = Mesh(BALL.vertices.astype(np.float32), BALL.faces.astype(np.int32))
    quality = Quality((), 0, 1, (), (), {})
    return CurveModel(views, hull, np.empty((0, 2, 3)), 1, False, np.empty((0, 4)), {}, quality)


def loaded(glb):
    return trimesh.load_scene(io.BytesIO(glb), "glb", process=False).geometry


def in_gltf_axes(points):
    forward, left, up = np.moveaxis(points, -1, 0)
    return np.stack([left, up, forward], axis=-1)


def records(text):
    return [line.split(" ") for line in text.splitlines() if line and not line.startswith("#")]


def test_the_glb_hull_is_upright_and_faces_outwards(model):
    hull = loaded(to_glb(model))["hull"]
    assert_allclose(hull.vertices, in_gltf_axes(BALL.vertices), atol=1e-6)
    assert hull.is_watertight
    assert hull.volume == pytest.approx(BALL.volume)
    assert_allclose(hull.vertex_normals, 2 * hull.vertices, atol=0.03)


def test_the_glb_joins_points_only_within_a_curve(model):
    glb = to_glb(model)
    points = loaded(glb)["curves"].vertices
    # trimesh ignores the indices of lines, so they are read here.
    (length,) = struct.unpack_from("<I", glb, 12)
    document = json.loads(glb[20 : 20 + length])
    (lines,) = document["meshes"][1]["primitives"]
    indices = document["accessors"][lines["indices"]]
    start = 28 + length + document["bufferViews"][indices["bufferView"]]["byteOffset"]
    pairs = np.frombuffer(glb, "<u4", indices["count"], start).reshape(-1, 2)
    assert lines["mode"] == 1
    assert_allclose(points[pairs], in_gltf_axes(SEGMENTS), atol=1e-6)


def test_a_model_without_curves_exports_its_hull(model):
    bare = replace(model, views=model.views[1:2])
    assert list(loaded(to_glb(bare))) == ["hull"]
    assert PlyData.read(io.BytesIO(to_ply(bare)))["edge"].count == 0
    assert records(to_colmap(bare)["points3D.txt"]) == []


def test_the_ply_has_the_hull_as_faces_and_the_curves_as_edges(model):
    ply = PlyData.read(io.BytesIO(to_ply(replace(model, in_metres=True))))
    vertices = np.column_stack([ply["vertex"][axis] for axis in "xyz"])
    edges = np.column_stack([ply["edge"]["vertex1"], ply["edge"]["vertex2"]])
    assert_allclose(vertices[np.stack(ply["face"]["vertex_indices"])], BALL.triangles, atol=1e-6)
    assert_allclose(vertices[edges], SEGMENTS, atol=1e-6)
    assert "metres" in ply.comments[0]


def test_colmap_cameras_project_half_a_pixel_further_than_ours(model):
    files = to_colmap(model)
    cameras = {fields[0]: fields[1:] for fields in records(files["cameras.txt"])}
    points = np.array(records(files["points3D.txt"]), float)[:, 1:4]
    assert_allclose(points, np.concatenate(POLYLINES), atol=1e-6)
    for ours, image in zip(model.views, records(files["images.txt"]), strict=True):
        kind, *numbers = cameras[image[8]]
        size, focal, centre = np.array(numbers, float).reshape(3, 2)
        pose = np.array(image[1:8], float)
        seen = Rotation.from_quat(pose[:4], scalar_first=True).apply(points) + pose[4:]
        assert kind == "PINHOLE"
        assert_array_equal(size, ours.size)
        assert_allclose(
            seen[:, :2] / seen[:, 2:] * focal + centre, ours.camera.project(points) + 0.5
        )


def test_colmap_images_take_two_lines_and_a_distinct_one_word_name(model):
    text = to_colmap(model)["images.txt"]
    assert [image[9:] for image in records(text)] == [["_車_1.jpg"], ["車_1.jpg"], ["a_b.jpg"]]
    assert [line for line in text.splitlines() if not line.startswith("#")][1::2] == [""] * 3
    assert '# _車_1.jpg was "車 1.jpg"' in text
