"""Exact nearest neighbours with Lowe's ratio test."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import njit
from numba.extending import intrinsic

from carsite.vision.arrays import Array
from recognition.evaluation.keypoints.points import Features

MAX_RATIO = 0.8  # of the nearest distance to the next, after Lowe
BLOCK_ROWS = 1024  # of a photo's descriptors at a time, which keeps their distances in the cache


def match(photo: Features, frame: Features) -> Array:
    """(K, 2): each photo point that has one clearly nearest frame point, and that point."""
    if len(photo) == 0 or len(frame) < 2:
        return np.empty((0, 2), int)
    search = _hamming_neighbours if photo.binary else _euclidean_neighbours
    nearest, (best, runner_up) = search(photo.descriptors, frame.descriptors)
    passed = np.flatnonzero(best < MAX_RATIO * runner_up)
    return np.column_stack([passed, nearest[passed]])


def _euclidean_neighbours(photo: Array, frame: Array) -> tuple[Array, Array]:
    """For each photo descriptor, the nearest's index (N,) and the two least distances (2, N)."""
    photo, frame = photo.astype(np.float32), frame.astype(np.float32)
    photo_squares, frame_squares = (np.einsum("ij,ij->i", side, side) for side in (photo, frame))
    # One product then gives |f|² - 2 f·p, which orders the frame's points as |f - p| does.
    left = np.column_stack([-2 * photo, np.ones_like(photo_squares)])
    right = np.column_stack([frame, frame_squares]).T
    nearest, least = _two_least(block @ right for block in _blocks(left))
    return nearest, np.sqrt(np.maximum(least + photo_squares, 0))


def _hamming_neighbours(photo: Array, frame: Array) -> tuple[Array, Array]:
    words = np.ascontiguousarray(frame.T)
    return _two_least(_hamming(block, words) for block in _blocks(photo))


def _blocks(rows: Array) -> list[Array]:
    return np.array_split(rows, len(rows) // BLOCK_ROWS + 1)


def _two_least(blocks: Iterable[Array]) -> tuple[Array, Array]:
    """Along each row of a matrix that comes in blocks. Two passes are quicker than a partition."""
    nearest, least = [], []
    for block in blocks:
        cells = np.arange(len(block)), block.argmin(axis=1)
        best = block[cells]
        block[cells] = np.maximum(block[:, 0], block[:, 1])  # no less than the runner-up
        nearest.append(cells[1])
        least.append([best, block.min(axis=1)])
    return np.concatenate(nearest), np.concatenate(least, axis=1)


@njit(cache=True, nogil=True)
def _hamming(codes: Array, words: Array) -> Array:
    """(M, N) distances between codes (M, W) and words (W, N), where W is a multiple of four."""
    block = np.zeros((len(codes), words.shape[1]), np.int16)
    for row in range(len(codes)):
        for first in range(0, len(words), 4):
            a, b, c, d = codes[row, first : first + 4]
            distances, four = block[row], words[first : first + 4]
            for n in range(len(distances)):
                distances[n] += (
                    _popcount(four[0, n] ^ a)
                    + _popcount(four[1, n] ^ b)
                    + _popcount(four[2, n] ^ c)
                    + _popcount(four[3, n] ^ d)
                )
    return block


@intrinsic
def _count_bits(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


_popcount: Any = _count_bits  # compiled callers pass the word alone
