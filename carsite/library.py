"""Carsite from a script or a notebook, with no Django, database or data folder."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from carsite.vision.box import Box
from carsite.vision.images import ImageError, Picture, decode_image
from carsite.vision.progress import Progress, silent
from carsite.vision.weights import WeightsError
from recognition.matching import recognize as matching
from recognition.matching.answers import Answer, Method
from recognition.matching.catalogue import Catalogue
from reconstruction.geometry import archive
from reconstruction.geometry.archive import ArchiveError
from reconstruction.geometry.build import build_curve_model
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.model import CurveModel, RealSize
from reconstruction.geometry.sources import frames_of, read_sequence

__all__ = [
    "ArchiveError",
    "ImageError",
    "Picture",
    "SequenceError",
    "WeightsError",
    "build_model",
    "catalogue_of",
    "load_model",
    "recognize",
    "save_model",
]

Location = str | PathLike[str]


def build_model(
    sequence: Location,
    *,
    length_m: float | None = None,
    wheelbase_m: float | None = None,
    report: Progress = silent,
) -> CurveModel:
    """Build from a folder, zip or video of one turn."""
    frames = frames_of(read_sequence(Path(sequence)))
    return build_curve_model(frames, report, size=RealSize(length_m, wheelbase_m))


def save_model(model: CurveModel, path: Location) -> None:
    Path(path).write_bytes(archive.dump_model(model))


def load_model(path: Location) -> CurveModel:
    return archive.load_model(Path(path).read_bytes())


def catalogue_of(models: Mapping[str, CurveModel]) -> Catalogue:
    """The models that a car may be, by name. Keep it: it caches what it learns of them."""
    return Catalogue.of(dict(models))


def recognize(
    photo: Location | Picture,
    catalogue: Catalogue,
    method: Method = "fused",
    *,
    box: tuple[float, float, float, float] | None = None,
    claim: str | None = None,
) -> list[Answer]:
    """One answer for each car, largest first; none if there is no car."""
    picture = photo if isinstance(photo, Picture) else decode_image(Path(photo))
    return matching.recognize(picture, catalogue, method, box=box and Box(*box), claim=claim)
