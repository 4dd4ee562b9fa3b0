"""Writes a zip as it is sent, with names that unpack on any system. This needs no Django."""

import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from io import RawIOBase
from time import localtime
from typing import Any

MAX_NAME_BYTES = 120  # a folder's and a file's together stay under the 260 that Windows takes
UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\u202a-\u202e\u2066-\u2069]')
DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)  # on Windows
READABLE_FILE = 0o100644 << 16


def safe_name(name: str) -> str:
    """One part of a path: never empty, hidden, a way out of the folder, or a device."""
    plain = UNSAFE.sub("_", unicodedata.normalize("NFC", name))
    short = plain.encode(errors="replace")[:MAX_NAME_BYTES].decode(errors="ignore").strip(". ")
    return f"_{short}" if not short or DEVICES.match(short) else short


class Namer:
    """Hands out paths that differ even where case does not count."""

    def __init__(self) -> None:
        self._taken: Counter[str] = Counter()

    def unique(self, stem: str, suffix: str = "") -> str:
        path = stem + suffix
        self._taken[path.casefold()] += 1
        count = self._taken[path.casefold()]
        return path if count == 1 else self.unique(f"{stem} ({count})", suffix)


def stream_zip(members: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    """Holds one member at a time. Pictures are compressed already, so they are only stored."""
    spout = _Spout()
    with zipfile.ZipFile(spout, "w") as archive:
        for path, data in members:
            info = zipfile.ZipInfo(path, localtime()[:6])
            info.external_attr = READABLE_FILE
            archive.writestr(info, data)
            yield spout.drain()
    yield spout.drain()


class _Spout(RawIOBase):
    """It cannot seek, so ZipFile never goes back to what has been sent."""

    def __init__(self) -> None:
        self._written: list[bytes] = []

    def write(self, data: Any, /) -> int:
        self._written.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        written, self._written = self._written, []
        return b"".join(written)
