"""What the network makes of one car. Frames and photos are described in the same way."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from carsite.vision import networks
from carsite.vision.arrays import Array, unit
from carsite.vision.box import Box
from carsite.vision.images import Crop, Picture, box_to_grid, transform

LAYOUT_CELLS = (4, 3)


@dataclass(frozen=True, eq=False)
class Description:
    box: Box  # in the upload's pixels
    vector: Array  # (D,) unit, for the whole car
    tokens: Array  # (rows, columns, D) unit, for each patch of the box

    @property
    def pixels(self) -> Array:
        """(rows, columns, 2): the patches' centres in the upload."""
        rows, columns = self.tokens.shape[:2]
        cells = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)
        return transform(np.linalg.inv(box_to_grid(self.box, (columns, rows))), cells)


def centred(tokens: Array) -> Array:
    """Unit tokens (P, D) without what all of a picture's patches share, such as the paint."""
    wide = cv2.addWeighted(tokens, 1, tokens, 0, 0, dtype=cv2.CV_32F)  # numpy widens halves slowly
    return unit(wide - wide.mean(axis=0))


def layout(tokens: Array, pixels: Array) -> Array:
    """One unit vector for which parts lie where, from centred tokens (P, D) at pixels (P, 2).

    It tells the viewpoint, which the whole vector hardly does.
    """
    shares = (pixels - pixels.min(axis=0)) / (np.ptp(pixels, axis=0) + 1e-9)
    columns, rows = (shares * LAYOUT_CELLS).astype(int).clip(max=np.subtract(LAYOUT_CELLS, 1)).T
    members = np.eye(math.prod(LAYOUT_CELLS), dtype=tokens.dtype)[rows * LAYOUT_CELLS[0] + columns]
    return unit((members.T @ tokens).ravel())


def describe(picture: Picture, box: Box) -> Description:
    return describe_crop(picture.crop(box, networks.EMBEDDER_SIZE))


def describe_crop(crop: Crop) -> Description:
    return Description(crop.box, *networks.embed(crop.pixels))
