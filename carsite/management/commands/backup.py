from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from carsite.backups.layout import BackupError
from carsite.backups.writing import back_up
from reconstruction.console import BatchCommand, Line


class Command(BatchCommand):
    help = "Write the whole site, rows and files, to one zip. The site may stay in use."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("out", type=Path, metavar="OUT", help="a new file, such as site.zip")
        super().add_arguments(parser)

    def work(self, **options: Any) -> Iterator[tuple[Line, bool]]:
        out = options["out"]
        try:
            outcome = back_up(out, self.report)
        except BackupError as error:
            raise CommandError(error) from error
        except OSError as error:
            raise CommandError(f"Could not back up to {out}: {error.strerror}.") from error
        yield {"backup": str(out), "holds": outcome.manifest.summary, "lost": outcome.lost}, True
        if outcome.lost:
            raise CommandError("The backup is written, but the site had lost the files above.")

    def in_words(self, line: Line) -> str:
        return "\n".join([f"{line['backup']} holds {line['holds']}.", *line["lost"]])
