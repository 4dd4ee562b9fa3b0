"""A build's views, prepared for matching. The car's length is 1 here, whatever the build's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from carsite.vision.arrays import Array, Mask, unit
from carsite.vision.camera import Camera
from carsite.vision.description import centred, layout
from carsite.vision.lazy import lazy
from recognition.matching.plates import find_plates, on_plates
from reconstruction.geometry import chains
from reconstruction.geometry.model import CurveModel, Curves, Patches

ALIGNED_POINTS = 700  # more slow the fit and do not sharpen it
SPOKE_RADII = 0.9  # of the rim; what lies within differs from car to car of one model


@dataclass(frozen=True, eq=False)
class Template:
    """What one frame shows of the car."""

    index: int
    name: str
    camera: Camera
    points: Array  # (N, 3)
    tangents: Array  # (N, 3) unit
    bounds: Array
    tokens: Array  # (P, D), as the build has them
    patch_points: Array  # (P, 3)

    @lazy
    def sparse(self) -> tuple[Array, Array]:
        """The points and tangents that alignment uses."""
        stride = len(self.points) // ALIGNED_POINTS + 1
        return self.points[::stride].copy(), self.tangents[::stride].copy()


class _Source(NamedTuple):
    """As much of a view as matching needs. Its silhouette would take as much memory again."""

    name: str
    camera: Camera
    curves: Curves
    patches: Patches


class Templates:
    """All the views of one build."""

    def __init__(self, model: CurveModel) -> None:
        self.length = model.length
        self.rims = model.rims / model.length
        self._sources = [_Source(v.name, v.camera, v.curves, v.patches) for v in model.views]
        self._plates = find_plates(model)
        self._azimuths = np.array([view.camera.azimuth_deg for view in model.views])
        self._prepared: dict[int, Template] = {}

    def __len__(self) -> int:
        return len(self._azimuths)

    def __getitem__(self, index: int) -> Template:
        if index not in self._prepared:
            self._prepared[index] = self._prepare(int(index))
        return self._prepared[index]

    def nearest(self, camera: Camera, count: int = 1) -> list[Template]:
        """The views nearest in azimuth, nearest first."""
        apart = np.abs((self._azimuths - camera.azimuth_deg + 180) % 360 - 180)
        return [self[index] for index in np.argsort(apart)[:count]]

    def likest(self, seen: Array, count: int) -> list[Template]:
        """The views whose parts are laid out most like a photo's, likest first."""
        return [self[index] for index in np.argsort(-self._layouts @ seen)[:count]]

    @lazy
    def _layouts(self) -> Array:
        return np.array(
            [
                layout(centred(patches.tokens), camera.project(patches.points))
                for _, camera, _, patches in self._sources
            ]
        )

    def _prepare(self, index: int) -> Template:
        name, camera, curves, patches = self._sources[index]
        camera = camera.in_frame(np.eye(3), np.zeros(3), 1 / self.length)
        points = curves.points.astype(float) / self.length
        variable = _on_spokes(points, camera, self.rims) | on_plates(points, self._plates)
        kept, bounds = chains.stretches(~variable, curves.bounds, 3)
        tangents = unit(chains.differences(points[kept], bounds, 2))
        patch_points = patches.points.astype(float) / self.length
        return Template(
            index, name, camera, points[kept], tangents, bounds, patches.tokens, patch_points
        )


def _on_spokes(points: Array, camera: Camera, rims: Array) -> Mask:
    """Whether the ray to each point passes through the face of a wheel on the camera's side."""
    rays, inside = points - camera.centre, np.zeros(len(points), bool)
    for top, bottom in [*rims, *rims * [1, -1, 1]]:
        hub, radius = (top + bottom) / 2, np.linalg.norm(top - bottom) / 2
        if camera.centre[1] / hub[1] > 1.5:
            crossing = camera.centre + rays * ((hub[1] - camera.centre[1]) / rays[:, 1:2])
            inside |= np.linalg.norm(crossing - hub, axis=1) < SPOKE_RADII * radius
    return inside
