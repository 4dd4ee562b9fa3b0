"""One camera, and a table angle for each frame."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from carsite.vision.arrays import Array
from carsite.vision.camera import Camera, intrinsics

FACING_THE_AXIS = np.array([[0.0, 1, 0], [0, 0, -1], [-1, 0, 0]])  # upright, from (1, 0, 0)


@dataclass(frozen=True, eq=False)
class Turntable:
    """In the table's frame, z is the axis and the camera runs on the unit circle at z = 0.

    With `sway`, it also rises, nears and nods on its way round, as in some renders.
    """

    focal_px: float
    centre_px: tuple[float, float]
    attitude: Array  # pitch (down), pan and roll in radians
    angles: Array  # (V,) the camera's azimuth in radians; the first is 0
    aspect: float = 1.0
    sway: Array | None = None  # (V, 3): lift about the point aimed at, log distance, extra pitch

    @cached_property
    def K(self) -> Array:
        return intrinsics(self.focal_px, self.centre_px, self.aspect)

    @cached_property
    def centres(self) -> Array:
        aim = np.array([0, 0, -np.tan(self.attitude[0])])
        return aim + np.exp(self._sway[:, 1:2]) * ((np.array([1, 0, 0]) - aim) @ self._turns)

    @cached_property
    def rotations(self) -> Array:
        """(V, 3, 3), from the table's frame to each camera's."""
        attitudes = self.attitude + np.outer(self._sway[:, 2], [1, 0, 0])
        return Rotation.from_euler("xyz", attitudes).as_matrix() @ FACING_THE_AXIS @ self._turns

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
        sway = np.empty(0) if self.sway is None else self.sway.ravel()
        return np.r_[np.log(self.focal_px), self.attitude, self.angles[1:], sway]

    def with_parameters(self, values: Array) -> "Turntable":
        camera, angles, sway = np.split(values, [4, 3 + len(self.angles)])
        return replace(
            self,
            focal_px=float(np.exp(camera[0])),
            attitude=camera[1:],
            angles=np.r_[0, angles],
            sway=None if self.sway is None else sway.reshape(self.sway.shape),
        )

    @property
    def _sway(self) -> Array:
        return np.zeros((len(self.angles), 3)) if self.sway is None else self.sway

    @cached_property
    def _turns(self) -> Array:
        """(V, 3, 3), from the table's frame to one in which the camera is back at its start."""
        return np.asarray(
            Rotation.from_euler("zy", np.c_[-self.angles, self._sway[:, 0]]).as_matrix()
        )
