import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from recognition.matching.wheel_pose import poses_from_rims, poses_without_model
from tests.wheel_scenes import CENTRE_PX, FOCAL_PX, RIMS, camera_at, pair_seen

WRONG_FOCAL_PX = 1.4 * FOCAL_PX
OBLIQUE_DEG = [35, 55, 130, 225, 310]


def error_deg(camera, truth):
    return np.degrees(Rotation.from_matrix(camera.R @ truth.R.T).magnitude())


def scene(azimuth_deg, **options):
    """The true camera, its noisy pair, and which of the two hypotheses is right."""
    truth = camera_at(azimuth_deg)
    pair = pair_seen(truth, np.random.default_rng(azimuth_deg), **options)
    return truth, pair, int(azimuth_deg > 180)


@pytest.mark.parametrize("azimuth_deg", OBLIQUE_DEG)
def test_rim_points_give_the_pose_and_the_focal_length(azimuth_deg):
    truth, pair, side = scene(azimuth_deg)
    camera = poses_from_rims(pair, RIMS, CENTRE_PX, WRONG_FOCAL_PX)[side]
    assert error_deg(camera, truth) < 1
    assert camera.focal_px == pytest.approx(FOCAL_PX, rel=0.05)
    assert_allclose(camera.centre, truth.centre, atol=0.08)


@pytest.mark.parametrize("azimuth_deg", OBLIQUE_DEG)
def test_without_a_model_the_rims_shapes_give_the_pose(azimuth_deg):
    truth, pair, side = scene(azimuth_deg)
    camera = poses_without_model(pair, 4.6, CENTRE_PX, WRONG_FOCAL_PX)[side]
    assert error_deg(camera, truth) < 1.5
    assert_allclose(camera.centre / 4.6, truth.centre, atol=0.1)


def test_the_other_hypothesis_sees_the_other_side_from_the_other_end():
    _, pair, _ = scene(50)
    left, right = poses_from_rims(pair, RIMS, CENTRE_PX, FOCAL_PX)
    assert_allclose([left.azimuth_deg, right.azimuth_deg], [50, 230], atol=2)
    assert_allclose(right.project(RIMS[[3, 2]]), pair.points, atol=0.5)


def test_a_level_side_view_keeps_the_fallback_focal_length():
    truth = camera_at(90, elevation_deg=0)
    pair = pair_seen(truth)
    camera, _ = poses_from_rims(pair, RIMS, CENTRE_PX, WRONG_FOCAL_PX)
    assert camera.focal_px == pytest.approx(WRONG_FOCAL_PX, rel=0.1)
    assert_allclose(camera.project(RIMS[:2]), pair.points, atol=1)
    assert error_deg(camera, truth) < 5


def test_a_steered_wheel_barely_moves_either_pose():
    truth, pair, side = scene(45, steering_deg=-20)
    assert error_deg(poses_from_rims(pair, RIMS, CENTRE_PX, FOCAL_PX)[side], truth) < 2
    assert error_deg(poses_without_model(pair, 1, CENTRE_PX, FOCAL_PX)[side], truth) < 2


def test_a_side_that_the_model_lacks_is_mirrored_from_the_other():
    truth, pair, side = scene(310)
    assert error_deg(poses_from_rims(pair, RIMS[:2], CENTRE_PX, FOCAL_PX)[side], truth) < 1


def test_a_model_without_rims_gives_no_pose():
    assert poses_from_rims(scene(50)[1], RIMS[:0], CENTRE_PX, FOCAL_PX) == []
