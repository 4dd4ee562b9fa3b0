"""Stored files. A row names a file only once it is whole, so no reader meets half of one."""

import hashlib
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models.fields.files import FieldFile
from django.http import FileResponse
from django.utils.cache import patch_cache_control

from carsite.jobs import scraps

YEAR_S = 365 * 24 * 3600


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def write(path: str, data: bytes) -> str:
    """Store a new file at or near `path`, and return its name."""
    scraps.note(path)
    return default_storage.save(path, ContentFile(data))


def read(file: FieldFile | str) -> bytes:
    with default_storage.open(str(file)) as stream:
        return stream.read()


def walk(path: str) -> Iterator[str]:
    """The names of the files in a folder, at any depth."""
    with suppress(FileNotFoundError):
        folders, names = default_storage.listdir(path)
        yield from (posixpath.join(path, name) for name in names)
        for folder in folders:
            yield from walk(posixpath.join(path, folder))


def serve(file: FieldFile | str, content_type: str) -> FileResponse:
    """Send a file that never changes. Its URL carries a digest, so the browser may keep it."""
    response = FileResponse(default_storage.open(str(file)), content_type=content_type)
    patch_cache_control(response, private=True, max_age=YEAR_S, immutable=True)
    return response


def download(data: bytes, name: str) -> FileResponse:
    return FileResponse(BytesIO(data), as_attachment=True, filename=name)
