"""The real matcher, on wire cars that need no build."""

from dataclasses import replace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from carsite.vision.box import Box
from carsite.vision.description import describe
from carsite.vision.images import Picture
from recognition.evaluation.measuring import Bench
from recognition.evaluation.methods import AFFINE, ALIGNED, CAR, KEYPOINTS, PAPER, RECOGNITION
from recognition.evaluation.snapping import Pair, PoseError, pose_from_pairs, snap
from recognition.matching import trials
from recognition.matching.catalogue import Catalogue
from recognition.matching.recognize import recognize
from recognition.matching.verifier import default_verifier
from reconstruction.geometry.model import Curves, Patches
from reconstruction.samples.showroom import orbit_camera
from tests.reconstruction.toys import toy_model

SIZE, BOX = (640, 420), Box(70, 80, 570, 340)
CAMERA = orbit_camera(SIZE, 1000, 62)


def wires(seed):
    ends = np.random.default_rng(seed).uniform([-0.5, -0.2, 0], [0.5, 0.2, 0.33], (14, 2, 3))
    return [np.linspace(start, end, 60) for start, end in ends]


def drawn(curves, camera):
    pixels = np.full((*SIZE[::-1], 3), 200, np.uint8)
    lines = [np.rint(camera.project(curve)).astype(np.int32) for curve in curves]
    return Picture.of(cv2.polylines(pixels, lines, False, (20, 20, 20), 1, cv2.LINE_AA))


def wire_model(seed, looks):
    curves, tokens = Curves.of(wires(seed)), np.concatenate(looks.tokens).astype(np.float16)
    curves = replace(curves, traits=np.full((len(curves.points), 3), [1, 4, 0], np.float16))
    toy = toy_model(list("abcdefgh"))
    views = [
        replace(
            view,
            size=SIZE,
            box=BOX,
            camera=orbit_camera(SIZE, 1000, view.angle_deg),
            curves=curves,
            patches=Patches(tokens, curves.points[::4][: len(tokens)]),
        )
        for view in toy.views
    ]
    return replace(toy, views=tuple(views), signature=np.tile(looks.vector, (len(views), 1)))


@pytest.fixture(scope="module")
def photo():
    return drawn(wires(0), CAMERA)


@pytest.fixture(scope="module")
def bench(photo):
    looks = describe(photo, BOX)
    catalogue = Catalogue.of({"Own": wire_model(0, looks), "Rival": wire_model(1, looks)})
    return Bench(catalogue, default_verifier(), lambda build, _: drawn(wires(build), CAMERA))


def test_from_one_rough_hand_pose_the_own_model_scores_best_by_every_measure(bench, photo):
    rough = orbit_camera(SIZE, 1015, 63)
    records = bench.measure(photo, [CAR, ALIGNED, AFFINE, PAPER, KEYPOINTS], {}, BOX, rough)

    def scores(measurement, name):
        return [records[measurement]["models"][m]["scores"][name] for m in ("Own", "Rival")]

    for measurement in (ALIGNED, PAPER):
        assert scores(measurement, "Dc")[0] < 2.5 < scores(measurement, "Dc")[1]
        assert np.less(*scores(measurement, "Dθ"))
    assert scores(ALIGNED, "Dc")[0] < scores(AFFINE, "affine Dc")[0], "flat curves lack depth"
    assert np.less(*scores(AFFINE, "affine Dc"))
    assert np.greater(*scores(KEYPOINTS, "matches"))
    assert records[CAR]["box"] == list(BOX)


@pytest.mark.parametrize("method", RECOGNITION)
def test_an_evaluation_gives_what_recognition_gives(bench, photo, method):
    [answer] = recognize(photo, bench.catalogue, method, box=BOX)
    record = bench.measure(photo, [ALIGNED, method], {}, BOX)[method]
    assert record["label"] == answer.label
    assert {name: found["scores"]["probability"] for name, found in record["models"].items()} == {
        candidate.model: candidate.probability for candidate in answer.candidates
    }


def test_each_model_is_aligned_once_for_all_methods(bench, photo, monkeypatch):
    fit_model = Mock(wraps=trials.fit_model)
    monkeypatch.setattr(trials, "fit_model", fit_model)
    bench.measure(photo, [ALIGNED], {}, BOX)
    alone = fit_model.call_count
    bench.measure(photo, [ALIGNED, *RECOGNITION], {}, BOX)
    assert fit_model.call_count == 2 * alone > 0


def miss_px(camera):
    points = np.concatenate(wires(0))
    return np.linalg.norm(camera.project(points) - CAMERA.project(points), axis=1).mean()


def test_a_rough_pose_snaps_onto_the_edges(bench, photo):
    model = bench.catalogue.entries[0].load()
    rough = orbit_camera(SIZE, 1050, 66)
    rough = replace(rough, t=rough.t + np.array([0.04, -0.03, 0]))
    camera, fit = snap(photo, model, rough)
    assert miss_px(camera) < 2 < 15 < miss_px(rough)
    assert fit > 0.3
    with pytest.raises(PoseError, match="off the photo"):
        snap(photo, model, replace(rough, t=rough.t + np.array([9, 0, 0])))


def test_point_pairs_give_the_pose_whatever_the_builds_length(bench):
    model = bench.catalogue.entries[0].load()
    view, ends = model.views[1], [wire[0] for wire in wires(0)[:6]]
    pairs = [Pair(view.name, view.camera.project(end), CAMERA.project(end)) for end in ends]
    in_metres = replace(
        view,
        camera=view.camera.in_frame(np.eye(3), np.zeros(3), 4.5),
        curves=replace(view.curves, points=4.5 * view.curves.points),
    )
    for each in (model, replace(model, views=(in_metres,), length=4.5)):
        assert miss_px(pose_from_pairs(each, pairs, SIZE)) < 5
    with pytest.raises(PoseError, match="Pair 7 is not on the car"):
        pose_from_pairs(model, [*pairs, Pair(view.name, (2, 2), (2, 2))], SIZE)
    with pytest.raises(PoseError, match="too close together"):
        pose_from_pairs(model, pairs[:1] * 3, SIZE)
