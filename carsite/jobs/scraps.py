"""Frees the files of work that did not finish.

A file is noted before it is written, and a folder before its row is made or deleted. Whatever a
killed process leaves behind therefore has a note, which the sweeper finds.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import FileField, QuerySet

from carsite.jobs.models import Scrap

NAMES_A_QUERY = 500  # well under the variables that SQLite takes in a query


class Ledger:
    """The notes of one piece of work."""

    def __init__(self, worker: str = "") -> None:
        self._worker = worker
        self._noted: list[int] = []

    def note(self, name: str) -> None:
        self._noted.append(Scrap.objects.create(name=name, worker=self._worker).pk)

    def note_folder(self, path: str) -> None:
        """Unlike a file, it is freed even if a row names something in it."""
        self.note(f"{path}/")

    def keep(self) -> None:
        """Within a transaction, the files are kept only if that commits."""
        for scraps in self._rows():
            scraps.delete()

    def discard(self) -> None:
        for scraps in self._rows():
            free(scraps)

    def _rows(self) -> Iterator[QuerySet[Scrap]]:
        for start in range(0, len(self._noted), NAMES_A_QUERY):
            yield Scrap.objects.filter(pk__in=self._noted[start : start + NAMES_A_QUERY])


_ledger: ContextVar[Ledger | None] = ContextVar("ledger", default=None)


@contextmanager
def noted_in(ledger: Ledger) -> Iterator[None]:
    token = _ledger.set(ledger)
    try:
        yield
    finally:
        _ledger.reset(token)


def note(name: str) -> None:
    """Say that a file is about to be stored. Outside a job, this does nothing."""
    if ledger := _ledger.get():
        ledger.note(name)


@contextmanager
def new_folder(path: str) -> Iterator[Callable[[], None]]:
    """Yields `keep`, to call in the transaction that makes the folder's row. Or else it goes."""
    ledger = Ledger()
    ledger.note_folder(path)
    try:
        yield ledger.keep
    finally:
        ledger.discard()


@contextmanager
def deleting() -> Iterator[Callable[[str], None]]:
    """A transaction that deletes rows. Yields what to call with each folder that goes after it."""
    ledger = Ledger()
    with transaction.atomic():
        yield ledger.note_folder
    ledger.discard()


def free(scraps: QuerySet[Scrap]) -> None:
    """Delete their files, but for those that a row has come to name, such as a stored stage."""
    while some := dict(scraps.values_list("pk", "name")[:NAMES_A_QUERY]):
        folders = {name for name in some.values() if name.endswith("/")}
        names = set(some.values()) - folders
        for folder in folders:
            delete_folder(folder.removesuffix("/"))
        for name in names.difference(_named_by_rows(names)):
            default_storage.delete(name)
        Scrap.objects.filter(pk__in=some).delete()


def delete_folder(path: str) -> None:
    with suppress(FileNotFoundError):
        folders, names = default_storage.listdir(path)
        for folder in folders:
            delete_folder(f"{path}/{folder}")
        for name in names:
            default_storage.delete(f"{path}/{name}")
        default_storage.delete(path)


def _named_by_rows(names: set[str]) -> Iterator[str]:
    for table in apps.get_models() if names else ():
        for field in table._meta.fields:
            if isinstance(field, FileField):
                rows = table._base_manager.filter(**{f"{field.name}__in": names})
                yield from rows.values_list(field.name, flat=True)
