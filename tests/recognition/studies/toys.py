"""Stand-ins for the bench and for snapping, which have tests of their own, and labelled photos."""

import sys
import zlib
from collections import namedtuple

import numpy as np
import pytest

from carsite.vision.images import decode_image
from recognition.evaluation import methods, metrics
from recognition.evaluation.copies import fingerprint
from recognition.matching.verifier import default_verifier
from recognition.studies import inputs, measurements
from recognition.studies.models import Study
from tests.reconstruction.commands import run
from tests.reconstruction.toys import noise, toy_view

MODELS = ["Kia K9", "=Kia <b>Rio", "Omoda C5"]
PHOTOS_EACH = 7
SNAPPED = toy_view("", 100).camera


class ToyBench:
    """Knows each picture's true model, and scores that one better than the rest."""

    def __init__(self):
        self.truth, self.calls = {}, []

    def measure(self, study, picture, wanted, known, box, pose):
        self.calls.append((set(wanted) - set(known), pose))
        seed = zlib.crc32(picture.pixels.tobytes())
        random, truth = np.random.default_rng(seed), self.truth[seed]
        models = {
            each.name: self._laid(each.build, (each.name == truth) + random.normal(0, 0.1))
            for each in inputs.builds_of(study)
        }
        records = {name: {"label": truth, "models": models} for name in wanted}
        car = {"box": [8, 8, 88, 56], "fingerprint": fingerprint(picture, picture.box)}
        return {name: car if name == methods.CAR else records[name] for name in wanted}

    def _laid(self, build, fit):
        names = {name for each in default_verifier().regressions.values() for name in each.weights}
        distances = [methods.CHAMFER, methods.ORIENTATION, methods.AFFINE_CHAMFER]
        scores = dict.fromkeys([*names, methods.MATCHES], 0.05 * fit)
        scores |= dict.fromkeys(distances, 2 - fit) | {"probability": 1 / (1 + 99 ** (1 - 2 * fit))}
        camera = toy_view("1.png", 40).camera.to_json()
        return {"scores": scores, "build": build, "frame": "1.png", "camera": camera}


@pytest.fixture
def bench(built, monkeypatch):
    monkeypatch.setattr(metrics, "RESAMPLES", 40)
    toy = ToyBench()
    for name in MODELS:
        built(name)

    class Pinned:
        def __init__(self, study):
            self.measure = lambda *arguments: toy.measure(study, *arguments)

    monkeypatch.setattr(measurements, "_bench", Pinned)
    return toy


@pytest.fixture
def folder(bench, tmp_path):
    for place, label in enumerate([*MODELS, "other"]):
        (tmp_path / "lot" / label).mkdir(parents=True)
        for number in range(PHOTOS_EACH):
            path = tmp_path / "lot" / label / f"{place}-{number}.png"
            path.write_bytes(noise([9, place, number]))
            bench.truth[zlib.crc32(decode_image(path).pixels.tobytes())] = label
    return tmp_path / "lot"


@pytest.fixture
def studied(folder):
    """Call it with a command and its options, for the study that it stores."""

    def study(command="evaluate", *options):
        assert run(command, folder, *options).failure is None
        return Study.objects.first()

    return study


class ToySnapping:
    """Snaps every pose to SNAPPED, or raises `error`."""

    Pair = namedtuple("Pair", "frame in_frame in_photo")
    PoseError = ValueError
    error = None

    def pose_from_pairs(self, model, pairs, size):
        self.pairs = pairs
        return toy_view("", 90).camera

    def snap(self, picture, model, rough):
        if self.error:
            raise self.error
        return SNAPPED, 0.4


@pytest.fixture
def snapping(monkeypatch):
    toy = ToySnapping()
    monkeypatch.setitem(sys.modules, "recognition.evaluation.snapping", toy)
    return toy
