"""A stand-in for the matcher, which has tests of its own."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from carsite.vision.box import Box
from recognition import predictions, services
from recognition.matching.answers import OTHER, Alignment, Answer, Candidate, Stroke
from tests.reconstruction.toys import noise


class ToyMatcher:
    """Finds a car in each of `boxes`, and ranks the models by `probabilities`."""

    def __init__(self):
        self.boxes = [Box(10, 10, 90, 60)]
        self.probabilities = {"Kia K9": 0.97}
        self.close_call = False
        self.thresholds = {}
        self.posed = []

    def __call__(self, picture, entries, method, *, box=None, claim=None, pose=None, verifier=None):
        self.posed.append((box, pose is not None))
        self.method, self.claim, self.verifier = method, claim, verifier
        found = sorted(map(self._candidate, entries), key=lambda each: -each.probability)
        accepted = (c.model for c in found if c.probability > self.thresholds.get(c.model, 0.5))
        label = next(accepted, OTHER)
        boxes = [box] if box else self.boxes
        return [Answer(each, label, None, tuple(found), self.close_call) for each in boxes]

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
