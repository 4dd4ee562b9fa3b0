"""The car's outline in one frame: by threshold where that is sound, else by the network."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from carsite.vision import networks
from carsite.vision.arrays import Array, Image, Mask
from carsite.vision.box import Box
from carsite.vision.detection import cars_at
from carsite.vision.edges import SHADOW_LIFT
from carsite.vision.images import Picture, resize, transform
from carsite.vision.networks import SEGMENTER_SIZE

DETECTION_PX = 120_000
MARGIN = 0.08  # of the car's extent, kept round it for context and for mending
ROOF_SLACK = 0.12  # of the car's height: the detector's box often cuts off the roof
LOGIT_CUT = -0.3  # at 0, SAM's masks run slightly small
SURE_LOGIT = 3.5  # above it, no other evidence takes a pixel from the car
FAINT_CONTRAST, CLEAR_CONTRAST = 8, 24  # grey levels from a plain background
MIN_CRISPNESS = 0.98  # a soft shadow makes the masks at those two levels differ by more
MAX_BORDER_CLUTTER = 0.02  # share of the border that may differ from a plain background


@dataclass(frozen=True, eq=False)
class Silhouette:
    box: Box  # the part of the upload that `mask` covers
    mask: Mask
    source: str
    upload_size: tuple[int, int]
    sure: Mask | None = None  # the part of a network's mask that is beyond doubt

    @classmethod
    def cut_from(
        cls, mask: Mask, size: tuple[int, int], source: str, sure: Mask | None = None
    ) -> Self:
        """Keep the part that lies round the car, of a mask over a whole upload of this `size`."""
        whole = Box(0, 0, mask.shape[1], mask.shape[0])
        sides = np.rint(Box.around(mask).padded(MARGIN).intersection(whole)).astype(int)
        box = Box(*(sides * np.tile(np.divide(size, whole[2:]), 2)).tolist())
        near = np.s_[sides[1] : sides[3], sides[0] : sides[2]]
        return cls(box, mask[near], source, size, None if sure is None else sure[near])

    @property
    def size(self) -> tuple[int, int]:
        return self.mask.shape[1], self.mask.shape[0]

    @property
    def tight_box(self) -> Box:
        """The car's own box, in the upload's pixels."""
        scale = np.divide((self.box.width, self.box.height), self.size)
        return Box(*(Box.around(self.mask) * np.tile(scale, 2) + np.tile(self.box[:2], 2)).tolist())

    def whole(self) -> Mask:
        """The mask over the whole upload."""
        left, top, right, bottom = map(round, self.box)
        mask = np.zeros(self.upload_size[::-1], bool)
        mask[top:bottom, left:right] = resize_mask(self.mask, (right - left, bottom - top))
        return mask


def threshold_silhouette(picture: Picture) -> Silhouette | None:
    """The paper's threshold and morphology; None unless the background is plain and shadowless."""
    contrast = _contrast(picture) if picture.alpha is None else picture.alpha
    border = np.concatenate([contrast[0], contrast[-1], contrast[:, 0], contrast[:, -1]])
    if np.mean(border > FAINT_CONTRAST) > MAX_BORDER_CLUTTER:
        return None
    clear_level = CLEAR_CONTRAST if picture.alpha is None else 128
    faint, clear = (solid(_closed(contrast > level)) for level in (FAINT_CONTRAST, clear_level))
    if not clear.any() or iou(faint, clear) < MIN_CRISPNESS:
        return None
    return Silhouette.cut_from(clear, picture.size, "threshold")


def network_silhouette(picture: Picture) -> Silhouette | None:
    """SAM's mask of the largest car that DETR finds; None if there is no car."""
    cars = cars_at(picture, DETECTION_PX, side_step_px=1)  # a turn has one size, so none is rounded
    if not cars:
        return None
    car = cars[0]._replace(top=cars[0].top - ROOF_SLACK * cars[0].height)
    around = car.padded(MARGIN).intersection(picture.box)
    crop = picture.crop(around, SEGMENTER_SIZE)
    logits = _segment(
        crop.pixels, Box(*transform(crop.from_upload, np.reshape(car, (2, 2))).ravel())
    )
    belief: Array = np.full(picture.pixels.shape[:2], -np.inf, np.float32)
    left, top, right, bottom = map(round, crop.box.scaled(belief.shape[1] / picture.size[0]))
    region = belief[top:bottom, left:right]
    region[:] = resize(logits, (region.shape[1], region.shape[0]))
    mask = belief > LOGIT_CUT
    if picture.alpha is not None:  # alpha may hold the shadow and lack the glass: only a hint
        mask &= solid(_closed(picture.alpha > 128))
    if not mask.any():
        return None
    return Silhouette.cut_from(solid(mask), picture.size, "network", belief > SURE_LOGIT)


def solid(mask: Mask) -> Mask:
    """The largest piece of a mask, without holes."""
    outlines, _ = cv2.findContours(
        mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    filled = np.zeros(mask.shape, np.uint8)
    if outlines:
        cv2.drawContours(filled, [max(outlines, key=cv2.contourArea)], 0, 1, cv2.FILLED)
    return filled > 0


def resize_mask(mask: Mask, size: tuple[int, int]) -> Mask:
    return resize(mask.astype(np.float32), size) >= 0.5


def iou(one: Mask, other: Mask) -> float:
    return int(np.count_nonzero(one & other)) / max(int(np.count_nonzero(one | other)), 1)


def _segment(pixels: Image, prompt: Box) -> Array:
    """SAM keeps close to its prompt, so it is asked again with the box of its first answer."""
    features = networks.encode_for_segmenting(cv2.LUT(pixels, SHADOW_LIFT).astype(np.uint8))
    logits = networks.segment(features, prompt)
    first = solid(logits > LOGIT_CUT)
    if not first.any():
        return logits
    return networks.segment(features, Box.around(first).scaled(len(pixels) / len(logits)))


def _contrast(picture: Picture) -> Array:
    """How far each pixel is from the border's colour, in its most different channel."""
    pixels = picture.pixels
    background = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]), 0)
    return np.maximum.reduce(cv2.split(cv2.absdiff(pixels, np.append(background, 0))))


def _closed(mask: Mask) -> Mask:
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)) > 0
