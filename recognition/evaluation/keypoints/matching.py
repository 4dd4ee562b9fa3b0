"""Lowe's ratio test on exact nearest neighbours."""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import intrinsic

from carsite.vision.arrays import Array
from recognition.evaluation.keypoints.points import Features

MAX_RATIO = 0.8  # of the nearest distance to the next, after Lowe
MAIN_AXES = 30  # with two more columns, a quarter of the work on SIFT's 128 numbers
BLOCK_ROWS = 256  # of a photo's descriptors at a time, which keeps their bounds in the cache
GROUP = 8  # bounds that are ruled out at once, by the least of them
ROUNDING = 1e-4  # of a squared length; float32 products are good to a hundredth of that
NO_MATCH = -1


class Index:
    """A frame's features, prepared for many photos."""

    def __init__(self, frame: Features) -> None:
        self._search: _Hamming | _Euclidean | None = None
        if len(frame) >= 2:
            self._search = (_Hamming if frame.binary else _Euclidean)(frame.descriptors)

    def match(self, photo: Features) -> Array:
        """(K, 2): each photo point that has one clearly nearest frame point, and that point."""
        if not self._search or not len(photo):
            return np.empty((0, 2), int)
        nearest = self._search(photo.descriptors)
        passed = np.flatnonzero(nearest != NO_MATCH)
        return np.column_stack([passed, nearest[passed]])


def match(photo: Features, frame: Features) -> Array:
    return Index(frame).match(photo)


class _Euclidean:
    """Distances along the frame's main axes are lower bounds, which rule out most of its points."""

    def __init__(self, frame: Array) -> None:
        self._frame = frame.astype(np.float32)
        self._mean = self._frame.mean(axis=0)
        centred = (self._frame - self._mean).astype(float)
        self._axes = np.linalg.eigh(centred.T @ centred)[1][:, -MAIN_AXES:].astype(np.float32)
        # One product then gives |f|² - 2 f·p, which is a bound less |p|².
        columns = np.column_stack(self._reduced(self._frame)).T
        self._columns = np.pad(columns, ((0, 0), (0, -len(frame) % GROUP)))
        self._columns[-1, len(frame) :] = np.finfo(np.float32).max

    def __call__(self, photo: Array) -> Array:
        photo = photo.astype(np.float32)
        reduced, squares = self._reduced(photo)
        rows = np.column_stack([-2 * reduced, np.ones_like(squares)])
        return _euclidean(photo, self._frame, rows, squares, self._columns)

    def _reduced(self, descriptors: Array) -> tuple[Array, Array]:
        """Coordinates on the main axes; and their squared lengths, a little short for safety."""
        reduced = (descriptors - self._mean) @ self._axes
        return reduced, np.einsum("ij,ij->i", reduced, reduced) * np.float32(1 - ROUNDING)


@njit(cache=True, nogil=True)
def _euclidean(photo: Array, frame: Array, rows: Array, squares: Array, columns: Array) -> Array:
    nearest, ratio = np.full(len(photo), NO_MATCH), MAX_RATIO**2
    for first in range(0, len(photo), BLOCK_ROWS):
        block = rows[first : first + BLOCK_ROWS] @ columns
        for n in range(first, first + len(block)):
            bounds = block[n - first]
            # A point that is not clearly nearer than the runner-up cannot be the match.
            at, best, second = _two_nearest(photo[n], frame, bounds, squares[n], ratio, np.inf)
            if best < ratio * second:  # but it may veto it
                at, best, second = _two_nearest(photo[n], frame, bounds, squares[n], 1, second)
            if best < ratio * second:
                nearest[n] = at
    return nearest


@njit(cache=True, nogil=True)
def _two_nearest(
    point: Array, frame: Array, bounds: Array, square: float, share: float, ceiling: float
) -> tuple[int, float, float]:
    """An index and two squared distances, among points under that share of the runner-up's."""
    at, best, second = NO_MATCH, ceiling, ceiling
    limit = np.float32(share * second - square)
    least = _least_of_groups(bounds)
    for group in range(len(least)):
        if least[group] >= limit:
            continue
        for n in range(group, len(frame), len(least)):
            if bounds[n] >= limit:
                continue
            distance = _squared_distance(point, frame, n)
            if distance < second:
                at, best, second = (n, distance, best) if distance < best else (at, best, distance)
                limit = np.float32(share * second - square)
    return at, best, second


@njit(cache=True, fastmath=True)
def _least_of_groups(bounds: Array) -> Array:
    """A group's members lie far apart, so that the loop over groups is vectorised."""
    members = bounds.reshape(GROUP, -1)
    least = np.empty(members.shape[1], np.float32)
    for group in range(len(least)):
        lowest = members[0, group]
        for member in range(1, GROUP):
            lowest = min(lowest, members[member, group])
        least[group] = lowest
    return least


@njit(cache=True, fastmath=True)
def _squared_distance(point: Array, frame: Array, n: int) -> float:
    total = np.float32(0)
    for axis in range(len(point)):
        total += (point[axis] - frame[n, axis]) ** 2
    return float(total)


class _Hamming:
    def __init__(self, frame: Array) -> None:
        self._words = np.ascontiguousarray(frame.T)

    def __call__(self, photo: Array) -> Array:
        return _hamming(photo, self._words)


@njit(cache=True, nogil=True)
def _hamming(codes: Array, words: Array) -> Array:
    """For codes (M, W) and words (W, N), where W is a multiple of four."""
    nearest, distances = np.full(len(codes), NO_MATCH), np.empty(words.shape[1], np.int32)
    for row in range(len(codes)):
        distances[:] = 0
        for first in range(0, len(words), 4):
            a, b, c, d = codes[row, first : first + 4]
            four = words[first : first + 4]
            for n in range(len(distances)):
                distances[n] += (
                    _popcount(four[0, n] ^ a)
                    + _popcount(four[1, n] ^ b)
                    + _popcount(four[2, n] ^ c)
                    + _popcount(four[3, n] ^ d)
                )
        nearest[row] = _clearly_least(distances)
    return nearest


@njit(cache=True, nogil=True)
def _clearly_least(distances: Array) -> int:
    """Two plain loops, which are vectorised, are quicker than one that keeps the two least."""
    best, close = distances[0], np.int32(0)
    for n in range(len(distances)):
        best = min(best, distances[n])
    limit = np.int32(best / MAX_RATIO)
    for n in range(len(distances)):
        close = np.int32(close + (distances[n] <= limit))
    return int(distances.argmin()) if close == 1 else NO_MATCH


@intrinsic
def _count_bits(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


_popcount: Any = _count_bits  # compiled callers pass the word alone
