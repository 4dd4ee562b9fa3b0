"""How well curves in a given pose lie on the photo's edges."""

import numba
import numpy as np

from carsite.vision.arrays import Array
from recognition.matching.chamfer import (
    HUBER_PX,
    EdgeField,
    nearest_edges,
    oriented_edges,
    project_curves,
)
from recognition.matching.pose import Pose

MATCH_PX = 1.3  # standard deviation
CHANCE_SHIFT_PX = 6.0


@numba.njit(cache=True, nogil=True, fastmath=True)
def matches(pixels: Array, normals: Array, field: EdgeField) -> Array:
    """(N,) from 0 to 1: how exactly each point lies on an edge of its own direction."""
    edges, closeness = oriented_edges(pixels, normals, field, 2.0), np.zeros(len(pixels))
    for n in np.flatnonzero(edges >= 0):
        across, down = (
            pixels[n, 0] - field.points[edges[n], 0],
            pixels[n, 1] - field.points[edges[n], 1],
        )
        closeness[n] = np.exp(
            -0.5 * ((across * normals[n, 0] + down * normals[n, 1]) / MATCH_PX) ** 2
        )
    return closeness


@numba.njit(cache=True, nogil=True, fastmath=True)
def matches_over_chance(pose: Pose, points: Array, tangents: Array, field: EdgeField) -> Array:
    """(N,): each point's match, less its match when shifted aside. Busy texture matches both."""
    pixels, normals = project_curves(pose, points, tangents)
    shift = CHANCE_SHIFT_PX * normals
    aside = matches(pixels - shift, normals, field) + matches(pixels + shift, normals, field)
    return np.asarray(matches(pixels, normals, field) - aside / 2)


def paper_distances(
    pose: Pose, points: Array, tangents: Array, field: EdgeField
) -> tuple[float, float]:
    """The paper's Dc (Huber, on the scale of pixels) and Dθ (radians), equations 1 and 2."""
    pixels, normals = project_curves(pose, points, tangents)
    edges = nearest_edges(pixels, field)
    gaps = np.linalg.norm(pixels - field.points[edges], axis=1)
    huber = np.where(gaps < HUBER_PX, gaps**2, HUBER_PX * (2 * gaps - HUBER_PX))
    cosines = np.abs(np.sum(normals * field.normals[edges], axis=1))
    return float(np.sqrt(huber.mean())), float(np.arccos(cosines.clip(max=1)).mean())
