"""Refuse sequences that cannot give a sound model, and warn of lesser faults, in plain words."""

from collections.abc import Sequence

import numpy as np

from reconstruction.geometry.calibration import Calibration
from reconstruction.geometry.frames import SequenceError, WalkAroundError
from reconstruction.geometry.model import FrameQuality
from reconstruction.geometry.selection import listed

GOOD_MISFIT, MAX_MISFIT = 0.002, 0.004  # tangency residual as a share of the car's extent
GOOD_MATCHES, MIN_MATCHES = 0.33, 0.25  # share that fit; on a true circle, about half do
WIDE_GAP_DEG, MAX_GAP_DEG = 60, 100
MAX_JERK = 0.012  # the sway's mean bend from frame to frame; more is a hand's
MIN_MASK_AGREEMENT = 0.95
MIN_CURVES_KEPT = 0.2
MIN_FRAME_CURVES = 0.45  # of the median frame's share


def is_sound(calibration: Calibration) -> bool:
    """Whether every frame fits, within one turn, and all sides are seen."""
    table = calibration.table
    return bool(
        calibration.misfit <= GOOD_MISFIT
        and _worst_frame(calibration) <= MAX_MISFIT
        and calibration.matches_fitting >= MIN_MATCHES
        and table.widest_gap_deg <= MAX_GAP_DEG
        and np.ptp(table.angles_deg) < 360
        and (table.sway is None or np.abs(np.diff(table.sway, 2, axis=0)).mean() < MAX_JERK)
    )


def check_turn(calibration: Calibration, warnings: list[str]) -> None:
    gap_deg = calibration.table.widest_gap_deg
    # One bad outline is mended later, but not when the rest fit loosely too.
    loose = calibration.misfit > GOOD_MISFIT
    misfit = _worst_frame(calibration) if loose else calibration.misfit
    if misfit > MAX_MISFIT and calibration.matches_fitting >= GOOD_MATCHES:
        raise SequenceError(
            "The camera keeps to its circle, but the outlines fit no one shape, as when the frames "
            "show two different cars. Upload each car on its own."
        )
    if misfit > MAX_MISFIT or calibration.matches_fitting < MIN_MATCHES:
        raise WalkAroundError(
            "The camera does not keep to one circle round the car, as in a hand-held walk-around. "
            "Turn the car before a fixed camera, or circle it with a camera on a fixed arm. "
            "If you did, check that the file names sort in the order taken."
        )
    if gap_deg > MAX_GAP_DEG:
        raise SequenceError(
            f"The frames cover about {round(360 - gap_deg, -1):.0f}° of a turn. Upload a full turn."
        )
    if gap_deg > WIDE_GAP_DEG:
        warnings.append(f"The turn has a gap of {gap_deg:.0f}°; that side will match less well.")
    if loose:
        warnings.append("The outlines fit the turn only loosely. Check that the camera kept still.")


def check_frames(frames: Sequence[FrameQuality], curves_kept: float, warnings: list[str]) -> None:
    if curves_kept < MIN_CURVES_KEPT:
        raise SequenceError(
            f"Only {curves_kept:.0%} of the car's edges agree between frames. "
            "Upload sharp frames of one turn of one car."
        )
    least = MIN_FRAME_CURVES * np.median([frame.curves_kept for frame in frames])
    if misfits := [frame.name for frame in frames if frame.curves_kept < least]:
        raise SequenceError(
            f"The edges of {listed(misfits)} agree with no neighbour's. Such a frame is out of "
            "place, blurred or of another car: exclude it."
        )
    if mended := [frame.name for frame in frames if frame.mask_agreement < MIN_MASK_AGREEMENT]:
        warnings.append(f"The other frames corrected the outline of {listed(mended)}.")


def _worst_frame(calibration: Calibration) -> float:
    return float(calibration.frame_tangency_px.max() / calibration.extent_px)
