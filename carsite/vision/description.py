"""What the networks make of one car. Frames and photos are described in the same way."""

from dataclasses import dataclass

import numpy as np

from carsite.vision import networks
from carsite.vision.arrays import Array
from carsite.vision.box import Box
from carsite.vision.images import Picture, box_to_grid, size_for_area, transform

EMBEDDER_SIZE = (224, 224)
PATCH_PX = 14
PATCHES = 360


@dataclass(frozen=True, eq=False)
class PatchGrid:
    box: Box  # in the upload's pixels
    tokens: Array  # (rows, columns, D), unit length

    @property
    def pixels(self) -> Array:
        """(rows, columns, 2): the patches' centres in the upload."""
        rows, columns, _ = self.tokens.shape
        cells = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)
        return transform(np.linalg.inv(box_to_grid(self.box, (columns, rows))), cells)


def whole_vector(picture: Picture, box: Box) -> Array:
    """One unit vector for the car in a box."""
    return networks.embed(picture.crop(box, EMBEDDER_SIZE).pixels)


def patch_grid(picture: Picture, box: Box) -> PatchGrid:
    crop = picture.crop(box, size_for_area(box, PATCHES * PATCH_PX**2, PATCH_PX))
    return PatchGrid(crop.box, networks.encode_patches(crop.pixels))
