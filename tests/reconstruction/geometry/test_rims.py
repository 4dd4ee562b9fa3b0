import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from reconstruction.geometry.rims import locate_rims, long_axis, wheelbase
from tests.wheel_scenes import RIMS, SIDE_AZIMUTHS_DEG, camera_at, pair_seen

CAMERAS = [camera_at(azimuth) for azimuth in SIDE_AZIMUTHS_DEG]


def turn(**options):
    random = np.random.default_rng(1)
    return [pair_seen(camera, random, **options) for camera in CAMERAS]


def worst_error(points, truth):
    return np.abs(truth[:, None] - points).max(axis=(2, 3)).min(axis=1).max()


def test_all_four_rims_are_located_in_any_upright_frame():
    turned, origin = Rotation.from_euler("z", 2.1).as_matrix(), np.array([0.1, -0.2, 0.3])
    rims = locate_rims([camera.in_frame(turned, origin, 3) for camera in CAMERAS], turn())
    assert rims.points.shape == (4, 2, 3)
    assert worst_error(rims.points, 3 * (RIMS - origin) @ turned.T) < 0.002


def test_tracks_of_steered_wheels_follow_fixed_points():
    rims = locate_rims(CAMERAS, turn(steering_deg=12, noise_px=0))
    assert wheelbase(rims.points) == pytest.approx(0.59, abs=1e-4)
    for point, (frames, pixels) in zip(rims.points.reshape(-1, 3), rims.tracks, strict=True):
        assert len(frames) == 5
        assert_allclose([CAMERAS[frame].project(point) for frame in frames], pixels, atol=0.05)


def test_a_wrong_ring_and_a_stray_pair_stay_out_of_the_tracks():
    pairs = turn()
    pairs[1], pairs[8] = turn(radius=0.058)[1], pairs[0]
    rims = locate_rims(CAMERAS, pairs)
    assert {frame for frames, _ in rims.tracks for frame in frames} == set(range(10)) - {1, 8}
    assert worst_error(rims.points, RIMS) < 0.001


def test_a_side_seen_only_once_is_left_out():
    rims = locate_rims(CAMERAS, turn()[:6] + [None] * 4)
    assert len(rims.points) == 2
    assert worst_error(rims.points, RIMS[:2]) < 0.001


def test_no_pairs_give_no_rims_and_no_measures():
    rims = locate_rims(CAMERAS, [None] * len(CAMERAS))
    assert rims.points.shape == (0, 2, 3)
    assert (rims.tracks, wheelbase(rims.points), long_axis(rims.points)) == ([], None, None)


@pytest.mark.parametrize("wheels", [[0, 1], [3, 0, 2], [0, 1, 2, 3], [2, 1, 0, 3]])
def test_wheelbase_and_long_axis_ignore_the_order_of_the_wheels(wheels):
    assert wheelbase(RIMS[wheels]) == pytest.approx(0.59)
    assert_allclose(np.abs(long_axis(RIMS[wheels])), [1, 0, 0])
