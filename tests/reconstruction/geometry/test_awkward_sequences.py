"""Sequences as curators bring them. Masks are given and the network is stood in for, for speed."""

from dataclasses import replace
from functools import cache
from io import BytesIO

import numpy as np
import pytest
from numpy.testing import assert_allclose

from carsite.vision.arrays import unit
from carsite.vision.images import Picture, decode_image, resize
from reconstruction.geometry import calibration, ordering
from reconstruction.geometry.build import build_curve_model
from reconstruction.geometry.frames import Frame, SequenceError, WalkAroundError
from reconstruction.geometry.selection import select_frames
from reconstruction.geometry.silhouettes import Silhouette, iou
from reconstruction.samples.showroom import orbit_camera, render_turntable, render_view
from tests.sample_builds import HATCHBACK, SALOON, SUV, masked

SIZE = (720, 480)


@cache
def turn(frames=12):
    return render_turntable(HATCHBACK, frames, size=SIZE)


@pytest.fixture
def no_network(monkeypatch):
    def embed(image):
        tokens = unit(resize(image, (14, 14)).astype(np.float32) - 128)
        return unit(np.ones(768, np.float32)), tokens

    monkeypatch.setattr("carsite.vision.networks.embed", embed)


def angles_of(model):
    return [view.angle_deg for view in model.views]


def test_missing_steps_a_repeat_and_a_resized_frame_do_no_harm(no_network):
    used = [0, 1, 2, 4, 5, 6, 7, 9, 10, 11]
    frames = masked([turn().views[index] for index in [*used, 0]])
    larger = Picture.of(resize(frames[2].load().pixels, (1080, 720)))
    frames[2] = Frame.of("03.png", larger, frames[2].mask())
    model = build_curve_model(frames)
    assert_allclose(angles_of(model), turn().angles_deg[used], atol=0.4)
    assert model.views[2].camera.focal_px == pytest.approx(1.5 * model.views[0].camera.focal_px)
    assert model.quality.warnings[0] == "Dropped repeated frames: 11.png (repeats 01.png)."


def test_tall_pixels_are_measured_from_the_rims(no_network):
    frames = [
        Frame.of(frame.name, Picture.of(resize(frame.load().pixels, (720, 600))), frame.mask())
        for frame in masked(turn(16).views)
    ]
    K = build_curve_model(frames).views[0].camera.K
    assert K[1, 1] / K[0, 0] == pytest.approx(1.25, rel=0.03)


def test_frames_out_of_order_are_put_right(no_network):
    frames = masked(turn().views)
    frames.insert(8, frames.pop(2))
    model = build_curve_model(frames)
    assert [view.name for view in model.views] == sorted(frame.name for frame in frames)
    assert "out of order" in model.quality.warnings[0]


def test_a_camera_that_rises_and_falls_on_a_rig_is_followed(no_network):
    azimuths = np.arange(0, 360, 20)
    cameras = [orbit_camera(SIZE, 1200, a, 9 + 7 * np.sin(np.radians(a))) for a in azimuths]
    model = build_curve_model(masked([render_view(HATCHBACK, c, SIZE) for c in cameras]))
    assert_allclose(angles_of(model), azimuths, atol=1)
    heights = [view.camera.centre[2] for view in model.views]
    assert_allclose(heights, [camera.centre[2] for camera in cameras], atol=0.05)


def test_half_a_turn_is_refused(no_network):
    half = render_turntable(HATCHBACK, 10, size=SIZE, sweep_deg=190)
    with pytest.raises(SequenceError, match="about 170° of a turn"):
        build_curve_model(masked(half.views))


def test_a_walk_around_is_refused_by_name(no_network):
    random = np.random.default_rng(0)
    cameras = [
        orbit_camera(SIZE, 1100, azimuth, random.uniform(7, 13), random.uniform(2.2, 2.7))
        for azimuth in range(0, 360, 30)
    ]
    with pytest.raises(WalkAroundError, match="walk-around"):
        build_curve_model(masked([render_view(HATCHBACK, camera, SIZE) for camera in cameras]))


def two_cars():
    first, second = (render_turntable(car, 12, size=SIZE).views for car in (SALOON, SUV))
    return masked(first[:6] + second[6:])


def test_two_cars_are_refused():
    with pytest.raises(SequenceError, match="two different cars"):
        build_curve_model(two_cars())


def test_two_cars_that_look_alike_are_refused_by_their_outlines(no_network, monkeypatch):
    monkeypatch.setattr("reconstruction.geometry.strangers.PAINT_WEIGHT", 0)
    with pytest.raises(SequenceError, match="two different cars"):
        build_curve_model(two_cars())


def test_frames_with_no_car_are_refused():
    random = np.random.default_rng(0)
    blurs = [resize(random.integers(0, 255, (4, 6, 3), np.uint8), (300, 200)) for _ in range(8)]
    with pytest.raises(SequenceError, match="No car was found"):
        build_curve_model([Frame.of(f"{n}.png", Picture.of(blur)) for n, blur in enumerate(blurs)])


def test_a_still_car_and_too_few_frames_are_refused():
    with pytest.raises(SequenceError, match="Nothing moves"):
        select_frames(masked([turn().views[1]] * 12), [])
    with pytest.raises(SequenceError, match="too few frames: 7"):
        select_frames(turn().frames[:7], [])


def test_an_unreadable_frame_is_named_and_left_out():
    broken = Frame("bad.jpg", "0", lambda: decode_image(BytesIO(b"text")))
    warnings = []
    assert select_frames([*turn().frames, broken], warnings) == turn().frames
    assert warnings[0].startswith("Left out bad.jpg. Not a picture")


@pytest.mark.parametrize("count", [25, 36, 100, 360])
def test_a_long_sequence_gives_24_well_spread_frames(count):
    noise = np.random.default_rng(count).integers(0, 255, (count, 64, 96, 3), np.uint8)
    frames = [Frame.of(str(n), Picture.of(pixels)) for n, pixels in enumerate(noise)]
    steps = np.diff([int(frame.name) for frame in select_frames(frames, [])], append=count)
    assert len(steps) == 24
    assert np.ptp(steps) <= 1


def test_a_rebuild_reruns_only_what_an_edited_mask_touches(no_network, monkeypatch):
    frames, store, runs = masked(turn().views), {}, []
    monkeypatch.setattr(
        ordering, "calibrate", lambda *a: runs.append(1) or calibration.calibrate(*a)
    )
    build_curve_model(frames, store=store)
    before = set(store)
    build_curve_model(frames, store=store, flip_front=True)
    assert (set(store), len(runs)) == (before, 1)

    bitten = frames[3].mask().copy()
    bitten[: int(turn().views[3].box.top) + 40, 300:400] = False
    frames[3] = replace(frames[3], mask=lambda: bitten)
    model = build_curve_model(frames, store=store)
    assert len(runs) == 2
    assert len(set(store) - before) <= 2
    neighbour = model.views[4]
    whole = Silhouette(neighbour.box, neighbour.silhouette, "given", SIZE).whole()
    assert iou(whole, turn().silhouettes[4]) > 0.99
