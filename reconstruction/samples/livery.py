"""Which part of the car each point of its surface is.

Parts are drawn on four flat sheets, like a draughtsman's views, and projected onto the body. So a
part's outline is a true 3D curve, the same from every camera. Both sides of the car are alike.
"""

from enum import IntEnum
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from carsite.vision.arrays import Array, unit
from reconstruction.samples import body
from reconstruction.samples.cars import Shape, Trim

SHEET_PX = 2048  # per car length: finer than any picture's pixels
SIDE, FRONT, REAR, TOP = range(4)  # their axes are (x, z), (y, z), (y, z) and (x, y)
SEAM_WIDTH = 0.0022  # wider than on a real car, so that a seam fills a pixel
PLATE_MARKS = 3  # on each half of a plate


class Part(IntEnum):
    PAINT = 0
    GLASS = 1
    PLASTIC = 2
    CAVITY = 3
    TYRE = 4
    ALLOY = 5
    HEADLAMP = 6
    TAIL_LAMP = 7
    INDICATOR = 8
    PLATE = 9
    SLAT = 10


@lru_cache(maxsize=8)
def sheets_of(shape: Shape, trim: Trim) -> Array:
    """(4, rows, columns) parts. A point (u, v) is at column (u + 0.5) and row v times SHEET_PX."""
    sheets = np.zeros((4, SHEET_PX // 2, SHEET_PX + 1), np.uint8)
    side, front, rear, top = map(_Sheet, sheets)
    _draw_doors(side, shape, trim)
    _draw_side_windows(side, shape, trim)
    for axle in shape.axles:
        _draw_wheel(side, axle, shape, trim)
    _draw_screen(front, shape, shape.belt + 0.008)
    _draw_screen(rear, shape, shape.belt + 0.032)
    _draw_face(front, shape, trim)
    _draw_tail(rear, shape, trim)
    _draw_lids(top, shape)
    return sheets


class _Sheet:
    """Draws in the car's units."""

    SHIFT = 4  # OpenCV takes coordinates with this many binary places

    def __init__(self, parts: Array) -> None:
        self.parts = parts

    def grid(self) -> tuple[Array, Array]:
        rows, columns = (np.arange(n, dtype=np.float32) / SHEET_PX for n in self.parts.shape)
        return columns[None] - 0.5, rows[:, None]

    def patch(self, part: Part, corners: ArrayLike, rounding: float = 0) -> None:
        outline = _rounded(np.array(corners), rounding) if rounding else corners
        cv2.fillPoly(self.parts, [self._fixed(outline)], int(part), shift=self.SHIFT)

    def bar(self, part: Part, u: float, v: float, across: float, up: float) -> None:
        """A rounded rectangle, by its centre and half its sides."""
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (across, up) + (u, v)
        self.patch(part, corners, 0.007)

    def disc(self, part: Part, u: float, v: float, radius: float) -> None:
        self.patch(part, np.add(_on_circle(np.linspace(0, 2 * np.pi, 120), radius), (u, v)))

    def line(self, part: Part, points: ArrayLike, width: float = SEAM_WIDTH) -> None:
        thickness = round(width * SHEET_PX)
        cv2.polylines(self.parts, [self._fixed(points)], False, part, thickness, shift=self.SHIFT)

    def _fixed(self, points: ArrayLike) -> Array:
        return np.rint(np.add(points, (0.5, 0)) * SHEET_PX * 2**self.SHIFT).astype(np.int32)


def _on_circle(angles: Array, radius: ArrayLike) -> Array:
    return np.column_stack([radius * np.sin(angles), radius * np.cos(angles)])


def _rounded(corners: Array, rounding: float) -> Array:
    """A polygon with a Bézier curve across each corner."""

    def towards(shift: int) -> Array:
        edge = np.roll(corners, shift, axis=0) - corners
        return unit(edge) * np.minimum(rounding, np.linalg.norm(edge, axis=1, keepdims=True) / 2)

    t = np.linspace(0, 1, 9)[:, None, None]
    return (corners + (1 - t) ** 2 * towards(1) + t**2 * towards(-1)).swapaxes(0, 1).reshape(-1, 2)


def _draw_doors(side: _Sheet, shape: Shape, trim: Trim) -> None:
    sill = shape.clearance + 0.02
    hinge = min(shape.cabin[1] - 0.055, shape.axles[1] - shape.tyre_radius - 0.035)
    for latch in trim.pillars[:2]:
        top = float(body.belt_line(shape, latch))
        foot = max(latch + 0.008, shape.axles[0] + shape.tyre_radius + 0.04)
        back = [(latch, top + 0.01), (latch - 0.004, top - 0.04), (foot, sill + 0.04), (foot, sill)]
        front = [(hinge + 0.008, sill), (hinge + 0.012, top - 0.05), (hinge, top - 0.008)]
        is_first = latch == trim.pillars[0]
        side.line(Part.CAVITY, _rounded(np.array(back + front), 0.03)[8 : 55 if is_first else 36])
        side.line(Part.CAVITY, [(foot + 0.03, sill), (hinge - 0.03, sill)])
        side.bar(Part.CAVITY, latch + 0.038, top - 0.03, 0.019, 0.005)
        side.bar(Part.ALLOY, latch + 0.038, top - 0.0285, 0.018, 0.0035)
    side.bar(Part.PLASTIC, 0, 0, 0.6, shape.clearance + (0.026 if trim.cladding else 0.008))


def _draw_side_windows(side: _Sheet, shape: Shape, trim: Trim) -> None:
    x, z = side.grid()
    outline = body.cabin_outline(shape, x, body.cabin_half_width(shape, z), z, trim.rear_pillar)
    opening = body.common(0.008, outline + 0.014, body.belt_line(shape, x) + 0.003 - z)
    side.parts[opening < 0] = Part.PLASTIC if trim.cladding else Part.ALLOY
    side.parts[opening < -0.003] = Part.GLASS
    for pillar in trim.pillars:
        post = abs(x - pillar + 0.15 * (z - shape.belt)) < 0.009
        side.parts[post & (opening < -0.003)] = Part.CAVITY
    mirror_x, _, mirror_z = body.mirror_centre(shape)
    side.bar(Part.PLASTIC, mirror_x, mirror_z, *np.add(body.MIRROR_RADII[::2], 0.001))


def _draw_wheel(side: _Sheet, axle: float, shape: Shape, trim: Trim) -> None:
    hub, rim = (axle, shape.tyre_radius), shape.rim_radius
    arch = shape.tyre_radius + body.ARCH_GAP + 0.002
    if trim.cladding:
        side.disc(Part.PLASTIC, *hub, arch + 0.012)
    side.disc(Part.CAVITY, *hub, arch)
    side.disc(Part.TYRE, *hub, shape.tyre_radius + 0.001)
    side.disc(Part.ALLOY, *hub, rim)
    side.disc(Part.CAVITY, *hub, 0.88 * rim)
    side.disc(Part.SLAT, *hub, 0.6 * rim)  # the brake
    for angle in np.linspace(0, 2 * np.pi, trim.spokes, endpoint=False):
        corners = angle + np.array([-2.4, -0.6, 0.6, 2.4]) / trim.spokes
        side.patch(Part.ALLOY, _on_circle(corners, rim * np.array([0.2, 0.94, 0.94, 0.2])) + hub)
    side.disc(Part.ALLOY, *hub, 0.28 * rim)
    side.disc(Part.PLASTIC, *hub, 0.12 * rim)


def _draw_screen(end: _Sheet, shape: Shape, foot: float) -> None:
    heights = np.array([foot, shape.height - 0.028])
    low, high = body.cabin_half_width(shape, heights) - 0.023
    corners = [(-low, foot), (low, foot), (high, heights[1]), (-high, heights[1])]
    end.patch(Part.GLASS, corners, 0.012)


def _draw_face(front: _Sheet, shape: Shape, trim: Trim) -> None:
    brow = float(body.belt_line(shape, 0.5)) - shape.bonnet_drop - 0.006
    half_width, height = trim.grille
    middle = brow - 0.006 - height / 2
    front.bar(Part.ALLOY, 0, middle, half_width + 0.0025, height / 2 + 0.0025)
    front.bar(Part.CAVITY, 0, middle, half_width, height / 2)
    for z in np.arange(middle - height / 2 + 0.008, middle + height / 2 - 0.004, 0.009):
        front.line(Part.SLAT, [(0, z), (half_width - 0.005, z)])
    front.disc(Part.ALLOY, 0, middle, 0.008)
    _draw_headlamp(front, trim, half_width + 0.012, shape.half_width - 0.022, brow)
    lip = shape.clearance + 0.02
    intake = [(-0.1, lip), (0.1, lip), (0.085, lip + 0.026), (-0.085, lip + 0.026)]
    front.patch(Part.CAVITY, intake, 0.008)
    front.bar(Part.PLASTIC, shape.half_width - 0.058, lip + 0.018, 0.022, 0.011)
    front.disc(Part.HEADLAMP, shape.half_width - 0.06, lip + 0.018, 0.006)
    _draw_plate(front, lip + 0.028)


def _draw_headlamp(front: _Sheet, trim: Trim, inner: float, outer: float, brow: float) -> None:
    sweep, rise = {"swept": (0.012, 0.004), "square": (0, 0), "tall": (0.014, 0.02)}[trim.lamps]
    top, foot = brow - 0.002, brow - 0.028
    corners = [(inner + sweep, foot), (outer, foot + sweep / 2), (outer, top + rise)]
    outline = _rounded(np.array([*corners, (inner, top - sweep / 2)]), 0.008)
    front.patch(Part.HEADLAMP, outline)
    front.line(Part.CAVITY, [*outline, outline[0]], 0.003)
    for y in (inner + 0.025, inner + 0.046):
        front.disc(Part.SLAT, y, brow - 0.015, 0.0075)
        front.disc(Part.HEADLAMP, y, brow - 0.015, 0.004)


def _draw_tail(rear: _Sheet, shape: Shape, trim: Trim) -> None:
    across, up = {"swept": (0.05, 0.012), "square": (0.034, 0.019), "tall": (0.02, 0.028)}[
        trim.lamps
    ]
    y, z = shape.half_width - 0.032 - across, shape.belt - 0.012 - up
    bumper = body.bumper_height(shape) + 0.012
    lid = np.array([(-0.125, z), (-0.115, bumper), (0.115, bumper), (0.125, z)])
    rear.line(Part.CAVITY, _rounded(lid, 0.015)[8:28])
    rear.line(Part.CAVITY, [(0.1165, bumper + 0.013), (0.125, z), (y, z)])
    rear.bar(Part.CAVITY, y, z, across + 0.002, up + 0.002)
    rear.bar(Part.TAIL_LAMP, y, z, across, up)
    rear.bar(Part.INDICATOR, y, z - up / 3, 0.7 * across, 0.003)
    rear.disc(Part.ALLOY, 0, shape.belt - 0.016, 0.008)
    rear.bar(Part.PLASTIC, 0, shape.clearance, 0.15, 0.036)
    rear.bar(Part.ALLOY, 0.105, shape.clearance + 0.025, 0.015, 0.006)
    rear.bar(Part.CAVITY, 0.105, shape.clearance + 0.025, 0.012, 0.0035)
    _draw_plate(rear, (bumper + shape.belt - 0.024) / 2)


def _draw_plate(end: _Sheet, z: float) -> None:
    end.bar(Part.CAVITY, 0, z, 0.053, 0.0135)
    end.bar(Part.PLATE, 0, z, 0.051, 0.0115)
    for mark in range(PLATE_MARKS):
        end.bar(Part.SLAT, 0.011 + 0.0135 * mark, z, 0.0035, 0.0065)


def _draw_lids(top: _Sheet, shape: Shape) -> None:
    edge, cowl = shape.half_width - 0.045, shape.cabin[1] - 0.025
    bonnet = np.array([(cowl, edge), (0.46, edge - 0.035), (0.47, 0), (cowl, 0)])
    top.line(Part.CAVITY, [(cowl, edge), *_rounded(bonnet, 0.04)[9:18], (0.47, 0)])
    top.bar(Part.GLASS, shape.roof[1] - 0.1, 0, 0.04, 0.075)  # the sunroof
