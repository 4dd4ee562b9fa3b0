"""Pay the one-off costs before the first photo arrives."""

import cv2
import numpy as np

from carsite.vision.description import describe
from carsite.vision.detection import GLANCE_PX, cars_at
from carsite.vision.ellipses import Ellipse
from carsite.vision.images import Picture
from carsite.vision.wheels import WheelPair, find_wheel_pair
from recognition.matching.chamfer import Settings, align, project_curves
from recognition.matching.edge_scores import matches_over_chance
from recognition.matching.layout_pose import MOVES, descriptors, search
from recognition.matching.patch_pose import FIT_SCALES_PX, fill_box, fit_points
from recognition.matching.pose import Pose, extent, project
from recognition.matching.scene import Scene
from recognition.matching.telling import drawing_of
from recognition.matching.wheel_pose import poses_without_model


def warm_up() -> None:
    """Load the networks and compile the loops, by running them on a drawing of a disc."""
    disc = np.zeros((64, 64, 3), np.uint8)
    cv2.circle(disc, (32, 32), 20, (255, 255, 255), cv2.FILLED)
    picture = Picture.of(disc)
    cars_at(picture, GLANCE_PX)
    find_wheel_pair(disc, picture.box)
    field = Scene(picture, picture.box, describe(picture, picture.box)).field
    pose, points = Pose(np.eye(3), 0.0, 0.0, 100.0, 0.5, 0.0, 0.0), np.eye(3)
    pose = fit_points(pose, points, project(pose, points), FIT_SCALES_PX)
    pose = align(pose, points, points, field, FIT_SCALES_PX, Settings())
    matches_over_chance(pose, points, points, field)
    pixels, normals = project_curves(pose, points, points)
    fill_box(pose, points, extent(pose, points), np.zeros(2), 100.0)
    drawing_of(pixels, normals, picture.size)
    search(pose, points, points, descriptors(pixels, normals, 8, 8), MOVES)
    rims = (Ellipse(np.array([x, 50.0]), (5, 4), 0) for x in (10, 60))
    poses_without_model(WheelPair(*rims), 1, (32, 32), 100)
