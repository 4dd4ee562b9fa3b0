import time
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from carsite.jobs.models import State
from reconstruction import services
from reconstruction.builds import build_json
from reconstruction.console import BatchCommand, Line
from reconstruction.forms import SizeForm
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.model import RealSize
from reconstruction.intake import name_of, take_in
from reconstruction.models import Sequence


class Command(BatchCommand):
    help = "Build a 3D curve model from each turntable sequence, or import exported bundles."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "sequences",
            nargs="+",
            type=Path,
            metavar="SEQUENCE",
            help="a folder, zip or video of one turn, named after the model; or a bundle",
        )
        parser.add_argument(
            "--masks", type=Path, metavar="DIR", help="read DIR/<model>/<frame stem>.png"
        )
        parser.add_argument("--length", metavar="METRES", help="the car's overall length")
        parser.add_argument("--wheelbase", metavar="METRES", help="the car's wheelbase")
        super().add_arguments(parser)

    def work(self, **options: Any) -> Iterator[tuple[Line, bool]]:
        size = SizeForm({"length_m": options["length"], "wheelbase_m": options["wheelbase"]})
        if not size.is_valid():
            raise CommandError("Give --length and --wheelbase in metres, from 1 to 20.")
        if options["masks"] and not options["masks"].is_dir():
            raise CommandError(f"--masks: {options['masks']} is not a folder.")
        for path in options["sequences"]:
            started = time.perf_counter()
            for line in self._take(path, size.instance.real_size, options["masks"]):
                yield line | {"seconds": round(time.perf_counter() - started, 2)}, line["ok"]
                started = time.perf_counter()

    def _take(self, path: Path, size: RealSize, masks: Path | None) -> Iterator[Line]:
        name = name_of(path)
        self.report(f"{name}: reading", 0, 1)
        try:
            intake = take_in(path, name, size, masks)
        except (SequenceError, OSError) as error:
            yield build_json(name, None, str(error))
            return
        for sequence in intake.sequences:
            imported = sequence not in intake.to_build
            name = sequence.car_model.name
            line = build_json(name, sequence.build) if imported else self._build(sequence)
            yield line | {"warnings": intake.warnings + line["warnings"]}

    def _build(self, sequence: Sequence) -> Line:
        name = sequence.car_model.name
        job = services.build_now(sequence, lambda stage, *n: self.report(f"{name}: {stage}", *n))
        if job.state != State.DONE:
            return build_json(name, None, job.error or "The build was cancelled.")
        return build_json(name, sequence.build)

    def in_words(self, line: Line) -> str:
        if not line["ok"]:
            return f"{line['model']}: failed. {line['error']}"
        summary = (
            f"{line['model']}: {len(line['frames'])} frames, "
            f"{line['curve_points']:,} curve points, "
            f"residual {line['tangency_px']:.2f} px, {line['seconds']:.1f} s"
        )
        return "\n  ".join([summary, *line["warnings"]])
