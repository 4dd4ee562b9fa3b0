"""View-based 3D curves: edges laid on the hull, moved to their true depth, and filtered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from carsite.vision.arrays import Array
from carsite.vision.parallel import THREADS, in_parallel
from carsite.vision.progress import Progress, silent
from reconstruction.geometry import chains
from reconstruction.geometry.model import Curves
from reconstruction.geometry.stereo import Depths, find_depths
from reconstruction.geometry.tracing import MIN_POINTS, Trace
from reconstruction.geometry.volume import Volume

# Depths to try, in car lengths behind the starting surface, and what straying from it costs.
WIDE_OFFSETS = np.arange(-0.01, 0.1, 0.0025)  # the hull lies far outside bonnets and glass
WIDE_PRIOR = 3 * np.abs(WIDE_OFFSETS)
NEAR_OFFSETS = np.arange(-0.03, 0.0351, 0.0025)  # reflections and seats lie deeper than this
NEAR_PRIOR = (NEAR_OFFSETS / 0.04) ** 2
MIN_STEP_DEG = 12  # nearer neighbours say little about depth, and reflections pass for paint
MIN_GRIP = 0.08
ANCHORS_HEARD = 40
ANCHOR_QUANTILE = 0.4  # false anchors lie too deep, behind the glass or the paint
ANCHOR_REACH = 0.08  # car lengths
INSET_STRIDE = 4  # voxels
# The three-view test is a vote along the curve: points on each side, and the share that must pass.
NEAR_VOTE, WIDE_VOTE = (6, 0.4), (30, 0.5)


@dataclass(frozen=True, eq=False)
class ViewCurves:
    raw: Curves
    refined: Curves


@dataclass(frozen=True, eq=False)
class Reconstruction:
    views: tuple[ViewCurves, ...]
    skin: Volume  # the hull, drawn in to where the curves show the body to be


def reconstruct_curves(
    traces: Sequence[Trace], hull: Volume, report: Progress = silent
) -> Reconstruction:
    """A first, wide search finds the body inside the hull; a second, near it, finds the curves."""
    on_hull = in_parallel(lambda trace: trace.ranges_on(hull), traces)
    views = traces, [_neighbours(traces, index) for index in range(len(traces))], on_hull

    def halves(first: int) -> Progress:
        return lambda stage, done, total: report(stage, first * total + done, 2 * total)

    anchors = in_parallel(_anchors, *views, stage="curves", report=halves(0))
    skin = _drawn_in(hull, np.concatenate(anchors))
    found = in_parallel(partial(_curves_near, skin), *views, stage="curves", report=halves(1))
    return Reconstruction(tuple(found), skin)


def _anchors(trace: Trace, neighbours: Sequence[Trace], on_hull: Array) -> Array:
    """(N, 3): the points of one view whose depth is beyond doubt."""
    depths = find_depths(trace, neighbours, on_hull, WIDE_OFFSETS, WIDE_PRIOR)
    gripped = (depths.support >= 3) & (depths.grip > MIN_GRIP)
    return trace.points(depths.ranges)[chains.running_mean(gripped, trace.bounds, 4) > 0.7]


def _curves_near(
    skin: Volume, trace: Trace, neighbours: Sequence[Trace], on_hull: Array
) -> ViewCurves:
    start = np.where(trace.on_outline, on_hull, trace.ranges_on(skin))
    depths = find_depths(trace, neighbours, start, NEAR_OFFSETS, NEAR_PRIOR)
    raw = Curves(trace.points(on_hull).astype(np.float32), trace.bounds)
    return ViewCurves(raw, _consistent(trace, depths))


def _neighbours(traces: Sequence[Trace], index: int) -> list[Trace]:
    """Two views before this one and two after, each a useful step from the last."""
    azimuths = np.array([trace.camera.azimuth_deg for trace in traces])

    def step(start: int, way: int) -> int:
        return int(np.argmin((way * (azimuths - azimuths[start]) - MIN_STEP_DEG) % 360))

    before, after = step(index, -1), step(index, 1)
    return [traces[i] for i in (step(before, -1), before, after, step(after, 1))]


def _drawn_in(hull: Volume, anchors: Array) -> Volume:
    """Sink the hull, place by place, as far as the anchors there lie inside it."""
    if len(anchors) < ANCHORS_HEARD:
        return hull
    anchors = np.vstack([anchors, anchors * [1, -1, 1]])  # cars are all but symmetric
    insets = -hull.at(anchors)
    coarse = hull.distance[::INSET_STRIDE, ::INSET_STRIDE, ::INSET_STRIDE]
    shell = np.abs(coarse + ANCHOR_REACH / 4) < ANCHOR_REACH
    cells = hull.origin + hull.step * INSET_STRIDE * np.argwhere(shell)
    gaps, nearest = KDTree(anchors).query(cells, ANCHORS_HEARD, workers=THREADS)
    trust = np.exp(-((gaps.mean(axis=1) / ANCHOR_REACH) ** 4))
    inset = np.zeros(coarse.shape, np.float32)
    inset[shell] = trust * np.quantile(insets[nearest], ANCHOR_QUANTILE, axis=1).clip(0)
    inset = ndimage.gaussian_filter(inset, 1.0)
    fine = ndimage.affine_transform(
        inset,
        np.full(3, 1 / INSET_STRIDE),
        output_shape=hull.distance.shape,
        order=1,
        mode="nearest",
    )
    return replace(hull, distance=hull.distance + fine)


def _consistent(trace: Trace, depths: Depths) -> Curves:
    """The stretches that pass the three-view test. The outline has no match, and stays."""
    votes = [
        chains.running_mean(depths.passed, trace.bounds, n) > least
        for n, least in (NEAR_VOTE, WIDE_VOTE)
    ]
    passed = votes[0] & votes[1]
    kept, bounds = chains.stretches(passed | trace.on_outline, trace.bounds, MIN_POINTS)
    traits = np.c_[trace.edges.strength[trace.chosen], depths.support, trace.on_outline]
    points = trace.points(depths.ranges)[kept].astype(np.float32)
    return Curves(points, bounds, traits[kept].astype(np.float16))
