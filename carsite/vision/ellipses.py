"""Ellipses, and the lines that touch two of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from carsite.vision.arrays import Array, unit
from carsite.vision.images import transform


def homogeneous(points: Array) -> Array:
    """Append a 1 to points along the last axis."""
    return np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)


def unit_circle(count: int) -> Array:
    """Evenly spaced points (count, 2)."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])


@dataclass(frozen=True, eq=False)
class Ellipse:
    centre: Array  # (2,)
    axes: tuple[float, float]  # half the major axis, then half the minor one
    angle: float  # of the major axis, in radians from x towards y, in [0, pi)

    @classmethod
    def from_stretch(cls, centre: Array, stretch: Array) -> Self:
        """The unit circle under a (2, 2) linear map, moved to `centre`."""
        directions, (major, minor), _ = np.linalg.svd(stretch)
        angle = np.arctan2(directions[1, 0], directions[0, 0]) % np.pi
        return cls(np.array(centre, float), (float(major), float(minor)), float(angle))

    @property
    def stretch(self) -> Array:
        """The symmetric (2, 2) map from the unit circle to this ellipse about its centre."""
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        turn = np.array([[cos, -sin], [sin, cos]])
        return turn * self.axes @ turn.T

    @property
    def from_circle(self) -> Array:
        """The (3, 3) affine map from the unit circle to this ellipse."""
        return np.vstack([np.column_stack([self.stretch, self.centre]), [0, 0, 1]])

    @property
    def dual_conic(self) -> Array:
        """The (3, 3) matrix D for which l' D l = 0 on tangent lines."""
        return self.from_circle * [1, 1, -1] @ self.from_circle.T

    @property
    def conic(self) -> Array:
        """The (3, 3) matrix C for which x' C x is 0 on the ellipse and negative inside."""
        return np.linalg.inv(self.dual_conic)

    def outline(self, count: int = 64) -> Array:
        """Points (count, 2) round the ellipse."""
        return transform(self.from_circle, unit_circle(count))

    def radius_of(self, points: Array) -> Array:
        """How far out points (..., 2) lie: 0 at the centre and 1 on the ellipse."""
        return np.linalg.norm(transform(np.linalg.inv(self.from_circle), points), axis=-1)

    def tangent_points(self, point: Array) -> Array:
        """Where the two lines from an outside homogeneous point (3,) touch: (2, 2), upper first."""
        x, y, w = np.linalg.solve(self.from_circle, point)
        bearings = np.arctan2(y, x) + np.arccos(w / np.hypot(x, y)) * np.array([-1, 1])
        touches = transform(self.from_circle, np.column_stack([np.cos(bearings), np.sin(bearings)]))
        return touches[np.argsort(touches[:, 1])]

    def warped(self, homography: Array) -> "Ellipse":
        """The ellipse after a (3, 3) map of the plane, affine or projective."""
        dual = homography @ self.dual_conic @ homography.T
        dual = dual / dual[2, 2]
        centre = dual[:2, 2]
        spread = np.outer(centre, centre) - dual[:2, :2]
        return Ellipse.from_stretch(centre, np.linalg.cholesky(spread))


def outer_bitangents(first: Ellipse, second: Ellipse) -> tuple[Array, Array]:
    """The two lines that touch both ellipses without passing between them.

    Returns the lines (2, 3), with unit normals that point at the ellipses, and the points of
    tangency (2, 2, 2) as [ellipse, line, xy]. The first line passes above the ellipses in a picture
    where `first` is on the left. Raises ValueError where one ellipse holds the other.
    """
    # Where `first` is the unit circle, its tangents are (cos a, sin a, 1). With z = exp(ia) that is
    # `basis` (z^2, z, 1) / z, so touching both is a quartic in z. Real lines have |z| = 1.
    to_circle = np.linalg.inv(first.from_circle)
    basis = np.array([[0.5, 0, 0.5], [-0.5j, 0, 0.5j], [0, 1, 0]])
    terms = np.fliplr(basis.T @ to_circle @ second.dual_conic @ to_circle.T @ basis)
    roots = np.roots([terms.trace(offset) for offset in range(2, -3, -1)])
    roots = roots[np.isclose(np.abs(roots), 1, atol=1e-3)]
    lines = homogeneous(unit(np.column_stack([roots.real, roots.imag]))) @ to_circle
    lines = lines[lines @ homogeneous(second.centre) > 0]
    if len(lines) != 2:
        raise ValueError("The ellipses do not have exactly two outer bitangents.")
    lines /= np.linalg.norm(lines[:, :2], axis=1, keepdims=True)
    across, down = second.centre - first.centre
    lines = lines[np.argsort(lines[:, :2] @ [down, -across])]
    poles = np.stack([lines @ ellipse.dual_conic for ellipse in (first, second)])
    return lines, poles[..., :2] / poles[..., 2:]
