"""Frames made ready for geometry: outlined, described, and cut to the car at one scale."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from carsite.vision.arrays import Array, Mask
from carsite.vision.box import Box
from carsite.vision.description import Description, describe
from carsite.vision.images import Crop, box_to_grid, transform
from carsite.vision.progress import reported
from reconstruction.geometry.backdrop import clear_backdrop
from reconstruction.geometry.frames import Frame, SequenceError
from reconstruction.geometry.selection import listed, require_enough
from reconstruction.geometry.silhouettes import (
    Silhouette,
    iou,
    network_silhouette,
    resize_mask,
    threshold_silhouette,
)
from reconstruction.geometry.stages import Stages
from reconstruction.geometry.tangency import convex_outline

CAR_PX = 800  # the car's widest extent in the working crops, a little finer than photos are read
MIN_CAR_PX = 150
MIN_MASK_SHARE = 0.002  # of the picture
MIN_PROBE_AGREEMENT = 0.96  # IoU of threshold and network; a crisp shadow costs more than this
SAME_SHAPE = 0.02  # frames whose aspect ratios differ by less are resized copies


@dataclass(frozen=True, eq=False)
class Shot:
    frame: Frame
    size: tuple[int, int]  # of the upload
    to_common: Array  # (3, 3) from the upload's pixels to those of the sequence's usual size
    silhouette: Silhouette
    crop: Crop  # the silhouette's box, at the working scale
    description: Description

    @cached_property
    def mask(self) -> Mask:
        """The silhouette over `crop`."""
        return resize_mask(self.silhouette.mask, self.crop.size)

    @cached_property
    def outline(self) -> Array:
        """The silhouette's convex corners, in common pixels."""
        return transform(self.to_common, convex_outline(self.silhouette))

    @property
    def crop_to_common(self) -> Array:
        return self.to_common @ np.linalg.inv(self.crop.from_upload)


def prepare_shots(frames: Sequence[Frame], stages: Stages, warnings: list[str]) -> list[Shot]:
    found = _outline_all(frames, stages, warnings)
    usual = usual_size([silhouette.upload_size for _, silhouette in found])
    to_common = [_to_common(silhouette.upload_size, usual) for _, silhouette in found]
    widest = max(
        s.tight_box.width * warp[0, 0] for (_, s), warp in zip(found, to_common, strict=True)
    )
    if widest < MIN_CAR_PX:
        raise SequenceError(
            f"The car is only {widest:.0f} pixels long. Upload frames with {MIN_CAR_PX} or more."
        )
    shots = []
    for index, (frame, silhouette) in enumerate(reported("descriptors", found, stages.report)):
        picture, box = frame.load(), silhouette.box
        scale = CAR_PX / widest * to_common[index][0, 0]
        crop = picture.crop(
            box, (max(round(box.width * scale), 8), max(round(box.height * scale), 8))
        )
        car = silhouette.tight_box
        description = stages.stored(
            Description, (frame.digest, car), partial(describe, picture, car)
        )
        shots.append(Shot(frame, picture.size, to_common[index], silhouette, crop, description))
    return shots


def usual_size(sizes: Sequence[tuple[int, int]]) -> tuple[int, int]:
    return Counter(sizes).most_common(1)[0][0]


class _NoCarError(Exception):
    pass


def _outline_all(
    frames: Sequence[Frame], stages: Stages, warnings: list[str]
) -> list[tuple[Frame, Silhouette]]:
    stages.report("silhouettes", 0, len(frames))
    unmasked = [frame for frame in frames if frame.mask is None]
    probes = unmasked[:: len(unmasked) // 3 + 1]
    verdicts = {_threshold_is_right(frame, stages) for frame in probes}
    plain = True in verdicts and False not in verdicts
    found, empty = [], []
    for frame in reported("silhouettes", frames, stages.report):
        try:
            found.append((frame, _outline(frame, plain, stages)))
        except _NoCarError:
            empty.append(frame.name)
    if not found:
        raise SequenceError("No car was found in the frames. Upload pictures of a whole car.")
    if empty:
        warnings.append(f"Left out frames in which no car was found: {listed(empty)}.")
        require_enough(len(found), f"No car was found in {listed(empty)}. That leaves")
    kept, silhouettes = zip(*found, strict=True)
    return list(zip(kept, clear_backdrop(kept, silhouettes), strict=True))


def _threshold_is_right(frame: Frame, stages: Stages) -> bool | None:
    """None where the network finds no car to compare with."""
    picture = frame.load()
    simple = threshold_silhouette(picture)
    try:
        return simple is not None and (
            iou(simple.whole(), _by_network(frame, stages).whole()) >= MIN_PROBE_AGREEMENT
        )
    except _NoCarError:
        return None


def _outline(frame: Frame, plain: bool, stages: Stages) -> Silhouette:
    if frame.mask is not None:
        if (mask := frame.mask()).mean() < MIN_MASK_SHARE:
            raise SequenceError(
                f"The mask of {frame.name} is all but empty. Paint the car white on black."
            )
        return Silhouette.cut_from(mask, frame.load(), "given")
    return (threshold_silhouette(frame.load()) if plain else None) or _by_network(frame, stages)


def _by_network(frame: Frame, stages: Stages) -> Silhouette:
    def compute() -> Silhouette:
        if silhouette := network_silhouette(frame.load()):
            return silhouette
        raise _NoCarError

    return stages.stored(Silhouette, frame.digest, compute)


def _to_common(size: tuple[int, int], usual: tuple[int, int]) -> Array:
    """A frame of the usual shape was resized; one of another shape was cut or padded evenly."""
    if abs(np.log(size[0] * usual[1] / (size[1] * usual[0]))) < SAME_SHAPE:
        return box_to_grid(Box(0, 0, *size), usual)
    left, top = (size[0] - usual[0]) / 2, (size[1] - usual[1]) / 2
    return box_to_grid(Box(left, top, left + usual[0], top + usual[1]), usual)
