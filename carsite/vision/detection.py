"""Where the cars are in a picture."""

import numpy as np

from carsite.vision import networks
from carsite.vision.box import Box
from carsite.vision.images import Picture, size_for_area

GLANCE_PX = 60_000  # about 300 x 200: enough for a car that is the picture's subject
STUDY_PX = 300_000
SIDE_STEP_PX = 32  # the network's stride; each new size also costs the runtime time and memory
SMALL_CAR = 0.15  # share of the picture; at a glance, such a car's box is too rough
MIN_BELIEF = 0.5
MIN_FURTHER_BELIEF = 0.9  # for cars other than the largest, where a false one only costs time
MIN_FURTHER_PX = 64 * 48  # in the upload; on less, nobody could name the model
PART_OVERLAP, PART_IOU = 0.8, 0.3  # DETR sometimes reports a large part of a car as another car


def find_cars(picture: Picture) -> list[Box]:
    """The cars' boxes in the upload's pixels, largest first."""
    cars = cars_at(picture, GLANCE_PX)
    if not cars or cars[0].area < SMALL_CAR * picture.box.area:
        return cars_at(picture, STUDY_PX) or cars
    return cars


def cars_at(picture: Picture, area_px: float, side_step_px: int = SIDE_STEP_PX) -> list[Box]:
    """The cars that show when the picture is scaled to this area, largest first."""
    view = picture.crop(picture.box, size_for_area(picture.box, area_px, side_step_px))
    beliefs, sides = networks.detect_vehicles(view.pixels)
    found: dict[Box, float] = {}
    for index in np.argsort(-beliefs)[: np.sum(beliefs >= MIN_BELIEF)]:
        box = Box(*(sides[index] * np.tile(picture.size, 2)).tolist())
        if box.area >= 1 and not any(_same_car(box, other) for other in found):
            found[box] = beliefs[index]
    boxes = sorted(found, key=lambda box: -box.area)
    further = [b for b in boxes[1:] if found[b] >= MIN_FURTHER_BELIEF and b.area >= MIN_FURTHER_PX]
    return boxes[:1] + further


def _same_car(one: Box, other: Box) -> bool:
    inside = one.intersection(other).area > PART_OVERLAP * min(one.area, other.area)
    return inside and one.iou(other) > PART_IOU
