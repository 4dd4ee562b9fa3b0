"""Runs a keypoint study on stored frames and photos, and draws its pictures. For workers only."""

from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from carsite.vision.arrays import Image
from carsite.vision.box import Box
from carsite.vision.images import Picture
from carsite.vision.progress import Progress, reported
from recognition.evaluation.keypoints.drawing import draw_matches, draw_points
from recognition.evaluation.keypoints.pairs import detector_of
from recognition.evaluation.keypoints.specimens import Specimen, frame_specimen, photo_specimen
from recognition.evaluation.keypoints.study import Query, Turn, run_study
from recognition.evaluation.methods import CAR
from recognition.models import Photo
from recognition.studies import inputs, measurements, services, stored
from recognition.studies.models import Study
from reconstruction import files
from reconstruction.builds import load_build
from reconstruction.pictures import PREVIEW_SIDE_PX, to_jpeg

Json = dict[str, Any]


def study_keypoints(study: Study, report: Progress) -> tuple[str, str]:
    """The name of the stored results, and a headline."""
    cars = [records[CAR]["box"] for records in measurements.measure(study, [CAR], report)]
    photos = Photo.with_deleted.in_bulk(case.photo for case in study.cases)
    turns = [
        Turn(b.name, partial(load_build, b.archive), partial(measurements.load_frame, b.build))
        for b in inputs.builds_of(study)
    ]
    queries = {
        case.photo: Query(case.name, case.label, photos[case.photo].load, box and Box(*box))
        for case, box in zip(study.cases, cars, strict=True)
        if case.label in study.model_names.values()
    }
    found = run_study(turns, list(queries.values()), services.keypoint_settings(study), report)
    for about, photo in zip(found["photos"], queries, strict=True):
        about["id"] = photo
    found["pictures"] = _Painter(study, found, turns, list(queries.values())).paint(report)
    best, pair = max(found["pairs"].items(), key=lambda item: item[1]["p_at_1"])
    return stored.write_keypoints(study, found), f"{best}: P@1 {pair['p_at_1']:.3f}"


@dataclass(frozen=True)
class _Painter:
    study: Study
    found: Json
    turns: list[Turn]
    queries: list[Query]

    def paint(self, report: Progress) -> list[Json]:
        """Each detector's points, and for each pair a right and a wrong answer's matches."""
        pairs, dense = list(self.found["pairs"]), self.found["dense_points"]
        first_turn = sum(frame["turn"] == 0 for frame in self.found["frames"])
        sample = self._frame(first_turn // 8)  # most turns start at the front, so a 45° view
        pictures = [
            self._saved(draw_points(sample, detector, dense), detector, pair=None)
            for detector in reported("drawing points", sorted(set(map(detector_of, pairs))), report)
        ]
        for pair in reported("drawing matches", pairs, report):
            pictures += self._examples(pair)
        return pictures

    def _examples(self, pair: str) -> list[Json]:
        scored, frames, chosen = self.found["pairs"][pair], self.found["frames"], {}
        for query, best in zip(self.queries, scored["best_frames"], strict=True):
            if best:
                chosen[frames[best[0]]["model"] == query.label] = query, best[0]
        pictures = []
        for right, (query, frame) in sorted(chosen.items(), reverse=True):
            photo = photo_specimen(query.load(), query.box)
            pixels = draw_matches(photo, self._frame(frame), pair, self.found["dense_points"])
            answer = "rightly named" if right else f"taken for {frames[frame]['model']}"
            pictures.append(self._saved(pixels, f"{query.label}, {answer}", pair))
        return pictures

    def _frame(self, index: int) -> Specimen:
        about = self.found["frames"][index]
        turn = self.turns[about["turn"]]
        model = turn.load()
        view = next(view for view in model.views if view.name == about["name"])
        rims = model.rims if about["rims_masked"] else None
        return frame_specimen(turn.load_frame(view.name), view, rims)

    def _saved(self, pixels: Image, caption: str, pair: str | None) -> Json:
        picture = Picture.of(pixels)
        data = to_jpeg(picture, picture.box, PREVIEW_SIDE_PX["large"])
        file = files.write(f"{self.study.folder}/{uuid4().hex}.jpg", data)
        return {"file": file, "caption": caption, "pair": pair}
