"""Notice frames that show another car."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.selection import listed, require_enough
from reconstruction.geometry.shots import Shot

# In cosine distance. One car's frames chain up with smaller links, even 45° apart.
CLEAR_GAP, SUSPECT_GAP = 0.23, 0.12
SUSPECT_CONTRAST = 2.0  # the gap between the groups, over the widest within them
MOST_STRAYS = 2


@dataclass(frozen=True)
class Split:
    """The frames' two most distinct groups, by single linkage of their looks."""

    minority: tuple[str, ...]
    clear: bool
    suspect: bool  # not proof, but the likeliest cause if the frames fit no turn

    def error(self) -> SequenceError:
        return SequenceError(
            f"The frames show two different cars: {listed(self.minority)} differ from the rest. "
            "Upload each car on its own."
        )


def split_by_looks(shots: Sequence[Shot]) -> Split:
    tree = linkage([shot.description.vector for shot in shots], "single", "cosine")
    groups = fcluster(tree, 2, "maxclust")
    smaller = np.bincount(groups, minlength=3)[1:].argmin() + 1
    within, between = tree[-2:, 2]
    minority = tuple(shots[index].frame.name for index in np.flatnonzero(groups == smaller))
    suspect = between > max(SUSPECT_GAP, SUSPECT_CONTRAST * within)
    return Split(minority, bool(suspect and between > CLEAR_GAP), bool(suspect))


def of_one_car(shots: list[Shot], warnings: list[str]) -> list[Shot]:
    """Leave out a stray frame or two of another car, and refuse more."""
    split = split_by_looks(shots)
    if not split.clear:
        return shots
    if len(split.minority) > MOST_STRAYS:
        raise split.error()
    warnings.append(f"Left out frames that seem to show another car: {listed(split.minority)}.")
    kept = [shot for shot in shots if shot.frame.name not in split.minority]
    require_enough(len(kept), f"Another car is in {listed(split.minority)}. That leaves")
    return kept
