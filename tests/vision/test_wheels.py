from functools import cache

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from carsite.vision.box import Box
from carsite.vision.wheels import find_wheel_pair, find_wheels
from reconstruction.samples.showroom import SAMPLE_CARS, render_view
from tests.wheel_scenes import RADIUS, RIMS, SIZE, camera_at, pair_seen

CAR = SAMPLE_CARS[0]


@cache
def view_from(azimuth_deg):
    view = render_view(CAR, camera_at(azimuth_deg), SIZE, background="outdoor")
    return view.picture.pixels, Box.around(view.silhouette), view.silhouette


@pytest.mark.parametrize("azimuth_deg", [50, 90, 125])
def test_rim_tops_and_bottoms_are_found_within_a_pixel(azimuth_deg):
    image, box, _ = view_from(azimuth_deg)
    front_then_rear = CAR.rims[[2, 0]]
    truth = camera_at(azimuth_deg).project(front_then_rear)
    assert_allclose(find_wheel_pair(image, box).points, truth, atol=1)


def test_a_car_seen_head_on_shows_no_wheels():
    assert find_wheels(*view_from(0)) == []


def test_one_visible_wheel_is_found_but_makes_no_pair():
    image, box, _ = view_from(90)
    half = np.ascontiguousarray(image[:, : SIZE[0] // 2])
    assert len(find_wheels(half, box)) == 1
    assert find_wheel_pair(half, box) is None


def test_wheels_outside_the_mask_are_left_out():
    image, box, mask = view_from(90)
    (wheel,) = find_wheels(image, box, mask & (np.arange(SIZE[0]) > SIZE[0] / 2))
    assert wheel.centre[0] > SIZE[0] / 2


@pytest.mark.parametrize("spread", [1, 256])
@pytest.mark.parametrize("box", [Box(0, 0, 400, 200), Box(5, 5, 6, 6), Box(500, 0, 900, 200)])
def test_blank_pictures_noise_and_useless_boxes_give_no_wheels(spread, box):
    image = np.random.default_rng(0).integers(spread, size=(200, 400, 3), dtype=np.uint8)
    assert find_wheels(image, box) == []


def test_the_rims_roundness_measures_the_wheelbase():
    truth = (RIMS[0, 0, 0] - RIMS[1, 0, 0]) / RADIUS
    assert_allclose(pair_seen(camera_at(40)).wheelbase_radii, truth, rtol=1e-4)


def test_mirroring_a_pair_swaps_its_wheels():
    pair = pair_seen(camera_at(60))
    mirrored = pair.warped(np.diag([-1.0, 1, 1]))
    assert_allclose(mirrored.points, pair.points[::-1] * [-1, 1])


def test_a_whitewall_is_not_taken_for_the_rim():
    image, box, _ = view_from(90)
    plain, painted = find_wheel_pair(image, box), image.copy()
    for rim in (plain.left, plain.right):
        ring = rim.centre + 1.2 * (rim.outline() - rim.centre)
        cv2.polylines(painted, [(16 * ring).astype(np.int32)], True, (230,) * 3, 1, cv2.LINE_AA, 4)
    assert_allclose(find_wheel_pair(painted, box).points, plain.points, atol=0.5)
