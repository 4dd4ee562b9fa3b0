from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import OperationalError

from carsite.backups.layout import BackupError
from carsite.backups.restoring import restore
from carsite.schema import NewerDataError
from reconstruction.console import BatchCommand, Line


class Command(BatchCommand):
    help = "Fill an empty site from a zip that `backup` wrote."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path, metavar="BACKUP")
        super().add_arguments(parser)

    def work(self, **options: Any) -> Iterator[tuple[Line, bool]]:
        path = options["backup"]
        try:
            manifest = restore(path, self.report)
        except (BackupError, NewerDataError) as error:
            raise CommandError(error) from error
        except (OSError, OperationalError) as error:
            raise CommandError(f"Could not restore {path}: {error}") from error
        yield {"backup": str(path), "holds": manifest.summary}, True

    def in_words(self, line: Line) -> str:
        return f"Restored {line['holds']}."
