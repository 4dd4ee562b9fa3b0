"""Runs the pipeline on a stored sequence, and stores what it makes."""

import posixpath
from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import asdict, dataclass
from functools import partial
from math import isfinite
from typing import Any
from uuid import uuid4

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import Exists, ManyToOneRel, Max, OuterRef, Subquery
from django.utils.module_loading import import_string

from carsite.jobs import scraps
from carsite.vision.arrays import Mask
from carsite.vision.images import ImageError, Picture
from carsite.vision.progress import Progress
from reconstruction import files
from reconstruction.geometry import frames as inputs
from reconstruction.geometry.archive import dump_model, dump_signature, format_of, load_model
from reconstruction.geometry.model import CurveModel
from reconstruction.masks import decode_mask, silhouette_outline
from reconstruction.models import Build, Frame, Sequence, View
from reconstruction.pictures import to_jpeg
from reconstruction.scene import pack_scene

BUILDS_KEPT = 2  # of each sequence: a running job may still be using the one before the newest
THUMBNAIL_SIDE_PX = 640
THUMBNAIL_AZIMUTH_DEG = 40  # the three-quarter view, which shows both face and flank
THUMBNAIL_MARGIN = 0.1


class StageStore(MutableMapping[str, bytes]):
    """A sequence's stage results, by content key."""

    def __init__(self, sequence: Sequence) -> None:
        self._sequence = sequence

    def __getitem__(self, key: str) -> bytes:
        if stage := self._sequence.stages.filter(key=key).first():
            return files.read(stage.file)
        raise KeyError(key)

    def __setitem__(self, key: str, data: bytes) -> None:
        name = files.write(f"{self._sequence.folder}/stages/{uuid4().hex}", data)
        self._sequence.stages.update_or_create(key=key, defaults={"file": name})

    def __delitem__(self, key: str) -> None:
        if not self._sequence.stages.filter(key=key).delete()[0]:
            raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sequence.stages.values_list("key", flat=True))

    def __len__(self) -> int:
        return self._sequence.stages.count()


@dataclass(frozen=True)
class Draft:
    """A build whose files are written and whose rows are not."""

    build: Build
    views: list[View]


def compute_build(sequence: Sequence, report: Progress) -> Draft:
    from reconstruction.geometry.build import build_curve_model  # numba stays out of the web
    from reconstruction.geometry.erasing import erase_curves

    frames = list(sequence.frames.filter(excluded=False).prefetch_related("masks", "erasures"))
    model = build_curve_model(
        [inputs.Frame(f.name, f.digest, partial(_load, f), _mask_loader(f)) for f in frames],
        report,
        store=StageStore(sequence),
        size=sequence.car_model.real_size,
        flip_front=sequence.flip_front,
    )
    regions = {f.name: [np.array(each.region) for each in f.erasures.all()] for f in frames}
    model = erase_curves(model, regions)
    by_name = {frame.name: frame for frame in frames}
    used = [by_name[view.name] for view in model.views]
    return draft_build(sequence, model, dump_model(model), used)


def draft_build(sequence: Sequence, model: CurveModel, archive: bytes, used: list[Frame]) -> Draft:
    """Write a model's files. `used` holds the frame of each of its views."""
    folder, quality = f"{sequence.folder}/builds/{uuid4().hex}", model.quality
    build = Build(
        sequence=sequence,
        format_version=format_of(archive),
        networks=model.networks,
        digest=files.digest_of(archive),
        archive=files.write(f"{folder}/model.npz", archive),
        signature=files.write(f"{folder}/signature", dump_signature(model.signature)),
        scene=files.write(f"{folder}/scene.bin", pack_scene(model)),
        thumbnail=files.write(f"{folder}/thumbnail.jpg", _thumbnail(model, used)),
        length_m=model.length if model.in_metres else None,
        focal_px=model.views[0].camera.focal_px,
        tangency_px=quality.tangency_px,
        curves_kept=quality.curves_kept,
        curve_points=sum(len(view.curves.points) for view in model.views),
        estimates=[asdict(estimate) for estimate in quality.estimates],
        warnings=list(quality.warnings),
        seconds=list(quality.seconds.items()),
    )
    return Draft(build, list(_view_rows(build, model, used)))


