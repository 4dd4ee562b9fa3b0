"""One picture of a sample car, with the truth behind each pixel."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from carsite.vision.arrays import Array, Mask
from carsite.vision.box import Box
from carsite.vision.camera import Camera
from carsite.vision.images import Picture, box_to_grid, resize
from reconstruction.samples.body import surface_of
from reconstruction.samples.cars import Car
from reconstruction.samples.livery import Part, sheets_of
from reconstruction.samples.raster import rasterise, shade
from reconstruction.samples.scenery import Background, backdrop

SAMPLES_ACROSS = 2  # a pixel is the mean of a square of samples this wide, which smooths edges
FINISHES = {  # red, green, blue and gloss; strip lamps show where the gloss is 1 or more
    Part.GLASS: (20, 32, 46, 1.1),
    Part.PLASTIC: (40, 41, 44, 0.3),
    Part.CAVITY: (14, 14, 16, 0),
    Part.TYRE: (44, 44, 46, 0.1),
    Part.ALLOY: (280, 283, 290, 0.8),  # above 255, as bare metal outshines white paint
    Part.HEADLAMP: (205, 226, 250, 0.4),  # bluish, to stand out from a white background
    Part.TAIL_LAMP: (215, 14, 22, 0.8),
    Part.INDICATOR: (270, 225, 200, 0.8),
    Part.PLATE: (270, 270, 260, 0.1),
    Part.SLAT: (78, 80, 86, 0.3),
}


@dataclass(frozen=True, eq=False)
class SampleView:
    """The picture and the truth are each drawn when first asked for."""

    car: Car
    camera: Camera
    size: tuple[int, int]
    background: Background
    reflections: bool
    lights_deg: float
    seed: int

    @cached_property
    def picture(self) -> Picture:
        _, colours, _, _ = self._draw(SAMPLES_ACROSS)
        layer = resize(colours, self.size)
        scene = backdrop(self.background, self.car.shape, self.camera, self.size, self.seed)
        clear = cv2.cvtColor(255 - layer[..., 3], cv2.COLOR_GRAY2RGB)
        behind = cv2.multiply(scene, clear, scale=1 / 255)
        pixels: Array = cv2.add(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), behind)
        return Picture.of(pixels)

    @property
    def silhouette(self) -> Mask:
        return self._truth[0] > 0

    @property
    def box(self) -> Box:
        return Box.around(self.silhouette)

    @property
    def depth(self) -> Array:
        """(height, width) distance along the optical axis; NaN off the car."""
        return 1 / np.where(self.silhouette, self._truth[0], np.nan)

    @property
    def points(self) -> Array:
        """(height, width, 3): the point of the car that each pixel sees; NaN off the car."""
        rays = self.camera.rays(np.dstack(np.meshgrid(*map(np.arange, self.size))))
        return self.camera.centre + rays * (self.depth / (rays @ self.camera.R[2]))[..., None]

    @property
    def parts(self) -> Array:
        """(height, width) values of `Part`, where `silhouette` is set."""
        return self._truth[1]

    @property
    def edges(self) -> Mask:
        """The pixels on either side of a border between two parts: the true curves."""
        return _borders(self.parts, self.silhouette)

    @property
    def streaks(self) -> Mask:
        """The pixels that mirror a strip lamp: the planted reflections."""
        return self._truth[2]

    @property
    def streak_edges(self) -> Mask:
        """The pixels on either side of a streak's border, except true edges: the false curves."""
        return _borders(self.streaks, self.silhouette) & ~self.edges

    @cached_property
    def _truth(self) -> tuple[Array, Array, Mask]:
        nearness, _, parts, streaks = self._draw(1)
        return nearness, parts, streaks

    def _draw(self, across: int) -> tuple[Array, Array, Array, Mask]:
        size = (across * self.size[0], across * self.size[1])
        camera = self.camera.warped(box_to_grid(Box(0, 0, *self.size), size))
        surface = surface_of(self.car.shape)
        pixels, depths = camera.project(surface.vertices), camera.depth(surface.vertices)
        nearness, facing = rasterise(pixels, depths, surface.normals, surface.faces, *size)
        colours, parts, streaks = shade(
            nearness,
            facing,
            camera.R.T @ np.linalg.inv(camera.K),
            camera.centre,
            sheets_of(self.car.shape, self.car.trim),
            _finishes(self.car),
            Rotation.from_euler("z", -self.lights_deg, degrees=True).as_matrix(),
            self.reflections,
        )
        return nearness, colours, parts, streaks


def render_view(
    car: Car,
    camera: Camera,
    size: tuple[int, int] = (960, 640),
    *,
    background: Background = "plain",
    reflections: bool = False,
    lights_deg: float | None = None,
    seed: int = 0,
) -> SampleView:
    """See a car through any camera.

    The lamps stand round the azimuth `lights_deg`. Left out, they follow the camera, as they do
    when the car turns in a studio. `seed` varies the outdoor scene.
    """
    lights_deg = camera.azimuth_deg if lights_deg is None else lights_deg
    return SampleView(car, camera, size, background, reflections, lights_deg, seed)


def _finishes(car: Car) -> Array:
    finishes = np.array([{Part.PAINT: (*car.paint, 1), **FINISHES}[part] for part in Part], float)
    finishes[:, :3] = (finishes[:, :3] / 255) ** 2  # the shader's gamma is 2
    return finishes


def _borders(labels: Array, within: Mask) -> Mask:
    borders = np.zeros_like(within)
    for before, after in (np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:]):
        differs = (labels[before] != labels[after]) & within[before] & within[after]
        borders[before] |= differs
        borders[after] |= differs
    return borders
