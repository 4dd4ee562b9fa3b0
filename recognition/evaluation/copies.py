"""Finds photos that are one picture: saved again, resized, cropped, brightened or mirrored."""

import cv2
import numpy as np
import scipy  # its parts load on first use, so they stay out of the web process

from carsite.vision.arrays import Array, unit
from carsite.vision.box import Box
from carsite.vision.images import Picture

PRINT_SIZE = (20, 12)  # coarse enough that the detector's box may shift a little
COPY_LIKENESS = 0.93
ROWS_AT_ONCE = 250  # three arrays of 50 MB at 50,000 photos


def fingerprint(picture: Picture, car: Box) -> str:
    grey = Picture(
        np.asarray(cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY), np.uint8), picture.size
    )
    return grey.crop(car.intersection(picture.box), PRINT_SIZE).pixels.tobytes().hex()


def copy_groups(fingerprints: list[str], new: int | None = None) -> Array:
    """(P,): a group number from 0 up, which near-copies share.

    With `new`, only the first `new` photos are compared with the rest, which saves time.
    """
    greys = np.frombuffer(bytes.fromhex("".join(fingerprints)), np.uint8)
    prints = greys.reshape(len(fingerprints), *PRINT_SIZE[::-1]).astype(np.float32)
    prints -= prints.mean(axis=(1, 2), keepdims=True)
    plain, mirrored = (unit(p.reshape(len(p), -1)) for p in (prints, prints[..., ::-1]))
    blocks = np.array_split(plain[:new], len(plain[:new]) // ROWS_AT_ONCE + 1)
    alike = (np.maximum(rows @ plain.T, rows @ mirrored.T) > COPY_LIKENESS for rows in blocks)
    links = scipy.sparse.vstack(list(map(scipy.sparse.csr_array, alike)), format="csr")
    links.resize((len(plain), len(plain)))
    return scipy.sparse.csgraph.connected_components(links, directed=False)[1]
