import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from carsite.vision.box import Box
from carsite.vision.camera import Camera, intrinsics
from carsite.vision.images import box_to_grid, transform

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)
POINTS = np.random.default_rng(0).uniform(-0.5, 0.5, (20, 3))
K = intrinsics(1000, (320, 240))

vectors = st.tuples(*[st.floats(-1, 1)] * 3).map(np.array)
rotations = vectors.map(lambda vector: Rotation.from_rotvec(3 * vector).as_matrix())
centres = st.tuples(st.floats(0, 2000), st.floats(0, 2000))
lenses = st.builds(intrinsics, st.floats(200, 9000), centres, st.floats(0.8, 1.25))
cameras = st.builds(Camera, lenses, rotations, vectors.map(lambda t: np.add(t, (0, 0, 4))))


@seeded
@given(cameras)
def test_projection_agrees_with_opencv_and_with_the_matrix(camera):
    turn = Rotation.from_matrix(camera.R).as_rotvec()
    expected, _ = cv2.projectPoints(POINTS, turn, camera.t, camera.K, None)
    seen = np.column_stack([POINTS, np.ones(len(POINTS))]) @ camera.matrix.T
    assert_allclose(camera.project(POINTS), expected[:, 0], atol=1e-6)
    assert_allclose(seen[:, :2] / seen[:, 2:], expected[:, 0], atol=1e-6)
    assert_allclose(camera.depth(POINTS), seen[:, 2])


@seeded
@given(cameras)
def test_a_pixels_ray_leads_back_to_its_point(camera):
    distances = np.linalg.norm(POINTS - camera.centre, axis=1, keepdims=True)
    rays = camera.rays(camera.project(POINTS))
    assert_allclose(camera.centre + distances * rays, POINTS, atol=1e-9)


@seeded
@given(cameras, st.tuples(st.integers(1, 900), st.integers(1, 900)))
def test_a_warped_camera_sees_the_warped_picture(camera, size):
    affine = box_to_grid(Box(12.5, 40, 700, 380), size)
    expected = transform(affine, camera.project(POINTS))
    assert_allclose(camera.warped(affine).project(POINTS), expected, atol=1e-6)


@seeded
@given(cameras, rotations, vectors, st.floats(0.1, 10))
def test_a_change_of_frame_moves_no_pixel(camera, rotation, origin, scale):
    moved = scale * (POINTS - origin) @ rotation.T
    pixels = camera.in_frame(rotation, origin, scale).project(moved)
    assert_allclose(pixels, camera.project(POINTS), atol=1e-6)


@seeded
@given(cameras)
def test_json_keeps_a_camera_exactly(camera):
    copy = Camera.from_json(json.loads(json.dumps(camera.to_json())))
    assert_array_equal(copy.matrix, camera.matrix)


@seeded
@given(st.floats(0.1, 359.9), st.floats(-2, 2), vectors)
def test_a_camera_looks_upright_at_its_target(azimuth_deg, height, target):
    azimuth = np.radians(azimuth_deg)
    centre = np.array([4 * np.cos(azimuth), 4 * np.sin(azimuth), height])
    camera = Camera.looking_at(K, centre, target)
    above = camera.project(np.add(target, (0, 0, 0.1)))
    assert_allclose(camera.project(target), (320, 240))
    assert above[0] == pytest.approx(320)
    assert above[1] < 240
    assert np.linalg.det(camera.R) == pytest.approx(1)
    assert camera.azimuth_deg == pytest.approx(azimuth_deg)
