"""Uploaded pictures. Originals are kept; people are shown copies that carry no metadata."""

from io import BytesIO

import cv2
import numpy as np
import PIL.Image
from django.http import FileResponse, Http404

from carsite.vision.arrays import Array
from carsite.vision.box import Box
from carsite.vision.images import FORMATS, ImageError, Picture, decode_image
from reconstruction import files
from reconstruction.stored import FILE_NAME_LENGTH, StoredPicture

MAX_PICTURE_MB = 200  # above a 108-megapixel photo saved as PNG
PREVIEW_SIDE_PX = {"small": 720, "large": 1920}
PREVIEW_QUALITY = 86
EXPORT_QUALITY = 97
# What Pillow reports of how a picture is encoded. Any other entry may say where it was taken.
PLAIN_INFO = frozenset(
    {"jfif", "jfif_version", "jfif_unit", "jfif_density", "dpi", "progressive", "progression"}
    | {"adobe", "adobe_transform", "icc_profile", "gamma", "srgb", "chromaticity", "transparency"}
    | {"interlace", "aspect", "compression", "loop", "background", "duration", "timestamp"}
    | {"version"}
)
PLAIN_SEGMENTS = frozenset({"APP0", "APP2", "APP14"})  # a JPEG's: JFIF, colour profile and Adobe


def storable_name(name: str) -> str:
    """A file's name as a database takes it, whatever bytes the file system allowed."""
    return name.encode(errors="replace").decode()[-FILE_NAME_LENGTH:]


def check_file_size(size_bytes: int) -> None:
    if size_bytes > MAX_PICTURE_MB * 10**6:
        raise ImageError(f"The file is over the limit of {MAX_PICTURE_MB} MB. Save it smaller.")


def serve_preview(stored: StoredPicture, size: str) -> FileResponse:
    if size not in PREVIEW_SIDE_PX:
        raise Http404
    name = getattr(stored, size).name
    if not name:
        try:
            picture = stored.load()
        except ImageError as error:
            raise Http404(str(error)) from error
        data = to_jpeg(picture, picture.box, PREVIEW_SIDE_PX[size])
        name = files.write(f"{stored.file.name}-{size}.jpg", data)
        type(stored)._default_manager.filter(pk=stored.pk).update(**{size: name})
    return files.serve(name, "image/jpeg")


def to_jpeg(picture: Picture, box: Box, side_px: int) -> bytes:
    scale = min(side_px / max(box.width, box.height), 1)
    size = max(round(box.width * scale), 1), max(round(box.height * scale), 1)
    out = BytesIO()
    PIL.Image.fromarray(picture.crop(box, size).pixels).save(out, "JPEG", quality=PREVIEW_QUALITY)
    return out.getvalue()


def without_location(data: bytes) -> bytes:
    """The file as it is, or a bare copy if it has metadata, where a location may hide."""
    try:
        picture = decode_image(BytesIO(data), whole=True)
    except ImageError:  # an excluded frame may be damaged, and still say where it was taken
        return b""
    with PIL.Image.open(BytesIO(data), formats=FORMATS) as image:
        if _is_bare(image):
            return data
    layers = [picture.pixels] if picture.alpha is None else [picture.pixels, picture.alpha]
    kind = "JPEG" if picture.alpha is None and image.format != "PNG" else "PNG"
    out = BytesIO()
    PIL.Image.fromarray(np.dstack(layers)).save(out, kind, quality=EXPORT_QUALITY, subsampling=0)
    return out.getvalue()


def _is_bare(image: PIL.Image.Image) -> bool:
    if image.format == "PNG":
        image.load()  # its text may follow its pixels
    segments = {marker for marker, _ in getattr(image, "applist", [])}
    return image.format != "TIFF" and image.info.keys() <= PLAIN_INFO and segments <= PLAIN_SEGMENTS


def svg_path(polyline: Array, tolerance_px: float) -> str:
    """SVG path data for pixels (N, 2). SVG puts pixel centres at halves."""
    corners = cv2.approxPolyDP(polyline.astype(np.float32) + 0.5, tolerance_px, closed=False)
    return "M" + " ".join(f"{value:.1f}" for value in corners.ravel().tolist())
