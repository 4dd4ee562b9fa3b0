"""One frame's edges on the car, as chains of rays ready to be given depth."""

from dataclasses import dataclass

import numpy as np

from carsite.vision.arrays import Array, Image, Mask
from carsite.vision.camera import Camera
from carsite.vision.edges import Edges, find_edges, nearest_point_map
from carsite.vision.lazy import lazy
from reconstruction.geometry import chains
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.hull import signed_distance_px
from reconstruction.geometry.volume import Volume

OUTLINE_PX = 3.0  # an edge this near to the mask's border is the car's outline
SPACING = 2  # edge points for each curve point
MIN_POINTS = 6
HULL_STIFFNESS = 300.0  # irons out the hull's creases over some ten points
OFF_CAR, SURFACE, OUTLINE = range(3)


@dataclass(frozen=True, eq=False)
class Trace:
    camera: Camera  # from the car frame to the working crop
    edges: Edges  # all of the crop's, for other views to match against
    nearest_edge: Array  # (height, width) indices into `edges`
    chosen: Array  # (N,) indices into `edges` of the curve points
    bounds: Array
    on_outline: Mask  # (N,)

    @lazy
    def pixels(self) -> Array:
        return self.edges.points[self.chosen].astype(float)

    @lazy
    def rays(self) -> Array:
        return self.camera.rays(self.pixels)

    @lazy
    def spans(self) -> tuple[Array, Array]:
        """For each curve point, the two that tell its direction."""
        return chains.window(self.bounds, 2)

    def points(self, ranges: Array) -> Array:
        return self.camera.centre + ranges[:, None] * self.rays

    def ranges_on(self, surface: Volume) -> Array:
        """Back-project the curve points onto a surface."""
        ranges = surface.cast(self.camera, self.pixels)[0]
        ranges[self.on_outline] = surface.graze(self.camera, self.pixels[self.on_outline])
        return chains.smooth(
            ranges, np.where(self.on_outline, 0.02, 1.0), self.bounds, HULL_STIFFNESS
        )


def trace_edges(image: Image, mask: Mask, camera: Camera) -> Trace:
    edges = find_edges(image)
    if not len(edges.points):
        raise SequenceError("A frame shows no edges at all. Upload sharp, well-lit frames.")
    columns, rows = np.rint(edges.points).astype(int).T
    outside_px = signed_distance_px(mask)[rows, columns]
    at_border = chains.running_mean(outside_px > -OUTLINE_PX, edges.bounds, 4) > 0.5
    kinds = np.where(outside_px > OUTLINE_PX, OFF_CAR, np.where(at_border, OUTLINE, SURFACE))
    spaced = np.arange(0, len(kinds), SPACING)
    kept, bounds = chains.stretches(kinds[spaced], -(-edges.bounds // SPACING), MIN_POINTS)
    nearest = nearest_point_map(edges.points, (mask.shape[1], mask.shape[0]))
    return Trace(camera, edges, nearest, spaced[kept], bounds, kinds[spaced[kept]] == OUTLINE)
