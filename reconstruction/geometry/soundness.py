"""Checks a build that comes from elsewhere. One bad array would stop every recognition."""

from collections.abc import Iterator

import numpy as np

from carsite.vision.arrays import Array
from carsite.vision.box import Box
from carsite.vision.images import MAX_PIXELS
from reconstruction.geometry.archive import ArchiveError
from reconstruction.geometry.model import CurveModel, Curves, Quality, View

MAX_NAME_LENGTH = 255  # of a file
MAX_RIMS = 100  # a lorry has a dozen


def check_sound(model: CurveModel) -> None:
    if fault := next((part for part, sound in _parts(model) if not sound), None):
        raise ArchiveError(f"The build is damaged in its {fault}. Export or build it again.")


def _parts(model: CurveModel) -> Iterator[tuple[str, bool]]:
    names = [view.name for view in model.views]
    vertices, faces = model.hull.vertices, model.hull.faces
    yield "frames", bool(names) and max(map(len, names)) <= MAX_NAME_LENGTH
    yield "report", _reports_on(model.quality, names)
    yield "length", 0 < model.length < np.inf
    yield "hull", _is_table(vertices, 3) and _is_table(faces, 3) and _within(faces, len(vertices))
    yield "wheels", _is_table(model.rims, 2, 3) and len(model.rims) <= MAX_RIMS
    yield "descriptors", all(isinstance(revision, str) for revision in model.networks.values())
    yield "descriptors", _is_table(model.signature, None) and model.signature.size > 0
    for view in model.views:
        yield from _view_parts(view)


def _view_parts(view: View) -> Iterator[tuple[str, bool]]:
    camera, tokens, points = view.camera, view.patches.tokens, view.patches.points
    shaped = (camera.K.shape, camera.R.shape, camera.t.shape) == ((3, 3), (3, 3), (3,))
    yield "cameras", shaped and _is_table(camera.matrix, 4) and np.linalg.det(camera.K) > 0
    yield "frames", len(view.size) == 2 and 0 < min(view.size) <= max(view.size) < MAX_PIXELS
    yield "frames", _is_table(np.array([view.angle_deg, *view.box]))
    yield "frames", view.box.intersection(Box(0, 0, *view.size)).area > 0
    yield "silhouettes", _is_table(view.silhouette, None) and view.silhouette.size > 0
    yield "curves", _are_sound(view.curves) and _are_sound(view.raw_curves)
    yield "descriptors", _is_table(tokens, None) and points.shape == (len(tokens), 3)


def _reports_on(quality: Quality, names: list[str]) -> bool:
    figures = [quality.tangency_px, quality.curves_kept, *quality.seconds.values()]
    figures += [x for frame in quality.frames for x in (frame.mask_agreement, frame.curves_kept)]
    figures += [
        x for estimate in quality.estimates for x in (estimate.focal_px, *estimate.centre_px)
    ]
    known = {frame.name for frame in quality.frames if frame.mask_source.isidentifier()}
    return _is_table(np.array(figures)) and known >= set(names)


def _are_sound(curves: Curves) -> bool:
    points, bounds, traits = curves.points, curves.bounds, curves.traits
    return (
        _is_table(points, 3)
        and _is_table(bounds)
        and _within(bounds, len(points) + 1)
        and bounds[[0, -1]].tolist() == [0, len(points)]
        and bool((np.diff(bounds) >= 0).all())
        and (traits is None or traits.shape == points.shape)
    )


def _is_table(values: Array, *row: int | None) -> bool:
    """Whether these are finite numbers, in any number of rows of this shape. None is any size."""
    sizes = zip(row, values.shape[1:], strict=False)
    shaped = values.ndim == len(row) + 1 and all(wanted in (None, size) for wanted, size in sizes)
    return shaped and values.dtype.kind in "biuf" and bool(np.isfinite(values).all())


def _within(indices: Array, count: int) -> bool:
    return indices.dtype.kind in "iu" and bool(((indices >= 0) & (indices < count)).all())
