"""An upright rectangle in a picture."""

from typing import NamedTuple, Self

import numpy as np

from carsite.vision.arrays import Mask


class Box(NamedTuple):
    """Sides lie between pixels, so `Box(0, 0, width, height)` is the whole picture."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, mask: Mask) -> Self:
        columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
        return cls(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)

    @property
    def width(self) -> float:
        return max(self.right - self.left, 0)

    @property
    def height(self) -> float:
        return max(self.bottom - self.top, 0)

    @property
    def area(self) -> float:
        return self.width * self.height

    def scaled(self, factor: float) -> "Box":
        return Box(*(side * factor for side in self))

    def padded(self, share: float) -> "Box":
        """Grow every side by a share of the box's mean extent."""
        margin = share * self.area**0.5
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def intersection(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def iou(self, other: "Box") -> float:
        shared = self.intersection(other).area
        return shared / (self.area + other.area - shared)


class Click(NamedTuple):
    """A person's word that a pixel is, or is not, part of an object."""

    x: float
    y: float
    inside: bool
