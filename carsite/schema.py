"""Brings the tables up to date, however many processes on however many machines start at once."""

import fcntl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from carsite.postgresql import MIGRATIONS_LOCK

Migration = tuple[str, str]  # an app and a name


class NewerDataError(Exception):
    """A later Carsite wrote these tables, and this one could damage them."""


def migrate() -> None:
    with alone():
        executor = MigrationExecutor(connection)
        check_known(executor.loader.applied_migrations, "The database")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)


def check_known(migrations: Iterable[Migration], holder: str) -> None:
    if unknown := set(migrations) - set(MigrationLoader(None).disk_migrations):
        raise NewerDataError(
            f"{holder} was written by a newer Carsite (it has {'.'.join(min(unknown))}). "
            "Upgrade Carsite."
        )


@contextmanager
def alone() -> Iterator[None]:
    """Keep out whoever else would change the tables. The lock ends with its holder's process."""
    if connection.vendor == "sqlite":
        with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATIONS_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATIONS_LOCK])
