"""Fills an empty site from a backup: all of it, or nothing."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from carsite import schema
from carsite.backups import tables
from carsite.backups.layout import (
    FILES,
    FORMAT_VERSION,
    MANIFEST,
    BackupError,
    Manifest,
    table_member,
)
from carsite.vision.progress import Progress, reported, silent
from reconstruction import files

MIGRATIONS_TABLE = "django_migrations"
# A site has rows in these as soon as it has been started and looked at.
FILLED_BY_STARTING = {
    MIGRATIONS_TABLE,
    "accounts_invitation",
    "accounts_signinattempt",
    "auth_permission",
    "django_content_type",
    "django_session",
    "jobs_worker",
}
DAMAGE = (
    BadZipFile,
    DataError,
    EOFError,
    IntegrityError,
    LookupError,
    NotImplementedError,  # zipfile's word for a header that it cannot read
    StopIteration,
    TypeError,
    ValidationError,
    ValueError,
    zlib.error,
)


def restore(path: Path, report: Progress = silent) -> Manifest:
    try:
        with ZipFile(path) as archive, schema.alone():
            manifest = _read_manifest(archive)
            names = _file_names(archive, manifest)
            _check_empty()
            with _files_copied(archive, names, report):
                _replace_tables(archive, manifest, report)
    except DAMAGE as error:
        reason = str(error).partition("\n")[0]
        raise BackupError(f"{path} is damaged, or is not a Carsite backup ({reason}).") from error
    schema.migrate()
    return manifest


def _read_manifest(archive: ZipFile) -> Manifest:
    found = json.loads(archive.read(MANIFEST))
    if found["format"] > FORMAT_VERSION:
        raise BackupError(
            f"The backup has format {found['format']}, and this Carsite reads up to "
            f"{FORMAT_VERSION}. Upgrade Carsite."
        )
    manifest = Manifest.model_validate(found)
    schema.check_known(manifest.migrations, "The backup")
    return manifest


def _file_names(archive: ZipFile, manifest: Manifest) -> list[str]:
    names = {name.removeprefix(FILES) for name in archive.namelist() if name.startswith(FILES)}
    for name in names:
        if {"", ".", ".."} & set(name.split("/")) or "\\" in name:
            raise ValueError(f"the path {name!r} leaves its folder")
    if len(names) != manifest.files:
        raise ValueError(f"it holds {len(names):,} files instead of {manifest.files:,}")
    return sorted(names)


def _our_tables() -> set[str]:
    return {*tables.by_name(apps), MIGRATIONS_TABLE} & set(connection.introspection.table_names())


def _check_empty() -> None:
    if any(map(tables.has_rows, _our_tables() - FILLED_BY_STARTING)):
        raise BackupError("This site has data. Restore into a new data folder or database.")
    if name := next(files.walk(""), None):
        raise BackupError(
            f"This site has files, such as {name}. Restore into a new data folder or bucket."
        )


@contextmanager
def _files_copied(archive: ZipFile, names: list[str], report: Progress) -> Iterator[None]:
    """They are taken out again if anything fails. Reading a member checks its checksum."""
    begun = []
    try:
        for name in reported("copying files", names, report):
            begun.append(name)
            with archive.open(FILES + name) as member:
                content = File(member)
                content.size = archive.getinfo(FILES + name).file_size
                default_storage.save(name, content)
        yield
    except BaseException:
        for name in begun:
            default_storage.delete(name)
        raise


def _replace_tables(archive: ZipFile, manifest: Manifest, report: Progress) -> None:
    """Make the tables as the backup's release had them, and fill them."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        tables.drop(_our_tables())
        executor = MigrationExecutor(connection)
        models = tables.by_name(executor.migrate(_latest(executor, manifest)).apps)
        connection.check_constraints()  # it also defers those that a migration made immediate
        for name, table in reported("filling tables", list(manifest.tables.items()), report):
            with archive.open(table_member(name)) as lines:
                tables.load(models[name], lines)
            if models[name]._base_manager.count() != table.rows:
                raise ValueError(f"the table {name} is incomplete")
            if table.last_id:
                tables.set_last_id(models[name], table.last_id)
        connection.check_constraints()


def _latest(executor: MigrationExecutor, manifest: Manifest) -> list[schema.Migration]:
    """Those that no other needs. Naming one that is applied already would mean going back to it."""
    applied, graph = set(manifest.migrations), executor.loader.graph
    return sorted(applied - {need.key for key in applied for need in graph.node_map[key].parents})
