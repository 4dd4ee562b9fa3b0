"""What the commands that work through many inputs share."""

import json
from argparse import ArgumentParser
from collections.abc import Iterable
from typing import Any

from django.core.management import BaseCommand, CommandError

Line = dict[str, Any]


class BatchCommand(BaseCommand):
    """Prints a line for each input, goes on past those that fail, and then exits non-zero."""

    requires_system_checks: list[str] = []  # they would import every page, for nothing
    _stage = ""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON Lines")

    def work(self, **options: Any) -> Iterable[tuple[Line, bool]]:
        """Each input's line, and whether the input was sound."""
        raise NotImplementedError

    def in_words(self, line: Line) -> str:
        raise NotImplementedError

    def handle(self, **options: Any) -> None:
        self.stderr.style_func = None  # progress is no error, so it is not red
        outcomes = []
        for line, sound in self.work(**options):
            self._clear_progress()
            words = self.in_words(line).encode(errors="replace").decode()
            self.stdout.write(json.dumps(line) if options["json"] else words)
            self.stdout.flush()
            if options["json"]:
                self.stderr.write(words)
            outcomes.append(sound)
        if not all(outcomes):
            raise CommandError(f"{outcomes.count(False)} of {len(outcomes)} failed.")

    def report(self, stage: str, done: int, total: int) -> None:
        """A `Progress`: a line that counts up on a terminal, and a line a stage in a log."""
        if self.stderr.isatty():
            self.stderr.write(f"\r\x1b[K{stage} {done}/{total}", ending="")
            self.stderr.flush()
        elif stage != self._stage:
            self.stderr.write(f"{stage}…")
        self._stage = stage

    def _clear_progress(self) -> None:
        if self.stderr.isatty():
            self.stderr.write("\r\x1b[K", ending="")
            self.stderr.flush()
