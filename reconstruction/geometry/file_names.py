"""What a file's name says about it, and the order that a person would put names in."""

from pathlib import PurePosixPath

from natsort import natsort_keygen, ns

PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".hif"}
    | {".tif", ".tiff", ".bmp", ".gif"}
)
VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"})
SYSTEM_NAMES = frozenset({"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"})

_by_number = natsort_keygen(alg=ns.PATH | ns.IGNORECASE)


def natural_key(name: str) -> tuple[object, str]:
    """A sort key that puts 2 before 10 in any case. The name settles ties, such as 1 and 01."""
    return _by_number(name), name


def path_of(name: str) -> PurePosixPath:
    """A name as a path, whichever slash its system wrote."""
    return PurePosixPath(name.replace("\\", "/"))


def is_junk(name: str) -> bool:
    """Whether a relative path is, or lies in, something hidden or left by an operating system."""
    parts = (part.casefold() for part in path_of(name).parts if part != "..")
    return any(part.startswith(".") or part in SYSTEM_NAMES for part in parts)


def is_picture_name(name: str) -> bool:
    return path_of(name).suffix.casefold() in PICTURE_SUFFIXES and not is_junk(name)


def is_video_name(name: str) -> bool:
    return path_of(name).suffix.casefold() in VIDEO_SUFFIXES and not is_junk(name)
