"""Pictures of a detector's points, and of a photo's matches with a frame."""

import cv2
import numpy as np

from carsite.vision.arrays import Array, Image
from carsite.vision.box import Box
from carsite.vision.images import box_to_grid, resize, transform
from recognition.evaluation.keypoints.features import extract
from recognition.evaluation.keypoints.matching import match
from recognition.evaluation.keypoints.pairs import DENSE_POINTS
from recognition.evaluation.keypoints.specimens import Specimen

HEIGHT_PX = 520  # about twice a specimen's, so that thousands of points stay apart
GAP_PX = 16
DOT_RADIUS_PX = 2.5
MAX_LINES = 80  # more would hide the cars
POINT_COLOUR, LINE_COLOUR, HALO_COLOUR = (255, 200, 0), (0, 200, 255), (20, 20, 20)
SUBPIXEL_BITS = 4


def draw_points(specimen: Specimen, detector: str, dense_points: int = DENSE_POINTS) -> Image:
    """The specimen with a dot on each of the detector's points."""
    canvas, to_canvas = _enlarged(specimen)
    points = extract(specimen, f"{detector}/{detector}", dense_points).points
    _dots(canvas, transform(to_canvas, points.pixels))
    return canvas


def draw_matches(
    photo: Specimen, frame: Specimen, pair: str, dense_points: int = DENSE_POINTS
) -> Image:
    """The photo beside the frame. Every match has its dots; up to MAX_LINES are joined."""
    (left, to_left), (right, to_right) = _enlarged(photo), _enlarged(frame)
    canvas = np.hstack([left, np.full((HEIGHT_PX, GAP_PX, 3), HALO_COLOUR, np.uint8), right])
    in_photo, in_frame = (extract(side, pair, dense_points) for side in (photo, frame))
    matches = match(in_photo, in_frame)
    starts = transform(to_left, in_photo.points.pixels[matches[:, 0]])
    ends = transform(to_right, in_frame.points.pixels[matches[:, 1]])
    ends[:, 0] += left.shape[1] + GAP_PX
    for n in np.linspace(0, len(matches), min(len(matches), MAX_LINES), endpoint=False, dtype=int):
        line = _fixed(starts[n]), _fixed(ends[n])
        cv2.line(canvas, *line, LINE_COLOUR, 1, cv2.LINE_AA, SUBPIXEL_BITS)
    _dots(canvas, np.concatenate([starts, ends]))
    return canvas


def _enlarged(specimen: Specimen) -> tuple[Image, Array]:
    """A picture HEIGHT_PX tall, and the (3, 3) map to it."""
    height, width = specimen.mask.shape
    size = round(width * HEIGHT_PX / height), HEIGHT_PX
    return resize(specimen.pixels, size), box_to_grid(Box(0, 0, width, height), size)


def _dots(canvas: Image, pixels: Array) -> None:
    for colour, radius_px in ((HALO_COLOUR, DOT_RADIUS_PX), (POINT_COLOUR, DOT_RADIUS_PX - 1)):
        radius = round(radius_px * 2**SUBPIXEL_BITS)
        for pixel in pixels:
            cv2.circle(canvas, _fixed(pixel), radius, colour, -1, cv2.LINE_AA, SUBPIXEL_BITS)


def _fixed(pixel: Array) -> list[int]:
    return np.rint(pixel * 2**SUBPIXEL_BITS).astype(int).tolist()
