"""Pay the one-off costs before the first photo arrives."""

import cv2
import numpy as np

from carsite.vision.description import describe
from carsite.vision.detection import GLANCE_PX, cars_at
from carsite.vision.images import Picture
from carsite.vision.wheels import find_wheel_pair
from recognition.matching.chamfer import Settings, align
from recognition.matching.edge_scores import matches_over_chance
from recognition.matching.patch_pose import FIT_SCALES_PX, fit_points
from recognition.matching.pose import Pose, project
from recognition.matching.scene import Scene


def warm_up() -> None:
    """Load the networks and compile the loops, by running them on a drawing of a disc."""
    pixels = np.zeros((64, 64, 3), np.uint8)
    cv2.circle(pixels, (32, 32), 20, (255, 255, 255), cv2.FILLED)
    picture = Picture.of(pixels)
    cars_at(picture, GLANCE_PX)
    find_wheel_pair(pixels, picture.box)
    field = Scene(picture, picture.box, describe(picture, picture.box)).field
    pose, points = Pose(np.eye(3), 0.0, 0.0, 100.0, 0.5, 0.0, 0.0), np.eye(3)
    pose = fit_points(pose, points, project(pose, points), FIT_SCALES_PX)
    pose = align(pose, points, points, field, FIT_SCALES_PX, Settings())
    matches_over_chance(pose, points, points, field)
