import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from carsite.vision.arrays import unit
from recognition.matching.patch_pose import FIT_SCALES_PX, fit_points
from recognition.matching.pose import Pose, Pulls, jacobian, moved, project, residuals, turned
from reconstruction.samples.showroom import orbit_camera


@pytest.fixture(params=range(5))
def scene(request):
    random = np.random.default_rng(request.param)
    camera = orbit_camera((640, 400), 700, random.uniform(0, 360), random.uniform(0, 25), 1.3)
    return random, camera, random.uniform([-0.5, -0.2, 0], [0.5, 0.2, 0.35], (80, 3))


def test_a_pose_projects_as_its_camera_does(scene):
    _, camera, points = scene
    assert_allclose(project(Pose.of(camera), points), camera.project(points))
    assert_allclose(Pose.of(camera).camera.matrix, camera.matrix)


def test_a_turn_is_the_rotation_that_its_vector_names(scene):
    random, camera, _ = scene
    for turn in random.normal(size=3), np.zeros(3):
        expected = Rotation.from_rotvec(turn).as_matrix() @ camera.R
        assert_allclose(turned(camera.R, turn), expected, atol=1e-9)


def test_the_jacobian_is_the_numerical_one(scene):
    random, camera, points = scene
    pose = Pose.of(camera)
    pulls = Pulls(points, np.zeros((80, 2)), unit(random.normal(size=(80, 2))), np.ones(80))
    slopes = [
        (residuals(moved(pose, step), pulls) - residuals(moved(pose, -step), pulls)) / 2e-6
        for step in 1e-6 * np.eye(7)
    ]
    assert_allclose(jacobian(pose, pulls), np.transpose(slopes), atol=1e-3)


def test_points_give_the_pose_despite_a_third_of_false_matches(scene):
    random, camera, points = scene
    pixels = camera.project(points) + random.normal(0, 1, (80, 2))
    pixels[::3] = random.uniform(0, 400, (27, 2))
    start = moved(Pose.of(camera), np.array([0.1, 0.3, 0.05, 0.05, -0.05, 0.1, 0.2]))
    found = fit_points(start, points, pixels, FIT_SCALES_PX)
    assert np.median(np.linalg.norm(project(found, points) - camera.project(points), axis=1)) < 2
