"""Frames made ready for geometry: outlined, described, and cut to the car at one scale."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from carsite.vision.arrays import Array, Mask
from carsite.vision.box import Box
from carsite.vision.description import Description, describe_crop
from carsite.vision.images import Crop, box_to_grid, transform
from carsite.vision.lazy import lazy
from carsite.vision.networks import EMBEDDER_SIZE
from carsite.vision.parallel import in_parallel
from carsite.vision.weights import EMBEDDER, fetch
from carsite.vision.wheels import WheelPair, find_wheel_pair
from reconstruction.geometry.frames import Frame, SequenceError
from reconstruction.geometry.matches import find_features
from reconstruction.geometry.outlining import outline_frames
from reconstruction.geometry.silhouettes import Silhouette, resize_mask
from reconstruction.geometry.stages import Stages
from reconstruction.geometry.tangency import convex_outline

CAR_PX = 800  # the car's widest extent in the working crops, a little finer than photos are read
MIN_CAR_PX = 150
SAME_SHAPE = 0.02  # frames whose aspect ratios differ by less are resized copies


@dataclass(frozen=True, eq=False)
class Shot:
    frame: Frame
    to_common: Array  # (3, 3) from the upload's pixels to those of the sequence's usual size
    silhouette: Silhouette
    crop: Crop  # the silhouette's box, at the working scale
    description: Description

    @property
    def size(self) -> tuple[int, int]:
        return self.silhouette.upload_size

    @lazy
    def mask(self) -> Mask:
        """The silhouette over `crop`."""
        return resize_mask(self.silhouette.mask, self.crop.size)

    @lazy
    def outline(self) -> Array:
        """The silhouette's convex corners, in common pixels."""
        return transform(self.to_common, convex_outline(self.silhouette))

    @lazy
    def features(self) -> tuple[Array, Array]:
        """SIFT points (N, 2) on the car, in common pixels, and their descriptors."""
        pixels, descriptors = find_features(self.crop.pixels, self.mask)
        return transform(self.crop_to_common, pixels), descriptors

    @lazy
    def wheels(self) -> WheelPair | None:
        """In common pixels."""
        pair = find_wheel_pair(self.crop.pixels, Box.around(self.mask), self.mask)
        return pair and pair.warped(self.crop_to_common)

    @property
    def crop_to_common(self) -> Array:
        return self.to_common @ np.linalg.inv(self.crop.from_upload)


def prepare_shots(frames: Sequence[Frame], stages: Stages, warnings: list[str]) -> list[Shot]:
    found = outline_frames(frames, stages, warnings)
    usual = usual_size([silhouette.upload_size for _, silhouette in found])
    to_common = [_to_common(silhouette.upload_size, usual) for _, silhouette in found]
    widest = max(
        s.tight_box.width * warp[0, 0] for (_, s), warp in zip(found, to_common, strict=True)
    )
    if widest < MIN_CAR_PX:
        raise SequenceError(
            f"The car is only {widest:.0f} pixels long. Upload frames with {MIN_CAR_PX} or more."
        )

    def cut(frame: Frame, silhouette: Silhouette, warp: Array) -> tuple[Crop, Crop]:
        picture, box, scale = frame.load(), silhouette.box, CAR_PX / widest * warp[0, 0]
        size = max(round(box.width * scale), 8), max(round(box.height * scale), 8)
        return picture.crop(box, size), picture.crop(silhouette.tight_box, EMBEDDER_SIZE)

    frames, silhouettes = zip(*found, strict=True)
    crops, squares = zip(*in_parallel(cut, frames, silhouettes, to_common), strict=True)
    inputs = {(f.digest, square.box): square for f, square in zip(frames, squares, strict=True)}
    fetch(EMBEDDER)  # here, where a download's progress is heard
    descriptions = stages.stored_each("descriptors", Description, describe_crop, inputs)
    return list(map(Shot, frames, to_common, silhouettes, crops, descriptions))


def usual_size(sizes: Sequence[tuple[int, int]]) -> tuple[int, int]:
    return Counter(sizes).most_common(1)[0][0]


def _to_common(size: tuple[int, int], usual: tuple[int, int]) -> Array:
    """A frame of the usual shape was resized; one of another shape was cut or padded evenly."""
    if abs(np.log(size[0] * usual[1] / (size[1] * usual[0]))) < SAME_SHAPE:
        return box_to_grid(Box(0, 0, *size), usual)
    left, top = (size[0] - usual[0]) / 2, (size[1] - usual[1]) / 2
    return box_to_grid(Box(left, top, left + usual[0], top + usual[1]), usual)
