"""Notice frames that show another car."""

from collections.abc import Sequence
from itertools import compress

import cv2
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.selection import listed, require_enough
from reconstruction.geometry.shots import Shot

MIN_GAP = 0.3  # in cosine distance plus paint; one car's frames chain up with smaller links
MIN_CONTRAST = 2.0  # the gap between two groups of frames, over the widest link within them
PAINT_WEIGHT = 0.5  # for the distance between mean colours, each channel from 0 to 1
MOST_STRAYS = 2


def of_one_car(shots: list[Shot], warnings: list[str]) -> list[Shot]:
    """Leave out a stray frame or two of another car, and refuse more.

    Cars that look alike get past this, and are caught when their silhouettes disagree.
    """
    strangers = _distinct_minority(shots)
    names = listed([shot.frame.name for shot in strangers])
    if len(strangers) > MOST_STRAYS:
        raise SequenceError(
            f"The frames show two different cars: {names} differ from the rest. "
            "Upload each car on its own."
        )
    if strangers:
        warnings.append(f"Left out frames that seem to show another car: {names}.")
        require_enough(len(shots) - len(strangers), f"Another car is in {names}. That leaves")
    return [shot for shot in shots if shot not in strangers]


def _distinct_minority(shots: Sequence[Shot]) -> list[Shot]:
    looks = pdist([shot.description.vector for shot in shots], "cosine")
    paints = pdist([cv2.mean(shot.crop.pixels, shot.mask.view(np.uint8)) for shot in shots]) / 255
    tree = linkage(looks + PAINT_WEIGHT * paints, "single")
    within, between = tree[-2:, 2]
    if between < max(MIN_GAP, MIN_CONTRAST * within):
        return []
    groups = fcluster(tree, 2, "maxclust")
    return list(compress(shots, groups == np.bincount(groups)[1:].argmin() + 1))
