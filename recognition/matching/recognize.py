"""From a photo to answers: detection, shortlist, pose, alignment, verdict."""

from dataclasses import replace

import numpy as np

from carsite.vision.box import Box
from carsite.vision.description import describe
from carsite.vision.detection import find_cars
from carsite.vision.images import Picture
from recognition.matching import starts
from recognition.matching.answers import OTHER, Answer, Candidate, Method
from recognition.matching.catalogue import Catalogue
from recognition.matching.fitting import fit_model
from recognition.matching.overlay import alignment_of
from recognition.matching.scene import Scene
from recognition.matching.verifier import default_verifier


def recognize(
    picture: Picture,
    catalogue: Catalogue,
    method: Method = "fused",
    *,
    box: Box | None = None,
    claim: str | None = None,
) -> list[Answer]:
    boxes = [box] if box else find_cars(picture)
    return [
        _answer(Scene(picture, b, describe(picture, b)), catalogue, method, claim) for b in boxes
    ]


def warm_up() -> None:
    picture = Picture.of(np.zeros((64, 64, 3), np.uint8))
    find_cars(picture)
    describe(picture, picture.box)


def _answer(scene: Scene, catalogue: Catalogue, method: Method, claim: str | None) -> Answer:
    looks = catalogue.appearance(scene.description.vector)
    found = []
    for rank, index in enumerate(np.argsort(-looks["best view"])):
        entry = catalogue.entries[index]
        scores = {name: float(values[index]) for name, values in looks.items()}
        alignment, probability = None, 0.0
        if method == "appearance":
            probability = float(default_verifier().regressions[method].probability(scores))
        elif rank < 4 or method == "curves" or entry.model == claim:
            templates = catalogue.templates(entry)
            fit = fit_model(scene, templates, starts.QUICK)
            assert fit
            scores["curves"] = fit.quality
            probability = float(default_verifier().regressions[method].probability(scores))
            alignment = alignment_of(
                fit, scene, templates.length, np.zeros(len(fit.view.points), bool)
            )
        found.append(Candidate(entry.model, entry.build, probability, scores, alignment))
    found.sort(key=lambda c: -c.probability)
    return Answer(
        scene.box,
        found[0].model if found[0].probability > 0.5 else OTHER,
        None,
        tuple(found[:8]),
        False,
    )
