"""Which curves tell a model from its look-alikes, learnt from the turntables alone."""

from collections.abc import Sequence

import numpy as np

from carsite.vision.arrays import Array
from carsite.vision.edges import nearest_point_map
from recognition.matching.chamfer import EdgeField, Settings, align, project_curves
from recognition.matching.edge_scores import matches
from recognition.matching.pose import Pose, project
from recognition.matching.template import Template, Templates
from reconstruction.geometry import chains

CANVAS_CAR_PX = 300  # the drawing's mean extent, near a photo's working scale
CANVAS_MARGIN_PX = 12
SCALES_PX = np.geomspace(12, 2, 20)
SMOOTHING = 6  # points on each side


def telling_points(view: Template, look_alikes: Sequence[Templates]) -> Array:
    """(N,) from 0 to 1: the share of look-alikes that, laid over the view, have no curve there."""
    if not look_alikes:
        return np.ones(len(view.points))
    pose, size = _canvas(view)
    pixels, normals = project_curves(pose, view.points, view.tangents)
    drawing = _drawing(pixels, normals, size)
    shared = []
    for templates in look_alikes:
        [other] = templates.nearest(view.camera)
        fitted = align(pose, *other.sparse, drawing, SCALES_PX, Settings())
        shared.append(
            matches(
                pixels,
                normals,
                _drawing(*project_curves(fitted, other.points, other.tangents), size),
            )
        )
    return 1 - chains.running_mean(np.mean(shared, axis=0), view.bounds, SMOOTHING)


def _canvas(view: Template) -> tuple[Pose, tuple[int, int]]:
    pose = Pose.of(view.camera)._replace(scale=1.0, centre_x=0.0, centre_y=0.0)
    pixels = project(pose, view.sparse[0])
    scale = CANVAS_CAR_PX / float(np.sqrt(np.prod(np.ptp(pixels, axis=0))))
    left, top = map(float, scale * pixels.min(axis=0) - CANVAS_MARGIN_PX)
    width, height = map(int, scale * np.ptp(pixels, axis=0) + 2 * CANVAS_MARGIN_PX)
    return pose._replace(scale=scale, centre_x=-left, centre_y=-top), (width, height)


def _drawing(pixels: Array, normals: Array, size: tuple[int, int]) -> EdgeField:
    points = pixels.clip(0, np.array(size) - 1).astype(np.float32)
    return EdgeField(nearest_point_map(points, size), points, normals.astype(np.float32))
