"""Find a car's wheel rims as ellipses (Ramnath et al., section 6.2).

The rim is the outer lip, where the wheel's metal meets the darker tyre.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from carsite.vision.arrays import Array, Image, Mask
from carsite.vision.box import Box
from carsite.vision.edges import find_edges, gradients
from carsite.vision.ellipse_search import distinct, snap, vote
from carsite.vision.ellipses import Ellipse, homogeneous, outer_bitangents, unit_circle
from carsite.vision.images import Crop, Picture
from carsite.vision.lazy import lazy

CAR_HEIGHT_PX = 200  # the search scale, at which the smallest rims are 22 px tall
MIN_CAR_PX = 40  # on a smaller car, a rim is a blob
MAX_BOX_ASPECT = 8  # longer than a stretched limousine
ROOF_SHARE = 0.25  # of the box's height: no wheel is that high
RIM_RADII = np.geomspace(
    0.055, 0.27, 14
)  # in box heights, from a van's far wheel to a coupé's near
RIM_ASPECTS = (0.22, 0.31, 0.42, 0.54, 0.68, 0.84, 1.0)
RIM_TILTS_DEG = (-12, 0, 12)
SHAPES = np.array(
    [
        Ellipse(np.zeros(2), (radius, radius * aspect), np.radians(90 + tilt)).stretch
        for radius, aspect in product(RIM_RADII * CAR_HEIGHT_PX, RIM_ASPECTS)
        for tilt in (RIM_TILTS_DEG if aspect < 0.7 else [0])  # a near circle has no tilt to try
    ]
)
MIN_VOTE_SHARE = 0.3
MAX_STARTS = 60
SAME_START = 0.12  # radii; starts this close would snap to the same edge
MIN_CHAIN_PX = 5  # spokes break a rim's edge into short arcs
BLUR_PX = 0.7  # a lip is a thin line, which more blur would push outward
SEARCH_REACHES = np.array([0.16, 0.12, 0.08, 0.05])  # radii
POLISH_REACHES = np.array([0.05, 0.04, 0.03])
POLISH_RADIUS_PX = 64  # finer detail is tyre lettering and kerb marks

MAX_RIMS = 5  # the two wheels, and lamps or badges that may outscore them
NUDGES = np.array(  # each side pulled in and pushed out, then the whole shrunk and grown
    [[[1 + n, 0, side * n], [0, 1, 0], [0, 0, 1]] for n in (-0.12, 0.12) for side in (-1, 1)]
    + [[[1, 0, 0], [0, 1 + n, side * n], [0, 0, 1]] for n in (-0.1, 0.1) for side in (-1, 1)]
    + [np.diag([growth, growth, 1]) for growth in (0.84, 1, 1.12, 1.25)]
)

CLEAR_GRADIENT = 5.0  # grey levels a pixel at which an edge earns half marks
TYRE_RADII = (1.12, 1.2)  # in rim radii: on the sidewall of even a low-profile tyre
INSIDE_RADII = (0.87, 0.92)  # on the spokes' tips, or on the rubber within a whitewall
RING_SAMPLES = 24
MOST = 0.75  # of a ring; a wing or a kerb may hide the rest
RUBBER_LEVELS = 25  # grey levels by which one sidewall varies
WHITEWALL_PENALTY = 0.15  # it then loses to the rim within it, but a black wheel's lip still counts
ROUGH_LEVELS = 80  # grey levels between neighbouring tyre samples that would cancel a perfect lip
MAX_TYRE_LEVEL = 130  # a dusty tyre in the sun
LIP_MARGIN = 0.05  # an outer ring that scores this near to the best one is the lip
MIN_ASPECT = 0.13  # any bright streak fits a thinner ellipse
MIN_SCORE = 0.45  # about two thirds of a lip
MIN_NEAR_SCORE = 0.56  # for the nearer wheel, which has no other to vouch for it
MIN_NEAR_RADIUS = 0.075  # box heights; fog lamps and badges are smaller
MIN_NEAR_BOTTOM = 0.75  # box heights below the roof
WHEELBASE_RADII = (8, 20)  # from a city car on large rims to a long pickup on small ones
MAX_SIZE_RATIO = 2.2  # of the near rim to the far one, through a wide lens
MAX_SLOPE_DEG = 40

CORNERS = np.array(
    [[[-1.0, 1], [-1, -1]], [[1, 1], [1, -1]]]
)  # [wheel, top or bottom, right and up]


@dataclass(frozen=True, eq=False)
class WheelPair:
    """The two rims on one side of a car, named for where they lie in the picture."""

    left: Ellipse
    right: Ellipse

    @lazy
    def points(self) -> Array:
        """Where the outer bitangents touch the rims: (2, 2, 2) as [wheel, top or bottom, xy]."""
        return outer_bitangents(self.left, self.right)[1]

    @lazy
    def homography(self) -> Array:
        """The (3, 3) map from `CORNERS` to `points`.

        Its first two columns are the vanishing points of the car's length and of the vertical.
        """
        return cv2.findHomography(CORNERS.reshape(4, 2), self.points.reshape(4, 2))[0]

    @property
    def wheelbase_radii(self) -> Array:
        """The wheelbase in rim radii (2,) that would make each rim in turn a circle."""
        flatten = np.linalg.inv(self.homography)
        return np.array([2 / rim.warped(flatten).stretch[0, 0] for rim in (self.left, self.right)])

    def warped(self, affine: Array) -> "WheelPair":
        """The pair after a (3, 3) map of the picture, which may mirror it."""
        return WheelPair(*_left_to_right([self.left.warped(affine), self.right.warped(affine)]))


class _Rim(NamedTuple):
    ellipse: Ellipse
    score: float


def find_wheels(image: Image, box: Box, mask: Mask | None = None) -> list[Ellipse]:
    """The rims on the visible side of the car in `box`: none, one, or two from left to right.

    `mask` is the car's silhouette at the size of `image`.
    """
    picture = Picture.of(image)
    box = box.intersection(picture.box)
    if min(box.width, box.height) < MIN_CAR_PX or box.width > MAX_BOX_ASPECT * box.height:
        return []
    below_roof = box.padded(0.03)._replace(top=box.top + ROOF_SHARE * box.height)
    scale = CAR_HEIGHT_PX / box.height
    rims = _find_rims(_scaled_crop(picture, below_roof, scale))
    on_car = [rim for rim in rims if mask is None or _lies_on(mask, rim.ellipse)]
    return _left_to_right([_polish(picture, rim, scale) for rim in _choose_wheels(on_car, box)])


def find_wheel_pair(image: Image, box: Box, mask: Mask | None = None) -> WheelPair | None:
    """Both rims of one side, or None where the picture does not show them clearly."""
    wheels = find_wheels(image, box, mask)
    return WheelPair(*wheels) if len(wheels) == 2 else None


def _left_to_right(wheels: list[Ellipse]) -> list[Ellipse]:
    return sorted(wheels, key=lambda wheel: wheel.centre[0])


def _scaled_crop(picture: Picture, box: Box, scale: float) -> Crop:
    box = box.intersection(picture.box)
    return picture.crop(box, (max(round(box.width * scale), 1), max(round(box.height * scale), 1)))


def _in_picture(fit: Array, crop: Crop) -> Ellipse:
    return Ellipse.from_stretch(fit[:, 2], fit[:, :2]).warped(np.linalg.inv(crop.from_upload))


def _find_rims(crop: Crop) -> list[_Rim]:
    """The few most rim-like ellipses, each in a place of its own."""
    edges = find_edges(crop.pixels, MIN_CHAIN_PX)
    if not len(edges.points):
        return []
    starts, shares = vote(edges.points, -edges.normals, SHAPES, MIN_VOTE_SHARE)
    # Chance fills the few cells round a small ellipse more easily than those round a large one.
    starts = starts[np.argsort(-shares * starts[:, 1, 1] ** 0.3)]
    field = gradients(crop.pixels, BLUR_PX)
    fits, scores = _fit(crop.pixels, field, distinct(starts, SAME_START, MAX_STARTS))
    rims = []
    for fit in distinct(fits[np.argsort(-scores)], 1.0, MAX_RIMS):
        rings, ring_scores = _fit(crop.pixels, field, fit @ NUDGES)
        areas = np.linalg.det(rings[..., :2]) * (ring_scores >= ring_scores.max() - LIP_MARGIN)
        if ring_scores.max() >= MIN_SCORE:
            rims.append(_Rim(_in_picture(rings[areas.argmax()], crop), ring_scores.max()))
    return rims


def _fit(image: Image, field: tuple[Array, Array], starts: Array) -> tuple[Array, Array]:
    """Snap ellipses to edges. A score of 1 is a sharp lip all round, inside a dark, even tyre."""
    fits, strengths = snap(*field, starts, SEARCH_REACHES)
    inside, tyre = (_darkest_at(image, fits, radii) for radii in (INSIDE_RADII, TYRE_RADII))
    lip = (strengths / (strengths + CLEAR_GRADIENT)).mean(axis=1)
    roughness = np.abs(tyre - np.roll(tyre, 1, axis=1)).mean(axis=1) / ROUGH_LEVELS
    is_whitewall = (inside < tyre + RUBBER_LEVELS).mean(axis=1) > MOST
    is_dark = (tyre < MAX_TYRE_LEVEL).mean(axis=1) > MOST
    is_open = np.linalg.det(fits[..., :2]) > MIN_ASPECT * fits[:, 1, 1] ** 2
    return fits, (lip - roughness - WHITEWALL_PENALTY * is_whitewall) * is_dark * is_open


def _darkest_at(image: Image, fits: Array, radii: tuple[float, ...]) -> Array:
    """The lowest level on any of these rings, as [fit, direction]: lettering drops out."""
    rings = homogeneous(np.multiply.outer(radii, unit_circle(RING_SAMPLES)))
    colours = _look_up(image, np.einsum("eij,rsj->ersi", fits, rings))
    return colours.max(axis=-1).min(axis=1).astype(int)


def _lies_on(mask: Mask, ellipse: Ellipse) -> bool:
    return bool(_look_up(mask, ellipse.outline()).mean() > MOST)


def _look_up(grid: Array, pixels: Array) -> Array:
    x, y = np.moveaxis(pixels.round().astype(int), -1, 0)
    return grid[y.clip(0, grid.shape[0] - 1), x.clip(0, grid.shape[1] - 1)]


def _choose_wheels(rims: list[_Rim], box: Box) -> list[Ellipse]:
    """The best two rims that could be one side's wheels, or else the best nearer wheel."""
    nearer = [rim for rim in rims if _could_be_nearer_wheel(rim, box)]
    pairs = [[a, b] for a, b in product(nearer, rims) if _could_be_pair(a.ellipse, b.ellipse)]
    choices = pairs or [[rim] for rim in nearer] or [[]]
    return [rim.ellipse for rim in max(choices, key=lambda both: sum(rim.score for rim in both))]


