"""What all cars look like to the network, so that a similarity can measure what is left."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from carsite.vision.arrays import Array, unit

REFERENCE_FILE = Path(__file__).with_name("reference.npy")


@dataclass(frozen=True, eq=False)
class Reference:
    """Fixed, unlike a catalogue's mean, so that no model's score depends on the others."""

    usual: Array  # (D,) the mean vector of photos of cars
    studio: Array  # (D,) unit: the way in which turntable frames differ from photos

    @classmethod
    def of(cls, photos: Array, frames: Array) -> Self:
        usual = photos.mean(axis=0)
        return cls(usual, unit(frames.mean(axis=0) - usual))

    def distinctive(self, vectors: Array) -> Array:
        """Unit vectors (..., D) without the usual car and without the studio."""
        rest = vectors - self.usual
        return unit(rest - (rest @ self.studio)[..., None] * self.studio)

    def save(self) -> None:
        np.save(REFERENCE_FILE, np.array([self.usual, self.studio], np.float16))


@cache
def default_reference() -> Reference:
    return Reference(*np.load(REFERENCE_FILE).astype(np.float32))
