"""Give a model its final length: 1, or so many metres."""

from dataclasses import replace

import numpy as np

from carsite.vision.arrays import Array
from reconstruction.geometry.model import CurveModel, RealSize, View
from reconstruction.geometry.rims import wheelbase

END_QUANTILE = 0.001  # leaves out the odd false point
MAX_BULGE = 0.06  # car lengths; curves that end further inside the hull have missed a bumper


def fitted_to_curves(model: CurveModel) -> CurveModel:
    """The hull bulges past both bumpers, so the car's ends are taken from its curves."""
    along = np.concatenate([view.curves.points[~view.curves.on_outline, 0] for view in model.views])
    rear, front = np.quantile(along, [END_QUANTILE, 1 - END_QUANTILE]).tolist()
    rear, front = min(rear, MAX_BULGE - 0.5), max(front, 0.5 - MAX_BULGE)
    return _moved(model, np.array([(rear + front) / 2, 0, 0], np.float32), 1 / (front - rear))


def in_real_size(model: CurveModel, size: RealSize) -> CurveModel:
    if size.length_m:
        return _in_metres(model, size.length_m)
    if not size.wheelbase_m:
        return model
    if measured := wheelbase(model.rims):
        return _in_metres(model, size.wheelbase_m / measured)
    warning = "No wheels were found, so the wheelbase sets no scale. Give the overall length."
    return replace(
        model, quality=replace(model.quality, warnings=(*model.quality.warnings, warning))
    )


def _in_metres(model: CurveModel, length_m: float) -> CurveModel:
    return replace(
        _moved(model, np.zeros(3, np.float32), length_m), length=length_m, in_metres=True
    )


def _moved(model: CurveModel, origin: Array, scale: float) -> CurveModel:
    def move(points: Array) -> Array:
        return scale * (points - origin)

    def move_view(view: View) -> View:
        return replace(
            view,
            camera=view.camera.in_frame(np.eye(3), origin, scale),
            curves=replace(view.curves, points=move(view.curves.points)),
            raw_curves=replace(view.raw_curves, points=move(view.raw_curves.points)),
            depth=None if view.depth is None else view.depth * scale,
            patches=replace(view.patches, points=move(view.patches.points)),
        )

    hull = replace(model.hull, vertices=move(model.hull.vertices))
    return replace(
        model, views=tuple(map(move_view, model.views)), hull=hull, rims=move(model.rims)
    )
