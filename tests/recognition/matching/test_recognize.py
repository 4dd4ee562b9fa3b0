"""The real networks on sample cars. This checks geometry, not accuracy on real cars."""

import weakref
from functools import cache

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from carsite.vision.box import Box
from carsite.vision.images import Picture, resize
from recognition.matching import starts
from recognition.matching.answers import OTHER
from recognition.matching.catalogue import Catalogue
from recognition.matching.chamfer import Settings
from recognition.matching.fitting import fit_model
from recognition.matching.plates import find_plates, on_plates
from recognition.matching.recognize import find_scenes, recognize
from recognition.matching.telling import PEN_PX, drawing_of
from recognition.matching.template import Templates
from reconstruction.geometry.archive import dump_model, load_model
from reconstruction.geometry.model import RealSize
from reconstruction.geometry.real_size import in_real_size
from reconstruction.geometry.volume import pixel_grid
from reconstruction.samples.livery import Part
from reconstruction.samples.showroom import OTHER_CARS, orbit_camera, render_photo, render_view
from tests.sample_builds import SALOON, SUV, saloon, suv


@cache
def catalogue():
    return Catalogue.of({"Saloon": saloon()[1], "SUV": in_real_size(suv()[1], RealSize(4.5))})


@cache
def three_quarters():
    camera = orbit_camera((960, 640), 1250, azimuth_deg=55, elevation_deg=7, distance=1.8)
    photo = render_view(SALOON.painted((170, 30, 30)), camera, background="outdoor")
    return photo, find_scenes(photo.picture)[0]


def degrees_between(one, other):
    return np.degrees(Rotation.from_matrix(one.R @ other.R.T).magnitude())


def test_photos_are_named_and_posed_within_a_degree():
    errors = []
    for name, car in ("Saloon", SALOON), ("SUV", SUV):
        for seed in range(4):
            photo = render_photo(car, seed)
            [answer] = recognize(photo.picture, catalogue())
            assert answer.label == name
            errors.append(degrees_between(answer.candidates[0].alignment.camera, photo.camera))
    assert np.median(errors) < 1


def test_the_camera_is_in_the_builds_units_and_the_strokes_lie_on_the_car():
    photo = render_photo(SUV, 1)
    alignment = recognize(photo.picture, catalogue())[0].candidates[0].alignment
    seen = alignment.camera.project(4.5 * SUV.rims)
    assert np.abs(seen - photo.camera.project(SUV.rims)).max() < 8
    columns, rows = np.concatenate([s.pixels for s in alignment.strokes]).round().astype(int).T
    assert (
        cv2.dilate(photo.silhouette.astype(np.uint8), np.ones((9, 9)))[rows, columns].mean() > 0.95
    )
    assert {stroke.telling for stroke in alignment.strokes} == {True, False}


@pytest.mark.parametrize("name", [*starts.QUICK, *starts.COSTLY, "hand"])
def test_each_initialiser_finds_the_pose_by_itself(name):
    photo, scene = three_quarters()
    by_hand = starts.by_hand(orbit_camera((960, 640), 1280, 58, 9, 1.85))
    initialiser = (starts.QUICK | starts.COSTLY | {"hand": by_hand})[name]
    fit = fit_model(scene, catalogue().templates(catalogue().entries[0]), {name: initialiser})
    assert fit.start == name
    assert degrees_between(fit.pose.camera, photo.camera) < 1.5


def test_one_good_start_wins_among_many_bad_ones():
    photo, scene = three_quarters()
    initialisers = {
        str(azimuth_deg): starts.by_hand(orbit_camera((960, 640), 1280, azimuth_deg, 9, 1.85))
        for azimuth_deg in (0, 100, 145, 190, 58, 235, 280, 325)
    }
    fit = fit_model(scene, catalogue().templates(catalogue().entries[0]), initialisers)
    assert fit.start == "58"
    assert degrees_between(fit.pose.camera, photo.camera) < 1.5


