"""Keypoints as arrays, which any descriptor can take from any detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from carsite.vision.arrays import Array, Mask


@dataclass(frozen=True, eq=False)
class Points:
    """Sizes and angles are OpenCV's, as in the paper's testbed."""

    pixels: Array  # (N, 2)
    sizes_px: Array  # (N,): the diameter of each neighbourhood
    angles_deg: Array  # (N,), clockwise from the picture's x axis
    strengths: Array  # (N,)

    @classmethod
    def of(cls, keypoints: Sequence[cv2.KeyPoint]) -> Self:
        rows = np.reshape([(*k.pt, k.size, k.angle, k.response) for k in keypoints], (-1, 5))
        return cls(rows[:, :2], *rows[:, 2:].T)

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, chosen: Array) -> "Points":
        return Points(*(column[chosen] for column in vars(self).values()))

    def keypoints(self, octaves: Array | int = 0) -> list[cv2.KeyPoint]:
        rows = np.column_stack([self.pixels, self.sizes_px, self.angles_deg, self.strengths])
        levels = np.broadcast_to(octaves, len(self)).astype(int).tolist()
        return [
            cv2.KeyPoint(x, y, size, angle, strength, octave)
            for (x, y, size, angle, strength), octave in zip(rows.tolist(), levels, strict=True)
        ]

    def shifted(self, px: float) -> "Points":
        return Points(self.pixels + px, self.sizes_px, self.angles_deg, self.strengths)

    def strongest(self, count: int, mask: Mask) -> Array:
        """The indices of at most `count` points that lie on the mask."""
        cells = np.rint(self.pixels[:, ::-1]).astype(int)
        inside = np.flatnonzero(((cells >= 0) & (cells < mask.shape)).all(axis=1))
        allowed = inside[mask[tuple(cells[inside].T)]]
        return allowed[np.argsort(-self.strengths[allowed], kind="stable")[:count]]


@dataclass(frozen=True, eq=False)
class Features:
    points: Points
    descriptors: Array  # (N, D): uint64 words of bits, or numbers of any other type

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: Array) -> "Features":
        return Features(self.points[chosen], self.descriptors[chosen])

    @property
    def binary(self) -> bool:
        return self.descriptors.dtype == np.uint64

    def shifted(self, px: float) -> "Features":
        return Features(self.points.shifted(px), self.descriptors)


def padded(grey: Array, margin_px: int) -> Array:
    """Room for algorithms that silently drop every point whose window leaves the picture."""
    return np.pad(grey, margin_px, mode="edge")
