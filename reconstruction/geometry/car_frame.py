"""Place the car frame: x forward, y left, z up, length 1, origin on the ground under the centre."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from carsite.vision.arrays import Array, Mask
from carsite.vision.camera import Camera
from carsite.vision.prompts import likeness
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.hull import carve_hull
from reconstruction.geometry.rims import long_axis

ROUGH_VOXELS = 96
SEARCH_MARGIN = 1.15
MAX_WHEEL_SKEW_DEG = 6  # wheels that disagree with the body by more were misread


@dataclass(frozen=True, eq=False)
class CarFrame:
    """A point X of the table's frame lies at `scale * rotation @ (X - origin)`."""

    rotation: Array
    origin: Array
    scale: float
    extent: Array  # (3,) the car's length (1), width and height

    def points(self, points: Array) -> Array:
        return self.scale * (points - self.origin) @ self.rotation.T

    def camera(self, camera: Camera) -> Camera:
        return camera.in_frame(self.rotation, self.origin, self.scale)

    def turned_round(self) -> "CarFrame":
        return replace(self, rotation=np.diag([-1.0, -1, 1]) @ self.rotation)

    def corners(self, margin: float) -> Array:
        """(2, 3): a box round the car."""
        return self.extent * [[-0.5, -0.5, 0], [0.5, 0.5, 1]] + [[-margin], [margin]]


def place_car(
    masks: Sequence[Mask], cameras: Sequence[Camera], ground_z: float, rims: Array
) -> CarFrame:
    """The frame, from cameras in the table's. Either end may be taken for the front."""
    corners = _search_box(masks, cameras, ground_z)
    rough = carve_hull(masks, cameras, corners, ROUGH_VOXELS, ground_z).solid
    if len(body := rough.inside_points) < ROUGH_VOXELS:
        raise SequenceError("The silhouettes share no solid. Upload one full turn of one car.")
    forward = _long_axis(body, rims)
    rotation = Rotation.from_euler("z", -np.arctan2(forward[1], forward[0])).as_matrix()
    skin = rough.mesh().vertices @ rotation.T
    low, high = skin.min(axis=0), skin.max(axis=0)
    origin = rotation.T @ np.r_[(low + high)[:2] / 2, ground_z]
    extent = np.r_[(high - low)[:2], high[2] - ground_z]
    return CarFrame(rotation, origin, float(1 / extent[0]), extent / extent[0])


def facing_forward(frame: CarFrame, cameras: Sequence[Camera], vectors: Array) -> CarFrame:
    """Turn the frame round unless the views that look most like a car's front lie ahead."""
    ahead = np.cos(np.radians([frame.camera(camera).azimuth_deg for camera in cameras]))
    frontal = likeness(vectors, "front") - likeness(vectors, "rear")
    return frame if ahead @ (frontal - frontal.mean()) > 0 else frame.turned_round()


def _long_axis(body: Array, rims: Array) -> Array:
    of_body = np.linalg.eigh(np.cov(body[:, :2].T))[1][:, 1]
    of_wheels = long_axis(rims)
    if of_wheels is None or abs(of_wheels[:2] @ of_body) < np.cos(np.radians(MAX_WHEEL_SKEW_DEG)):
        return of_body
    return of_wheels[:2]


def _search_box(masks: Sequence[Mask], cameras: Sequence[Camera], ground_z: float) -> Array:
    """The car lies no further from the axis than the widest ray passes, and is lower than long."""
    reach = 0.0
    for mask, camera in zip(masks, cameras, strict=True):
        rays = camera.rays(np.argwhere(mask[::4, ::4])[:, ::-1] * 4.0)
        passes = np.cross(camera.centre, rays)[:, 2] / np.hypot(rays[:, 0], rays[:, 1])
        reach = max(reach, SEARCH_MARGIN * np.abs(passes).max(initial=0))
    return np.array(
        [[-reach, -reach, ground_z - 0.05 * reach], [reach, reach, ground_z + 1.5 * reach]]
    )
