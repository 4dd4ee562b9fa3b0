"""What `evaluate` and `train` share."""

from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError

from recognition.evaluation.methods import RECALL
from recognition.predictions import NoModelsError
from recognition.studies import inputs, photo_sets, services
from recognition.studies.contest import FIGURES
from recognition.studies.models import Study
from recognition.studies.notes import notes_on
from recognition.studies.stored import summary_of
from reconstruction.console import BatchCommand, Line
from reconstruction.models import Build


class StudyCommand(BatchCommand):
    """Runs one study on a folder, and prints a line for each method."""

    kind: str

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--recall", type=float, default=RECALL, help=f"sets thresholds; default: {RECALL}"
        )
        super().add_arguments(parser)

    def settings(self, options: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def prepare(self, options: dict[str, Any]) -> None:
        """Called once the folder's photos are stored."""

    def conclude(self, study: Study, options: dict[str, Any]) -> Line:
        """Called once the study has finished. Returns further keys for every line."""
        return {}

    def work(self, **options: Any) -> Iterator[tuple[Line, bool]]:
        try:
            study, problems = self._pin(options)
            job = services.run_now(study, self.report)
            if not study.results:
                raise CommandError(job.error or "The study was cancelled.")
            self._clear_progress()
            for note in notes_on(study):
                self.stderr.write(note)
            about = {"study": study.pk, "photos": len(study.cases)} | self.conclude(study, options)
        except ValidationError as error:
            raise CommandError(error.messages[0]) from error
        for line in summary_of(study):
            yield line | about, True
        if problems:
            raise CommandError(f"Files left out: {problems}.")

    def in_words(self, line: Line) -> str:
        known = [(title, line[name]) for name, title in FIGURES.items() if line[name] is not None]
        return f"{line['method']}: " + ", ".join(f"{title} {value:.3f}" for title, value in known)

    def _pin(self, options: dict[str, Any]) -> tuple[Study, int]:
        if not Build.objects.serving().exists():
            raise CommandError(NoModelsError())
        settings, folder = self.settings(options), options["folder"]
        photo_set, problems = None, list[str]()
        if folder:
            photo_set, problems = photo_sets.read_folder(Path(folder), self.report)
        self._clear_progress()
        for problem in problems:
            self.stderr.write(problem)
        self.prepare(options)
        return inputs.pin(self.kind, photo_set, settings, by_folder=bool(folder)), len(problems)
