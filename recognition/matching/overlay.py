"""An aligned model as a person sees it: a camera for the photo, and strokes to draw on it."""

import numpy as np

from carsite.vision.arrays import Array
from carsite.vision.images import transform
from recognition.matching.answers import Alignment, Stroke
from recognition.matching.chamfer import project_curves
from recognition.matching.edge_scores import matches, paper_distances
from recognition.matching.fitting import Fit
from recognition.matching.scene import Scene
from reconstruction.geometry import chains

SMOOTHING = 8  # points on each side, so that a stroke's colour does not flicker
MIN_FIT = 0.35


def alignment_of(fit: Fit, scene: Scene, length: float, telling: Array) -> Alignment:
    """`length` is the car's in its build; `telling` marks the points of `fit.view` to stress."""
    to_photo = np.linalg.inv(scene.crop.from_upload)
    camera = fit.pose.camera.warped(to_photo).in_frame(np.eye(3), np.zeros(3), length)
    chamfer, orientation = paper_distances(fit.pose, *fit.view.sparse, scene.field)
    strokes = _strokes(fit, scene, to_photo, telling)
    return Alignment(camera, fit.view.name, fit.start, chamfer, orientation, strokes)


def _strokes(fit: Fit, scene: Scene, to_photo: Array, telling: Array) -> tuple[Stroke, ...]:
    view = fit.view
    pixels, normals = project_curves(fit.pose, view.points, view.tangents)
    closeness = chains.running_mean(matches(pixels, normals, scene.field), view.bounds, SMOOTHING)
    kept, bounds = chains.stretches(1 + (closeness > MIN_FIT) + 2 * telling, view.bounds, 2)
    points, runs = transform(to_photo, pixels[kept]), bounds.tolist()
    fits = np.diff(np.r_[0, np.cumsum(closeness[kept])][bounds]) / np.diff(bounds)
    marks = zip(runs, runs[1:], fits.tolist(), telling[kept[bounds[:-1]]].tolist(), strict=False)
    return tuple(Stroke(points[start:stop], share, tells) for start, stop, share, tells in marks)
