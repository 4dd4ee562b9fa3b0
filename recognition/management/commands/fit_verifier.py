from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from carsite.vision.images import decode_image
from recognition import predictions
from recognition.matching.verifier import DEFAULT_FILE, save_default
from reconstruction.console import BatchCommand, Line
from reconstruction.geometry.sources import is_picture_name


class Command(BatchCommand):
    help = "Refit the default verifier that ships with Carsite, on the built models."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="subfolders are named after the models")
        super().add_arguments(parser)

    def work(self, **options: Any) -> Iterator[tuple[Line, bool]]:
        from recognition.evaluation.default_fit import LabelledPhoto, fit_regressions, gather_cases

        serving = predictions.serving_builds()
        paths = [
            path for path in sorted(options["folder"].glob("*/*")) if is_picture_name(path.name)
        ]
        photos = [LabelledPhoto(partial(decode_image, path), path.parent.name) for path in paths]
        if len({photo.label for photo in photos} & {build.name for build in serving}) < 2:
            raise CommandError(
                "Give a folder with a subfolder of photos for two or more built models."
            )
        entries = predictions.catalogue_of(serving).entries
        reference, cases = gather_cases(photos, entries, self.report)
        save_default(fit_regressions(cases))
        reference.save()
        yield {"photos": len(photos), "models": len(entries), "file": str(DEFAULT_FILE)}, True

    def in_words(self, line: Line) -> str:
        return (
            f"Fitted on {line['photos']} photos and {line['models']} builds, into {line['file']}."
        )
