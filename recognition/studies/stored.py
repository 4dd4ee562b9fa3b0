"""A finished study's files. They never change, so the latest few stay in memory."""

import json
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any
from uuid import uuid4

from recognition.evaluation.results import Results, dump_results, load_results
from recognition.studies.models import Study
from reconstruction import files

STUDIES_KEPT = 8


def write(study: Study, summary: Any, results: Results | None = None) -> str:
    """Returns the name for `Study.results`."""
    folder = f"{study.folder}/{uuid4().hex}"
    if results:
        files.write(f"{folder}/scores.npz", dump_results(results))
    return files.write(f"{folder}/summary.json", json.dumps(summary).encode())


def summary_of(study: Study) -> Any:
    """A line for each method; or, for a keypoint study, all that it found."""
    return _summary(str(study.results))


def results_of(study: Study) -> Results:
    return _results(str(PurePosixPath(str(study.results)).with_name("scores.npz")))


@lru_cache(STUDIES_KEPT)
def _summary(name: str) -> Any:
    return json.loads(files.read(name))


@lru_cache(STUDIES_KEPT)
def _results(name: str) -> Results:
    return load_results(files.read(name))
