"""Silhouettes as picture files, in and out."""

from io import BytesIO

import cv2
import numpy as np
import PIL.Image

from carsite.vision.arrays import Mask
from carsite.vision.images import ImageError, box_to_grid, decode_image, transform
from reconstruction.geometry.model import View
from reconstruction.pictures import svg_path

SHAPE_TOLERANCE = 0.02  # a scaled copy's sides are rounded, so its shape differs a little
OUTLINE_TOLERANCE_PX = 0.8  # irons out the staircase of pixels


def decode_mask(data: bytes) -> Mask:
    """The car is what is opaque, or else what is bright."""
    picture = decode_image(BytesIO(data))
    cut_out = picture.alpha is not None and picture.alpha.min() < picture.alpha.max()
    levels = np.asarray(picture.alpha) if cut_out else np.maximum.reduce(cv2.split(picture.pixels))
    return levels > levels.max() // 2


def check_mask(data: bytes, frame_size: tuple[int, int]) -> None:
    mask = decode_mask(data)
    (height, width), (frame_width, frame_height) = mask.shape, frame_size
    if abs(width / height * frame_height / frame_width - 1) > SHAPE_TOLERANCE:
        raise ImageError(
            f"The mask is {width}×{height} and its frame {frame_width}×{frame_height}. "
            "It must cover the whole frame."
        )
    border = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    if not mask.any():
        raise ImageError("The mask is empty. It must show the car in white on black.")
    if border.mean() > 0.5:
        raise ImageError("The mask must show the car in white on black.")


def silhouette_png(view: View) -> bytes:
    """A view's silhouette over its whole frame, ready to be corrected in a paint program."""
    to_grid = box_to_grid(view.box, view.silhouette.shape[::-1])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cover = cv2.warpAffine(view.silhouette.astype(np.float32), to_grid[:2], view.size, flags=flags)
    return mask_png(cover > 0.5)


def mask_png(mask: Mask) -> bytes:
    out = BytesIO()
    PIL.Image.fromarray(mask.astype(np.uint8) * 255).save(out, "PNG")
    return out.getvalue()


def pixel_path(mask: Mask) -> str:
    """SVG path data that covers exactly a mask's pixels: one rectangle for each run in a row."""
    rows, ends = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    runs = zip(rows[::2], ends[::2], ends[1::2], strict=True)
    return "".join(f"M{start} {row}H{stop}v1H{start}z" for row, start, stop in runs)


def silhouette_outline(view: View) -> str:
    """SVG path data, in the frame's pixels."""
    to_frame = np.linalg.inv(box_to_grid(view.box, view.silhouette.shape[::-1]))
    rings, _ = cv2.findContours(
        view.silhouette.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    tolerance_px = OUTLINE_TOLERANCE_PX * to_frame[0, 0]
    return "".join(svg_path(transform(to_frame, ring[:, 0]), tolerance_px) + "Z" for ring in rings)
