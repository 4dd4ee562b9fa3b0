"""Refuse sequences that cannot give a sound model, and warn of lesser faults, in plain words."""

from collections.abc import Sequence

from reconstruction.geometry.calibration import Calibration
from reconstruction.geometry.frames import SequenceError, WalkAroundError
from reconstruction.geometry.model import FrameQuality
from reconstruction.geometry.selection import listed
from reconstruction.geometry.shots import Shot
from reconstruction.geometry.strangers import split_by_looks

GOOD_MISFIT = 0.002  # tangency residual as a share of the car's extent
MAX_MISFIT = 0.004
MAX_GAP_DEG = 100
WIDE_GAP_DEG = 60
MIN_MASK_AGREEMENT = 0.95
MIN_CURVES_KEPT = 0.2


def check_turn(shots: Sequence[Shot], calibration: Calibration, warnings: list[str]) -> None:
    gap_deg = calibration.table.widest_gap_deg
    if calibration.misfit > GOOD_MISFIT and (split := split_by_looks(shots)).suspect:
        raise split.error()
    if calibration.misfit > MAX_MISFIT:
        raise WalkAroundError(
            "The camera does not keep to one circle round the car, as in a hand-held walk-around. "
            "Turn the car before a fixed camera, or circle it with a camera on a fixed arm."
        )
    if gap_deg > MAX_GAP_DEG:
        raise SequenceError(
            f"The frames cover about {round(360 - gap_deg, -1):.0f}° of a turn. Upload a full turn."
        )
    if gap_deg > WIDE_GAP_DEG:
        warnings.append(
            f"There is a gap of {gap_deg:.0f}° in the turn; that side will match less well."
        )
    if calibration.misfit > GOOD_MISFIT:
        warnings.append(
            "The silhouettes fit the turn only loosely. Check that the camera kept still."
        )


def check_frames(frames: Sequence[FrameQuality], curves_kept: float, warnings: list[str]) -> None:
    if curves_kept < MIN_CURVES_KEPT:
        raise SequenceError(
            f"Only {curves_kept:.0%} of the car's edges agree between frames. "
            "Upload sharp frames of one turn of one car."
        )
    if mended := [frame.name for frame in frames if frame.mask_agreement < MIN_MASK_AGREEMENT]:
        warnings.append(f"The other frames corrected the silhouette of {listed(mended)}.")
