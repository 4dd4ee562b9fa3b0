"""Names for the array types that the vision code passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Image = NDArray[np.uint8]  # (height, width, 3), RGB
Mask = NDArray[np.bool_]  # (height, width)

NEXT, PREVIOUS = np.array([[1, 2, 0], [2, 0, 1]])


def unit(vectors: Array) -> Array:
    """Scale vectors along the last axis to length 1; zero vectors stay zero."""
    return vectors / np.maximum(np.sqrt(np.einsum("...i,...i", vectors, vectors)), 1e-12)[..., None]


def cross(one: Array, other: Array) -> Array:
    """As `np.cross` along the last axis, without the checks that outweigh it on small arrays."""
    return one[..., NEXT] * other[..., PREVIOUS] - one[..., PREVIOUS] * other[..., NEXT]
