from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from recognition.evaluation.methods import METHODS
from recognition.studies import poses, services
from recognition.studies.console import StudyCommand
from recognition.studies.models import Kind, Study
from reconstruction.console import Line


class Command(StudyCommand):
    help = "Measure every method on a folder of labelled photos."
    kind = Kind.EVALUATION

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="FOLDER", help="its subfolders are the labels")
        parser.add_argument(
            "--method", action="append", choices=METHODS, help="may be repeated; default: all"
        )
        parser.add_argument("--poses", metavar="FILE", help="import and use these hand poses")
        super().add_arguments(parser)

    def settings(self, options: dict[str, Any]) -> dict[str, Any]:
        hand_poses = bool(options["poses"])
        return services.evaluation_settings(options["method"], hand_poses, options["recall"])

    def prepare(self, options: dict[str, Any]) -> None:
        if not options["poses"]:
            return
        try:
            with Path(options["poses"]).open("rb") as stream:
                poses.import_poses(stream)
        except OSError as error:
            raise CommandError(f"--poses: The file cannot be read: {error.strerror}.") from error

    def conclude(self, study: Study, options: dict[str, Any]) -> Line:
        if options["poses"]:
            self.stderr.write(f"{study.hand_poses} of {len(study.cases)} poses were set by hand.")
        return {"hand_poses": study.hand_poses}
