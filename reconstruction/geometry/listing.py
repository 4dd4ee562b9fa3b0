"""The files in a folder or a zip, listed without being read. Nothing is unpacked to disk."""

import errno
import io
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from reconstruction.geometry.file_names import is_junk, path_of
from reconstruction.geometry.frames import SequenceError

MAX_MEMBERS = 5000  # the longest turn, its macOS shadow files, and many strays
MAX_ZIP_INDEX_BYTES = 1024 * MAX_MEMBERS  # a member takes about 100 bytes of the index
ZIP_ENCRYPTED, ZIP_UTF8 = 0x1, 0x800  # flag bits
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # Python unpacks others without a bound
TOO_MANY = f"There are more than {MAX_MEMBERS:,} files. Split them, or keep only one turn."


@dataclass(frozen=True)
class Member:
    path: PurePosixPath  # within the folder or zip
    size: int  # bytes, unpacked
    open: Callable[[], IO[bytes]]

    def read(self) -> bytes:
        content = io.BytesIO()
        with self.open() as stream:
            shutil.copyfileobj(stream, content)  # in pieces, which holds a zip to its stated sizes
        return content.getvalue()


def folder_members(folder: Path) -> list[Member]:
    files = list(islice(_walk(folder), MAX_MEMBERS + 1))
    if len(files) > MAX_MEMBERS:
        raise SequenceError(TOO_MANY)
    return [
        Member(_as_text(file.relative_to(folder)), file.stat().st_size, partial(io.FileIO, file))
        for file in files
    ]


@contextmanager
def zip_members(path: Path) -> Iterator[list[Member]]:
    """Members can be read within the block, where any damage raises SequenceError."""
    try:
        with _ShortReader(io.FileIO(path)) as stream, zipfile.ZipFile(stream) as archive:
            if len(archive.infolist()) > MAX_MEMBERS:
                raise SequenceError(TOO_MANY)
            # Of two members with one name the later wins, as when an updated zip is unpacked.
            named = {_zip_path(i): i for i in archive.infolist() if i.filename[-1:] not in "/\\"}
            yield [
                Member(name, info.file_size, partial(_open_zipped, archive, info))
                for name, info in named.items()
                if not is_junk(str(name))
            ]
    except SequenceError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL:  # a seek before the start
            raise  # the disk's fault, not the zip's
        raise SequenceError(f"The zip is damaged or cut short ({error}). Zip it again.") from error


class _ShortReader(io.BufferedReader):
    """ZipFile reads a whole index at once, so refusing long reads refuses a vast one unparsed."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > MAX_ZIP_INDEX_BYTES:
            raise SequenceError(TOO_MANY)
        return super().read(size)


def _walk(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if is_junk(entry.name):
            continue
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not entry.is_symlink():  # a link may lead round in a circle
            yield from _walk(entry)


def _as_text(path: Path) -> PurePosixPath:
    """Replace any bytes of a name that are not UTF-8, as no database or page can hold them."""
    return PurePosixPath(os.fsencode(path.as_posix()).decode(errors="replace"))


def _zip_path(info: zipfile.ZipInfo) -> PurePosixPath:
    name = info.filename
    if not info.flag_bits & ZIP_UTF8:
        with suppress(UnicodeError):  # macOS writes UTF-8 and does not say so
            name = name.encode("cp437").decode()
    path = path_of(name)
    if PureWindowsPath(name).anchor or ".." in path.parts:
        raise SequenceError(f"The zip's path “{name}” leads out of its folder. Zip it again.")
    return path


def _open_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & ZIP_ENCRYPTED:
        raise SequenceError("The zip has a password. Zip it again without one.")
    if info.compress_type not in ZIP_METHODS:
        raise SequenceError("The zip uses an unusual compression. Zip it again with Deflate.")
    return archive.open(info)
