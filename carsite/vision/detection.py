"""Where the cars are in a picture."""

import numpy as np

from carsite.vision import networks
from carsite.vision.box import Box
from carsite.vision.images import Picture, size_for_area

DETECTION_AREA_PX = 120_000  # about 424 x 282; at half of this the boxes degrade
MIN_BELIEF = 0.5
MAX_OVERLAP = 0.8  # of the smaller box: DETR sometimes also reports a part of a car


def find_cars(picture: Picture) -> list[Box]:
    """The cars' boxes in the upload's pixels, largest first."""
    view = picture.crop(picture.box, size_for_area(picture.box, DETECTION_AREA_PX))
    beliefs, sides = networks.detect_vehicles(view.pixels)
    boxes: list[Box] = []
    for index in np.argsort(-beliefs)[: np.sum(beliefs >= MIN_BELIEF)]:
        box = Box(*(sides[index] * np.tile(picture.size, 2)).tolist())
        if box.area and not any(_same_car(box, kept) for kept in boxes):
            boxes.append(box)
    return sorted(boxes, key=lambda box: -box.area)


def _same_car(one: Box, other: Box) -> bool:
    return (
        one.intersection(other).area > MAX_OVERLAP * min(one.area, other.area)
        and one.iou(other) > 0.3
    )
