"""Finds photos that are one picture: saved again, resized, cropped, brightened or mirrored."""

import cv2
import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.sparse.csgraph import connected_components

from carsite.vision.arrays import Array, unit
from carsite.vision.box import Box
from carsite.vision.images import Picture

PRINT_SIZE = (20, 12)  # coarse enough that the detector's box may shift a little
COPY_LIKENESS = 0.93
ROWS_AT_ONCE = 1000


def fingerprint(picture: Picture, car: Box) -> str:
    pixels = picture.crop(car.intersection(picture.box), PRINT_SIZE).pixels
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).tobytes().hex()


def copy_groups(fingerprints: list[str]) -> Array:
    """(P,): a group number from 0 up, which near-copies share."""
    greys = np.frombuffer(bytes.fromhex("".join(fingerprints)), np.uint8)
    prints = greys.reshape(len(fingerprints), *PRINT_SIZE[::-1]).astype(np.float32)
    prints -= prints.mean(axis=(1, 2), keepdims=True)
    plain, mirrored = (unit(p.reshape(len(p), -1)) for p in (prints, prints[..., ::-1]))
    links = [
        csr_array(np.maximum(rows @ plain.T, rows @ mirrored.T) > COPY_LIKENESS)
        for rows in np.array_split(plain, len(plain) // ROWS_AT_ONCE + 1)
    ]
    return connected_components(vstack(links), directed=False)[1]
