"""Notice frames that are out of order from how they look."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from carsite.vision.arrays import Array, unit
from carsite.vision.description import PART
from carsite.vision.images import resize
from reconstruction.geometry.shots import Shot

LAYOUT_SIZE = (6, 3)  # cells across and down: coarse enough to bear a step of 45°
MIN_SAVING = 0.03  # share of the tour's length; below it, the given order is as good


def likelier_order(shots: Sequence[Shot]) -> list[int] | None:
    """An order in which neighbours look clearly more alike than in the given one, if any."""
    layouts = unit(np.array([_layout(shot) for shot in shots]))
    gaps = 1 - layouts @ layouts.T
    given = list(range(len(shots)))
    tour = given
    while _length(better := min(_rearrangements(tour), key=lambda t: _length(t, gaps)), gaps) < (
        _length(tour, gaps) - 1e-9
    ):
        tour = better
    if _length(tour, gaps) > (1 - MIN_SAVING) * _length(given, gaps):
        return None
    tour = np.roll(tour, -tour.index(0)).tolist()
    backwards = [0, *tour[:0:-1]]
    return min(tour, backwards, key=lambda order: np.count_nonzero(np.diff(order) != 1))


def _layout(shot: Shot) -> Array:
    tokens = shot.description.tokens[:, :, PART].astype(np.float32)
    rows, columns = (
        resize(np.eye(n, dtype=np.float32), (n, m))
        for n, m in zip(tokens.shape, LAYOUT_SIZE[::-1], strict=False)
    )
    return np.einsum("ar,rcd,bc->abd", rows, tokens, columns, optimize=True).ravel()


def _length(tour: list[int], gaps: Array) -> float:
    return float(gaps[tour, tour[1:] + tour[:1]].sum())


def _rearrangements(tour: list[int]) -> list[list[int]]:
    """Every tour that is one move, swap or reversal away."""
    tours = []
    for i, j in permutations(range(len(tour)), 2):
        moved, swapped = tour[:i] + tour[i + 1 :], tour.copy()
        moved.insert(j, tour[i])
        swapped[i], swapped[j] = tour[j], tour[i]
        tours += [moved, swapped, tour[:i] + tour[i : j + 1][::-1] + tour[max(i, j + 1) :]]
    return tours
