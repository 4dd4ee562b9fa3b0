import subprocess
import sys
from itertools import combinations

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import binary_dilation
from scipy.spatial import KDTree

from carsite.vision.box import Box
from reconstruction.samples.body import surface_of
from reconstruction.samples.livery import Part
from reconstruction.samples.scenery import PLAIN
from reconstruction.samples.showroom import (
    OTHER_CARS,
    SAMPLE_CARS,
    orbit_camera,
    render_photo,
    render_turntable,
    render_view,
)

SALOON = SAMPLE_CARS[0]
SMALL = (320, 200)
every_car = pytest.mark.parametrize("car", SAMPLE_CARS + OTHER_CARS, ids=lambda car: car.name)


def seen_from(car, azimuth_deg, **options):
    return render_turntable(car, 1, start_deg=azimuth_deg, **options).views[0]


def share_near(points, others, distance=0.003):
    return np.mean(KDTree(others).query(points)[0] < distance)


@every_car
def test_a_car_is_one_long_and_stands_on_the_origin(car):
    vertices = surface_of(car.shape).vertices
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    assert_allclose([low[0], high[0], low[1] + high[1], low[2]], [-0.5, 0.5, 0, 0], atol=3e-4)
    assert high[2] == pytest.approx(car.shape.height, abs=0.003)


@every_car
def test_rims_are_drawn_where_the_truth_says(car):
    view = seen_from(car, 65)
    for top, bottom in car.rims[::2]:
        hub = (top + bottom) / 2
        from_hub = np.linalg.norm(view.points - hub, axis=2)
        rim = view.points[(view.parts == Part.ALLOY) & (from_hub < car.shape.tyre_radius)]
        assert_allclose(rim[:, 1], hub[1], atol=3e-4)
        assert_allclose([rim[:, 2].max(), rim[:, 2].min()], [top[2], bottom[2]], atol=1e-3)
    assert car.rims[2, 0, 0] - car.rims[0, 0, 0] == pytest.approx(car.wheelbase)


@every_car
def test_headlamps_face_forward_and_tail_lamps_back(car):
    front, rear = (set(seen_from(car, azimuth, size=SMALL).parts.flat) for azimuth in (0, 180))
    assert Part.HEADLAMP in front - rear
    assert Part.TAIL_LAMP in rear - front


def test_the_cars_differ_in_outline():
    camera = orbit_camera(SMALL, 560, 90)
    masks = [render_view(car, camera, SMALL).silhouette for car in SAMPLE_CARS + OTHER_CARS]
    assert max((a & b).sum() / (a | b).sum() for a, b in combinations(masks, 2)) < 0.93


def test_true_points_lie_on_the_surface_and_on_their_pixels():
    view = seen_from(SALOON, 140, size=SMALL)
    points = view.points[view.silhouette]
    assert_allclose(view.camera.project(points), np.argwhere(view.silhouette)[:, ::-1], atol=1e-3)
    assert share_near(points, surface_of(SALOON.shape).vertices, 0.005) == 1
    assert np.isnan(view.points[~view.silhouette]).all()


@pytest.mark.parametrize("car", SAMPLE_CARS, ids=lambda car: car.name)
def test_a_threshold_finds_the_car_on_the_plain_background(car):
    view = seen_from(car, 30)
    found = np.abs(view.picture.pixels - np.array(PLAIN)).max(axis=2) > 60
    assert (found & view.silhouette).sum() / (found | view.silhouette).sum() > 0.96
    assert_allclose(Box.around(found), view.box, atol=1)


def test_a_car_may_run_off_the_picture():
    view = seen_from(SALOON, 90, size=SMALL, focal_px=1500)
    assert (view.box.left, view.box.right) == (0, SMALL[0])


def test_true_edges_show_in_the_picture():
    view = seen_from(SALOON, 50)
    found = binary_dilation(cv2.Canny(view.picture.pixels, 40, 100), iterations=2)
    assert found[view.edges].mean() > 0.9


def test_true_edges_stay_on_the_body_while_reflections_slide_over_it():
    before, after = (seen_from(SALOON, azimuth, reflections=True) for azimuth in (40, 55))
    assert before.streak_edges.sum() > 0.1 * before.edges.sum()
    assert share_near(before.points[before.edges], after.points[after.edges]) > 0.9
    assert share_near(before.points[before.streak_edges], after.points[after.streak_edges]) < 0.3


def test_reflections_brighten_the_streaks_and_nothing_else():
    dull, shiny = (seen_from(SALOON, 40, reflections=flag) for flag in (False, True))
    gain = (shiny.picture.pixels.astype(int) - dull.picture.pixels).max(axis=2)
    assert not dull.streaks.any()
    assert np.median(gain[shiny.streaks]) > 80
    assert np.mean(binary_dilation(shiny.streaks)[gain > 80]) > 0.95


def test_cameras_circle_the_tables_axis_by_the_true_angles():
    truth = render_turntable(
        SALOON, 8, jitter_deg=4, start_deg=100, direction=-1, sweep_deg=180, offset=(0.1, -0.05)
    )
    from_axis = np.array([complex(*camera.centre[:2]) + (0.1 - 0.05j) for camera in truth.cameras])
    assert_allclose(np.angle(from_axis, deg=True), 100 - truth.angles_deg)
    assert_allclose(abs(from_axis), abs(from_axis[0]))
    assert truth.angles_deg[0] == 0
    assert 1 < abs(truth.angles_deg - 22.5 * np.arange(8)).max() <= 4


def test_frames_are_distinct_and_carry_no_masks():
    frames = render_turntable(SALOON, 3, size=SMALL, background="studio").frames
    assert [(frame.name, frame.mask) for frame in frames] == [(f"0{n}.png", None) for n in "123"]
    assert len({frame.digest for frame in frames}) == 3


@every_car
def test_a_photo_shows_the_whole_car_in_another_colour(car):
    for seed in range(4):
        photo = render_photo(car, seed, size=SMALL)
        assert photo.car.paint != car.paint
        assert photo.box.intersection(Box(2, 2, SMALL[0] - 2, SMALL[1] - 2)) == photo.box


def test_a_seed_fixes_a_photo():
    first, again, other = (render_photo(SALOON, seed, size=SMALL) for seed in (1, 1, 2))
    assert_array_equal(first.picture.pixels, again.picture.pixels)
    assert first.camera.focal_px != other.camera.focal_px


@pytest.mark.parametrize(("module", "heavy"), [("showroom", "openvino"), ("cars", "numba")])
def test_importing_the_samples_stays_light(module, heavy):
    code = f"import sys, reconstruction.samples.{module}; print({heavy!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
