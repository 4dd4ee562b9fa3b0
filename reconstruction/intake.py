"""Turns a folder, zip, video or bundle into stored sequences."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from django.core.exceptions import ValidationError

from carsite.vision.images import ImageError
from carsite.vision.parallel import in_parallel
from reconstruction import bundles, names, services
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.model import RealSize
from reconstruction.geometry.sources import SourceFile, read_sequence
from reconstruction.masks import check_mask
from reconstruction.models import Mask, Sequence


@dataclass(frozen=True)
class Intake:
    sequences: list[Sequence]
    to_build: list[Sequence]  # a bundle brings its own builds
    warnings: list[str] = field(default_factory=list)


def name_of(path: Path) -> str:
    """The model that a folder or file names."""
    whole = path.resolve() if path.name in ("", "..") else path  # a link keeps its own name
    return whole.name if whole.is_dir() else whole.stem


def take_in(
    path: Path, name: str, size: RealSize = RealSize(), masks_dir: Path | None = None
) -> Intake:
    """Store what is at `path` under the model `name`, or raise SequenceError and store nothing."""
    if bundles.is_bundle(path):
        imported = bundles.import_bundle(path)
        return Intake(imported, [sequence for sequence in imported if not sequence.build_id])
    try:
        names.check_name(name)
    except ValidationError as error:
        raise SequenceError(error.messages[0]) from error
    sources = read_sequence(path)
    masks = in_parallel(partial(_given_mask, masks_dir / name), sources) if masks_dir else []

    car_model = services.model_named(name)
    services.set_real_size(car_model, size)
    sequence = services.add_sequence(car_model, path.name if path.is_file() else name, sources)
    _replace_given_masks(sequence, sources, masks)
    if masks_dir and (missing := masks.count(None)):
        warning = (
            f"{masks_dir / name} has no mask for {missing} of the {len(masks)} frames, "
            "so those silhouettes were found automatically."
        )
        return Intake([sequence], [sequence], [warning])
    return Intake([sequence], [sequence])


def _given_mask(folder: Path, frame: SourceFile) -> bytes | None:
    path = folder / f"{PurePosixPath(frame.name).stem}.png"
    if not path.is_file():
        return None
    try:
        data = path.read_bytes()
        check_mask(data, frame.decode().size)
    except (ImageError, OSError) as error:
        raise SequenceError(f"The mask {path} cannot be used. {error}") from error
    return data


def _replace_given_masks(
    sequence: Sequence, sources: list[SourceFile], masks: list[bytes | None]
) -> None:
    """The same input gives the same build, whatever came before. Corrections stay."""
    services.remove_masks(Mask.objects.filter(frame__sequence=sequence, corrected=False))
    for frame, data in zip(services.stored_frames(sequence, sources), masks, strict=False):
        if data is not None:
            services.add_mask(frame, data, corrected=False)
