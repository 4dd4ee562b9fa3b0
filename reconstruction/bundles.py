"""A whole model in one zip, which another Carsite imports.

`carsite.json` describes the model and names the other members: frames, masks and builds.
"""

import json
import zlib
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, is_zipfile

from django.core.exceptions import ValidationError
from django.forms import model_to_dict

from carsite.vision.images import ImageError
from reconstruction import builds, files, services
from reconstruction.geometry.archive import ArchiveError, load_model
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.sources import SourceFile
from reconstruction.masks import decode_mask
from reconstruction.models import CarModel, Sequence
from reconstruction.pictures import without_location

BUNDLE_VERSION = 1
MANIFEST = "carsite.json"
DETAILS = ("make", "first_year", "last_year", "body_style", "length_m", "wheelbase_m")
MAX_MANIFEST_BYTES = 20 * 10**6
MAX_UNPACKED_GB = 4  # an import holds the bundle in memory, to check all before it stores any
DAMAGE = (
    BadZipFile,
    EOFError,
    LookupError,
    RuntimeError,  # zipfile's word for an encrypted member or an unknown compression
    TypeError,
    ValidationError,
    ValueError,
    zlib.error,
)


class BundleError(SequenceError):
    """The bundle cannot be imported. Nothing of it has been stored."""


@dataclass(frozen=True)
class BundledMask:
    frame: int
    data: bytes
    corrected: bool


@dataclass(frozen=True)
class BundledBuild:
    archive: bytes
    frames: list[int]  # the frame of each view


@dataclass(frozen=True)
class BundledSequence:
    name: str
    flip_front: bool
    frames: list[SourceFile]
    excluded: list[int]
    masks: list[BundledMask]
    builds: list[BundledBuild]  # oldest first


def write_bundle(car_model: CarModel, out: IO[bytes]) -> None:
    with ZipFile(out, "w") as bundle:
        manifest = {
            "version": BUNDLE_VERSION,
            "model": model_to_dict(car_model, ["name", *DETAILS]),
            "sequences": [
                _write_sequence(bundle, f"sequence-{number}", sequence)
                for number, sequence in enumerate(car_model.sequences.all(), 1)
            ],
        }
        bundle.writestr(MANIFEST, json.dumps(manifest, indent=1))


def _write_sequence(bundle: ZipFile, folder: str, sequence: Sequence) -> dict[str, Any]:
    def member(name: str, data: bytes) -> str:
        bundle.writestr(f"{folder}/{name}", data)
        return f"{folder}/{name}"

    frames = list(sequence.frames.prefetch_related("masks"))
    places = {frame.pk: place for place, frame in enumerate(frames)}
    return {
        "name": sequence.name,
        "flip_front": sequence.flip_front,
        "frames": [
            {
                "name": frame.name,
                "file": member(f"frames/{place}", without_location(files.read(frame.file))),
            }
            for place, frame in enumerate(frames)
        ],
        "excluded": [places[frame.pk] for frame in frames if frame.excluded],
        "masks": [
            {
                "frame": places[frame.pk],
                "file": member(f"masks/{mask.pk}", without_location(files.read(mask.file))),
                "corrected": mask.corrected,
            }
            for frame in frames
            for mask in frame.masks.all()
        ],
        "builds": [
            {
                "file": member(f"builds/{build.number}.npz", files.read(build.archive)),
                "frames": [places[pk] for pk in build.views.values_list("frame", flat=True)],
            }
            for build in sequence.builds.order_by("number")
        ],
    }


def is_bundle(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    try:
        with ZipFile(path) as bundle:
            return MANIFEST in bundle.namelist()
    except DAMAGE:  # whatever it was, the reader of frames says that it is damaged
        return False


def import_bundle(path: Path) -> list[Sequence]:
    """Add what this site lacks of a bundle. A known model keeps its own details."""
    try:
        with ZipFile(path) as bundle:
            model, sequences = _read(bundle)
    except BundleError:
        raise
    except (ArchiveError, ImageError) as error:
        raise BundleError(f"Part of the bundle cannot be read: {error}") from error
    except DAMAGE as error:
        raise BundleError("The bundle is damaged. Export it again.") from error
    car_model = services.model_named(model.name, **model_to_dict(model, DETAILS))
    return [_store(car_model, sequence) for sequence in sequences]


def _read(bundle: ZipFile) -> tuple[CarModel, list[BundledSequence]]:
    too_large = sum(member.file_size for member in bundle.infolist()) > MAX_UNPACKED_GB * 10**9
    if too_large or bundle.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise BundleError(f"The bundle is too large: the limit is {MAX_UNPACKED_GB} GB unpacked.")
    manifest = json.loads(bundle.read(MANIFEST))
    if manifest["version"] > BUNDLE_VERSION:
        raise BundleError(
            f"The bundle has format {manifest['version']}, and this Carsite reads up to "
            f"{BUNDLE_VERSION}. Upgrade Carsite to import it."
        )
    model = CarModel(**{field: manifest["model"][field] for field in ("name", *DETAILS)})
    model.clean_fields(exclude=["key", "deleted_at"])
    sequences = [_read_sequence(bundle, entry) for entry in manifest["sequences"]]
    if not sequences:
        raise BundleError("The bundle holds no sequence.")
    return model, sequences


def _read_sequence(bundle: ZipFile, entry: dict[str, Any]) -> BundledSequence:
    frames = [SourceFile(str(each["name"]), bundle.read(each["file"])) for each in entry["frames"]]
    place = range(len(frames)).index  # refuses a frame that is not there
    sequence = BundledSequence(
        str(entry["name"]),
        bool(entry["flip_front"]),
        frames,
        list(map(place, entry["excluded"])),
        [
            BundledMask(place(mask["frame"]), bundle.read(mask["file"]), bool(mask["corrected"]))
            for mask in entry["masks"]
        ],
        [
            BundledBuild(bundle.read(build["file"]), list(map(place, build["frames"])))
            for build in entry["builds"]
        ],
    )
    for mask in sequence.masks:
        decode_mask(mask.data)
    for build in sequence.builds:
        if len(load_model(build.archive).views) != len(build.frames):
            raise ValueError("views and frames differ in number")
    return sequence


def _store(car_model: CarModel, bundled: BundledSequence) -> Sequence:
    sequence = services.add_sequence(car_model, bundled.name, bundled.frames)
    frames = list(sequence.frames.all())
    if sequence.build_id is None:  # or else decisions made on this site stand
        Sequence.objects.filter(pk=sequence.pk).update(flip_front=bundled.flip_front)
        sequence.frames.filter(position__in=bundled.excluded).update(excluded=True)
    for mask in bundled.masks:
        if not frames[mask.frame].masks.filter(digest=files.digest_of(mask.data)).exists():
            services.add_mask(frames[mask.frame], mask.data, corrected=mask.corrected)
    known = set(sequence.builds.values_list("digest", flat=True))
    # One from before a known build has been freed here, and must not come back to serve.
    newer = takewhile(lambda each: files.digest_of(each.archive) not in known, bundled.builds[::-1])
    for build in reversed(list(newer)):
        model, used = load_model(build.archive), [frames[place] for place in build.frames]
        builds.publish(builds.draft_build(sequence, model, build.archive, used))
    sequence.refresh_from_db()
    return sequence
