"""One car in a photo, prepared once for all the models that will be laid over it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from carsite.vision.arrays import Array
from carsite.vision.box import Box
from carsite.vision.camera import Camera
from carsite.vision.description import Description, centred, layout
from carsite.vision.edges import Edges, find_edges, nearest_point_map
from carsite.vision.images import Crop, Picture, size_for_area, transform
from carsite.vision.lazy import lazy
from carsite.vision.parallel import in_parallel
from carsite.vision.wheels import WheelPair, find_wheel_pair
from recognition.matching.chamfer import EdgeField
from recognition.matching.template import Template
from recognition.matching.wheel_pose import poses_without_model

CROP_AREA_PX = 170_000
CROP_MARGIN = 0.07  # the detector's box may cut the car
MIN_CHAIN_PX = 8
MIN_EDGE_POINTS = 200
FALLBACK_FOCAL = 1.2  # in widths of the car's box, where the wheels leave the lens open
OFF_CENTRE = 0.5  # of the car's width


@dataclass(frozen=True, eq=False)
class Scene:
    """Pixels are the working crop's, unless they are said to be the photo's."""

    picture: Picture
    box: Box  # in the photo's pixels
    description: Description

    @lazy
    def crop(self) -> Crop:
        around = self.box.padded(CROP_MARGIN)
        seen = around.intersection(self.picture.box)
        # The car keeps its scale whether or not the photo has room for the margin.
        return self.picture.crop(seen, size_for_area(seen, CROP_AREA_PX * seen.area / around.area))

    @lazy
    def edges(self) -> Edges:
        return find_edges(self.crop.pixels, MIN_CHAIN_PX)

    @property
    def has_edges(self) -> bool:
        return len(self.edges.points) >= MIN_EDGE_POINTS

    @lazy
    def field(self) -> EdgeField:
        """Needs at least one edge."""
        return EdgeField(
            nearest_point_map(self.edges.points, self.crop.size),
            self.edges.points,
            self.edges.normals,
        )

    @property
    def edge_map(self) -> Crop:
        """255 on an edge, and 0 elsewhere."""
        pixels = np.zeros(self.crop.size[::-1], np.uint8)
        columns, rows = np.rint(self.edges.points).astype(int).T
        pixels[rows, columns] = 255
        return Crop(pixels, self.crop.box)

    def prepare(self) -> None:
        """Work out what every alignment needs, before several threads each would."""
        in_parallel(partial(getattr, self), ["field", "layout"])

    @lazy
    def car_box(self) -> Box:
        return Box(*transform(self.crop.from_upload, np.reshape(self.box, (2, 2))).ravel())

    @lazy
    def wheels(self) -> WheelPair | None:
        return find_wheel_pair(self.crop.pixels, self.car_box)

    @property
    def lens(self) -> tuple[Array, float]:
        """A principal point, and a focal length to fall back on."""
        return self.principal_points[0], FALLBACK_FOCAL * self.car_box.width

    @lazy
    def typical_cameras(self) -> list[Camera]:
        """What the wheels say of a typical car of length 1."""
        return poses_without_model(self.wheels, 1.0, *self.lens) if self.wheels else []

    @lazy
    def patch_pixels(self) -> Array:
        """(rows, columns, 2)"""
        return transform(self.crop.from_upload, self.description.pixels)

    @lazy
    def part_tokens(self) -> Array:
        """(rows * columns, D)"""
        return centred(np.concatenate(self.description.tokens))

    @lazy
    def layout(self) -> Array:
        return layout(self.part_tokens, self.patch_pixels.reshape(-1, 2))

    def part_cosines(self, view: Template) -> Array:
        """(P, rows * columns): between a frame's patches and the photo's."""
        if view not in self._cosines:
            self._cosines[view] = centred(view.tokens) @ self.part_tokens.T
        return self._cosines[view]

    @lazy
    def _cosines(self) -> dict[Template, Array]:
        return {}

    @lazy
    def principal_points(self) -> list[Array]:
        """The photo's centre; and the car's too if that is far off, as the photo may be a crop."""
        middle = transform(self.crop.from_upload, (np.array(self.picture.size) - 1) / 2)
        car = np.reshape(self.car_box, (2, 2)).mean(axis=0)
        far_off = np.linalg.norm(car - middle) > OFF_CENTRE * self.car_box.width
        return [middle, car] if far_off else [middle]
