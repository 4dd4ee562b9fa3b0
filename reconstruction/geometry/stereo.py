"""Give one view's curves their depth from its neighbours, and test them (section 3.3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np

from carsite.vision.arrays import Array, Mask
from reconstruction.geometry import chains
from reconstruction.geometry.tracing import Trace

MATCH_PX = 1.8  # the paper's τd, across the edge
MATCH_SINE = 0.45  # 27° between the expected and the found direction
MAX_GAP_PX = 2.5  # along the edge, past its end
ONE_SIDED_COST = 0.4  # two neighbours on one side must match better than one on each
SUPPORT_WEIGHT = 0.25  # each further view that agrees makes a depth likelier
STEP_COST = 0.8  # of moving one depth sample between neighbouring points
STIFFNESS = 30.0
PATH_WEIGHT = 0.01  # holds level curves, on which the neighbours have no grip
# Neighbours come in the order: two before, one before, one after, two after.
TRIPLES = ((1, 2, 0.0), (0, 1, ONE_SIDED_COST), (2, 3, ONE_SIDED_COST))


@dataclass(frozen=True, eq=False)
class Depths:
    ranges: Array  # (N,) along each ray
    support: Array  # (N,) how many of the four neighbours have a matching edge
    passed: Mask  # (N,) the three-view test
    grip: Array  # (N,) squared pixels that the matches move for one pixel's worth of depth


def find_depths(
    trace: Trace, neighbours: Sequence[Trace], start: Array, offsets: Array, prior: Array
) -> Depths:
    """Search at `offsets` (K,) from the ranges `start`, each with a `prior` cost (K,)."""
    costs = [_match(trace, other, start, offsets)[0] for other in neighbours]
    total = _best_triple(costs) + SUPPORT_WEIGHT * sum(costs)
    total[trace.on_outline] = 0
    path = offsets[chains.cheapest_path(total + prior, trace.bounds, STEP_COST)]
    found = start + chains.smooth(path, np.ones(len(path)), trace.bounds, STIFFNESS)
    ranges, grip = _triangulate(trace, neighbours, found)
    left = np.array([_match(trace, other, ranges, np.zeros(1))[0][:, 0] for other in neighbours])
    passed = np.any([np.maximum(left[a], left[b]) < 1 - extra for a, b, extra in TRIPLES], axis=0)
    return Depths(ranges, np.sum(left < 1, axis=0), passed, grip)


def _best_triple(costs: Sequence[Array]) -> Array:
    """A curve near the outline is hidden on one side, so any three views in a row will do."""
    return np.minimum.reduce([costs[a] + costs[b] + extra for a, b, extra in TRIPLES])


def _triangulate(trace: Trace, neighbours: Sequence[Trace], ranges: Array) -> tuple[Array, Array]:
    """The DLT with each matched edge as a line l: the range r solves l P (C + r ray) = 0.

    Lines, unlike points, do not pretend to know the depth of a curve that runs along the
    epipolar lines. There the smoothing carries the depth over from the curve's ends.
    """
    points = trace.points(ranges)
    pull, grip = np.zeros((2, len(ranges)))
    for other in neighbours:
        cost, edge = (found[:, 0] for found in _match(trace, other, ranges, np.zeros(1)))
        normals = other.edges.normals[edge]
        lines = np.c_[normals, -np.sum(normals * other.edges.points[edge], axis=1)]
        planes = lines @ other.camera.matrix / other.camera.focal_px
        slope = np.sum(planes[:, :3] * trace.rays, axis=1)
        weight = (1 - cost) * ~trace.on_outline
        pull -= weight * slope * (np.sum(planes[:, :3] * points, axis=1) + planes[:, 3])
        grip += weight * slope**2
    weights = grip + PATH_WEIGHT
    return chains.smooth(ranges + pull / weights, weights, trace.bounds, STIFFNESS), grip


def _match(trace: Trace, other: Trace, ranges: Array, offsets: Array) -> tuple[Array, Array]:
    """Costs from 0 to 1 and nearest edges, both (N, K), of the curve points in another view."""
    matrix = other.camera.matrix
    return _oriented_costs(
        matrix[:, :3] @ trace.camera.centre + matrix[:, 3],
        trace.rays @ matrix[:, :3].T,
        ranges,
        offsets,
        trace.spans,
        other.nearest_edge,
        other.edges.points,
        other.edges.normals,
    )


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _oriented_costs(
    epipole: Array,
    slope: Array,
    ranges: Array,
    offsets: Array,
    spans: tuple[Array, Array],
    nearest: Array,
    edges: Array,
    normals: Array,
) -> tuple[Array, Array]:
    def seen(n: int, reach: float) -> tuple[float, float]:
        shrink = 1 / (epipole[2] + reach * slope[n, 2])
        x, y = epipole[0] + reach * slope[n, 0], epipole[1] + reach * slope[n, 1]
        return x * shrink, y * shrink

    costs = np.ones((len(ranges), len(offsets)), np.float32)
    found = np.zeros(costs.shape, np.int32)
    for n in range(len(ranges)):
        before, after = spans[0][n], spans[1][n]
        (x0, y0), (x1, y1) = seen(before, ranges[before]), seen(after, ranges[after])
        length = max(np.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2), 1e-12)
        ux, uy = (x1 - x0) / length, (y1 - y0) / length
        for k in range(len(offsets)):
            x, y = seen(n, ranges[n] + offsets[k])
            if not (0 <= x < nearest.shape[1] - 1 and 0 <= y < nearest.shape[0] - 1):
                continue
            edge = found[n, k] = nearest[np.uint32(y + 0.5), np.uint32(x + 0.5)]
            dx, dy = x - edges[edge, 0], y - edges[edge, 1]
            nx, ny = normals[edge, 0], normals[edge, 1]
            # Chains run with their light side on one hand, so the contrast's sign is compared too.
            is_near = (nx * uy - ny * ux > 0) & (dx * dx + dy * dy < MAX_GAP_PX**2)
            across, twist = (dx * nx + dy * ny) / MATCH_PX, (nx * ux + ny * uy) / MATCH_SINE
            costs[n, k] = min(across**2 + twist**2 + (not is_near), 1.0)
    return costs, found
