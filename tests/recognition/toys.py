"""A stand-in for the matcher, which has tests of its own."""

import sys
from io import BytesIO
from types import SimpleNamespace
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

from carsite.vision.arrays import unit
from carsite.vision.box import Box
from carsite.vision.images import Crop, resize
from recognition import predictions, services
from recognition.matching.answers import OTHER, Alignment, Answer, Candidate, Stroke
from recognition.matching.reference import default_reference
from tests.reconstruction.toys import encoded, noise

EDGES = 255 * np.eye(50, 80, dtype=np.uint8)


def looks_of(model, seed=0):
    """The network's vector for one photo of a made-up model."""
    shared, own = (
        np.random.default_rng(each).normal(size=768) for each in (model, [model, seed, 1])
    )
    return unit(default_reference().usual + 0.4 * unit(shared) + 0.15 * unit(own))


def picture_of(seed, size=(96, 64), kind="PNG", **options):
    """A smooth picture, which keeps its look at any size."""
    pixels = np.random.default_rng(seed).integers(0, 256, (6, 9, 3), np.uint8)
    return encoded(resize(pixels, size), kind, **options)


def zipped(members):
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for path, data in members.items():
            archive.writestr(path, data)
    return file.getvalue()


class ToyMatcher:
    """Finds a car in each of `boxes`, and ranks the models by `probabilities`."""

    def __init__(self):
        self.boxes = [Box(10, 10, 90, 60)]
        self.probabilities = {"Kia K9": 0.97}
        self.close_call = False
        self.thresholds = {}
        self.posed = []
        self.appearance = looks_of(0)

    def __call__(self, picture, entries, method, *, box=None, claim=None, pose=None, verifier=None):
        self.posed.append((box, pose is not None))
        self.method, self.claim, self.verifier = method, claim, verifier
        found = sorted(map(self._candidate, entries), key=lambda each: -each.probability)
        accepted = (c.model for c in found if c.probability > self.thresholds.get(c.model, 0.5))
        label = next(accepted, OTHER)
        boxes = [box] if box else self.boxes
        verdict = label, None, tuple(found), self.close_call
        return [Answer(each, *verdict, self.appearance, Crop(EDGES, each)) for each in boxes]

    def _candidate(self, entry):
        view = entry.load().views[1]
        strokes = (
            Stroke(np.array([[10.0, 20], [30, 20], [50, 20]]), 0.9, True),
            Stroke(np.array([[10.0, 40], [50, 45]]), 0.1, False),
        )
        alignment = Alignment(
            camera=view.camera,
            frame=view.name,
            start="patches",
            chamfer=1.9,
            orientation=0.3,
            strokes=strokes,
        )
        probability = self.probabilities.get(entry.model, 0.01)
        return Candidate(entry.model, entry.build, probability, {"curves": 1.5}, alignment)


@pytest.fixture
def matcher(db, monkeypatch):
    toy = ToyMatcher()
    catalogue = SimpleNamespace(
        Catalogue=list,
        Entry=lambda model, build, _, load: SimpleNamespace(model=model, build=build, load=load),
    )
    monkeypatch.setitem(sys.modules, "recognition.matching.catalogue", catalogue)
    monkeypatch.setitem(
        sys.modules, "recognition.matching.recognize", SimpleNamespace(recognize=toy)
    )
    yield toy
    predictions.catalogue_of.cache_clear()


@pytest.fixture
def recognised(matcher):
    """Call it to store and recognise a photo."""

    def recognise(seed=0, name="street.png", probabilities=None):
        matcher.probabilities = matcher.probabilities if probabilities is None else probabilities
        photo, picture = services.add_photo(name, noise(seed))
        services.recognize_now(photo, picture)
        return photo

    return recognise
