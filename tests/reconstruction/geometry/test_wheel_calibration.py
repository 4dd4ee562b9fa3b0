import numpy as np
import pytest
from numpy.testing import assert_allclose

from carsite.vision.box import Box
from carsite.vision.wheels import WheelPair, find_wheel_pair
from reconstruction.geometry.wheel_calibration import calibrate_from_wheels
from reconstruction.samples.showroom import SAMPLE_CARS, render_turntable
from tests.wheel_scenes import CENTRE_PX, FOCAL_PX, SIDE_AZIMUTHS_DEG, SIZE, camera_at, pair_seen


def turn(azimuths_deg=SIDE_AZIMUTHS_DEG, **options):
    random = np.random.default_rng(1)
    return [pair_seen(camera_at(azimuth), random, **options) for azimuth in azimuths_deg]


@pytest.mark.parametrize("steering_deg", [0, 15])
def test_wheels_give_the_focal_length(steering_deg):
    estimate = calibrate_from_wheels(turn(steering_deg=steering_deg), SIZE, free_centre=False)
    assert estimate.focal_px == pytest.approx(FOCAL_PX, rel=0.02)
    assert estimate.centre_px == CENTRE_PX


def test_a_free_centre_follows_a_crop():
    shift = np.array([[1.0, 0, 40], [0, 1, 0], [0, 0, 1]])
    estimate = calibrate_from_wheels([p.warped(shift) for p in turn()], SIZE, free_centre=True)
    assert_allclose(estimate.centre_px, np.add(CENTRE_PX, [40, 0]), atol=12)
    assert estimate.focal_px == pytest.approx(FOCAL_PX, rel=0.02)


def test_pairs_with_a_wrong_ring_are_outvoted():
    pairs, too_large = turn(), turn(radius=0.06)
    for i in (0, 6):
        pairs[i] = WheelPair(pairs[i].left, too_large[i].right)
    estimate = calibrate_from_wheels(pairs, SIZE, free_centre=False)
    assert estimate.focal_px == pytest.approx(FOCAL_PX, rel=0.02)


@pytest.mark.parametrize("azimuths_deg", [(), (40, 140), (90, 90, 270, 270)])
def test_too_few_pairs_or_only_side_views_give_no_estimate(azimuths_deg):
    assert calibrate_from_wheels(turn(azimuths_deg), SIZE, free_centre=False) is None


def test_a_rendered_turn_gives_the_focal_length_within_five_percent():
    truth = render_turntable(SAMPLE_CARS[1], frames=8, jitter_deg=4, seed=2)
    found = [find_wheel_pair(v.picture.pixels, Box.around(v.silhouette)) for v in truth.views]
    estimate = calibrate_from_wheels([pair for pair in found if pair], SIZE, free_centre=False)
    assert estimate.focal_px == pytest.approx(truth.cameras[0].focal_px, rel=0.05)
