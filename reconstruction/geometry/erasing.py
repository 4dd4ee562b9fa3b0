"""Take out of a finished model the curves that a person has circled in its frames."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree
from skimage.measure import points_in_poly

from carsite.vision.arrays import Array, Mask
from carsite.vision.camera import Camera
from reconstruction.geometry import chains
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.model import CurveModel, Curves, View
from reconstruction.geometry.tracing import MIN_POINTS

# Car lengths. Two views may each misplace a curve by half of this, and the far side is 0.3 away.
SAME_SURFACE = 0.07


def erase_curves(model: CurveModel, regions: Mapping[str, Sequence[Array]]) -> CurveModel:
    """Erase, from every view, what the named frames show inside their polygons (N, 2).

    Polygons are in the upload's pixels. Those of a frame that the model does not use do nothing.
    """
    lassos = [(view, region) for view in model.views for region in regions.get(view.name, [])]
    if not lassos:
        return model
    reach = SAME_SURFACE * model.length
    return replace(model, views=tuple(_erased(view, lassos, reach) for view in model.views))


def _erased(view: View, lassos: list[tuple[View, Array]], reach: float) -> View:
    refined = [_caught(view.curves, by.curves, by.camera, region, reach) for by, region in lassos]
    raw = [_caught(view.raw_curves, by.raw_curves, by.camera, r, reach) for by, r in lassos]
    curves = _without(view.curves, np.any(refined, axis=0))
    if len(view.curves.points) and not len(curves.points):
        raise SequenceError(f"The lassos erase every curve of {view.name}. Undo the largest.")
    return replace(view, curves=curves, raw_curves=_without(view.raw_curves, np.any(raw, axis=0)))


def _caught(curves: Curves, seen: Curves, camera: Camera, region: Array, reach: float) -> Mask:
    """The points that the camera sees in the region. Its own curves, `seen`, mark the surface."""
    pixels = camera.project(curves.points)
    caught = points_in_poly(pixels, region) & bool(len(seen.points))
    if not caught.any():
        return caught
    nearest = KDTree(camera.project(seen.points)).query(pixels[caught])[1]
    in_sight = camera.depth(curves.points[caught]) < camera.depth(seen.points[nearest]) + reach
    # Another view's outline runs across this one's panels, and is no part of a sticker there.
    same_kind = seen.on_outline[nearest] | ~curves.on_outline[caught]
    caught[caught] = in_sight & same_kind
    return caught


def _without(curves: Curves, erased: Mask) -> Curves:
    if not erased.any():
        return curves
    kept, bounds = chains.stretches(~erased, curves.bounds, MIN_POINTS)
    traits = None if curves.traits is None else curves.traits[kept]
    return Curves(curves.points[kept], bounds, traits)
