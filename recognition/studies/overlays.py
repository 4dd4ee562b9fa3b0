"""A study's photos with models' curves drawn over them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from django.urls import reverse

from carsite.vision.box import Box
from carsite.vision.camera import Camera
from recognition.evaluation.methods import ALIGNED, METHODS, PAPER
from recognition.matching.answers import OTHER
from recognition.models import CROP_MARGIN, Photo
from recognition.predictions import STROKE_TOLERANCE
from recognition.studies import measurements
from recognition.studies.models import Study
from recognition.studies.stored import results_of
from reconstruction.builds import load_build
from reconstruction.geometry.model import Curves
from reconstruction.models import Build
from reconstruction.pictures import svg_path
from reconstruction.stored import view_box

BUILDS_KEPT = 64  # at about 1 MB each, as only the curves stay


@dataclass(frozen=True)
class Side:
    """One picture of a photo, with a model over it if there is one."""

    role: str
    name: str
    probability: float | None = None
    overlay: str | None = None  # a URL
    own: bool = False  # it is the photo's labelled model


@dataclass(frozen=True)
class Exhibit:
    """One photo of a study, as one method saw it."""

    study: Study
    method: str
    row: int
    photo: Photo | None = None  # only `exhibits` looks it up

    @property
    def name(self) -> str:
        return self.study.cases[self.row].name

    @property
    def view_box(self) -> str:
        assert self.photo
        box = results_of(self.study).boxes[self.row]
        car = Box(*box).padded(CROP_MARGIN) if np.isfinite(box).all() else self.photo.box
        return view_box(car, (self.photo.width, self.photo.height))

    def side(self, role: str, model: int) -> Side:
        results = results_of(self.study)
        if model == len(results.models):
            return Side(role, OTHER)
        return Side(
            role,
            results.models[model],
            results.outcomes[self.method].probability[self.row, model],
            reverse("studies:overlay", args=[self.study.pk, self.method, self.row, model]),
            model == results.truth[self.row],
        )

    def label_and_answer(self, answer: int) -> list[Side]:
        """Where the answer is the label or "other", the closest other model stands beside it."""
        results = results_of(self.study)
        truth, other = results.truth[self.row], len(results.models)
        if answer not in (truth, other):
            return [self.side("Label", truth), self.side("Answer", answer)]
        ranked = np.argsort(-results.outcomes[self.method].probability[self.row])
        rival = next((model for model in ranked if model != truth), other)
        role = "Label and answer" if answer == truth else "Label, answered “other”"
        return [self.side(role, truth), self.side("Closest rival", rival)]


def exhibits(study: Study, method: str, rows: Iterable[int]) -> list[Exhibit]:
    ids = {row: study.cases[row].photo for row in rows}
    photos = Photo.with_deleted.in_bulk(ids.values())
    return [Exhibit(study, method, row, photos.get(pk)) for row, pk in ids.items()]


def alignment(study: Study, method: str, row: int, model: str) -> dict[str, Any] | None:
    name = PAPER if METHODS[method].measurement == PAPER else ALIGNED
    [records] = measurements.cached(study, [study.cases[row]], [name]).values()
    return records[name]["models"].get(model) if records else None


def curves_path(laid: dict[str, Any]) -> str:
    """SVG path data in the photo's pixels; empty once the build has been purged."""
    archive = Build.objects.filter(pk=laid["build"]).values_list("archive", flat=True).first()
    if archive is None:
        return ""
    curves, camera = _curves(archive)[laid["frame"]], Camera.from_json(laid["camera"])
    tolerance_px = STROKE_TOLERANCE * camera.focal_px / abs(camera.t[2])
    return "".join(svg_path(camera.project(curve), tolerance_px) for curve in curves)


@lru_cache(BUILDS_KEPT)
def _curves(archive: str) -> dict[str, Curves]:
    """By frame, for a car of length 1."""
    model = load_build(archive)
    return {v.name: Curves(v.curves.points / model.length, v.curves.bounds) for v in model.views}
