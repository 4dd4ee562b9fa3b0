"""The one pinhole camera type."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from carsite.vision.arrays import Array, unit

UP = np.array([0.0, 0.0, 1.0])


def intrinsics(focal_px: float, centre: Array | tuple[float, float], aspect: float = 1.0) -> Array:
    """Build K. `aspect` is the vertical focal length over the horizontal one."""
    return np.array([[focal_px, 0, centre[0]], [0, focal_px * aspect, centre[1]], [0, 0, 1.0]])


@dataclass(frozen=True, eq=False)
class Camera:
    """Maps a point to pixels by K (R X + t). As in OpenCV, pixel centres are at whole numbers."""

    K: Array
    R: Array
    t: Array

    @classmethod
    def looking_at(cls, K: Array, centre: Array, target: Array) -> Self:
        """An upright camera at `centre`."""
        forward = unit(target - centre)
        right = unit(np.cross(forward, UP))
        R = np.stack([right, np.cross(forward, right), forward])
        return cls(K, R, -R @ centre)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(*(np.array(fields[name], float) for name in "KRt"))

    def to_json(self) -> dict[str, Any]:
        return {"K": self.K.tolist(), "R": self.R.tolist(), "t": self.t.tolist()}

    @property
    def focal_px(self) -> float:
        return float(self.K[0, 0])

    @property
    def centre(self) -> Array:
        return -self.R.T @ self.t

    @property
    def matrix(self) -> Array:
        """The (3, 4) projection matrix."""
        return self.K @ np.column_stack([self.R, self.t])

    @property
    def azimuth_deg(self) -> float:
        """Where the camera stands in the car frame: 0 is ahead of the car, 90 to its left."""
        x, y, _ = self.centre
        return float(np.degrees(np.arctan2(y, x)) % 360)

    def project(self, points: Array) -> Array:
        """Points (..., 3) to pixels (..., 2)."""
        seen = (points @ self.R.T + self.t) @ self.K.T
        return seen[..., :2] / seen[..., 2:]

    def depth(self, points: Array) -> Array:
        """Distance of points (..., 3) along the optical axis."""
        return points @ self.R[2] + self.t[2]

    def rays(self, pixels: Array) -> Array:
        """Pixels (..., 2) to unit directions (..., 3) from the centre."""
        to_world = self.R.T @ np.linalg.inv(self.K)
        return unit(pixels @ to_world[:, :2].T + to_world[:, 2])

    def warped(self, affine: Array) -> "Camera":
        """The camera of this picture after a (3, 3) scaling and shift of its pixels."""
        return Camera(affine @ self.K, self.R, self.t)

    def in_frame(self, rotation: Array, origin: Array, scale: float) -> "Camera":
        """The same camera for points given as `scale * rotation @ (X - origin)`."""
        return Camera(self.K, self.R @ rotation.T, scale * (self.R @ origin + self.t))