def test_a_prepared_build_lets_go_of_its_silhouettes():
    model = load_model(dump_model(saloon()[1]))
    templates, silhouette = Templates(model), weakref.ref(model.views[0].silhouette)
    del model
    assert silhouette() is None
    assert len(templates[0].points)


def test_a_drawing_knows_the_nearest_point_of_every_pixel_near_a_curve():
    points = np.random.default_rng(0).uniform(0, (39, 29), (25, 2))
    gaps = cdist(pixel_grid((40, 30)), points)
    near = gaps.min(axis=1) < PEN_PX
    owners = drawing_of(points, points, (40, 30)).nearest.ravel()
    assert np.array_equal(owners[near], gaps.argmin(axis=1)[near])


@pytest.mark.parametrize("perpendicular", [True, False])
def test_the_papers_plain_distances_align_too(perpendicular):
    photo, scene = three_quarters()
    settings = Settings(oriented=False, perpendicular=perpendicular, huber=True)
    fit = fit_model(scene, catalogue().templates(catalogue().entries[0]), starts.QUICK, settings)
    assert degrees_between(fit.pose.camera, photo.camera) < 4


def test_an_unknown_car_is_other_and_still_has_an_overlay():
    [answer] = recognize(
        render_photo(OTHER_CARS[1], 0).picture, Catalogue.of({"Saloon": saloon()[1]})
    )
    assert answer.label == OTHER
    assert answer.candidates[0].alignment.strokes


def test_every_car_is_answered_largest_first():
    near, far = render_photo(SUV, 0).picture.pixels, render_photo(SALOON, 0).picture.pixels
    both = Picture.of(
        np.hstack([np.pad(resize(far, (720, 480)), ((80, 80), (0, 0), (0, 0)), "edge"), near])
    )
    assert [answer.label for answer in recognize(both, catalogue())] == ["SUV", "Saloon"]


def test_number_plates_are_found_and_left_out():
    truth, model = saloon()
    points = np.concatenate([v.points[v.silhouette & (v.parts == Part.PLATE)] for v in truth.views])
    plates = find_plates(model)
    assert on_plates(points, plates).mean() > 0.9
    templates = catalogue().templates(catalogue().entries[0])
    assert not any(on_plates(templates[n].points, plates).any() for n in range(len(templates)))


def test_a_box_is_clipped_to_the_picture():
    picture = three_quarters()[0].picture
    [answer] = recognize(picture, catalogue(), box=Box(-50, 150, 2000, 500))
    assert answer.box == (0, 150, 960, 500)
    with pytest.raises(ValueError, match="outside the picture"):
        recognize(picture, catalogue(), box=Box(1000, 0, 1100, 100))


def test_a_twin_takes_nothing_from_a_model():
    picture = three_quarters()[0].picture
    [alone] = recognize(picture, Catalogue.of({"Saloon": saloon()[1]}))
    [twins] = recognize(picture, Catalogue.of({"Saloon": saloon()[1], "Twin": saloon()[1]}))
    assert alone.label == twins.label == "Saloon"
    expected = pytest.approx(alone.candidates[0].probability)
    assert [candidate.probability for candidate in twins.candidates] == [expected, expected]
    assert twins.close_call


def test_a_claimed_model_is_aligned_however_unlikely():
    [answer] = recognize(three_quarters()[0].picture, catalogue(), claim="SUV")
    assert [(c.model, bool(c.alignment)) for c in answer.candidates] == [
        ("Saloon", True),
        ("SUV", True),
    ]


def test_a_blank_picture_has_no_car_and_a_box_on_it_is_unusable():
    blank = Picture.of(np.full((300, 400, 3), 90, np.uint8))
    assert recognize(blank, catalogue()) == []
    [answer] = recognize(blank, catalogue(), box=Box(10, 10, 200, 120))
    assert (answer.label, answer.error) == (None, "unusable view")
