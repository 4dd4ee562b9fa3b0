import os
import time
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError
from natsort import natsorted

from carsite.vision.images import ImageError
from carsite.vision.progress import silent
from carsite.vision.weights import WeightsError, downloads_reported
from recognition import checks, listings, prints, services
from recognition.cards import answer_json, no_answer_json, photo_line
from recognition.imports import Locate, Match, Plan, match_rows
from recognition.matching.answers import Method
from recognition.models import METHODS, Photo
from recognition.predictions import NoModelsError
from recognition.sheets import PathIndex, Row, SheetError, read_sheet
from reconstruction.console import BatchCommand, Line
from reconstruction.geometry.archive import ArchiveError
from reconstruction.geometry.sources import is_picture_name
from reconstruction.intake import name_of
from reconstruction.models import Build, CarModel
from reconstruction.names import name_key
from reconstruction.pictures import check_file_size


class Command(BatchCommand):
    help = "Name the cars in photos."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "photos", nargs="*", metavar="PHOTO_OR_FOLDER", help="folders are searched in depth"
        )
        parser.add_argument("--method", choices=METHODS, default="fused", help="default: fused")
        parser.add_argument("--claim", metavar="NAME", help="check that each car is this model")
        grouping = parser.add_mutually_exclusive_group()
        grouping.add_argument(
            "--listings", action="store_true", help="give one verdict for each folder of photos"
        )
        grouping.add_argument(
            "--csv",
            type=Path,
            metavar="FILE",
            help="take listings, claims and labels from its rows; photos default to its folder",
        )
        super().add_arguments(parser)

    def work(self, **options: Any) -> Iterator[tuple[Line, bool]]:
        try:
            if not Build.objects.serving().exists():
                raise NoModelsError
            plan = _plan(options)
            for place, reason in plan.problems:
                self.stderr.write(f"{place} is skipped. {reason}")
            with downloads_reported(self.report):
                yield from self._lines(plan, options)
            prints.compare(silent)
        except (NoModelsError, ArchiveError, WeightsError) as error:  # no photo would fare better
            raise CommandError(error) from error
        if plan.problems:
            raise CommandError(f"Skipped {len(plan.problems)} of the inputs, as said above.")

    def _lines(self, plan: Plan[str], options: dict[str, Any]) -> Iterator[tuple[Line, bool]]:
        done, total = count(), plan.match_count
        for group in _groups(plan.matches):
            claim = next((match.claim for match, _ in group if match.claim), None)
            results = []
            for match, path in group:
                self.report("recognising", next(done), total)
                results.append(_recognize(match, path, options["method"], claim))
            lines, photos = zip(*results, strict=True)
            if options["listings"] or options["csv"]:
                check = _check(group[0][0].listing, photos[0])
                yield checks.check_json(check) | {"photos": lines}, all(photos)
            else:
                yield lines[0], all(photos)

    def in_words(self, line: Line) -> str:
        if "photo" in line:
            return f"{line['photo']}: " + "; ".join(map(_car_in_words, [line, *line["others"]]))
        photos = list(map(self.in_words, line["photos"]))
        return "\n  ".join([_listing_in_words(line), *photos]) if line["listing"] else photos[0]


def _plan(options: dict[str, Any]) -> Plan[str]:
    """Each photo's path, with what the options or the sheet say of it."""
    claim, sheet = options["claim"] or "", options["csv"]
    if not (options["photos"] or sheet):
        raise CommandError("Give photos or folders, or a sheet with --csv.")
    try:
        if claim:
            services.claimable(claim)
    except ValidationError as error:
        raise CommandError(f"--claim: {error.messages[0]}") from error
    if sheet:
        rows = [replace(row, claim=row.claim or claim) for row in _read_sheet(sheet)]
        return match_rows(rows, _locator(sheet.parent, options["photos"]))
    found = [pair for given in options["photos"] for pair in _photos_in(given)]
    folder = listings.folder_of if options["listings"] else lambda _: ""
    rows = [Row(path, path, folder(short), claim) for path, short in found]
    return match_rows(rows, lambda row: (row.listing, [row.photo]))


def _read_sheet(path: Path) -> list[Row]:
    try:
        with path.open("rb") as stream:
            return read_sheet(stream)
    except OSError as error:
        raise CommandError(f"--csv: {path} cannot be read: {error.strerror}.") from error
    except SheetError as error:
        raise CommandError(f"--csv: {error}") from error


def _locator(beside: Path, given: list[str]) -> Locate[str]:
    """A row names a photo, or else the folder of its listing's photos."""
    paths = [path for each in given or [str(beside)] for path, _ in _photos_in(each)]
    whole = {path: Path(path).absolute() for path in paths if is_picture_name(Path(path).name)}
    photos = PathIndex((str(full), path) for path, full in whole.items())
    by_folder = defaultdict(list)
    for path, full in whole.items():
        by_folder[str(full.parent)].append(path)
    folders = PathIndex(((folder, folder) for folder in by_folder), "folder")

    def locate(row: Row) -> tuple[str, list[str]]:
        if row.listing and not row.photo:
            return row.listing, by_folder[folders.find(row.listing)]
        exact = beside / row.photo
        is_there = not given and os.path.isfile(exact)  # noqa: PTH113 (Path raises on a long name)
        return row.listing, [str(exact) if is_there else photos.find(row.photo)]

    return locate


def _photos_in(given: str) -> list[tuple[str, str]]:
    """Each photo's path, and that path from its given folder's name, as a browser would send it.

    A folder with no photo stands for itself, so that it gets a line and an error.
    """
    folder = Path(given)
    inside = (path for path in folder.rglob("*") if not path.is_dir()) if folder.is_dir() else ()
    within = filter(is_picture_name, (path.relative_to(folder).as_posix() for path in inside))
    found = [(str(folder / path), f"{name_of(folder)}/{path}") for path in natsorted(within)]
    return found or [(given, str(Path(name_of(folder.parent), folder.name)))]


def _groups(matches: list[Match[str]]) -> Iterable[list[tuple[Match[str], str]]]:
    """A photo in no listing is a group by itself."""
    groups = defaultdict(list)
    for place, (match, path) in enumerate((m, path) for m in matches for path in m.photos):
        groups[name_key(match.listing) or place].append((match, path))
    return groups.values()


def _recognize(
    match: Match[str], path: str, method: Method, claim: CarModel | None
) -> tuple[Line, Photo | None]:
    started = time.perf_counter()
    try:
        photo, picture = services.add_photo(path, _read(Path(path)), method, claim)
    except ImageError as error:
        return photo_line(path, no_answer_json(str(error)), started), None
    if match.listing:
        listings.file_under(photo, match.listing, claim)
    if match.label:
        services.set_label(photo, match.label)
    services.recognize_now(photo, picture)
    return photo_line(path, answer_json(photo), started), photo


def _check(listing: str, photo: Photo | None) -> checks.Check:
    if listing:
        return checks.check_listing(listings.listing_named(listing))
    return checks.check_photo(photo) if photo else checks.Check(None, None, [])


def _read(path: Path) -> bytes:
    if path.is_dir():
        raise ImageError("The folder holds no pictures.")
    try:
        check_file_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"The file cannot be read: {error.strerror}.") from error


def _listing_in_words(line: Line) -> str:
    notes = [f"seen as {line['label']}"] if line["label"] else []
    if line["claim"]:
        notes.append(f"claimed as {line['claim']}")
    notes.append(f"{line['usable']} usable")
    return f"{line['listing']}: {line['verdict']} ({', '.join(notes)})"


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
