"""Outer epipolar tangency: two views agree on the planes through both that touch the car."""

from collections.abc import Sequence

import cv2
import numba
import numpy as np

from carsite.vision.arrays import Array, cross, unit
from carsite.vision.ellipses import homogeneous
from carsite.vision.images import box_to_grid, transform
from reconstruction.geometry.silhouettes import Silhouette
from reconstruction.geometry.turntable import Turntable

AERIAL_WIDTH = 0.012  # of the mask's extent; thinner parts show in some masks and not in others
MIN_CLEARANCE = 0.25  # sine of the angle by which the epipole must clear the outline's wedge


def convex_outline(silhouette: Silhouette) -> Array:
    """The corners (N, 2) of a silhouette's convex hull, in the upload's pixels."""
    width = round(AERIAL_WIDTH * silhouette.mask.size**0.5) | 1
    body = cv2.morphologyEx(silhouette.mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((1, width)))
    outlines, _ = cv2.findContours(body, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = cv2.convexHull(np.concatenate(outlines))[:, 0]
    return transform(np.linalg.inv(box_to_grid(silhouette.box, silhouette.size)), corners)


class Tangency:
    """Measures a turntable against the frames' convex outlines."""

    def __init__(self, outlines: Sequence[Array]) -> None:
        self.frames = len(outlines)
        self.outlines = outlines
        self.extent_px = max(float(np.ptp(outline[:, 0])) for outline in outlines)
        most = max(map(len, outlines))
        padded = np.stack([np.resize(outline, (most, 2)) for outline in outlines])
        self._corners = homogeneous(padded).mT.copy()
        self.all_pairs = np.column_stack(np.triu_indices(len(outlines), 1))

    def residuals_px(self, table: Turntable, pairs: Array) -> Array:
        """(P, 2): how far apart each pair's two tangents are, at each side of the car."""
        turn, reach, _, _ = self._tangents(table, pairs)
        return (turn[:, 0] - turn[:, 1]) * reach.mean(axis=1) * table.focal_px

    def usable_pairs(self, table: Turntable, among: Array | None = None) -> Array:
        """The pairs whose epipoles lie clear of the outlines, so that tangents exist."""
        pairs = self.all_pairs if among is None else among
        return pairs[self._tangents(table, pairs)[2] > MIN_CLEARANCE]

    def frontier_points(self, table: Turntable, pairs: Array) -> Array:
        """(P, 2, 3): the points on the car that the tangent planes touch."""
        rays = self._tangents(table, pairs)[3]
        first, second = rays[:, 0], rays[:, 1]
        start, end = (table.centres[pairs[:, side], None] for side in (0, 1))
        normal = cross(second, cross(first, second))
        along = np.sum((end - start) * normal, -1) / np.sum(first * normal, -1)
        return start + along[..., None] * first

    def _tangents(self, table: Turntable, pairs: Array) -> tuple[Array, Array, Array, Array]:
        fans = table.to_rays @ self._corners
        fans /= np.sqrt(np.einsum("vik,vik->vk", fans, fans))[:, None]
        baselines = unit(table.centres[pairs[:, 1]] - table.centres[pairs[:, 0]])
        middle = fans.mean(axis=2)[pairs].sum(axis=1)
        sideways = unit(cross(baselines, middle))
        return _extreme_planes(fans, pairs, cross(sideways, baselines), sideways)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _extreme_planes(
    fans: Array, pairs: Array, towards: Array, sideways: Array
) -> tuple[Array, Array, Array, Array]:
    """Turn a plane about each baseline, both ways from the car's middle, until it leaves the car.

    `fans` (V, 3, N) are the unit rays to each outline's corners. Returns the turn and the touching
    ray's distance from the baseline, both [pair, view, side], the cosine of each pair's widest
    turn, and the touching rays.
    """
    turn, reach = np.zeros((len(pairs), 2, 2)), np.zeros((len(pairs), 2, 2))
    clearance, touching = np.ones(len(pairs)), np.zeros((len(pairs), 2, 2, 3))
    order = np.empty(fans.shape[2])
    for p in range(len(pairs)):
        a, b, c = towards[p, 0], towards[p, 1], towards[p, 2]
        d, e, f = sideways[p, 0], sideways[p, 1], sideways[p, 2]
        for view in range(2):
            x, y, z = fans[pairs[p, view], 0], fans[pairs[p, view], 1], fans[pairs[p, view], 2]
            for k in range(len(order)):
                ahead, aside = a * x[k] + b * y[k] + c * z[k], d * x[k] + e * y[k] + f * z[k]
                # Orders the rays as their angles would, without an arctangent for each.
                order[k] = np.copysign(1 - ahead / (abs(ahead) + abs(aside) + 1e-12), aside)
            for side in range(2):
                k = int(order.argmax() if side else order.argmin())
                ahead, aside = a * x[k] + b * y[k] + c * z[k], d * x[k] + e * y[k] + f * z[k]
                turn[p, view, side] = np.arctan2(aside, ahead)
                reach[p, view, side] = np.sqrt(aside * aside + ahead * ahead)
                clearance[p] = min(clearance[p], ahead / (reach[p, view, side] + 1e-12))
                touching[p, view, side] = x[k], y[k], z[k]
    return turn, reach, clearance, touching
