"""Notice frames that are out of order, and put them right."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from carsite.vision.arrays import Array, unit
from carsite.vision.description import PART
from carsite.vision.images import resize
from reconstruction.geometry.calibration import Calibration, calibrate
from reconstruction.geometry.checks import GOOD_MISFIT
from reconstruction.geometry.shots import Shot
from reconstruction.geometry.stages import Stages

LAYOUT_SIZE = (6, 3)  # cells across and down: coarse enough to bear a step of 45°


def calibrate_in_order(
    shots: list[Shot], stages: Stages, warnings: list[str]
) -> tuple[list[Shot], Calibration]:
    """Calibrate in the given order or, where that fits badly, in a likelier one."""

    def calibrated(order: list[Shot]) -> Calibration:
        inputs = [(shot.frame.digest, shot.silhouette.box, shot.silhouette.mask) for shot in order]
        return stages.stored(Calibration, inputs, lambda: calibrate(order))

    stages.report("calibration", 0, 1)
    given = calibrated(shots)
    if given.misfit <= GOOD_MISFIT:  # the free steps have put small slips right by themselves
        order = np.argsort(given.table.angles_deg, kind="stable").tolist()
    else:
        order = likelier_order(shots)
    if order == sorted(order):
        return shots, given
    reordered = [shots[index] for index in order]
    if (other := calibrated(reordered)).misfit > max(given.misfit, GOOD_MISFIT):
        return shots, given
    names = ", ".join(shot.frame.name for shot in reordered)
    warnings.append(f"The frames were out of order, and were used as {names}.")
    return reordered, other


def likelier_order(shots: Sequence[Shot]) -> list[int]:
    """The order, from the first frame, in which neighbours look most alike."""
    layouts = unit(np.array([_layout(shot) for shot in shots]))
    gaps = 1 - layouts @ layouts.T
    tour = list(range(len(shots)))
    while True:
        better = min(_rearrangements(tour), key=lambda other: _length(other, gaps))
        if _length(better, gaps) > _length(tour, gaps) - 1e-6:
            break
        tour = better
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
