"""Frames and photos as the detectors see them: the car alone, at one size."""

from dataclasses import dataclass

import cv2
import numpy as np

from carsite.vision.arrays import Array, Image, Mask
from carsite.vision.box import Box
from carsite.vision.camera import UP, Camera
from carsite.vision.images import Picture, resize, size_for_area
from reconstruction.geometry.model import View

CAR_AREA_PX = 120_000  # about 460 x 260; ASIFT searches some twenty times this
SIDES_PX = 150, 800  # no car is thinner, and a sliver fills the memory when ASIFT turns it
BACKDROP, TYRE = 128, 30  # grey levels; against white, the strongest points are all on the outline
OUTLINE_MARGIN_PX = 2  # corners this near to a cut are the mask's, not the car's
RIM_COVER = 1.15  # in rim radii, as a steered wheel stands out of the car's side
RIM_SIDES = 48


@dataclass(frozen=True, eq=False)
class Specimen:
    pixels: Image
    mask: Mask  # where keypoints may lie

    @property
    def grey(self) -> Array:
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)


def photo_specimen(picture: Picture, box: Box | None = None) -> Specimen:
    """The car's box, or the whole photo. What background it has stays."""
    car = (box or picture.box).intersection(picture.box)
    width, height = np.clip(size_for_area(car, CAR_AREA_PX), *SIDES_PX).tolist()
    pixels = picture.crop(car, (width, height)).pixels
    return Specimen(pixels, np.ones(pixels.shape[:2], bool))


def frame_specimen(picture: Picture, view: View, rims: Array | None = None) -> Specimen:
    """A view's frame on grey. Given a model's rims (W, 2, 3), those in sight are painted over."""
    filled = Box.around(view.silhouette).area / view.silhouette.size
    crop = picture.crop(view.box, size_for_area(view.box, CAR_AREA_PX / filled))
    car = resize(view.silhouette.astype(np.float32), crop.size).clip(0, 1)
    covered = np.zeros(car.shape, np.uint8)
    if rims is not None:
        for outline in _rim_outlines(rims, view.camera.warped(crop.from_upload)):
            cv2.fillConvexPoly(covered, np.rint(outline).astype(np.int32), 1)
    paint = np.where(covered[..., None], TYRE, crop.pixels)
    pixels = car[..., None] * paint + (1 - car[..., None]) * BACKDROP
    return Specimen(np.rint(pixels).astype(np.uint8), _shrunk((car >= 0.5) & (covered == 0)))


def _rim_outlines(rims: Array, camera: Camera) -> list[Array]:
    """Polygons (RIM_SIDES, 2) round the rims that face the camera."""
    if len(rims) == 2:  # only one side's were found, and the other side mirrors it
        rims = np.concatenate([rims, rims * [1, -1, 1]])
    angles = np.linspace(0, 2 * np.pi, RIM_SIDES, endpoint=False)[:, None]
    circle = RIM_COVER * (np.cos(angles) * [1, 0, 0] + np.sin(angles) * UP)
    radii = np.linalg.norm(rims[:, 0] - rims[:, 1], axis=1) / 2
    return [
        camera.project(hub + radius * circle)
        for hub, radius in zip(rims.mean(axis=1), radii, strict=True)
        if hub[1] * (camera.centre[1] - hub[1]) > 0
    ]


def _shrunk(mask: Mask) -> Mask:
    square = np.ones((2 * OUTLINE_MARGIN_PX + 1,) * 2, np.uint8)
    return cv2.erode(mask.astype(np.uint8), square) > 0
