"""The frames of one turn, from a folder, a zip or a video. Needs neither OpenVINO nor numba."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

import PIL.Image

from carsite.vision.images import FORMATS, ImageError, Picture, decode_image
from reconstruction.geometry import video
from reconstruction.geometry.file_names import is_junk, is_picture_name, is_video_name, natural_key
from reconstruction.geometry.frames import Frame, SequenceError
from reconstruction.geometry.listing import Member, folder_members, zip_members

__all__ = [
    "MAX_FRAMES",
    "MAX_SEQUENCE_BYTES",
    "SourceFile",
    "frames_of",
    "is_junk",
    "is_picture_name",
    "is_video_name",
    "natural_key",
    "read_sequence",
]

MAX_FRAMES = 360  # one a degree
MAX_SEQUENCE_BYTES = (
    2 * 10**9
)  # of a zip, a video, or the frames together, which are held in memory
MAX_STRAY_PICTURES = 3  # so few in a folder beside the turn's are a cover or a logo
HEADER_BYTES = 16  # what Pillow reads to tell a format


@dataclass(frozen=True)
class SourceFile:
    name: str  # the original one, without its folders
    data: bytes = field(repr=False)

    def decode(self) -> Picture:
        try:
            return decode_image(io.BytesIO(self.data))
        except ImageError as error:
            raise SequenceError(f"{self.name}: {error}") from error


def read_sequence(path: Path) -> list[SourceFile]:
    """The picture files of one turn in natural order, undecoded. Raises SequenceError."""
    try:
        return _read_turn(folder_members(path)) if path.is_dir() else _read_file(path)
    except OSError as error:
        name = Path(error.filename or path).name
        raise SequenceError(f"“{name}” cannot be read: {error.strerror}.") from error


def frames_of(files: Iterable[SourceFile]) -> list[Frame]:
    return [Frame(file.name, hashlib.sha256(file.data).hexdigest(), file.decode) for file in files]


def _read_file(path: Path) -> list[SourceFile]:
    """Goes by content, as a suffix may be wrong or missing."""
    size = path.stat().st_size
    if size == 0:
        raise SequenceError("The file is empty. Copy or export it again.")
    _check_size("The file takes", size)
    with path.open("rb") as stream:
        if _is_picture(stream):
            raise SequenceError("This is one picture. Give the folder, zip or video of a turn.")
        stream.seek(0)
        is_zip = stream.read(2) == b"PK"
    if is_zip:
        with zip_members(path) as members:
            return _read_turn(members)
    if not video.is_video(path):
        raise SequenceError("Not a folder, a zip or a video (MP4, MOV, MKV, WebM or AVI).")
    stills = [SourceFile(*still) for still in video.video_stills(path)]
    if not stills:
        raise SequenceError(video.DAMAGED)
    return stills


def _read_turn(members: list[Member]) -> list[SourceFile]:
    frames = _only_turn(members)
    if len(frames) > MAX_FRAMES:
        raise SequenceError(
            f"There are {len(frames):,} pictures; the limit is {MAX_FRAMES}. "
            "Keep an evenly spread part of the turn."
        )
    _check_size("The pictures take", sum(frame.size for frame in frames))
    frames.sort(key=lambda frame: natural_key(frame.path.name))
    return [SourceFile(frame.path.name, frame.read()) for frame in frames]


def _only_turn(members: list[Member]) -> list[Member]:
    folders: dict[PurePosixPath, list[Member]] = defaultdict(list)
    for member in filter(_is_frame, members):
        folders[member.path.parent].append(member)
    if not folders:
        raise SequenceError(_no_pictures([member.path.name for member in members]))
    turns = [name for name in folders if len(folders[name]) > MAX_STRAY_PICTURES] or list(folders)
    if len(turns) > 1:
        names = _some(str(name) if name.parts else "the top folder" for name in turns)
        raise SequenceError(
            f"There are pictures in {len(turns)} folders ({names}). Give each turn on its own."
        )
    return folders[turns[0]]


def _is_frame(member: Member) -> bool:
    """A damaged file with a picture's name counts, so that it is reported and not skipped."""
    if is_picture_name(member.path.name):
        return True
    with member.open() as stream:
        return _is_picture(stream)


def _is_picture(stream: IO[bytes]) -> bool:
    header = stream.read(HEADER_BYTES)
    PIL.Image.init()
    # Without BMP, whose mark is two letters that a text may begin with.
    tests = (PIL.Image.OPEN[name][1] for name in FORMATS if name != "BMP")
    return any(accepts(header) for accepts in tests if accepts)


def _check_size(subject: str, size: int) -> None:
    if size > MAX_SEQUENCE_BYTES:
        raise SequenceError(
            f"{subject} {size / 10**9:.1f} GB; the limit is {MAX_SEQUENCE_BYTES // 10**9} GB. "
            "Use fewer or smaller frames."
        )


def _no_pictures(names: list[str]) -> str:
    packed = [name for name in names if is_video_name(name) or name.casefold().endswith(".zip")]
    if packed:
        return f"There are no pictures, only {_some(packed)}. Give each video or zip on its own."
    only = f", only {_some(names)}" if names else ""
    return f"There are no pictures{only}. Give the frames of one turn, such as JPEG or PNG files."


def _some(names: Iterable[str], shown: int = 3) -> str:
    ordered = sorted(names, key=natural_key)
    rest = f" and {len(ordered) - shown:,} more" if len(ordered) > shown else ""
    return ", ".join(ordered[:shown]) + rest
