"""Before a fixed camera the backdrop stays still, which shows where a mask has spilled onto it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from carsite.vision.arrays import Array
from carsite.vision.box import Box
from carsite.vision.images import Picture, size_for_area
from carsite.vision.parallel import in_parallel
from reconstruction.geometry.frames import Frame
from reconstruction.geometry.silhouettes import Silhouette, solid

STAGE_AREA_PX = 400_000
MIN_SIGHTINGS = 2
STILL_LEVELS = 4  # standard deviation; shadows and a turning floor vary by more
SAME_LEVELS = 6
MARGIN_KERNEL = np.ones((5, 5), np.uint8)


def clear_backdrop(frames: Sequence[Frame], silhouettes: Sequence[Silhouette]) -> list[Silhouette]:
    """Take from each network mask the doubtful pixels that look as they do with no car there."""
    if all(silhouette.sure is None for silhouette in silhouettes):
        return list(silhouettes)
    shares = np.array([np.divide(s.box, np.tile(s.upload_size, 2)) for s in silhouettes])
    stage = np.r_[shares[:, :2].min(axis=0), shares[:, 2:].max(axis=0)]
    boxes = [Box(*(stage * np.tile(s.upload_size, 2))) for s in silhouettes]
    size = size_for_area(boxes[0], STAGE_AREA_PX)
    images = in_parallel(lambda frame, box: frame.load().crop(box, size).pixels, frames, boxes)
    cars = in_parallel(partial(_stage_mask, size=size), silhouettes, boxes)
    backdrop, still = _backdrop(images, cars)
    unchanged = [still & (_difference(image, backdrop) < SAME_LEVELS) for image in images]
    return in_parallel(_without, silhouettes, unchanged, boxes)


def _stage_mask(silhouette: Silhouette, stage: Box, size: tuple[int, int]) -> Array:
    whole = Picture.of(silhouette.whole().astype(np.uint8) * 255)
    return cv2.dilate(whole.crop(stage, size).pixels, MARGIN_KERNEL)


def _backdrop(images: Sequence[Array], cars: Sequence[Array]) -> tuple[Array, Array]:
    """The mean of the frames where the car is not, and where that mean holds in all of them."""
    total, squares = np.zeros((2, *images[0].shape), np.float32)
    sightings = np.zeros(cars[0].shape, np.float32)
    for image, car in zip(images, cars, strict=True):
        free = (car == 0).astype(np.uint8)
        cv2.accumulate(image, total, free)
        cv2.accumulateSquare(image, squares, free)
        sightings += free
    counts = np.maximum(sightings, 1)[..., None]
    mean = total / counts
    variance = (squares / counts - mean**2).max(axis=2)
    return mean.round().astype(np.uint8), (sightings >= MIN_SIGHTINGS) & (
        variance < STILL_LEVELS**2
    )


def _difference(image: Array, backdrop: Array) -> Array:
    return cv2.blur(np.maximum.reduce(cv2.split(cv2.absdiff(image, backdrop))), (3, 3))


def _without(silhouette: Silhouette, backdrop: Array, stage: Box) -> Silhouette:
    if silhouette.sure is None:
        return silhouette
    on_stage = Picture(backdrop.astype(np.uint8) * 255, (round(stage.width), round(stage.height)))
    box = Box(*np.subtract(silhouette.box, np.tile(stage[:2], 2)).clip(0))
    spilled = (on_stage.crop(box, silhouette.size).pixels > 127) & ~silhouette.sure
    kept = cv2.morphologyEx(
        (silhouette.mask & ~spilled).astype(np.uint8), cv2.MORPH_OPEN, MARGIN_KERNEL
    )
    return replace(silhouette, mask=solid(kept > 0)) if kept.any() else silhouette
