import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from carsite.vision.camera import Camera
from recognition import services
from recognition.models import Photo
from recognition.studies.models import HandPose, PointPair
from tests.browser.pages import assert_usable
from tests.recognition.studies.toys import SNAPPED, snapping  # noqa: F401
from tests.recognition.toys import matcher, recognised  # noqa: F401
from tests.reconstruction.toys import built, pipeline  # noqa: F401

MIDDLE = np.array([0, 0, 0.18])


@pytest.fixture
def aligner(tab, built, recognised, snapping):  # noqa: F811
    """The page of the first of two labelled photos."""
    built()
    recognised(0, "first.png"), recognised(1, "second.png")
    services.label_photos(Photo.objects.all(), "Kia K9")
    tab.goto("/studies/sets/")
    tab.get_by_role("link", name="Align by hand").click()
    tab.wait_for_selector(".curves[d]", state="attached")
    return tab


def camera_of(tab):
    return Camera.from_json(json.loads(tab.input_value("[name=camera]")))


def on_screen(tab, selector, pixel):
    script = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    point = tab.locator(selector).evaluate(script, [value + 0.5 for value in pixel])
    return point["x"], point["y"]


def drag(tab, start, end):
    tab.mouse.move(*on_screen(tab, "#stage", start))
    tab.mouse.down()
    tab.mouse.move(*on_screen(tab, "#stage", end), steps=3)
    tab.mouse.up()


def says(tab, words):
    expect(tab.locator("#status")).to_contain_text(words)


def refine(tab, run_jobs):
    with tab.expect_response("**/refine/"):
        tab.keyboard.press("r")
    save = tab.get_by_role("button", name="Save", exact=True)
    expect(save).to_be_disabled()  # it would keep the rough pose
    run_jobs()
    says(tab, "good fit")
    expect(save).to_be_enabled()


def test_a_model_is_dragged_refined_and_saved(aligner, run_jobs):
    tab, first = aligner, camera_of(aligner)
    assert_usable(tab)
    drag(tab, (30, 30), (40, 25))
    moved = camera_of(tab)
    assert_allclose(moved.project(MIDDLE) - first.project(MIDDLE), [10, -5], atol=0.2)

    tab.keyboard.press("2")
    drag(tab, (30, 30), (20, 30))
    assert camera_of(tab).azimuth_deg > moved.azimuth_deg + 10
    for key in ["ArrowUp", "+", "]", "."]:
        before = camera_of(tab)
        tab.keyboard.press(key)
        assert not np.allclose(camera_of(tab).matrix, before.matrix)
    assert_allclose(camera_of(tab).project(MIDDLE), moved.project(MIDDLE))

    rough = camera_of(tab)
    refine(tab, run_jobs)
    assert_allclose(camera_of(tab).matrix, SNAPPED.matrix, atol=1e-6)
    tab.keyboard.press("u")
    assert_allclose(camera_of(tab).matrix, rough.matrix)

    tab.get_by_role("button", name="Save and go on").click()
    tab.get_by_role("heading", name="second.png").wait_for()
    saved = HandPose.objects.get(photo__name="first.png")
    assert_allclose(Camera.from_json(saved.camera).matrix, rough.matrix)
    tab.goto(f"/studies/photos/{saved.photo_id}/align/")
    tab.get_by_role("button", name="Remove the saved pose").click()
    tab.get_by_text("Removed the pose").wait_for()
    assert not HandPose.objects.exists()


def test_two_fingers_scale_the_model(aligner):
    tab, before = aligner, camera_of(aligner)
    screen = tab.context.new_cdp_session(tab)
    for kind, right in [("touchStart", 50), ("touchMove", 60)]:
        places = [on_screen(tab, "#stage", (x, 30)) for x in (30, right)]
        fingers = [{"id": n, "x": x, "y": y} for n, (x, y) in enumerate(places)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert camera_of(tab).focal_px == pytest.approx(1.5 * before.focal_px, rel=0.02)


def test_point_pairs_are_kept_removed_and_refined(aligner, run_jobs):
    tab, pixels = aligner, [(20, 20), (70, 25), (45, 50), (60, 40)]
    tab.keyboard.press("3")
    for number, (x, y) in enumerate(pixels, 1):
        tab.mouse.click(*on_screen(tab, "#stage", (x, y)))
        says(tab, "same point in the frame")
        tab.mouse.click(*on_screen(tab, "#frame", (x + 3, y - 2)))
        tab.get_by_label(f"Remove pair {number}").wait_for()
    assert_usable(tab)
    tab.get_by_label("Remove pair 2").click()
    tab.get_by_label("Remove pair 4").wait_for(state="detached")
    rows = list(PointPair.objects.values_list("in_photo", "in_frame"))
    assert_allclose(rows, [[(x, y), (x + 3, y - 2)] for x, y in pixels if x != 70], atol=0.4)
    refine(tab, run_jobs)
    assert_allclose(camera_of(tab).matrix, SNAPPED.matrix, atol=1e-6)
