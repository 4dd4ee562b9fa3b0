"""Mend a silhouette at the place where a person clicks."""

import cv2
import numpy as np

from carsite.vision import networks
from carsite.vision.arrays import Array, Mask
from carsite.vision.box import Box, Click
from carsite.vision.edges import SHADOW_LIFT
from carsite.vision.images import Picture, box_to_grid, transform
from carsite.vision.networks import SEGMENTER_SIZE
from reconstruction.geometry.silhouettes import LOGIT_CUT

SLIVER_SHARE = 0.004  # of the mask's width: two good outlines differ by less


class Patcher:
    """Holds SAM's costly encoding of one part of a picture, for any number of clicks in it."""

    def __init__(self, picture: Picture, around: Box) -> None:
        crop = picture.crop(around.intersection(picture.box), SEGMENTER_SIZE)
        self._whole, self._around, self._from_upload = picture.box, crop.box, crop.from_upload
        lifted = cv2.LUT(crop.pixels, SHADOW_LIFT).astype(np.uint8)
        self._features = networks.encode_for_segmenting(lifted)

    def patch(self, mask: Mask, x: int, y: int) -> Mask:
        """What a click on a whole-picture mask adds to it, or takes from it if the pixel is set.

        Only the piece under the click changes, so earlier work elsewhere stands. If SAM will not
        redraw the car there, the piece is the thing that was clicked.
        """
        was = bool(mask[y, x])
        box = self._prompt(mask, x, y) if mask.any() else None
        car = self._segment(mask, box, Click(x, y, inside=not was))
        if (piece := _piece_at((car != was) & (mask == was), x, y)).any():
            return piece
        thing = self._segment(mask, None, Click(x, y, inside=True))
        return _piece_at(thing & (mask == was), x, y)

    def _prompt(self, mask: Mask, x: int, y: int) -> Box:
        """The mask's box. SAM stops at a box's sides, so those that the click is beyond open up."""
        left, top, right, bottom = Box.around(mask)
        widest = self._around.scaled(mask.shape[1] / self._whole.width)
        return Box(
            widest.left if x < left else left,
            widest.top if y < top else top,
            widest.right if x >= right else right,
            widest.bottom if y >= bottom else bottom,
        )

    def _segment(self, like: Mask, box: Box | None, click: Click) -> Mask:
        """Prompts and answer are in the pixels of `like`."""
        size = like.shape[1], like.shape[0]
        to_crop = self._from_upload @ np.linalg.inv(box_to_grid(self._whole, size))
        x, y = transform(to_crop, np.array(click[:2]))
        prompt = box and Box(*transform(to_crop, np.reshape(box, (2, 2))).ravel())
        logits = networks.segment(self._features, prompt, [Click(x, y, click.inside)])
        to_logits = box_to_grid(Box(0, 0, *SEGMENTER_SIZE), logits.shape[::-1]) @ to_crop
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(logits - LOGIT_CUT, to_logits[:2], size, flags=flags) > 0


def _piece_at(region: Mask, x: int, y: int) -> Mask:
    """The connected part of a region that holds a pixel, without the slivers that lead from it."""
    side = 2 * round(SLIVER_SHARE * region.shape[1] / 2) + 1
    square = np.ones((side, side), np.uint8)
    bulk: Array = cv2.morphologyEx(region.astype(np.uint8), cv2.MORPH_OPEN, square)
    if not bulk[y, x]:
        return np.zeros_like(region)
    parts = cv2.connectedComponents(bulk)[1]
    return region & (cv2.dilate((parts == parts[y, x]).astype(np.uint8), square) > 0)
