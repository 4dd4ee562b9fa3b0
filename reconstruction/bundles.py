"""A whole model in one zip, which another Carsite imports.

`carsite.json` describes the model and names the other members: frames, masks and builds.
"""

import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from django.core.exceptions import ValidationError
from django.forms import model_to_dict, modelform_factory

from carsite.vision.images import ImageError
from reconstruction import builds, files, services
from reconstruction.corrections.regions import Region, checked_region
from reconstruction.corrections.services import add_erasure
from reconstruction.geometry.archive import ArchiveError, load_model
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.listing import Member, zip_members
from reconstruction.geometry.revisions import is_outdated
from reconstruction.geometry.soundness import check_sound
from reconstruction.geometry.sources import MAX_FRAMES, SourceFile
from reconstruction.masks import decode_mask
from reconstruction.models import CarModel, Frame, Sequence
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
    OverflowError,
    RecursionError,
    TypeError,
    ValidationError,
    ValueError,
    zlib.error,
)

ModelDetails = modelform_factory(CarModel, fields=["name", *DETAILS])


class BundleError(SequenceError):
    """The bundle cannot be imported. Nothing of it has been stored."""


@dataclass(frozen=True)
class BundledMask:
    frame: int
    data: bytes
    corrected: bool


@dataclass(frozen=True)
class BundledErasure:
    frame: int
    region: Region


@dataclass(frozen=True)
class BundledBuild:
    archive: bytes
    frames: list[int]  # the frame of each view


