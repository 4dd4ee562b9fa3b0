"""Everything slow that an evaluation needs from a photo. No label reaches this module."""

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any, cast

import numpy as np

from carsite.vision.box import Box
from carsite.vision.camera import Camera
from carsite.vision.description import describe
from carsite.vision.images import Picture
from carsite.vision.lazy import lazy
from recognition.evaluation import methods, paper
from recognition.evaluation.affine import affine_chamfer
from recognition.evaluation.copies import fingerprint
from recognition.evaluation.keypoints.baseline import frame_features, keypoints_2d, photo_features
from recognition.evaluation.keypoints.points import Features
from recognition.matching import starts
from recognition.matching.answers import Method
from recognition.matching.catalogue import Catalogue, Entry
from recognition.matching.fitting import Fit
from recognition.matching.recognize import find_scenes, identify, shortlist
from recognition.matching.scene import Scene
from recognition.matching.trials import Trial, align_all
from recognition.matching.verifier import Verifier, default_verifier

Record = dict[str, Any]

FRAMES_KEPT = 1000  # at about 0.3 MB each


class Bench:
    """Measures photos against one catalogue, from any number of threads.

    A record is JSON. CAR's has "box" and "fingerprint". The others have "models": by name, each
    one's "scores" and, if it was aligned, its "build", "frame" and "camera" for a car of length 1.
    """

    def __init__(
        self, catalogue: Catalogue, verifier: Verifier, load_frame: Callable[[int, str], Picture]
    ) -> None:
        self.catalogue, self.verifier = catalogue, verifier
        self._load_frame = load_frame  # by build and name
        self._entries = {entry.build: entry for entry in catalogue.entries}
        self._load = lru_cache(methods.MOST_ALIGNED)(lambda build: self._entries[build].load())
        self._frame_features = lru_cache(FRAMES_KEPT)(self._describe_frame)

    def measure(
        self,
        picture: Picture,
        wanted: Collection[str],
        known: Mapping[str, Record],
        box: Box | None = None,
        pose: Camera | None = None,
    ) -> dict[str, Record]:
        """The wanted records that are not known yet, for the car in `box` or the largest."""
        found = known.get(methods.CAR, {}).get("box")
        scene, records = _scene(picture, Box(*found) if found else box), dict(known)
        for name in wanted:
            if name in known:
                continue
            if name == methods.CAR:
                records[name] = _car(picture, scene)
            elif scene is None or not scene.has_edges:
                records[name] = {"models": {}}
            else:
                records[name] = self._record(name, scene, pose, records)
        return {name: records[name] for name in wanted if name not in known}

    def _record(
        self, name: str, scene: Scene, pose: Camera | None, earlier: Mapping[str, Record]
    ) -> Record:
        match name:
            case methods.ALIGNED:
                return {"models": self._aligned(scene, pose)}
            case methods.AFFINE:
                return {"models": self._affine(scene, earlier[methods.ALIGNED]["models"])}
            case methods.PAPER:
                return {"models": self._paper(scene, pose, earlier[methods.ALIGNED]["models"])}
            case methods.KEYPOINTS:
                return {"models": self._keypoints(scene, earlier[methods.ALIGNED]["models"])}
        return self._answer(cast(Method, name), scene, pose, earlier.get(methods.ALIGNED))

    def _answer(
        self, method: Method, scene: Scene, pose: Camera | None, aligned: Record | None
    ) -> Record:
        """Recognition would align as we have, but for its usual starts beside a hand pose."""
        laid = aligned["models"].values() if aligned and not pose else []
        trials = (Trial(self._entries[each["build"]], each["scores"]) for each in laid)
        tried = {trial.entry: trial for trial in trials}
        answer = identify(scene, self.catalogue, method, self.verifier, pose=pose, tried=tried)
        listed = {c.model: {"scores": {"probability": c.probability}} for c in answer.candidates}
        return {"label": answer.label, "models": listed}

    def _aligned(self, scene: Scene, pose: Camera | None) -> Record:
        trials = shortlist(scene, self.catalogue, default_verifier(), None, methods.MOST_ALIGNED)
        first = {"hand": starts.by_hand(pose)} if pose else starts.QUICK
        fallback = {} if pose else starts.COSTLY
        return {
            trial.entry.model: _laid(scene, trial.entry, trial.fit, trial.scores)
            for trial in align_all(scene, self.catalogue, trials, first, fallback)
            if trial.fit
        }

    def _affine(self, scene: Scene, aligned: Record) -> Record:
        def scores(laid: Record) -> Record:
            templates = self.catalogue.templates(self._entries[laid["build"]])
            views = (templates[index] for index in range(len(templates)))
            view = next(view for view in views if view.name == laid["frame"])
            fitted = Camera.from_json(laid["camera"]).warped(scene.crop.from_upload)
            flat, posed = (camera.project(view.sparse[0]) for camera in (view.camera, fitted))
            return {"scores": {methods.AFFINE_CHAMFER: affine_chamfer(flat, posed, scene.field)}}

        return {model: scores(laid) for model, laid in aligned.items()}

    def _paper(self, scene: Scene, pose: Camera | None, aligned: Record) -> Record:
        initialisers = {"hand": starts.by_hand(pose)} if pose else paper.INITIALISERS
        catalogue = self._paper_catalogue
        return {
            entry.model: _laid(scene, entry, fit, {})
            for entry in catalogue.entries
            if entry.build == aligned.get(entry.model, {}).get("build")
            and (fit := paper.paper_fit(scene, catalogue.templates(entry), initialisers))
        }

    def _keypoints(self, scene: Scene, aligned: Record) -> Record:
        photo = photo_features(scene.picture, scene.box)

        def scores(laid: Record) -> Record:
            frame = self._frame_features(laid["build"], laid["frame"])
            return {"scores": {methods.MATCHES: keypoints_2d(photo, frame)}}

        return {model: scores(laid) for model, laid in aligned.items()}

    @lazy
    def _paper_catalogue(self) -> Catalogue:
        return paper.paper_catalogue(self.catalogue)

    def _describe_frame(self, build: int, name: str) -> Features:
        view = next(view for view in self._load(build).views if view.name == name)
        return frame_features(self._load_frame(build, name), view)


def _scene(picture: Picture, box: Box | None) -> Scene | None:
    scenes = [Scene(picture, box, describe(picture, box))] if box else find_scenes(picture)
    return next(iter(scenes), None)


def _car(picture: Picture, scene: Scene | None) -> Record:
    return {
        "box": list(map(float, scene.box)) if scene else None,
        "fingerprint": fingerprint(picture, scene.box if scene else picture.box),
    }


def _laid(scene: Scene, entry: Entry, fit: Fit, scores: dict[str, float]) -> Record:
    chamfer, orientation = paper.distances(scene, fit)
    scores = scores | {methods.CHAMFER: chamfer, methods.ORIENTATION: orientation}
    return {
        "scores": {name: float(value) for name, value in scores.items() if np.isfinite(value)},
        "build": entry.build,
        "frame": fit.view.name,
        "camera": fit.pose.camera.warped(np.linalg.inv(scene.crop.from_upload)).to_json(),
    }
