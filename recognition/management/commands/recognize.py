import time
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError
from natsort import natsorted

from carsite.vision.images import ImageError
from carsite.vision.weights import WeightsError, downloads_reported
from recognition import services
from recognition.listing import answer_json, no_answer_json
from recognition.matching.answers import Method
from recognition.models import METHODS
from recognition.predictions import NoModelsError
from reconstruction.console import BatchCommand, Line
from reconstruction.geometry.archive import ArchiveError
from reconstruction.geometry.sources import is_picture_name
from reconstruction.models import Build, CarModel
from reconstruction.pictures import check_file_size


class Command(BatchCommand):
    help = "Name the cars in photos."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "photos", nargs="+", metavar="PHOTO_OR_FOLDER", help="folders are searched in depth"
        )
        parser.add_argument("--method", choices=METHODS, default="fused", help="default: fused")
        parser.add_argument("--claim", metavar="NAME", help="check that each car is this model")
        super().add_arguments(parser)

    def work(self, **options: Any) -> Iterator[tuple[Line, bool]]:
        try:
            if not Build.objects.serving().exists():
                raise NoModelsError
            claim = services.claimable(options["claim"]) if options["claim"] else None
            paths = [path for given in options["photos"] for path in _photos_in(given)]
            with downloads_reported(self.report):
                for done, path in enumerate(paths):
                    self.report("recognising", done, len(paths))
                    yield _recognize(path, options["method"], claim)
        except ValidationError as error:
            raise CommandError(f"--claim: {error.messages[0]}") from error
        except (NoModelsError, ArchiveError, WeightsError) as error:  # no photo would fare better
            raise CommandError(error) from error

    def in_words(self, line: Line) -> str:
        return f"{line['photo']}: " + "; ".join(map(_car_in_words, [line, *line["others"]]))


def _photos_in(given: str) -> list[str]:
    """A folder with no photo stands for itself, so that it gets a line and an error."""
    folder = Path(given)
    inside = (path for path in folder.rglob("*") if not path.is_dir()) if folder.is_dir() else ()
    found = [str(path) for path in inside if is_picture_name(path.relative_to(folder).as_posix())]
    return natsorted(found) or [given]


def _recognize(given: str, method: Method, claim: CarModel | None) -> tuple[Line, bool]:
    started = time.perf_counter()
    try:
        photo, picture = services.add_photo(Path(given).name, _read(Path(given)), method, claim)
    except ImageError as error:
        line, sound = no_answer_json(str(error)), False
    else:
        services.recognize_now(photo, picture)
        line, sound = answer_json(photo), True
    return {"photo": given, **line, "seconds": round(time.perf_counter() - started, 3)}, sound


def _read(path: Path) -> bytes:
    if path.is_dir():
        raise ImageError("The folder holds no pictures.")
    try:
        check_file_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"The file cannot be read: {error.strerror}.") from error


def _car_in_words(car: Line) -> str:
    if car["label"] is None:
        return car["error"]
    notes = [
        f"{best['probability']:.1%}"
        if best["model"] == car["label"]
        else f"closest is {best['model']} at {best['probability']:.1%}"
        for best in car["candidates"][:1]
    ]
    if car["close_call"]:
        notes.append("a close call")
    if claim := car["claim"]:
        notes.append(f"claim of {claim['model']}: {claim['verdict']}")
    return f"{car['label']} ({', '.join(notes)})"
