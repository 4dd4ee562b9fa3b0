"""A car's surface, from fields that are negative inside it and about the distance to it."""

from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np
from skimage.measure import marching_cubes

from carsite.vision.arrays import Array, unit
from reconstruction.samples.cars import Shape

CELL = 0.005  # of the car's length: facets stay within a quarter pixel of the smooth surface
ARCH_GAP = 0.009  # between a tyre and its arch
TYRE_WIDTH = 0.05
MIRROR_RADII = (0.011, 0.023, 0.012)
WEDGE = 0.03  # the belt line's rise towards the tail, per unit of length


@dataclass(frozen=True, eq=False)
class Surface:
    vertices: Array  # (V, 3)
    normals: Array  # (V, 3)
    faces: Array  # (F, 3)


@lru_cache(maxsize=8)
def surface_of(shape: Shape) -> Surface:
    # Half a cell off the round numbers, so that no sample lies exactly on a flat face.
    low = np.array([-0.51, -0.26, -0.01]) - CELL / 2
    high = (0.52, 0.27, shape.height + 0.02)
    axes = (np.arange(a, b, CELL, dtype=np.float32) for a, b in zip(low, high, strict=True))
    cells, faces, _, _ = marching_cubes(_car(shape, *np.ix_(*axes)), 0)
    vertices = low + CELL * cells
    slopes = [
        _car(shape, *(vertices + step).T) - _car(shape, *(vertices - step).T)
        for step in np.eye(3) * CELL / 2
    ]
    return Surface(vertices, unit(np.column_stack(slopes)), np.ascontiguousarray(faces))


def belt_line(shape: Shape, x: Array | float) -> Array:
    return np.asarray(shape.belt - WEDGE * x)


def bumper_height(shape: Shape) -> float:
    return shape.clearance + 0.06


def mirror_centre(shape: Shape) -> tuple[float, float, float]:
    x = shape.cabin[1] - 0.105
    return x, shape.half_width - 0.002, float(belt_line(shape, x)) + 0.013


def cabin_half_width(shape: Shape, z: Array) -> Array:
    rise = z - shape.belt
    return shape.half_width - 0.02 - 0.22 * rise - 0.9 * rise**2


def cabin_outline(shape: Shape, x: Array, y: Array, z: Array, rear_inset: float = 0) -> Array:
    """The field of the windscreen, the roof and the rear window, without the cabin's sides."""

    def pane(along: Array, foot: float, top: float) -> Array:
        run, rise = foot - top, shape.height - shape.belt
        return ((along - foot) * rise + (z - shape.belt) * run) / float(np.hypot(run, rise))

    windscreen = pane(x + 1.3 * y**2, shape.cabin[1], shape.roof[1])
    rear = pane(-x + 1.1 * y**2, -shape.cabin[0], -shape.roof[0]) + rear_inset
    along_roof = (x - sum(shape.roof) / 2) / (shape.roof[1] - shape.roof[0])
    roof = z - shape.height + 0.025 * along_roof**2 + 0.35 * y**2
    return common(0.035, roof, windscreen, rear)


def common(rounding: float, *fields: Array) -> Array:
    """What lies inside all the fields, with edges rounded over about this distance."""

    def both(a: Array, b: Array) -> Array:
        return np.maximum(a, b) + np.maximum(rounding - abs(a - b), 0) ** 2 / (4 * rounding)

    return reduce(both, fields)


def _car(shape: Shape, x: Array, y: Array, z: Array) -> Array:
    y = abs(y)
    from_hub = np.hypot(np.minimum(*(abs(x - axle) for axle in shape.axles)), z - shape.tyre_radius)
    shell = -common(0.008, -_lower_body(shape, x, y, z, from_hub), -_cabin(shape, x, y, z))
    inboard = shape.half_width - TYRE_WIDTH - y
    wells = np.maximum(from_hub - shape.tyre_radius - ARCH_GAP, inboard + 0.008)
    wheels = common(0.016, from_hub - shape.tyre_radius, np.maximum(y - shape.half_width, inboard))
    return reduce(np.minimum, (common(0.006, shell, -wells), wheels, _mirror(shape, x, y, z)))


def _lower_body(shape: Shape, x: Array, y: Array, z: Array, from_hub: Array) -> Array:
    along_bonnet = np.maximum(x - shape.cabin[1] + 0.05, 0) / (0.55 - shape.cabin[1])
    deck = z - belt_line(shape, x) - 0.006 + shape.bonnet_drop * along_bonnet**2 + 0.25 * y**2
    floor = shape.clearance - z + 0.9 * np.maximum(abs(x) - 0.38, 0) ** 2
    flare = 0.006 * np.exp(-(((from_hub - shape.tyre_radius) / 0.035) ** 2))
    waist = 0.62 * shape.belt
    flank = y - shape.half_width + 0.003 + 0.25 * x**4 + 1.3 * (z - waist) ** 2 - flare
    lean = 3.5 * np.maximum(abs(z - bumper_height(shape)) - 0.02, 0) ** 2
    ends = abs(x) - 0.5 + 0.55 * y**2 + 14 * y**4 + lean * np.where(x > 0, 1, np.float32(0.4))
    return common(0.015, common(0.032, common(0.06, flank, ends), deck), floor)


def _cabin(shape: Shape, x: Array, y: Array, z: Array) -> Array:
    sides = y - cabin_half_width(shape, z) + 0.25 * x**4
    inside_body = np.maximum(shape.belt - 0.04 - z, abs(x) - 0.492 + 1.1 * y**2)
    return np.maximum(common(0.024, cabin_outline(shape, x, y, z), sides), inside_body)


def _mirror(shape: Shape, *point: Array) -> Array:
    axes = zip(point, mirror_centre(shape), MIRROR_RADII, strict=True)
    reach = sum(abs((at - centre) / radius) ** 3 for at, centre, radius in axes)
    return (np.cbrt(reach) - 1) * min(MIRROR_RADII)
