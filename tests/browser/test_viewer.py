"""The 3D view, judged by the pixels that it paints."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect
from scipy.spatial.transform import Rotation

from carsite.vision.camera import Camera, intrinsics
from reconstruction.builds import load_build
from reconstruction.corrections.models import Erasure
from reconstruction.geometry.model import Curves
from tests.browser.gestures import drag, on_screen, open_drawn, painted, touch
from tests.browser.pages import assert_usable
from tests.reconstruction import toys
from tests.reconstruction.corrections.toys import frame  # noqa: F401
from tests.reconstruction.toys import built, pipeline  # noqa: F401

# ruff: noqa: F811

CURVE, ON_PHOTO, CHOSEN, FIRST, SECOND = "20234a", "1fe8c4", "4f56d9", "1663e0", "e2590b"


def change_toy_views(monkeypatch, change, plain=toys.toy_view):
    monkeypatch.setattr(toys, "toy_view", lambda *args: change(plain(*args)))


@pytest.fixture
def awkward_cameras(monkeypatch):
    """Rolled, off centre, and with pixels that are not square."""
    roll = Rotation.from_euler("z", 4, degrees=True).as_matrix()
    K = intrinsics(150, (44, 35), aspect=1.1)
    change_toy_views(
        monkeypatch, lambda v: replace(v, camera=Camera(K, roll @ v.camera.R, roll @ v.camera.t))
    )


def assert_registered(tab, view):
    """The toy's curve is straight: it must be painted on its place in the picture."""
    start, end = on_screen(tab, view.camera.project(view.curves.points[[0, -1]]))
    along = (end - start) / np.linalg.norm(end - start)
    offsets = painted(tab, ON_PHOTO) - start
    assert len(offsets) > 50
    assert abs(np.mean(offsets @ [-along[1], along[0]])) < 0.75  # screen px: 0.07 of the frame's
    return offsets @ along, np.linalg.norm(end - start)


def test_a_clicked_camera_shows_its_frame_exactly_behind_the_curves(tab, awkward_cameras, frame):
    views = load_build(frame.sequence.build.archive).views
    open_drawn(tab, frame.sequence.get_absolute_url())
    tab.get_by_label("Whose curves").select_option("one")
    tab.get_by_label("Cameras").check()
    tab.get_by_role("button", name="Next view").click()
    tab.mouse.click(*painted(tab, CHOSEN).mean(axis=0))

    expect(tab.locator(".hint")).to_contain_text("3.png · Drag to pan")
    expect(tab.get_by_role("link", name="Open the frame")).to_have_attribute(
        "href", frame.get_absolute_url()
    )
    tab.keyboard.press("-")
    along, length = assert_registered(tab, views[2])
    assert_allclose([along.min(), along.max()], [0, length], atol=3)

    tab.keyboard.press("ArrowRight")
    expect(tab.locator(".hint")).to_contain_text("4.png")
    before = on_screen(tab, [0, 0])
    tab.keyboard.press("+")
    drag(tab, [[48, 32], [52, 36]])
    assert np.abs(on_screen(tab, [0, 0]) - before).min() > 20
    assert_registered(tab, views[3])
    assert_usable(tab)

    tab.keyboard.press("Escape")
    expect(tab.locator(".sheet img")).to_be_hidden()


def test_a_finger_orbits_and_lines_thicken_with_the_canvas(tab, frame):
    def ink_a_column():
        pixels = painted(tab, CURVE, tolerance=110)
        return len(pixels) / len(set(pixels[:, 0]))

    open_drawn(tab, frame.sequence.get_absolute_url())
    touch(tab, [(500, 400)], [(470, 400)], [(430, 400)])
    expect(tab.locator(".hint")).to_contain_text("3.png")

    tab.get_by_label("Whose curves").select_option("one")
    thin = ink_a_column()
    tab.set_viewport_size({"width": 2600, "height": 1700})
    tab.evaluate("document.querySelector('main').style.maxWidth = 'none'")
    assert ink_a_column() > max(2 * thin, 2.5)  # WebGL's own lines are one pixel wide


def test_two_models_show_in_colour_only_where_they_differ(tab, built, monkeypatch):
    def bent(view):
        rear, front = view.curves
        return replace(view, curves=Curves.of([rear, front - np.array([0, 0, 0.08])]))

    sequence, _ = built(), built("Kia Twin", seed=1)
    change_toy_views(monkeypatch, bent)
    built("Omoda C5", seed=2)
    open_drawn(tab, sequence.get_absolute_url())
    whole = painted(tab, CURVE, 70)

    def compare_with(name):
        tab.get_by_role("button", name="Compare with").click()
        tab.get_by_label("Find a model").fill(name)
        expect(tab.locator("#comparable a")).to_have_count(1)
        tab.locator("#comparable a").click()
        expect(tab.locator("#viewer[data-drawn] .legend")).to_contain_text(name)
        return painted(tab, FIRST, 70), painted(tab, SECOND, 70)

    assert list(map(len, compare_with("Kia Twin"))) == [0, 0]
    mine, theirs = compare_with("Omoda C5")
    assert 0.3 < np.ptp(mine[:, 0]) / np.ptp(whole[:, 0]) < 0.7
    assert theirs[:, 1].mean() > mine[:, 1].mean() + 30
    assert_usable(tab)
    tab.get_by_role("link", name="Stop comparing").click()
    expect(tab.locator("#viewer .legend")).to_have_count(0)


def test_a_lasso_through_a_camera_erases_curves_until_it_is_undone(tab, frame, run_jobs):
    open_drawn(tab, frame.sequence.get_absolute_url() + "#through=3.png")
    expect(tab.locator(".hint")).to_contain_text("3.png · Drag to pan")
    whole = len(painted(tab, ON_PHOTO))
    tab.get_by_label("Erase by lasso").check()
    lasso = [[30, 14], [60, 14], [60, 50], [30, 50]]
    drag(tab, lasso)
    expect(tab.get_by_text("Erased curves in frame 3.png")).to_be_visible()
    assert_allclose(Erasure.objects.get().region, lasso, atol=0.2)

    run_jobs()
    expect(tab.get_by_role("heading", name="Build 2")).to_be_visible()
    expect(tab.locator("#viewer.looking .lasso")).to_be_visible()
    assert len(painted(tab, ON_PHOTO)) < 0.7 * whole
    tab.get_by_role("button", name="Undo lasso 1 of 3.png").click()
    expect(tab.get_by_text("Undid a lasso")).to_be_visible()
    assert not Erasure.objects.exists()


def test_without_webgl_there_is_a_picture_and_a_message(tab, frame):
    tab.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    tab.goto(frame.sequence.get_absolute_url())
    expect(tab.get_by_text("needs WebGL")).to_be_visible()
    expect(tab.locator(".fallback img")).to_be_visible()
    expect(tab.get_by_label("Look through")).to_be_hidden()
