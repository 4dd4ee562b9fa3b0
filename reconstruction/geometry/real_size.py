"""Put a model in metres."""

from dataclasses import replace

import numpy as np

from reconstruction.geometry.model import CurveModel, RealSize, View
from reconstruction.geometry.rims import wheelbase


def in_real_size(model: CurveModel, size: RealSize) -> CurveModel:
    if size.length_m:
        return _scaled(model, size.length_m / model.length)
    if not size.wheelbase_m:
        return model
    if measured := wheelbase(model.rims):
        return _scaled(model, size.wheelbase_m / measured)
    warning = "No wheels were found, so the wheelbase sets no scale. Give the overall length."
    return replace(
        model, quality=replace(model.quality, warnings=(*model.quality.warnings, warning))
    )


def _scaled(model: CurveModel, scale: float) -> CurveModel:
    return replace(
        model,
        views=tuple(_scaled_view(view, scale) for view in model.views),
        hull=replace(model.hull, vertices=model.hull.vertices * scale),
        rims=model.rims * scale,
        length=model.length * scale,
        in_metres=True,
    )


def _scaled_view(view: View, scale: float) -> View:
    return replace(
        view,
        camera=view.camera.in_frame(np.eye(3), np.zeros(3), scale),
        curves=replace(view.curves, points=view.curves.points * scale),
        raw_curves=replace(view.raw_curves, points=view.raw_curves.points * scale),
        patches=replace(view.patches, points=view.patches.points * scale),
    )
