import json
import struct
from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

from reconstruction.geometry.model import Mesh
from reconstruction.scene import MAX_SCENE_BYTES, pack_scene
from tests.reconstruction.toys import toy_model


def unpacked(scene):
    (length,) = struct.unpack_from("<I", scene)
    header = json.loads(scene[4 : 4 + length])
    values = np.frombuffer(scene, "<i2", offset=4 + length)
    assert len(values) == sum(header["sizes"])
    return header, np.split(values, np.cumsum(header["sizes"]))


def test_a_small_model_keeps_every_point_scaled_to_length_one():
    model = replace(toy_model(["a", "b"]), length=4.0)
    header, (_, faces, lengths, points, *_) = unpacked(pack_scene(model))
    assert list(lengths) == [20, 20]
    assert_allclose(points * header["step"], model.views[0].curves.points.ravel() / 4, atol=1e-4)
    assert list(faces) == list(model.hull.faces.ravel())


def test_the_largest_model_is_thinned_to_the_download_limit_and_keeps_its_curves_ends():
    side = 300
    grid = np.dstack([*np.mgrid[:side, :side] / side, np.zeros((side, side))]).reshape(-1, 3)
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = np.concatenate([corner + [0, 1, side], corner + [1, side + 1, side]])  # noqa: RUF005
    model = replace(toy_model(list(map(str, range(36))), points=6000), hull=Mesh(grid, faces))

    scene = pack_scene(model)

    header, (vertices, faces, lengths, points, *_) = unpacked(scene)
    assert len(scene) <= MAX_SCENE_BYTES
    assert 5000 < faces.view("<u2").max() < len(vertices) / 3
    assert len(lengths) == 300
    assert_allclose(points[-3:] * header["step"], model.views[0].curves.points[-1], atol=1e-4)
