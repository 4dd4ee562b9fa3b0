"""Which curves tell a model from its look-alikes, learnt from the turntables alone."""

from collections.abc import Sequence

import numba
import numpy as np

from carsite.vision.arrays import Array
from recognition.matching.chamfer import EdgeField, Settings, align, project_curves
from recognition.matching.edge_scores import matches
from recognition.matching.pose import Pose, extent
from recognition.matching.template import Template, Templates
from reconstruction.geometry import chains

CANVAS_CAR_PX = 300  # the drawing's mean extent, near a photo's working scale
CANVAS_MARGIN_PX = 12
SCALES_PX = np.geomspace(12, 2, 20)
PEN_PX = 3  # matching heeds no curve further than this from where it looks
SMOOTHING = 6  # points on each side


def telling_points(view: Template, look_alikes: Sequence[Templates]) -> Array:
    """(N,) from 0 to 1: the share of look-alikes that, laid over the view, have no curve there."""
    nearest = (templates.nearest(view.camera)[0] for templates in look_alikes)
    if not (others := [other for other in nearest if len(other.points)]):
        return np.ones(len(view.points))
    pose, size = _canvas(view)
    pixels, normals = project_curves(pose, view.points, view.tangents)
    drawing = drawing_of(pixels, normals, size)
    shared = []
    for other in others:
        fitted = align(pose, *other.sparse, drawing, SCALES_PX, Settings())
        theirs = drawing_of(*project_curves(fitted, other.points, other.tangents), size)
        shared.append(matches(pixels, normals, theirs))
    return 1 - chains.running_mean(np.mean(shared, axis=0), view.bounds, SMOOTHING)


def _canvas(view: Template) -> tuple[Pose, tuple[int, int]]:
    pose = Pose.of(view.camera)._replace(scale=1.0, centre_x=0.0, centre_y=0.0)
    corners = extent(pose, view.sparse[0])
    scale = CANVAS_CAR_PX / float(np.sqrt(np.prod(np.ptp(corners, axis=0))))
    left, top = map(float, scale * corners[0] - CANVAS_MARGIN_PX)
    width, height = map(int, scale * np.ptp(corners, axis=0) + 2 * CANVAS_MARGIN_PX)
    return pose._replace(scale=scale, centre_x=-left, centre_y=-top), (width, height)


def drawing_of(pixels: Array, normals: Array, size: tuple[int, int]) -> EdgeField:
    points = pixels.clip(0, np.array(size) - 1).astype(np.float32)
    return EdgeField(_owners(points, *size), points, normals.astype(np.float32))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _owners(points: Array, width: int, height: int) -> Array:
    """The index of each pixel's nearest point, within the pen's reach. Elsewhere it is 0."""
    owners, gaps = np.zeros((height, width), np.int32), np.full((height, width), np.inf, np.float32)
    for n in range(len(points)):
        column, row = round(points[n, 0]), round(points[n, 1])
        for y in range(max(row - PEN_PX, 0), min(row + PEN_PX + 1, height)):
            for x in range(max(column - PEN_PX, 0), min(column + PEN_PX + 1, width)):
                gap = (x - points[n, 0]) ** 2 + (y - points[n, 1]) ** 2
                if gap < gaps[y, x]:
                    owners[y, x], gaps[y, x] = n, gap
    return owners
