"""The one image decoder, and crops that remember where they came from."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

import cv2
import numpy as np
import PIL.Image
import pillow_heif
from PIL.ExifTags import Base as Tag
from PIL.Image import Transpose

from carsite.vision.arrays import Array, Image
from carsite.vision.box import Box

MAX_PIXELS = 120_000_000  # above a 108-megapixel phone photo
MAX_ASPECT = 50  # far beyond any panorama
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
WORKING_SIDE_PX = 2000  # no stage looks at finer detail, so larger JPEGs decode at reduced size
UPRIGHTING = {  # by EXIF orientation
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}
SIDEWAYS = [UPRIGHTING[orientation] for orientation in (5, 6, 7, 8)]
# Pillow's readers raise all of these on a damaged file.
DAMAGE = (OSError, SyntaxError, ValueError, EOFError, RuntimeError, TypeError, OverflowError)

pillow_heif.register_heif_opener()
PIL.Image.MAX_IMAGE_PIXELS = None  # `decode_image` applies MAX_PIXELS, with a clearer message


class ImageError(ValueError):
    """The file is not a picture that can be read. The message says why."""


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright picture. `pixels` may be smaller than the upload, whose size is `size`."""

    pixels: Image
    size: tuple[int, int]  # width, height
    alpha: Array | None = None  # (height, width) uint8, where the file has transparency

    @classmethod
    def of(cls, pixels: Image) -> Self:
        return cls(pixels, (pixels.shape[1], pixels.shape[0]))

    @property
    def box(self) -> Box:
        return Box(0, 0, *self.size)

    def crop(self, box: Box, size: tuple[int, int]) -> "Crop":
        """Resample a box, given in the upload's pixels and within the picture, to `size`."""
        height, width = self.pixels.shape[:2]
        across, down = width / self.size[0], height / self.size[1]
        left, top = min(round(box.left * across), width - 1), min(round(box.top * down), height - 1)
        right = max(round(box.right * across), left + 1)
        bottom = max(round(box.bottom * down), top + 1)
        cut = Box(left / across, top / down, right / across, bottom / down)
        return Crop(resize(self.pixels[top:bottom, left:right], size), cut)


@dataclass(frozen=True, eq=False)
class Crop:
    """Part of a picture at a working size."""

    pixels: Image
    box: Box  # in the upload's pixels

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def from_upload(self) -> Array:
        """The (3, 3) map from the upload's pixels to the crop's."""
        return box_to_grid(self.box, self.size)


def box_to_grid(box: Box, size: tuple[int, int]) -> Array:
    """The (3, 3) map from a picture's pixels to a grid of `size` cells laid over a box in it."""
    across, down = size[0] / box.width, size[1] / box.height
    return np.array(
        [
            [across, 0, (0.5 - box.left) * across - 0.5],
            [0, down, (0.5 - box.top) * down - 0.5],
            [0, 0, 1],
        ]
    )


def transform(affine: Array, pixels: Array) -> Array:
    """Apply a (3, 3) affine map to pixels (..., 2)."""
    return pixels @ affine[:2, :2].T + affine[:2, 2]


def size_for_area(box: Box, area_px: float, multiple: int = 1) -> tuple[int, int]:
    """The size with a box's shape and about this area, each side a multiple of `multiple`."""
    scale = (area_px / box.area) ** 0.5 / multiple
    across, down = (max(round(side * scale), 1) * multiple for side in (box.width, box.height))
    return across, down


def resize(pixels: Array, size: tuple[int, int]) -> Array:
    # In two steps, as INTER_AREA shifts the picture when one side shrinks and the other grows.
    smaller = min(size[0], pixels.shape[1]), min(size[1], pixels.shape[0])
    shrunk = cv2.resize(pixels, smaller, interpolation=cv2.INTER_AREA)
    return cv2.resize(shrunk, size, interpolation=cv2.INTER_CUBIC)


def decode_image(source: Path | IO[bytes], *, whole: bool = False) -> Picture:
    """Read any common picture file, upright, with transparency laid over white.

    Unless it is wanted `whole`, a large JPEG comes at a reduced size.
    """
    try:
        with PIL.Image.open(source, formats=FORMATS) as image:
            return _upright(image, whole)
    except PIL.UnidentifiedImageError:
        raise ImageError(
            "Not a picture, or one that is empty or cut short. "
            "Use JPEG, PNG, WebP, AVIF, HEIC, TIFF or BMP."
        ) from None
    except ImageError:
        raise
    except DAMAGE as error:
        raise ImageError(f"The picture is damaged or cut short ({str(error).strip()}).") from error


def _uprighting(image: PIL.Image.Image) -> Transpose | None:
    try:
        return UPRIGHTING.get(image.getexif().get(Tag.Orientation, 1))
    except (SyntaxError, IndexError, struct.error):  # damaged metadata leaves the pixels sound
        return None


def _upright(image: PIL.Image.Image, whole: bool) -> Picture:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise ImageError(
            f"The picture has {width * height // 10**6} megapixels; "
            f"the limit is {MAX_PIXELS // 10**6}. Save it smaller."
        )
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise ImageError(f"The picture is a sliver of {width} × {height} pixels, not a photo.")
    shrink = 1 if whole else max(width, height, WORKING_SIDE_PX) / WORKING_SIDE_PX
    image.draft("RGB", (max(int(width / shrink), 1), max(int(height / shrink), 1)))
    image.load()  # before the orientation is read, as a TIFF applies its own while loading
    turn = _uprighting(image)
    upright = image if turn is None else image.transpose(turn)
    size = (height, width) if turn in SIDEWAYS else (width, height)
    if upright.mode.startswith("I"):  # Pillow clips 16-bit grey instead of scaling it
        upright = PIL.Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    if not upright.has_transparency_data:
        return Picture(np.asarray(upright.convert("RGB")), size)
    layer = upright.convert("RGBA")
    flat = PIL.Image.alpha_composite(PIL.Image.new("RGBA", layer.size, "white"), layer)
    return Picture(np.asarray(flat.convert("RGB")), size, np.asarray(layer.getchannel("A")))