@dataclass(frozen=True)
class BundledSequence:
    name: str
    flip_front: bool
    frames: list[SourceFile]
    originals: list[str]  # each frame's digest, from before its metadata was taken out
    excluded: list[int]
    masks: list[BundledMask]
    erasures: list[BundledErasure]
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

    frames = list(sequence.frames.prefetch_related("masks", "erasures"))
    places = {frame.pk: place for place, frame in enumerate(frames)}
    return {
        "name": sequence.name,
        "flip_front": sequence.flip_front,
        "frames": [
            {
                "name": frame.name,
                "original": frame.digest,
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
        "erasures": [
            {"frame": places[frame.pk], "region": erasure.region}
            for frame in frames
            for erasure in frame.erasures.all()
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
    try:
        with zip_members(path) as members:
            return any(member.path.name == MANIFEST for member in members)
    except (SequenceError, OSError):  # whatever it is, the reader of frames says what is wrong
        return False


def import_bundle(path: Path) -> list[Sequence]:
    """Add what this site lacks of a bundle. A known model keeps its own details."""
    with zip_members(path) as members:
        try:
            model, sequences = _read(members)
        except BundleError:
            raise
        except (ArchiveError, ImageError, SequenceError) as error:
            raise BundleError(f"Part of the bundle cannot be read: {error}") from error
        except DAMAGE as error:
            raise BundleError("The bundle is damaged. Export it again.") from error
    car_model = services.model_named(model.name, **model_to_dict(model, DETAILS))
    return [_store(car_model, sequence) for sequence in sequences]


def _read(members: list[Member]) -> tuple[CarModel, list[BundledSequence]]:
    manifests = [member for member in members if member.path.name == MANIFEST]
    if len(manifests) > 1:
        raise BundleError(f"The zip holds {len(manifests)} bundles. Give each on its own.")
    too_large = sum(member.size for member in members) > MAX_UNPACKED_GB * 10**9
    if too_large or manifests[0].size > MAX_MANIFEST_BYTES:
        raise BundleError(f"The bundle is too large: the limit is {MAX_UNPACKED_GB} GB unpacked.")
    unread = {member.path: member for member in members}

    def take(name: str) -> bytes:
        """Each member once, so that the limit holds. Zipping again may have added a folder."""
        return unread.pop(manifests[0].path.parent / name).read()

    manifest = json.loads(take(MANIFEST))
    if manifest["version"] > BUNDLE_VERSION:
        raise BundleError(
            f"The bundle has format {manifest['version']}, and this Carsite reads up to "
            f"{BUNDLE_VERSION}. Upgrade Carsite to import it."
        )
    model = ModelDetails(dict(manifest["model"])).save(commit=False)  # ValueError unless valid
    _check_text(model.make)
    sequences = [_read_sequence(take, entry) for entry in manifest["sequences"]]
    if not sequences:
        raise BundleError("The bundle holds no sequence.")
    return model, sequences


def _read_sequence(take: Callable[[str], bytes], entry: dict[str, Any]) -> BundledSequence:
    frames = [SourceFile(each["name"], take(each["file"])) for each in entry["frames"]]
    place = range(len(frames)).index  # refuses a frame that is not there
    sequence = BundledSequence(
        entry["name"],
        bool(entry["flip_front"]),
        frames,
        [str(each.get("original")) for each in entry["frames"]],
        list(map(place, entry["excluded"])),
        [
            BundledMask(place(mask["frame"]), take(mask["file"]), bool(mask["corrected"]))
            for mask in entry["masks"]
        ],
        [
            BundledErasure(place(erasure["frame"]), checked_region(erasure["region"]))
            for erasure in entry.get("erasures", [])
        ],
        [
            BundledBuild(take(build["file"]), list(map(place, build["frames"])))
            for build in entry["builds"]
        ],
    )
    _check(sequence)
    return sequence


def _check(sequence: BundledSequence) -> None:
    _check_text(sequence.name, *(frame.name for frame in sequence.frames))
    if not 0 < len(sequence.frames) <= MAX_FRAMES:
        raise ValueError("no frames, or too many")
    for mask in sequence.masks:
        decode_mask(mask.data)
    for build in sequence.builds:
        model = load_model(build.archive)
        if not len(model.views) == len(build.frames) == len(set(build.frames)):
            raise ValueError("views and frames differ in number")
        check_sound(model)
    for place in {place for build in sequence.builds for place in build.frames}:
        sequence.frames[place].decode()


def _check_text(*values: object) -> None:
    """`encode` refuses half a character, and PostgreSQL would refuse a NUL."""
    if not all(isinstance(value, str) and 0 not in value.encode() for value in values):
        raise ValueError("not text")


def _store(car_model: CarModel, bundled: BundledSequence) -> Sequence:
    sources = _originals(car_model, bundled)
    sequence = services.add_sequence(car_model, bundled.name, sources)
    frames = services.stored_frames(sequence, sources)
    if sequence.build_id is None:  # or else decisions made on this site stand
        Sequence.objects.filter(pk=sequence.pk).update(flip_front=bundled.flip_front)
        excluded = [frames[place].pk for place in bundled.excluded]
        sequence.frames.filter(pk__in=excluded).update(excluded=True)
    for mask in bundled.masks:
        if not frames[mask.frame].masks.filter(digest=files.digest_of(mask.data)).exists():
            services.add_mask(frames[mask.frame], mask.data, corrected=mask.corrected)
    for erasure in bundled.erasures:
        add_erasure(frames[erasure.frame], erasure.region)
    _store_builds(sequence, bundled.builds, frames)
    sequence.refresh_from_db()
    return sequence


def _originals(car_model: CarModel, bundled: BundledSequence) -> list[SourceFile]:
    """A bundle that comes home names frames that are here, and must not add them again."""
    known = Frame.objects.filter(sequence__car_model=car_model, sequence__deleted_at=None)
    stored = dict(known.values_list("digest", "file"))
    return [
        SourceFile(frame.name, files.read(stored[digest])) if digest in stored else frame
        for frame, digest in zip(bundled.frames, bundled.originals, strict=True)
    ]


def _store_builds(sequence: Sequence, bundled: list[BundledBuild], frames: list[Frame]) -> None:
    known = set(sequence.builds.values_list("digest", flat=True))
    # One from before a known build has been freed here, and must not come back to serve.
    newer = takewhile(lambda each: files.digest_of(each.archive) not in known, bundled[::-1])
    for build in reversed(list(newer)):
        model, used = load_model(build.archive), [frames[place] for place in build.frames]
        if not is_outdated(model.networks):  # or else the sequence is built again from its frames
            builds.publish(builds.draft_build(sequence, model, build.archive, used))
