"""Backs up a site that is in use.

A file is whole before a row names it, never changes, and goes only after its row. So the files
that one snapshot of the rows names are a consistent site, provided that all could be copied.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from django.apps import apps
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import FileField, Model
from django.utils import timezone

from carsite.backups import tables
from carsite.backups.layout import (
    FILES,
    FORMAT_VERSION,
    MANIFEST,
    BackupError,
    Manifest,
    Table,
    table_member,
)
from carsite.vision.progress import Progress, reported, silent
from recognition.studies.models import Study
from reconstruction import files

SESSIONS = "django_session"  # left out: whoever read one could sign in with it
MAX_SNAPSHOTS = 10  # each leaves less to copy, so the second nearly always holds


@dataclass(frozen=True)
class Outcome:
    manifest: Manifest
    lost: list[str]  # files that rows name, and that the site itself no longer has


def back_up(out: Path, report: Progress = silent) -> Outcome:
    if out.exists():
        raise BackupError(f"{out} exists. Choose a new name.")
    if out.resolve().is_relative_to(settings.MEDIA_ROOT):
        raise BackupError(f"{out} is among the files to back up. Choose another folder.")
    with _new_zip(out) as archive, TemporaryDirectory(dir=out.parent) as scratch:
        manifest, lost = _copy_site(archive, Path(scratch), report)
        _copy_files(archive, set(files.walk("")), report)  # any that no column names
        manifest.files = len(archive.namelist())
        for name in reported("packing tables", list(manifest.tables), report):
            archive.write(Path(scratch, name), table_member(name), ZIP_DEFLATED)
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return Outcome(manifest, sorted(lost))


@contextmanager
def _new_zip(out: Path) -> Iterator[ZipFile]:
    """Readable by its owner alone, and under its name only once it is whole."""
    with NamedTemporaryFile(dir=out.parent, prefix=".partial-", delete=False) as draft:
        try:
            with ZipFile(draft, "w") as archive:
                yield archive
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).rename(out)
        finally:
            Path(draft.name).unlink(missing_ok=True)


def _copy_site(archive: ZipFile, scratch: Path, report: Progress) -> tuple[Manifest, set[str]]:
    """A file that has gone was deleted meanwhile, unless the next snapshot names it too."""
    missed_before: set[str] = set()
    for _ in range(MAX_SNAPSHOTS):
        with tables.snapshot():
            manifest, named = _dump_tables(scratch, report), _named_files()
            studies = [study.folder for study in Study.objects.exclude(results="").only("pk")]
        named.update(*map(files.walk, studies))  # their results name further files
        missed = _copy_files(archive, named, report)
        if missed <= missed_before:
            return manifest, missed
        missed_before = missed
    raise BackupError("Files are being deleted faster than they are copied. Try again later.")


def _models() -> dict[str, type[Model]]:
    return {name: model for name, model in tables.by_name(apps).items() if name != SESSIONS}


def _dump_tables(folder: Path, report: Progress) -> Manifest:
    created_at, dumped = f"{timezone.now():%Y-%m-%d %H:%M:%S} UTC", {}
    for name, model in reported("reading tables", list(_models().items()), report):
        with (folder / name).open("w") as out:
            dumped[name] = Table(rows=tables.dump(model, out), last_id=tables.last_id(model))
    migrations = sorted(MigrationRecorder(connection).applied_migrations())
    return Manifest(
        format=FORMAT_VERSION, created_at=created_at, migrations=migrations, tables=dumped, files=0
    )


def _named_files() -> set[str]:
    return {
        name
        for model in _models().values()
        for field in model._meta.concrete_fields
        if isinstance(field, FileField)
        for name in model._base_manager.values_list(field.name, flat=True)
        if name
    }


def _copy_files(archive: ZipFile, names: set[str], report: Progress) -> set[str]:
    """Add those that the zip lacks. Returns those that the storage no longer has."""
    copied = {member.removeprefix(FILES) for member in archive.namelist()}
    missed = set()
    for name in reported("copying files", sorted(names - copied), report):
        if source := _open(name):
            with source, archive.open(FILES + name, "w", force_zip64=True) as member:
                shutil.copyfileobj(source, member)
        else:
            missed.add(name)
    return missed


def _open(name: str) -> "File[bytes] | None":
    """Once it is open, deleting the file no longer cuts it short."""
    try:
        return default_storage.open(name).open()  # the second `open` is what downloads from S3
    except Exception:  # each storage has its own errors for a file that has just gone
        if default_storage.exists(name):
            raise
        return None
