import numpy as np
import pytest

from carsite.vision.box import Box
from carsite.vision.images import Picture, box_to_grid
from recognition.evaluation.keypoints.specimens import (
    BACKDROP,
    CAR_AREA_PX,
    TYRE,
    frame_specimen,
    photo_specimen,
)


def test_a_frame_loses_its_background_and_takes_the_common_size(specimen):
    assert (specimen.pixels[:5] == BACKDROP).all()
    assert Box.around(specimen.mask).area == pytest.approx(CAR_AREA_PX, rel=0.06)


def test_only_the_rims_that_face_the_camera_are_covered(car_frame, specimen):
    picture, view, rims = car_frame
    bare = frame_specimen(picture, view)
    camera = view.camera.warped(box_to_grid(view.box, bare.mask.shape[::-1]))
    hubs = rims.mean(axis=1)
    near, far = (
        tuple(np.rint(camera.project(hubs[side])).astype(int).T[::-1])
        for side in (hubs[:, 1] > 0, hubs[:, 1] < 0)
    )
    assert bare.mask[near].all()
    assert not specimen.mask[near].any()
    assert (specimen.pixels[near] == TYRE).all()
    assert (specimen.pixels[far] == bare.pixels[far]).all()


def test_one_sides_rims_cover_the_other_sides_too(car_frame, specimen):
    picture, view, rims = car_frame
    far_side = rims[rims[:, 0, 1] < 0]
    assert (frame_specimen(picture, view, far_side).mask == specimen.mask).all()


def test_a_photo_is_cut_to_the_part_of_its_box_that_it_shows():
    pixels = np.zeros((100, 200, 3), np.uint8)
    pixels[:50, 100:] = 200
    cut = photo_specimen(Picture.of(pixels), Box(100, -20, 230, 50))
    assert (cut.pixels == 200).all()
    assert cut.mask.shape == (245, 490)


def test_a_sliver_of_a_photo_is_stretched_to_a_size_that_can_be_turned():
    assert photo_specimen(Picture.of(np.zeros((1, 3000, 3), np.uint8))).mask.shape == (150, 800)
