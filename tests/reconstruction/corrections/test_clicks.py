import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from carsite.vision.box import Box
from carsite.vision.images import Picture
from reconstruction.geometry.patching import Patcher
from reconstruction.geometry.silhouettes import iou, resize_mask
from reconstruction.masks import pixel_path
from reconstruction.samples.showroom import SAMPLE_CARS, render_turntable
from tests.reconstruction.corrections.toys import CAR, NOSE, dark_car
from tests.reconstruction.toys import SIZE, mask_png

STRAY = np.s_[48:54, 30:50]


def region(*parts):
    mask = np.zeros(SIZE[::-1], bool)
    for part in parts:
        mask[part] = True
    return mask


def ask(client, frame, x, y):
    sent = {"x": x, "y": y, "file": SimpleUploadedFile("mask.png", mask_png())}
    return client.post(f"/frames/{frame.pk}/clicks/", sent)


@pytest.mark.parametrize("scale", [1, 3])
def test_a_click_changes_only_the_piece_under_it_at_any_scale_of_mask(sam, scale):
    def scaled(mask):
        return mask.repeat(scale, 0).repeat(scale, 1)

    patcher = Patcher(Picture.of(dark_car()), Box(8, 8, 88, 56))
    mask = scaled(region(CAR, STRAY) & ~region(NOSE))
    assert iou(patcher.patch(mask, 15 * scale, 30 * scale), scaled(region(NOSE))) > 0.95
    assert iou(patcher.patch(mask, 40 * scale, 51 * scale), scaled(region(STRAY))) > 0.95
    assert not patcher.patch(mask, 84 * scale, 12 * scale).any()


def test_a_frame_is_encoded_once_for_all_its_clicks(curator, frame, sam, run_jobs):
    answers = [ask(curator, frame, x, 30).json()["answer"] for x in (14, 78)]
    assert curator.get(answers[0]).json()["patch"] is None
    assert {job.queue for job in run_jobs()} == {"interactive"}
    added, removed = (curator.get(url).json()["patch"] for url in answers)
    assert (added["adds"], removed["adds"], sam.encodings) == (True, False, 1)
    assert "M12 30H20v1H12z" in added["path"]
    assert "M76 30H80v1H76z" in removed["path"]
    assert frame.mask is None


@pytest.mark.parametrize("place", [(96, 0), (0, 64), (-1, 0), ("left", 0)])
def test_a_click_outside_the_frame_is_refused(curator, frame, place):
    assert ask(curator, frame, *place).status_code == 400


def test_a_path_covers_runs_that_touch_the_border():
    assert pixel_path(np.array([[1, 0, 1]], bool)) == "M0 0H1v1H0zM2 0H3v1H2z"


@pytest.mark.slow
def test_sam_gives_a_car_its_missing_end_back():
    turn = render_turntable(SAMPLE_CARS[0], frames=4)
    picture = turn.frames[1].load()
    car = resize_mask(turn.silhouettes[1], picture.size)
    box = Box.around(car)
    end = car & (np.arange(picture.size[0]) < box.left + box.width / 5)
    y, x = np.argwhere(end).mean(axis=0).astype(int)
    assert iou(Patcher(picture, box.padded(0.1)).patch(car & ~end, x, y), end) > 0.9
