"""Score a build of a sample car against the truth that its renderer knows."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from carsite.vision.arrays import Array, Mask
from reconstruction.geometry.model import CurveModel, View
from reconstruction.samples.showroom import SampleTurntable, SampleView

SAME_POINT_PX = 0.01  # refinement moves a point along its ray, so its pixel stays


@dataclass(frozen=True)
class Errors:
    focal: float  # relative
    angle_deg: float  # the worst frame's
    curve: float  # median, in car lengths; the outline has no one true point and is left out
    reflections_removed: float
    curves_kept: float
    camera: float  # the worst camera's distance from its true place in the car frame


def errors_of(model: CurveModel, truth: SampleTurntable) -> Errors:
    pairs = list(zip(model.views, truth.views, strict=True))
    fitted, true = (
        np.array([view.camera.centre for view in side]) for side in zip(*pairs, strict=True)
    )
    scale = np.linalg.norm(true.std(axis=0)) / np.linalg.norm(fitted.std(axis=0))
    fates = np.concatenate([_fates(*pair) for pair in pairs])
    on_curve, on_streak, kept = fates.T
    return Errors(
        focal=model.views[0].camera.focal_px / truth.cameras[0].focal_px - 1,
        angle_deg=float(np.abs([view.angle_deg for view in model.views] - truth.angles_deg).max()),
        curve=float(np.nanmedian(np.concatenate([_curve_errors(*pair, scale) for pair in pairs]))),
        reflections_removed=1 - _share(kept[on_streak & ~on_curve]),
        curves_kept=_share(kept[on_curve & ~on_streak]),
        camera=float(np.linalg.norm(fitted - true, axis=1).max()),
    )


def _curve_errors(view: View, truth: SampleView, scale: float) -> Array:
    """Measured from each camera, so that the car frame's own error is not counted again."""
    points = view.curves.points[~view.curves.on_outline]
    columns, rows = np.rint(view.camera.project(points)).astype(int).T
    seen = scale * (points @ view.camera.R.T + view.camera.t)
    true = truth.points[rows, columns] @ truth.camera.R.T + truth.camera.t
    return np.linalg.norm(seen - true, axis=1)


def _fates(view: View, truth: SampleView) -> Array:
    """For each traced point: on a true curve, on a reflection's edge, kept."""
    pixels = view.camera.project(view.raw_curves.points)
    columns, rows = np.rint(pixels).astype(int).T
    kept = KDTree(view.camera.project(view.curves.points)).query(pixels)[0] < SAME_POINT_PX
    return np.c_[_near(truth.edges)[rows, columns], _near(truth.streak_edges)[rows, columns], kept]


def _near(mask: Mask) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0


def _share(flags: Mask) -> float:
    return float(flags.sum() / max(len(flags), 1))
