"""CSV files about photos, as spreadsheets save and open them. This needs no Django."""

import csv
import re
import unicodedata
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, Generic, TypeVar

from charset_normalizer import from_bytes

from reconstruction.geometry.file_names import is_picture_name, path_of

MAX_SHEET_MB = 5  # some 50,000 rows
MAX_TITLE_ROWS = 30
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
DELIMITERS = ",;\t|"
HEADINGS = {  # by field, in lower case and without spaces or punctuation
    "photo": "photo photos file filename filepath path image imagename imagefile picture",
    "listing": "listing listingid listingname group lot",
    "claim": "claim claimed claimedmodel model",
    "label": "label truemodel",
}
FORMULA_SIGNS = ("=", "+", "-", "@")
# What a spreadsheet writes for a failed formula or a long number. Many cars may share either.
SPOILT = re.compile(r"#(N/A|[A-Z]+(/0)?[!?])|#{3,}|\d([.,]\d+)?E\+\d+", re.IGNORECASE)
ROWS_A_CHUNK = 500

T = TypeVar("T")


class SheetError(ValueError):
    """The sheet, or a row of it, cannot be used. The message says why."""


@dataclass(frozen=True)
class Row:
    place: str  # where a person finds it, such as "Line 7"
    photo: str = ""
    listing: str = ""
    claim: str = ""
    label: str = ""

    def check(self) -> None:
        """A listing may have any name, so a spoilt one would gather unrelated cars unnoticed."""
        if SPOILT.fullmatch(self.listing):
            raise SheetError(
                f"The spreadsheet wrote “{self.listing}” for the listing. "
                "Mend the cell, format the column as text, and save it again."
            )


def read_sheet(stream: IO[bytes]) -> list[Row]:
    """The rows under the first line that has two of the HEADINGS, one a photo or a listing."""
    text = _decoded(stream)
    try:
        for delimiter in DELIMITERS:
            lines = _lines(text, delimiter)
            for _, cells in islice(lines, MAX_TITLE_ROWS + 1):
                if columns := _columns(cells):
                    return list(_rows(lines, columns, cells))
    except csv.Error as error:
        raise SheetError(f"The file is not a CSV ({error}). Save it as CSV again.") from error
    raise SheetError(
        "No row names the columns. Head two or more of them “photo”, “listing”, "
        "“claimed model” or “label”."
    )


def _decoded(stream: IO[bytes]) -> str:
    data = stream.read(MAX_SHEET_MB * 10**6 + 1)
    if len(data) > MAX_SHEET_MB * 10**6:
        raise SheetError(f"The file is over the limit of {MAX_SHEET_MB} MB. Split it.")
    text = from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best()
    if text is None or "\0" in str(text):
        raise SheetError("The file is not text. Save the sheet as “CSV UTF-8”.")
    return str(text)


def _lines(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    for number, cells in enumerate(reader, 1):  # as a spreadsheet numbers its rows
        yield number, [_as_meant(cell.strip()) for cell in cells]


def _columns(cells: list[str]) -> dict[str, int] | None:
    """Each field's column, if these cells are the headings."""
    words = [re.sub(r"[\W_]", "", cell).casefold() for cell in cells]
    found = {
        field: [place for place, word in enumerate(words) if word in headings.split()]
        for field, headings in HEADINGS.items()
    }
    columns = {field: places[0] for field, places in found.items() if places}
    if not {"photo", "listing"} & set(columns) or len(columns) < 2:
        return None
    for field, places in found.items():
        if len(places) > 1:
            both = " and ".join(f"“{cells[place]}”" for place in places)
            raise SheetError(f"The columns {both} could each be the {field}. Keep one.")
    return columns


def _rows(
    lines: Iterable[tuple[int, list[str]]], columns: dict[str, int], headings: list[str]
) -> Iterator[Row]:
    for number, cells in lines:
        if any(cells[len(headings) :]):
            raise SheetError(f"Line {number} has more cells than there are columns. Mend it.")
        values = {field: cells[place] for field, place in columns.items() if place < len(cells)}
        if any("\n" in value for value in values.values()):
            raise SheetError(f"Line {number} has a quote that is not closed, or a line break.")
        if any(values.values()) and cells != headings:
            yield Row(f"Line {number}", **values)


class PathIndex(Generic[T]):
    """Finds the photo that a cell means, whatever its case and slashes, with or without suffix."""

    def __init__(self, photos: Iterable[tuple[str, T]], noun: str = "photo") -> None:
        self._noun = noun
        self._by_name: dict[str, list[tuple[tuple[str, ...], T]]] = defaultdict(list)
        for path, photo in photos:
            plain = _plain(path)
            for name in {plain.name, plain.stem if is_picture_name(plain.name) else plain.name}:
                self._by_name[name].append((plain.parent.parts[::-1], photo))

    def find(self, cell: str) -> T:
        """Either path may leave out leading folders. The one that shares the most folders wins."""
        wanted = _plain(cell)
        outwards = wanted.parent.parts[::-1]
        by_shared: dict[int, set[T]] = defaultdict(set)
        for folders, photo in self._by_name.get(wanted.name, ()):
            shared = min(len(folders), len(outwards))
            if folders[:shared] == outwards[:shared]:
                by_shared[shared].add(photo)
        if not by_shared:
            raise SheetError(f"No {self._noun} is named “{cell}”." if cell else "It names nothing.")
        found = by_shared[max(by_shared)]
        if len(found) > 1:
            raise SheetError(f"{len(found)} {self._noun}s are named “{cell}”. Give its folder too.")
        return found.pop()


def _plain(path: str) -> PurePosixPath:
    return path_of(unicodedata.normalize("NFKC", path).casefold())


def write_sheet(rows: Iterable[Sequence[object]]) -> bytes:
    return b"".join(stream_sheet(rows))


def stream_sheet(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """Excel needs the BOM to read UTF-8. Cells are quoted, as some locales split at semicolons."""
    yield BOM_UTF8
    inert = (map(_inert, row) for row in rows)
    while some := list(islice(inert, ROWS_A_CHUNK)):
        out = StringIO()
        csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows(some)
        yield out.getvalue().encode()


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(FORMULA_SIGNS)
    return f"'{cell}" if is_formula else cell


def _as_meant(cell: str) -> str:
    """Without the apostrophe of `_inert`, so that an export can be read again."""
    return cell[1:] if cell and _inert(cell[1:]) == cell else cell
