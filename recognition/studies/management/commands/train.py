from argparse import ArgumentParser
from typing import Any

from recognition.studies import services, verifiers
from recognition.studies.console import StudyCommand
from recognition.studies.contest import against_active
from recognition.studies.models import Kind, Study
from reconstruction.console import Line


class Command(StudyCommand):
    help = "Train a verifier for each model, by leave-one-out cross-validation."
    kind = Kind.TRAINING

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folder",
            nargs="?",
            metavar="FOLDER",
            help="its subfolders are the labels; default: all labelled photos",
        )
        parser.add_argument("--activate", action="store_true", help="recognise with it from now on")
        super().add_arguments(parser)

    def settings(self, options: dict[str, Any]) -> dict[str, Any]:
        return services.training_settings(options["recall"])

    def conclude(self, study: Study, options: dict[str, Any]) -> Line:
        contest = against_active(study)
        self.stderr.write(f"{study}: {contest.verdict}.")
        for gap in contest.gaps:
            self.stderr.write(f"  {gap.title}: {gap.words}")
        if options["activate"]:
            verifiers.activate(study)
            self.stderr.write("It is now the active verifier. Its page can roll it back.")
        return {"verdict": contest.verdict, "active": options["activate"]}
