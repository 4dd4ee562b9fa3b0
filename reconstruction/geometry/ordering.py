"""Notice frames that are out of order, and put them right."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from carsite.vision.arrays import Array
from reconstruction.geometry.calibration import Calibration, calibrate
from reconstruction.geometry.checks import GOOD_MISFIT, is_sound
from reconstruction.geometry.circle_fit import ROUGH_NOISE, fit_even_turn
from reconstruction.geometry.shots import Shot, usual_size
from reconstruction.geometry.stages import Stages
from reconstruction.geometry.tangency import Tangency
from reconstruction.geometry.turntable import Turntable

MOST_ROUNDS = 6
ANGLES = np.radians(np.arange(0.5, 360, 3))
APART = 1e-4  # radians; two frames at one angle would have no baseline


def calibrate_in_order(
    shots: list[Shot], stages: Stages, warnings: list[str]
) -> tuple[list[Shot], Calibration]:
    """Calibrate as given. Where that is not sound, try another order, then a swinging camera."""

    def calibrated(order: list[Shot], swinging: bool = False) -> Calibration:
        inputs = [(shot.frame.digest, shot.silhouette.box, shot.silhouette.mask) for shot in order]
        return stages.stored(Calibration, (inputs, swinging), lambda: calibrate(order, swinging))

    stages.report("calibration", 0, 1)
    given = calibrated(shots)
    by_angle = np.argsort(given.table.angles_deg, kind="stable").tolist()
    # The free steps put small slips right by themselves.
    reordered = [shots[index] for index in (by_angle if is_sound(given) else likelier_order(shots))]
    if reordered != shots and is_sound(other := calibrated(reordered)):
        names = ", ".join(shot.frame.name for shot in reordered)
        warnings.append(f"The frames were out of order, and were used as {names}.")
        return reordered, other
    if given.misfit > GOOD_MISFIT and is_sound(other := calibrated(shots, swinging=True)):
        return shots, other
    return shots, given


def likelier_order(shots: Sequence[Shot]) -> list[int]:
    """Fit a turn, move each frame to the angle where its outline fits best, and repeat."""
    order, size = list(range(len(shots))), usual_size([shot.size for shot in shots])
    for _ in range(MOST_ROUNDS):
        outlines = [shots[index].outline for index in order]
        table = fit_even_turn(Tangency(outlines), size)
        way = np.sign(table.angles[-1])
        for frame in [*range(len(order))] * 2:
            angles = table.angles.copy()
            angles[frame] = _best_angle(frame, outlines, table) + (frame + 1) * APART
            table = replace(table, angles=angles)
        turned = way * (table.angles - table.angles[order.index(0)]) % (2 * np.pi)
        if (moved := [order[index] for index in np.argsort(turned)]) == order:
            break
        order = moved
    return order


def _best_angle(frame: int, outlines: list[Array], table: Turntable) -> float:
    others, tries = (
        np.delete(np.arange(len(outlines)), frame),
        len(outlines) + np.arange(len(ANGLES)),
    )
    tangency = Tangency(outlines + [outlines[frame]] * len(ANGLES))
    trial = replace(table, angles=np.r_[table.angles, ANGLES])
    pairs = tangency.usable_pairs(trial, np.array(list(product(tries, others))))
    misses = tangency.residuals_px(trial, pairs) / (ROUGH_NOISE * tangency.extent_px)
    totals = np.bincount(pairs[:, 0] - tries[0], np.log1p(misses**2).sum(axis=1), len(ANGLES))
    counts = np.bincount(pairs[:, 0] - tries[0], minlength=len(ANGLES))
    return float(ANGLES[np.argmin((totals + 1) / np.maximum(counts, 1e-9))])
