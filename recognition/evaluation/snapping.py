"""From a person's rough pose, or a few point pairs, to a pose that lies on a photo's edges.

Cameras map the frame of a car of length 1 to the photo's pixels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from carsite.vision.arrays import Array
from carsite.vision.box import Box
from carsite.vision.camera import Camera
from carsite.vision.description import describe
from carsite.vision.images import Picture
from recognition.matching import starts
from recognition.matching.fitting import fit_model
from recognition.matching.patch_pose import fit_points
from recognition.matching.pose import USUAL_NEARNESS, Pose, project
from recognition.matching.scene import Scene
from recognition.matching.template import Templates
from reconstruction.geometry.model import CurveModel, View

OFF_THE_CAR = 0.08  # car lengths from a click to the nearest curve; a bare door is nearer to one
PAIR_SCALES = np.geomspace(1, 0.04, 30)  # car lengths; by the end, one stray pair has no say
MIN_PAIR_SPREAD = 0.05  # car lengths; points any closer together leave the pose open
MIN_CAR_PX = 24  # across; smaller, it has no edges to speak of
NUDGE = 0.03  # car lengths, about the reach of the edge search
NUDGES = [(x, y) for x in (0, -NUDGE, NUDGE) for y in (0, -NUDGE, NUDGE)]
NUDGE_ZOOMS = (1.0, 1.06, 0.94)
SAME_POSE = 0.15  # car lengths between two poses' curves, on average; a flipped car is far past it


class PoseError(ValueError):
    """No pose can be had. The message says what to do."""


class Pair(NamedTuple):
    frame: str  # a view's name
    in_frame: Sequence[float]
    in_photo: Sequence[float]


def pose_from_pairs(model: CurveModel, pairs: Sequence[Pair], size: tuple[int, int]) -> Camera:
    """Robust PnP for a photo of that size, from the viewpoint of each frame that was clicked."""
    views = {view.name: view for view in model.views}
    lifted = [_lift(views[pair.frame], pair.in_frame, model.length) for pair in pairs]
    if stray := [number for number, point in enumerate(lifted, 1) if point is None]:
        raise PoseError(f"Pair {stray[0]} is not on the car in its frame. Remove it.")
    points, pixels = np.array(lifted), np.array([pair.in_photo for pair in pairs], float)
    if _spread(points) < MIN_PAIR_SPREAD or _spread(pixels) < MIN_PAIR_SPREAD * MIN_CAR_PX:
        raise PoseError("The points are too close together. Add pairs from all over the car.")

    def solved(view: View) -> Pose:
        start = _laid_over(view.camera.R, points, pixels, size)
        return fit_points(start, points, pixels, start.scale * PAIR_SCALES)

    def miss_px(pose: Pose) -> float:
        return float(np.linalg.norm(project(pose, points) - pixels, axis=1).mean())

    clicked = dict.fromkeys(views[pair.frame] for pair in pairs)
    return min(map(solved, clicked), key=miss_px).camera


def snap(picture: Picture, model: CurveModel, rough: Camera) -> tuple[Camera, float]:
    """The best fit near a rough pose, and its quality. The pose itself says where the car is."""
    templates = Templates(model)
    points = templates.nearest(rough)[0].sparse[0]
    pixels = project(Pose.of(rough), points)
    box = Box(*pixels.min(axis=0), *pixels.max(axis=0)).intersection(picture.box)
    if min(box.width, box.height) < MIN_CAR_PX:
        raise PoseError("The model is too small, or off the photo. Drag it over the car.")
    scene = Scene(picture, box, describe(picture, box))
    [start] = starts.by_hand(rough)(scene, templates)

    def agrees(pose: Pose) -> bool:
        gaps = np.linalg.norm(project(pose, points) - project(start, points), axis=1)
        return bool(gaps.mean() < SAME_POSE * start.scale)

    nearby = [*_nudged(start), *filter(agrees, starts.patches(scene, templates))]
    fit = scene.has_edges and fit_model(scene, templates, {"hand": lambda *_: nearby})
    if not fit:
        raise PoseError("The photo has no edges under the model. Drag it over the car.")
    return fit.pose.camera.warped(np.linalg.inv(scene.crop.from_upload)), fit.quality


def _lift(view: View, pixel: Sequence[float], length: float) -> Array | None:
    """The point under a frame's pixel, at the depth of the nearest curve."""
    camera = view.camera.in_frame(np.eye(3), np.zeros(3), 1 / length)
    ray, points = camera.rays(np.array(pixel, float)), view.curves.points / length
    under = camera.centre + np.outer((points - camera.centre) @ ray, ray)
    gaps = np.linalg.norm(points - under, axis=1)
    return under[gaps.argmin()] if gaps.min(initial=np.inf) < OFF_THE_CAR else None


def _laid_over(R: Array, points: Array, pixels: Array, size: tuple[int, int]) -> Pose:
    """The pose with that rotation, whose points have the pixels' middle and spread."""
    seen, centre = (points @ R.T)[:, :2], (np.array(size) - 1) / 2
    scale = _spread(pixels) / max(_spread(seen), MIN_PAIR_SPREAD)
    x, y = map(float, (pixels.mean(axis=0) - centre) / scale - seen.mean(axis=0))
    return Pose(np.ascontiguousarray(R), x, y, scale, USUAL_NEARNESS, *map(float, centre))


def _nudged(pose: Pose) -> list[Pose]:
    moved = (pose._replace(shift_x=pose.shift_x + x, shift_y=pose.shift_y + y) for x, y in NUDGES)
    return [each.zoomed(zoom) for each in moved for zoom in NUDGE_ZOOMS]


def _spread(points: Array) -> float:
    return float(np.sqrt(points.var(axis=0).sum()))
