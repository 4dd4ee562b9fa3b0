"""What happens when the disk fills."""

import errno
import shutil
import sqlite3
import sys
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults

RESERVE_BYTES = 50 * 10**6  # for the database, so that people can still sign in and delete things
DISK_FULL = "The server's disk is full. Empty the bin or free some space, and try again."
INSUFFICIENT_STORAGE = 507
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite's words for a full disk, a file past its quota, and no room for the index of its log.
NO_ROOM_IN_SQLITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
NO_ROOM_IN_POSTGRESQL = "53100"


class DiskStorage(FileSystemStorage):
    """Leaves room for the database, and no part of a file that did not fit."""

    def _save(self, name: str, content: "File[Any]") -> str:
        try:
            saved: str = super()._save(name, content)  # type: ignore[misc]
        except OSError:
            self.delete(name)
            raise
        if shutil.disk_usage(self.location).free < RESERVE_BYTES:
            self.delete(saved)
            raise OSError(errno.ENOSPC, DISK_FULL)
        return saved


def means_full(error: BaseException | None) -> bool:
    """Whether this error, or the one that it wraps, comes of a full disk."""
    return error is not None and (
        getattr(error, "errno", None) in NO_ROOM
        or getattr(error, "sqlite_errorcode", None) in NO_ROOM_IN_SQLITE
        or getattr(error, "sqlstate", None) == NO_ROOM_IN_POSTGRESQL
        or means_full(error.__cause__)
    )


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`, which it calls while it handles the exception."""
    if not means_full(sys.exception()):
        return defaults.server_error(request)
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": DISK_FULL}, status=INSUFFICIENT_STORAGE)
    return HttpResponse(DISK_FULL, "text/plain; charset=utf-8", INSUFFICIENT_STORAGE)
