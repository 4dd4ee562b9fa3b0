"""Lassos as they arrive."""

import numpy as np
from django.core.exceptions import ValidationError

Region = list[list[float]]

MAX_CORNERS = 2000  # the editors send a few hundred
MAX_COORDINATE_PX = 10**6  # a lasso may stray outside its frame, but not this far


def checked_region(value: object) -> Region:
    try:
        corners = np.array(value, float)
    except (TypeError, ValueError, OverflowError):
        corners = np.empty(0)
    shaped = corners.shape[1:] == (2,) and 3 <= len(corners) <= MAX_CORNERS
    if not (shaped and (np.abs(corners) < MAX_COORDINATE_PX).all()):
        raise ValidationError(f"A lasso is a list of 3 to {MAX_CORNERS:,} [x, y] pixels.")
    return corners.round(1).tolist()
