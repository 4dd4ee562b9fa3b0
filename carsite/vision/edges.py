"""The one edge detector: Canny on the strongest colour channel, sub-pixel and linked."""

from dataclasses import dataclass

import cv2
import numba
import numpy as np

from carsite.vision.arrays import Array, Image

BLUR_PX = 1.0
WEAK_GRADIENT = 2.0  # grey levels a pixel; a chain runs on down to this
STRONG_GRADIENT = 5.0  # and must reach this somewhere
MIN_CHAIN_PX = 12  # shorter chains are mostly JPEG noise and sparkle
MIN_LINK_COSINE = 0.7  # a sharper turn than 45° between neighbours ends a chain
# Seams on dark paint differ by few grey levels, so the shadows are lifted first.
SHADOW_LIFT = (255 * (np.arange(256) / 255) ** 0.7).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Edges:
    """Edge points in order along their chains, about a pixel apart."""

    points: Array  # (N, 2) float32
    normals: Array  # (N, 2) float32, unit, from dark to light
    strength: Array  # (N,) float32, grey levels a pixel
    bounds: Array  # (M + 1,) int32: chain i is points[bounds[i]:bounds[i + 1]]


def gradients(image: Image, blur_px: float = BLUR_PX) -> tuple[Array, Array]:
    """The x and y gradient, at each pixel, of the colour channel that changes most."""
    return _strongest_gradient(cv2.GaussianBlur(cv2.LUT(image, SHADOW_LIFT), (0, 0), blur_px))


def find_edges(image: Image, min_chain_px: int = MIN_CHAIN_PX) -> Edges:
    index, points, normals, strength = _ridge_points(*gradients(image))
    following = _link(index, points, normals)
    order, bounds = _walk_chains(following, strength, min_chain_px)
    return Edges(points[order], normals[order], strength[order], bounds)


def nearest_point_map(points: Array, size: tuple[int, int]) -> Array:
    """(height, width): for each pixel, the index of the nearest of one or more points (N, 2)."""
    owner: Array = np.full(size[::-1], -1, np.int32)
    columns, rows = np.rint(points).astype(int).T
    owner[rows, columns] = np.arange(len(rows))
    _, labels = cv2.distanceTransformWithLabels(
        (owner < 0).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return owner[owner >= 0].take(np.asarray(labels, np.int32) - 1)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _strongest_gradient(image: Array) -> tuple[Array, Array]:
    height, width, channels = image.shape
    dx, dy = np.zeros((height, width), np.float32), np.zeros((height, width), np.float32)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            strongest = 0.0
            for c in range(channels):
                across = (image[y, x + 1, c] - image[y, x - 1, c]) / 2
                down = (image[y + 1, x, c] - image[y - 1, x, c]) / 2
                if across * across + down * down > strongest:
                    strongest = across * across + down * down
                    dx[y, x], dy[y, x] = across, down
    return dx, dy


@numba.njit(cache=True, nogil=True, fastmath=True)
def _ridge_points(dx: Array, dy: Array) -> tuple[Array, Array, Array, Array]:
    """Gradient maxima, placed by a parabola along the nearer image axis (Devernay)."""
    height, width = dx.shape
    size = np.sqrt(dx * dx + dy * dy)
    index = np.full((height, width), -1, np.int32)
    found = np.empty((height * width, 5), np.float32)
    count = 0
    for y in range(2, height - 2):
        for x in range(2, width - 2):
            peak = size[y, x]
            if peak < WEAK_GRADIENT:
                continue
            i, j = (1, 0) if abs(dx[y, x]) >= abs(dy[y, x]) else (0, 1)
            before, after = size[y - j, x - i], size[y + j, x + i]
            if before < peak >= after:
                shift = 0.5 * (before - after) / (before - 2 * peak + after)
                row = found[count]
                row[0], row[1] = x + i * shift, y + j * shift
                row[2], row[3], row[4] = dx[y, x] / peak, dy[y, x] / peak, peak
                index[y, x] = count
                count += 1
    return index, found[:count, :2].copy(), found[:count, 2:4].copy(), found[:count, 4].copy()


@numba.njit(cache=True, nogil=True, fastmath=True)
def _link(index: Array, points: Array, normals: Array) -> Array:
    """Each point's successor along its edge, or -1. Both must be the other's nearest."""
    nearest = np.full((len(points), 2), -1, np.int32)  # ahead, behind
    gaps = np.full((len(points), 2), np.inf, np.float32)
    for y in range(2, index.shape[0] - 2):
        for x in range(2, index.shape[1] - 2):
            a = index[y, x]
            if a < 0:
                continue
            for cell in range(25):
                b = index[y + cell // 5 - 2, x + cell % 5 - 2]
                if b < 0 or b == a:
                    continue
                if normals[a, 0] * normals[b, 0] + normals[a, 1] * normals[b, 1] < MIN_LINK_COSINE:
                    continue
                across, down = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
                along = down * normals[a, 0] - across * normals[a, 1]
                gap = across * across + down * down
                side = 0 if along > 0 else 1
                if 2 * along * along > gap and gap < gaps[a, side]:
                    nearest[a, side], gaps[a, side] = b, gap
    following = nearest[:, 0].copy()
    for a in range(len(points)):
        if following[a] >= 0 and nearest[following[a], 1] != a:
            following[a] = -1
    return following


@numba.njit(cache=True, nogil=True)
def _walk_chains(following: Array, strength: Array, min_length: int) -> tuple[Array, Array]:
    is_head = np.ones(len(following), np.bool_)
    is_head[following[following >= 0]] = False
    visited = np.zeros(len(following), np.bool_)
    order = np.empty(len(following), np.int32)
    bounds = [0]
    # Closed loops have no head, so every point gets its turn after the heads.
    for point in np.concatenate((np.flatnonzero(is_head), np.arange(len(following)))):
        end, peak = bounds[-1], 0.0
        while point >= 0 and not visited[point]:
            visited[point], order[end] = True, point
            end, peak, point = end + 1, max(peak, strength[point]), following[point]
        if end - bounds[-1] >= min_length and peak >= STRONG_GRADIENT:
            bounds.append(end)
    return order[: bounds[-1]], np.array(bounds, np.int32)
