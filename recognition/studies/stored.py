"""A finished study's files. They never change, so the latest few stay in memory."""

import json
from functools import lru_cache
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any
from uuid import uuid4

import numpy as np

from carsite.vision.arrays import Array
from recognition.evaluation.results import Results, dump_results, load_results
from recognition.studies.models import Study
from reconstruction import files

STUDIES_KEPT = 3  # two to compare and the active verifier; 10 MB each at 1,000 photos of 40 models


def write(study: Study, summary: Any, results: Results | None = None) -> str:
    """Returns the name for `Study.results`."""
    return _write(study, summary, {"scores.npz": dump_results(results)} if results else {})


def write_keypoints(study: Study, found: dict[str, Any]) -> str:
    """As `write`. The counts of matches are millions, so they are kept out of the JSON."""
    pairs = {name: dict(pair) for name, pair in found["pairs"].items()}
    counts, packed = np.array([pair.pop("matches") for pair in pairs.values()]), BytesIO()
    np.savez_compressed(packed, counts=counts.astype(np.min_scalar_type(-1 - counts.max())))
    return _write(study, found | {"pairs": pairs}, {"matches.npz": packed.getvalue()})


def _write(study: Study, summary: Any, beside: dict[str, bytes]) -> str:
    folder = f"{study.folder}/{uuid4().hex}"
    for name, data in beside.items():
        files.write(f"{folder}/{name}", data)
    return files.write(f"{folder}/summary.json", json.dumps(summary).encode())


def summary_of(study: Study) -> Any:
    """A line for each method; or, for a keypoint study, its tables."""
    return _summary(str(study.results))


def keypoints_of(study: Study) -> dict[str, Any]:
    """The summary with each pair's matches, which earlier releases kept in it."""
    found = summary_of(study)
    if all("matches" in pair for pair in found["pairs"].values()):
        return found
    pairs = zip(found["pairs"].items(), _matches(_beside(study, "matches.npz")), strict=True)
    return found | {"pairs": {name: pair | {"matches": counts} for (name, pair), counts in pairs}}


def results_of(study: Study) -> Results:
    return _results(_beside(study, "scores.npz"))


def _beside(study: Study, name: str) -> str:
    return str(PurePosixPath(str(study.results)).with_name(name))


@lru_cache(1)
def _matches(name: str) -> Array:
    return np.load(BytesIO(files.read(name)), allow_pickle=False)["counts"]


@lru_cache(STUDIES_KEPT)
def _summary(name: str) -> Any:
    return json.loads(files.read(name))


@lru_cache(STUDIES_KEPT)
def _results(name: str) -> Results:
    return load_results(files.read(name))