def _could_be_nearer_wheel(rim: _Rim, box: Box) -> bool:
    radius = rim.ellipse.stretch[1, 1]
    return bool(
        rim.score >= MIN_NEAR_SCORE
        and radius >= MIN_NEAR_RADIUS * box.height
        and rim.ellipse.centre[1] + radius >= box.top + MIN_NEAR_BOTTOM * box.height
    )


def _could_be_pair(first: Ellipse, second: Ellipse) -> bool:
    across, down = np.abs(second.centre - first.centre)
    sizes = first.stretch[1, 1], second.stretch[1, 1]
    # Each rim measures the gap in its own foreshortened radii, and perspective cancels in their
    # geometric mean. A steered wheel looks rounder or thinner, so either one may vouch instead.
    gaps = first.radius_of(second.centre), second.radius_of(first.centre)
    return bool(
        across > sum(sizes)
        and np.degrees(np.arctan2(down, across)) < MAX_SLOPE_DEG
        and max(sizes) < MAX_SIZE_RATIO * min(sizes)
        and max(gaps) > WHEELBASE_RADII[0]
        and min(gaps) < WHEELBASE_RADII[1]
    )


def _polish(picture: Picture, ellipse: Ellipse, search_scale: float) -> Ellipse:
    """Fit again on the picture's own detail, which the search scale may have dropped."""
    scale = max(min(POLISH_RADIUS_PX / ellipse.axes[0], 1), search_scale)
    around = Box(*ellipse.centre - ellipse.axes[0], *ellipse.centre + ellipse.axes[0])
    crop = _scaled_crop(picture, around.padded(0.15), scale)
    start = ellipse.warped(crop.from_upload).from_circle[None, :2]
    (fit,), _ = snap(*gradients(crop.pixels, BLUR_PX), start, POLISH_REACHES)
    return _in_picture(fit, crop)
