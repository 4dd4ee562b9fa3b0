"""What the tables know of pictures. Workers load this before they fork, so OpenCV stays out."""

from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from django.db import models

from carsite.vision.box import Box
from reconstruction import files

if TYPE_CHECKING:
    from carsite.vision.images import Picture

FILE_NAME_LENGTH = 255
TILE_ASPECT = 3 / 2  # as `.picture` has it in static/css/pictures.css


class StoredPicture(models.Model):
    name = models.CharField(max_length=FILE_NAME_LENGTH)
    digest = models.CharField(max_length=64)
    file = models.FileField(max_length=200)
    small = models.FileField(max_length=200, blank=True)  # previews, made when first asked for
    large = models.FileField(max_length=200, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    def load(self) -> "Picture":
        from carsite.vision.images import decode_image

        return decode_image(BytesIO(files.read(self.file)))


def view_box(box: Box, size: tuple[int, int]) -> str:
    """An SVG viewBox around a box: as near a tile's shape as a picture of that size allows."""
    width = min(max(box.width, box.height * TILE_ASPECT), size[0])
    height = min(max(box.height, box.width / TILE_ASPECT), size[1])
    left = np.clip((box.left + box.right - width) / 2, 0, size[0] - width)
    top = np.clip((box.top + box.bottom - height) / 2, 0, size[1] - height)
    return f"{left:.0f} {top:.0f} {width:.0f} {height:.0f}"
