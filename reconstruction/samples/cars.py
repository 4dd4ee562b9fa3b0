"""The sample cars' measurements. Importing this needs neither OpenVINO nor numba.

Every length is a share of the car's own, in the car frame: x forward, y left, z up.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from carsite.vision.arrays import Array

Colour = tuple[int, int, int]
RIM_SHARE = 0.7  # of the tyre's radius, as on an 18-inch wheel


@dataclass(frozen=True)
class Shape:
    half_width: float
    height: float
    belt: float  # height of the windows' lower edge, halfway along
    clearance: float  # height of the floor
    bonnet_drop: float  # how far the bonnet falls towards the nose
    cabin: tuple[float, float]  # x at the foot of the rear window and of the windscreen
    roof: tuple[float, float]  # x at the top of each
    axles: tuple[float, float]  # x of the rear and the front axle
    tyre_radius: float

    @property
    def rim_radius(self) -> float:
        return RIM_SHARE * self.tyre_radius


@dataclass(frozen=True)
class Trim:
    pillars: tuple[float, ...]  # x of the posts between the side windows, front first
    rear_pillar: float  # width of the painted panel behind the last side window
    lamps: Literal["swept", "square", "tall"]
    grille: tuple[float, float]  # half its width, and its height
    spokes: int
    cladding: bool  # black plastic round the arches and along the sills


@dataclass(frozen=True)
class Car:
    name: str
    paint: Colour
    shape: Shape
    trim: Trim

    @property
    def wheelbase(self) -> float:
        rear, front = self.shape.axles
        return front - rear

    @property
    def rim_radius(self) -> float:
        return self.shape.rim_radius

    @property
    def rims(self) -> Array:
        """(4, 2, 3): top and bottom of the rear left, rear right, front left, front right rim."""
        shape = self.shape
        hubs = [(x, y * shape.half_width, shape.tyre_radius) for x in shape.axles for y in (1, -1)]
        return np.array(hubs)[:, None] + np.outer([1, -1], [0, 0, shape.rim_radius])

    def painted(self, paint: Colour) -> "Car":
        return replace(self, paint=paint)


PAINTS: tuple[Colour, ...] = (
    (190, 28, 36),
    (30, 84, 176),
    (236, 168, 28),
    (36, 118, 84),
    (168, 174, 184),
    (222, 98, 26),
    (84, 90, 102),
    (40, 150, 170),
)

SALOON = Car(
    "Sample Saloon",
    PAINTS[0],
    Shape(0.194, 0.308, 0.205, 0.038, 0.032, (-0.41, 0.25), (-0.2, 0.06), (-0.28, 0.32), 0.072),
    Trim((-0.05, -0.205), 0.03, "swept", (0.07, 0.036), spokes=10, cladding=False),
)
SUV = Car(
    "Sample SUV",
    PAINTS[1],
    Shape(0.205, 0.378, 0.25, 0.058, 0.018, (-0.49, 0.24), (-0.43, 0.1), (-0.29, 0.31), 0.083),
    Trim((-0.04, -0.24), 0.03, "square", (0.085, 0.052), spokes=6, cladding=True),
)
HATCHBACK = Car(
    "Sample Hatchback",
    PAINTS[2],
    Shape(0.22, 0.378, 0.236, 0.044, 0.046, (-0.485, 0.3), (-0.35, 0.1), (-0.33, 0.31), 0.08),
    Trim((-0.1,), 0.055, "tall", (0.068, 0.034), spokes=5, cladding=False),
)
SAMPLE_CARS = (SALOON, SUV, HATCHBACK)

COUPE = Car(
    "Sample Coupé",
    PAINTS[5],
    Shape(0.21, 0.288, 0.198, 0.032, 0.045, (-0.48, 0.17), (-0.17, -0.02), (-0.29, 0.29), 0.077),
    Trim((-0.17,), 0.022, "square", (0.06, 0.018), spokes=7, cladding=False),
)
VAN = Car(
    "Sample Van",
    PAINTS[4],
    Shape(0.2, 0.41, 0.245, 0.045, 0.045, (-0.495, 0.37), (-0.48, 0.2), (-0.31, 0.33), 0.07),
    Trim((0.05,), 0.3, "swept", (0.075, 0.05), spokes=8, cladding=True),
)
OTHER_CARS = (COUPE, VAN)  # for photos of a car that the catalogue lacks
