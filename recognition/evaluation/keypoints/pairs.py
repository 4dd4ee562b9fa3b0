"""What a keypoint study can be asked for. Light enough for the web process."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec

# Detector/descriptor: Sperker and Henrich's ten, then the affine-simulated ORB that they propose.
PAIRS = (
    "SIFT/SIFT",
    "ASIFT/ASIFT",
    "SURF/SURF",
    "ORB/ORB",
    "BRISK/BRISK",
    "SURF/SIFT",
    "ORB/SURF",
    "SURF/ORB",
    "ORB/BRISK",
    "BRISK/ORB",
    "AORB/AORB",
)
DENSE_POINTS = 4500  # a picture, for SIFT, ASIFT and AORB: the paper's ASIFT average
MAX_DENSE_POINTS = 6000  # about all that ASIFT finds
SURF_MISSING = (
    "SURF is an optional extra, because of its patent. "
    "Install it with `pip install 'carsite[surf]'` or `pip install mahotas`, "
    "or leave out the pairs that use it."
)


class StudyError(ValueError):
    """The study cannot run as asked. The message says what to do."""


@dataclass(frozen=True)
class Settings:
    pairs: tuple[str, ...] = PAIRS
    mask_rims: bool = True
    dense_points: int = DENSE_POINTS

    def check(self) -> None:
        if not self.pairs:
            raise StudyError("Choose at least one detector/descriptor pair.")
        if not 2 <= self.dense_points <= MAX_DENSE_POINTS:
            raise StudyError(f"Ask for between 2 and {MAX_DENSE_POINTS} points a picture.")
        check_pairs(self.pairs)


def detector_of(pair: str) -> str:
    return pair.partition("/")[0]


def descriptor_of(pair: str) -> str:
    return pair.partition("/")[2]


def available_pairs() -> tuple[str, ...]:
    """The pairs that can run here: all of them once the `surf` extra is installed."""
    has_surf = find_spec("mahotas") is not None
    return tuple(pair for pair in PAIRS if has_surf or "SURF" not in pair)


def check_pairs(pairs: Iterable[str]) -> None:
    for pair in pairs:
        if pair not in PAIRS:
            raise StudyError(f"There is no pair “{pair}”. Choose from {', '.join(PAIRS)}.")
        if pair not in available_pairs():
            raise StudyError(SURF_MISSING)
