"""Frees the files of attempts that did not finish. A file is noted before it is written."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.apps import apps
from django.core.files.storage import default_storage
from django.db.models import FileField, QuerySet

from carsite.jobs.models import Scrap

NAMES_A_QUERY = 500  # well under the variables that SQLite takes in a query


class Ledger:
    """The files that one attempt has written and not yet published."""

    def __init__(self, worker: str) -> None:
        self._worker = worker
        self._noted: list[int] = []

    def note(self, name: str) -> None:
        self._noted.append(Scrap.objects.create(name=name, worker=self._worker).pk)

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


def free(scraps: QuerySet[Scrap]) -> None:
    """Delete their files, but for those that a row has come to name, such as a stored stage."""
    while some := dict(scraps.values_list("pk", "name")[:NAMES_A_QUERY]):
        names = set(some.values())
        for name in names.difference(_named_by_rows(names)):
            default_storage.delete(name)
        Scrap.objects.filter(pk__in=some).delete()


def _named_by_rows(names: set[str]) -> Iterator[str]:
    for table in apps.get_models():
        for field in table._meta.fields:
            if isinstance(field, FileField):
                rows = table._base_manager.filter(**{f"{field.name}__in": names})
                yield from rows.values_list(field.name, flat=True)
