"""Sperker and Henrich's study: which keypoints best find a photo's model among turntable frames."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from carsite.vision.box import Box
from carsite.vision.images import Picture
from carsite.vision.parallel import in_parallel
from carsite.vision.progress import Progress, reported, silent
from recognition.evaluation.keypoints.features import detect, redescribe
from recognition.evaluation.keypoints.matching import Index
from recognition.evaluation.keypoints.pairs import PAIRS, Settings, StudyError, detector_of
from recognition.evaluation.keypoints.points import Features
from recognition.evaluation.keypoints.scores import Json, score_study
from recognition.evaluation.keypoints.specimens import Specimen, frame_specimen, photo_specimen
from reconstruction.geometry.model import CurveModel

DEFAULT_SETTINGS = Settings()


@dataclass(frozen=True, eq=False)
class Turn:
    """One build of a model, with the frames that it was built from."""

    model: str
    load: Callable[[], CurveModel]
    load_frame: Callable[[str], Picture]  # by a view's name


@dataclass(frozen=True, eq=False)
class Query:
    name: str
    label: str
    load: Callable[[], Picture]
    box: Box | None = None  # the car, where it does not fill the photo


def run_study(
    turns: Sequence[Turn],
    queries: Sequence[Query],
    settings: Settings = DEFAULT_SETTINGS,
    report: Progress = silent,
) -> Json:
    """Match every photo with every frame, by each pair. docs/keypoints.md lays out the result.

    Photos of other cars are left out, as the method cannot refuse a car.
    """
    settings.check()
    models = list(dict.fromkeys(turn.model for turn in turns))
    queries = [query for query in queries if query.label in models]
    if not queries:
        raise StudyError("No photo is labelled with one of these models. Label some first.")
    listed, frames = _index(turns, settings.mask_rims, report)
    photos = [photo_specimen(q.load(), q.box) for q in reported("reading photos", queries, report)]
    results: dict[str, Json] = {}
    for _, pairs in groupby(sorted(set(settings.pairs)), detector_of):
        results |= _run_pairs(list(pairs), frames, photos, settings.dense_points, report)
    return score_study(
        {
            "mask_rims": settings.mask_rims,
            "dense_points": settings.dense_points,
            "models": models,
            "frames": listed,
            "photos": [{"name": query.name, "label": query.label} for query in queries],
            "pairs": {pair: results[pair] for pair in PAIRS if pair in results},
        }
    )


def _index(
    turns: Sequence[Turn], mask_rims: bool, report: Progress
) -> tuple[list[Json], list[Specimen]]:
    listed, frames = [], []
    for number, turn in enumerate(reported("reading frames", turns, report)):
        build = turn.load()
        rims = build.rims if mask_rims and len(build.rims) else None
        about = {"model": turn.model, "turn": number, "rims_masked": rims is not None}
        for view in build.views:
            listed.append(about | {"name": view.name})
            frames.append(frame_specimen(turn.load_frame(view.name), view, rims))
    return listed, frames


def _run_pairs(
    pairs: list[str],
    frames: list[Specimen],
    photos: list[Specimen],
    dense_points: int,
    report: Progress,
) -> dict[str, Json]:
    """Pairs with one detector. They share its work, and each is charged its time."""
    detector, specimens = detector_of(pairs[0]), frames + photos
    detecting, results = dict[str, float](), {}
    with _timed(detecting, "detect"):
        points_of = partial(detect, detector=detector, dense_points=dense_points)
        found = in_parallel(points_of, specimens, stage=f"{detector} points", report=report)
    for pair in pairs:
        seconds = dict(detecting)
        with _timed(seconds, "describe"):
            describe, stage = partial(redescribe, pair=pair), f"{pair} descriptors"
            features = in_parallel(describe, specimens, found, stage=stage, report=report)
        index, queries = features[: len(frames)], features[len(frames) :]
        with _timed(seconds, "match"):
            count, stage = partial(_matches, queries), f"{pair} matches"
            matches = np.transpose(in_parallel(count, index, stage=stage, report=report)).tolist()
        counts = {"frame": _mean_count(index), "photo": _mean_count(queries)}
        results[pair] = {"keypoints": counts, "seconds": seconds, "matches": matches}
    return results


def _matches(photos: list[Features], frame: Features) -> list[int]:
    index = Index(frame)
    return [len(index.match(photo)) for photo in photos]


def _mean_count(features: list[Features]) -> float:
    return float(np.mean([len(each) for each in features]))


@contextmanager
def _timed(seconds: dict[str, float], step: str) -> Iterator[None]:
    """In processor time on all threads, which other work on the machine does not stretch."""
    started = time.process_time()
    yield
    seconds[step] = time.process_time() - started
