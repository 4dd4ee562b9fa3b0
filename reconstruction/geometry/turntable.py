"""One camera, and a table angle for each frame."""

from dataclasses import dataclass, replace

import numpy as np

from carsite.vision.arrays import Array
from carsite.vision.camera import Camera, intrinsics
from carsite.vision.lazy import lazy

FACING_THE_AXIS = np.array([[0.0, 1, 0], [0, 0, -1], [-1, 0, 0]])  # upright, from (1, 0, 0)
IDENTITY = np.eye(3)
GENERATORS = np.cross(IDENTITY, IDENTITY[:, None])  # the cross-product matrix of each axis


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

    @lazy
    def K(self) -> Array:
        return intrinsics(self.focal_px, self.centre_px, self.aspect)

    @lazy
    def centres(self) -> Array:
        aim = np.array([0, 0, -np.tan(self.attitude[0])])
        return aim + np.exp(self._sway[:, 1:2]) * ((np.array([1, 0, 0]) - aim) @ self._turns)

    @lazy
    def rotations(self) -> Array:
        """(V, 3, 3), from the table's frame to each camera's."""
        pitch, pan, roll = self.attitude
        attitudes = _about(2, roll) @ _about(1, pan) @ _about(0, pitch + self._sway[:, 2])
        return attitudes @ FACING_THE_AXIS @ self._turns

    @lazy
    def to_rays(self) -> Array:
        """(V, 3, 3), from homogeneous pixels to directions in the table's frame."""
        return self.rotations.transpose(0, 2, 1) @ np.linalg.inv(self.K)

    def rays(self, frames: Array, pixels: Array) -> Array:
        """(..., 3): the directions of pixels (..., 2), each in its own frame (...)."""
        to_rays = self.to_rays[frames]
        return (
            to_rays[..., 0] * pixels[..., :1] + to_rays[..., 1] * pixels[..., 1:] + to_rays[..., 2]
        )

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

    @lazy
    def _turns(self) -> Array:
        """(V, 3, 3), from the table's frame to one in which the camera is back at its start."""
        return _about(1, self._sway[:, 0]) @ _about(2, -self.angles)


def _about(axis: int, angles: Array) -> Array:
    """(..., 3, 3) rotations about one axis. A fit needs thousands, for which scipy is slow."""
    turn, angles = GENERATORS[axis], np.asarray(angles)[..., None, None]
    return IDENTITY + np.sin(angles) * turn + (1 - np.cos(angles)) * (turn @ turn)