@transaction.atomic
def publish(draft: Draft) -> Build:
    """Make a draft its sequence's newest build, and the one that serves."""
    build = draft.build
    build.number = build.sequence.builds.aggregate(last=Max("number", default=0))["last"] + 1
    build.save()
    View.objects.bulk_create(draft.views)
    Sequence.with_deleted.filter(pk=build.sequence_id).update(build=build)
    return build


def free_unused_builds() -> None:
    """Delete the old builds that no row of any app refers to, with their files."""
    newest = Build.objects.filter(sequence=OuterRef("sequence")).order_by("-number")
    unused = Build.objects.filter(number__lte=Subquery(newest.values("number")[:1]) - BUILDS_KEPT)
    for link in Build._meta.get_fields(include_hidden=True):
        if isinstance(link, ManyToOneRel) and link.related_model is not View:
            users = link.field.model._base_manager.filter(**{link.field.name: OuterRef("pk")})
            unused = unused.exclude(Exists(users))
    with scraps.deleting() as free:
        pinned = import_string(settings.PINNED_BUILDS)()
        freed = dict(unused.exclude(pk__in=pinned).values_list("pk", "archive"))
        Build.objects.filter(pk__in=freed).delete()
        for archive in freed.values():
            free(posixpath.dirname(archive))


def load_build(archive: str) -> CurveModel:
    return load_model(files.read(archive))


def build_json(name: str, build: Build | None, error: str | None = None) -> dict[str, Any]:
    """A line of `build_models --json`."""
    views = list(build.views.only("name", "angle_deg", "build")) if build else []
    return {
        "model": name,
        "ok": build is not None,
        "error": error,
        "build": build and build.number,
        "frames": [view.name for view in views],
        "focal_px": build and round(build.focal_px, 2),
        "angles_deg": [round(view.angle_deg, 3) for view in views],
        "tangency_px": build and round(build.tangency_px, 3),
        "curve_points": build and build.curve_points,
        "warnings": list(build.warnings) if build else [],
    }


def _load(frame: Frame) -> Picture:
    try:
        return frame.load()
    except ImageError as error:
        message = f"{frame.name}: {error} Replace that frame, or exclude it on the model's page."
        raise inputs.SequenceError(message) from error


def _mask_loader(frame: Frame) -> Callable[[], Mask] | None:
    mask = frame.mask
    return None if mask is None else lambda: decode_mask(files.read(mask.file))


def _thumbnail(model: CurveModel, used: list[Frame]) -> bytes:
    azimuths = np.array([view.camera.azimuth_deg for view in model.views])
    nearest = int(np.cos(np.radians(azimuths - THUMBNAIL_AZIMUTH_DEG)).argmax())
    picture = used[nearest].load()
    box = model.views[nearest].box.padded(THUMBNAIL_MARGIN).intersection(picture.box)
    return to_jpeg(picture, box, THUMBNAIL_SIDE_PX)


def _view_rows(build: Build, model: CurveModel, used: list[Frame]) -> Iterator[View]:
    qualities = {quality.name: quality for quality in model.quality.frames}
    for position, (view, frame) in enumerate(zip(model.views, used, strict=True)):
        quality = qualities[view.name]
        yield View(
            build=build,
            frame=frame,
            name=view.name,
            position=position,
            width=view.size[0],
            height=view.size[1],
            box=[float(side) for side in view.box],
            outline=silhouette_outline(view),
            angle_deg=view.angle_deg,
            tangency_px=quality.tangency_px if isfinite(quality.tangency_px) else None,
            mask_agreement=quality.mask_agreement,
            curves_kept=quality.curves_kept,
            mask_source=quality.mask_source,
        )
