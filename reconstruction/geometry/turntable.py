"""One fixed camera, and a table angle for each frame."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from carsite.vision.arrays import Array
from carsite.vision.camera import Camera, intrinsics

FACING_THE_AXIS = np.array([[0.0, 1, 0], [0, 0, -1], [-1, 0, 0]])  # upright, from (1, 0, 0)


@dataclass(frozen=True, eq=False)
class Turntable:
    """In the table's frame, z is the axis and the camera runs on the unit circle at z = 0."""

    focal_px: float
    centre_px: tuple[float, float]
    attitude: Array  # pitch (down), pan and roll in radians
    angles: Array  # (V,) the camera's azimuth in radians; the first is 0
    aspect: float = 1.0

    @cached_property
    def K(self) -> Array:
        return intrinsics(self.focal_px, self.centre_px, self.aspect)

    @cached_property
    def rotations(self) -> Array:
        """(V, 3, 3), from the table's frame to each camera's."""
        cos, sin = np.cos(self.angles), np.sin(self.angles)
        zero = np.zeros_like(cos)
        turns = np.stack([cos, sin, zero, -sin, cos, zero, zero, zero, zero + 1], 1).reshape(
            -1, 3, 3
        )
        return Rotation.from_euler("xyz", self.attitude).as_matrix() @ FACING_THE_AXIS @ turns

    @cached_property
    def centres(self) -> Array:
        return np.column_stack([np.cos(self.angles), np.sin(self.angles), 0 * self.angles])

    @cached_property
    def to_rays(self) -> Array:
        """(V, 3, 3), from homogeneous pixels to directions in the table's frame."""
        return self.rotations.transpose(0, 2, 1) @ np.linalg.inv(self.K)

    @property
    def cameras(self) -> list[Camera]:
        poses = zip(self.rotations, self.centres, strict=True)
        return [Camera(self.K, R, -R @ centre) for R, centre in poses]

    @property
    def angles_deg(self) -> Array:
        """How far the table has turned since the first frame, whichever way it turns."""
        return np.degrees(self.angles) * np.sign(np.median(np.diff(self.angles))) + 0.0

    @property
    def widest_gap_deg(self) -> float:
        around = np.sort(self.angles_deg % 360)
        return float(np.diff(around, append=around[0] + 360).max())

    @property
    def parameters(self) -> Array:
        return np.r_[np.log(self.focal_px), self.attitude, self.angles[1:]]

    def with_parameters(self, values: Array) -> "Turntable":
        return replace(
            self,
            focal_px=float(np.exp(values[0])),
            attitude=values[1:4],
            angles=np.r_[0, values[4:]],
        )
