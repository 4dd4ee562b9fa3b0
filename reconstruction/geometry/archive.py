"""The stored form of a build."""

import io
import zipfile
import zlib

import numpy as np

from carsite.vision.arrays import Array
from reconstruction.geometry.listing import ZIP_METHODS
from reconstruction.geometry.model import CurveModel
from reconstruction.geometry.packing import pack, unpack, unpacked_bytes

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 500 * 10**6  # ten times the largest build
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    MemoryError,  # an array whose header claims a vast shape
    OverflowError,
    RuntimeError,  # zipfile's word for an encrypted member or an unknown compression
)


class ArchiveError(ValueError):
    """The bytes are not a build that this version can read."""


def dump_model(model: CurveModel) -> bytes:
    file = io.BytesIO(pack(model))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("format", str(FORMAT_VERSION))
    return file.getvalue()


def load_model(data: bytes) -> CurveModel:
    try:
        _check_readable(data)
        return unpack(CurveModel, data)
    except ArchiveError:
        raise
    except DAMAGE as error:
        raise ArchiveError(f"The build is damaged ({error}). Export or build it again.") from error


def format_of(data: bytes) -> int:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return int(archive.read("format"))


def dump_signature(signature: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, signature, allow_pickle=False)
    return file.getvalue()


def load_signature(data: bytes) -> Array:
    return np.asarray(np.load(io.BytesIO(data), allow_pickle=False))


def _check_readable(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(map(unpacked_bytes, archive.infolist())) > MAX_UNPACKED_BYTES:
            raise ArchiveError(f"The build unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB.")
        if any(member.compress_type not in ZIP_METHODS for member in archive.infolist()):
            raise ValueError("unusual compression")
    if (version := format_of(data)) > FORMAT_VERSION:
        raise ArchiveError(
            f"The build has format {version}, and this Carsite reads up to {FORMAT_VERSION}. "
            "Upgrade Carsite."
        )
