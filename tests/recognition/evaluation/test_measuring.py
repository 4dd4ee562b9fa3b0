"""The real matcher, on wire cars that need no build."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from carsite.vision.box import Box
from carsite.vision.description import describe
from carsite.vision.images import Picture
from recognition.evaluation.measuring import Bench
from recognition.evaluation.methods import ALIGNED, CAR, KEYPOINTS, PAPER, RECOGNITION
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
    records = bench.measure(photo, [CAR, ALIGNED, PAPER, KEYPOINTS], {}, BOX, rough)

    def scores(measurement, name):
        return [records[measurement]["models"][m]["scores"][name] for m in ("Own", "Rival")]

    for measurement in (ALIGNED, PAPER):
        assert scores(measurement, "Dc")[0] < 2.5 < scores(measurement, "Dc")[1]
        assert np.less(*scores(measurement, "Dθ"))
    assert scores(ALIGNED, "Dc")[0] < scores(ALIGNED, "affine Dc")[0], "flat curves lack depth"
    assert np.less(*scores(ALIGNED, "affine Dc"))
    assert np.greater(*scores(KEYPOINTS, "matches"))
    assert records[CAR]["box"] == list(BOX)


@pytest.mark.parametrize("method", RECOGNITION)
def test_an_evaluation_gives_what_recognition_gives(bench, photo, method):
    [answer] = recognize(photo, bench.catalogue, method, box=BOX)
    record = bench.measure(photo, [method], {}, BOX)[method]
    assert record["label"] == answer.label
    assert {name: found["scores"]["probability"] for name, found in record["models"].items()} == {
        candidate.model: candidate.probability for candidate in answer.candidates
    }
