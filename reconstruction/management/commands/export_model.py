from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from reconstruction import exports, services
from reconstruction.geometry.archive import ArchiveError
from reconstruction.models import Build

SUFFIXES = ".glb, .ply, .colmap.zip (text cameras) or .zip (the whole model, re-importable)"


class Command(BaseCommand):
    help = "Write a model to a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="the model")
        parser.add_argument("out", type=Path, metavar="OUT", help=f"a file ending in {SUFFIXES}")
        parser.add_argument(
            "--sequence", type=int, default=1, metavar="N", help="which built sequence (default 1)"
        )

    def handle(self, name: str, out: Path, sequence: int, **options: Any) -> None:
        suffix = exports.suffix_of(out.name)
        if suffix is None:
            raise CommandError(f"The file's name must end in {SUFFIXES}.")
        build = _find_build(name, sequence)
        partial = out.with_name(f".{out.name}.part")  # a failure leaves an earlier export whole
        try:
            with partial.open("wb") as stream:
                exports.WRITERS[suffix](build, stream)
            partial.replace(out)
        except (OSError, ArchiveError) as error:
            if partial.exists():
                partial.unlink()
            raise CommandError(f"Could not write {out}: {error}") from error
        self.stderr.write(f"Wrote {out}", style_func=str)


def _find_build(name: str, sequence: int) -> Build:
    car_model = services.find_model(name)
    if car_model is None:
        raise CommandError(f"No model is named “{name}”. The dashboard lists the models.")
    built = Build.objects.current().filter(sequence__car_model=car_model).order_by("sequence_id")
    if not built:
        raise CommandError(f"{car_model} has no build yet. Run build_models first.")
    if not 1 <= sequence <= len(built):
        raise CommandError(f"--sequence must be from 1 to {len(built)} for {car_model}.")
    return built[sequence - 1]
