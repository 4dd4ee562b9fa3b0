"""The frame editor, judged by what the next build is given."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from carsite.jobs.models import Job
from reconstruction.corrections.models import Erasure
from reconstruction.corrections.services import correct_frame, present_mask
from reconstruction.masks import decode_mask
from reconstruction.models import Sequence
from reconstruction.services import request_build
from tests.browser.gestures import drag, on_screen, open_drawn, painted, touch
from tests.browser.pages import assert_usable
from tests.reconstruction.corrections.toys import NOSE, frame, sam  # noqa: F401
from tests.reconstruction.toys import mask_png, pipeline  # noqa: F401

# ruff: noqa: F811

ABOVE = [[30, 12], [50, 12]]  # a stroke outside the toy's mask, and one inside it
INSIDE = [[30, 30], [50, 30]]


def open_editor(tab, frame, key):
    open_drawn(tab, frame.get_absolute_url())
    tab.keyboard.press(key)


def saved_mask(tab, frame):
    tab.keyboard.press("Control+s")
    expect(tab.get_by_text("Corrected the mask in frame 3.png")).to_be_visible()
    return decode_mask(present_mask(frame))


def test_a_mask_is_painted_at_any_zoom_with_undo_and_redo(tab, frame, pipeline, run_jobs):
    open_editor(tab, frame, "b")
    drag(tab, ABOVE)
    drag(tab, [[30, 52], [50, 52]])
    tab.keyboard.press("z")
    for key in "e+]]":
        tab.keyboard.press(key)
    tab.keyboard.down("Space")
    drag(tab, [[60, 40], [64, 42]])
    tab.keyboard.up("Space")
    drag(tab, INSIDE)
    tab.keyboard.press("Control+z")
    tab.keyboard.press("y")
    assert_usable(tab)

    saved_mask(tab, frame)
    run_jobs()
    mask = pipeline.masks["3.png"]
    assert mask[12, 30:51].all()
    assert not mask[30, 30:51].any()
    assert not mask[49:].any()
    assert mask[36:47, 21:75].all()

    expect(tab.get_by_role("heading", name="Rebuilding")).to_be_hidden()
    expect(tab.get_by_label("Eraser")).to_be_checked()
    tab.get_by_role("button", name="Undo the last mask").click()
    expect(tab.get_by_text("Undid the last mask")).to_be_visible()
    assert frame.mask is None


@pytest.mark.slow
def test_one_finger_paints_and_two_only_zoom(tab, frame):
    open_editor(tab, frame, "b")
    touch(tab, *([place] for place in on_screen(tab, ABOVE).tolist()))
    width = tab.locator(".sheet").bounding_box()["width"]
    touch(tab, *on_screen(tab, [[[40, 52], [50, 52]], [[35, 52], [55, 52]]]).tolist())
    assert_allclose(tab.locator(".sheet").bounding_box()["width"] / width, 2, rtol=0.05)
    mask = saved_mask(tab, frame)
    assert mask[12, 30:51].all()
    assert not mask[49:].any()


def test_a_click_adds_the_part_that_the_mask_missed(tab, frame, sam, run_jobs):
    open_editor(tab, frame, "c")
    drag(tab, [[15, 30]])
    expect(tab.locator(".note")).to_contain_text("Waiting for a worker")
    run_jobs()
    expect(tab.get_by_role("button", name="Save")).to_be_enabled()
    assert saved_mask(tab, frame)[NOSE].mean() > 0.95


def test_lassos_are_drawn_over_the_curves_and_undone_one_by_one(tab, frame, run_jobs):
    first, slip = [[30, 14], [60, 14], [60, 50], [30, 50]], [[64, 14], [80, 14], [80, 50]]
    open_editor(tab, frame, "l")
    expect(tab.locator(".curves[d]")).to_be_visible()
    whole = len(painted(tab, "1fe8c4", 60))
    drag(tab, first)
    drag(tab, slip)
    tab.keyboard.press("z")
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_text("Erased curves in frame 3.png")).to_be_visible()
    assert_allclose(Erasure.objects.get().region, first, atol=0.2)
    assert frame.mask is None

    run_jobs()
    expect(tab.get_by_role("heading", name="Rebuilding")).to_be_hidden()
    expect(tab.locator(".curves[d]")).to_be_visible()
    assert 0 < len(painted(tab, "1fe8c4", 60)) < 0.7 * whole
    tab.get_by_role("button", name="Undo lasso 1").click()
    expect(tab.get_by_text("Undid a lasso")).to_be_visible()
    assert not Erasure.objects.exists()


def test_two_curators_edits_of_one_mask_are_both_kept(tab, frame):
    open_editor(tab, frame, "b")
    drag(tab, ABOVE)
    correct_frame(frame, mask_png(left=4))
    tab.get_by_role("button", name="Save").click()
    expect(tab.locator(".note")).to_contain_text("Someone else has changed this mask")
    assert "status of 400" in tab.problems.pop()
    mask = saved_mask(tab, frame)
    assert np.r_[mask[12, 30:51], mask[30, 4:20]].all()


@pytest.mark.slow
def test_the_end_of_a_rebuild_does_not_throw_unsaved_edits_away(tab, frame, run_jobs):
    request_build(frame.sequence)
    open_editor(tab, frame, "b")
    drag(tab, ABOVE)
    run_jobs()
    expect(tab.get_by_text("The rebuild has ended")).to_be_visible()
    assert saved_mask(tab, frame)[12, 30:51].all()


@pytest.mark.slow
def test_an_exclusion_and_a_flip_are_listed_with_their_undo(tab, frame):
    open_editor(tab, frame, "v")
    tab.get_by_role("button", name="Exclude frame").click()
    expect(tab.get_by_role("button", name="Undo the exclusion")).to_be_visible()
    tab.goto(frame.sequence.get_absolute_url())
    tab.get_by_role("button", name="Flip the front").click()
    expect(tab.locator(".corrections li")).to_have_count(2)

    tab.get_by_role("button", name="Undo the exclusion of 3.png").click()
    expect(tab.locator(".corrections li")).to_have_count(1)
    tab.get_by_role("button", name="Undo the flip of the front").click()
    expect(tab.locator(".corrections")).to_have_count(0)
    assert Sequence.objects.filter(flip_front=False).exclude(frames__excluded=True).exists()
    assert Job.objects.active().count() == 1
