"""SURF (Bay et al.) through mahotas. Import this only where the `surf` extra is installed."""

import numpy as np
from mahotas.features import surf

from carsite.vision.arrays import Array
from recognition.evaluation.keypoints.points import Features, Points, padded

OCTAVES, SCALES = 2, 6  # filters of 15 to 63 px, a quarter of the car's height
BLIND_BORDER_PX = 92  # what mahotas leaves unsearched in the second octave
SIZE_PER_SCALE = 9 / 1.2  # the 9 px filter stands for a Gaussian of 1.2 px
REACH_SCALES = 15.5  # mahotas describes no point that is nearer than this to the border
MAX_OFF_WHOLE = 0.24  # twice such a scale still rounds to an even number


def find_blobs(grey: Array) -> Points:
    """Maxima of the Hessian's determinant. They have no angle until they are described."""
    rows = surf.interest_points(padded(grey, BLIND_BORDER_PX), OCTAVES, SCALES)
    return _points(rows, np.zeros(len(rows))).shifted(-BLIND_BORDER_PX)


def describe(grey: Array, points: Points) -> Features:
    """Give each point SURF's own angle, and its 64 numbers."""
    scales = _with_even_wavelets(points.sizes_px / SIZE_PER_SCALE)
    margin = int(REACH_SCALES * scales.max(initial=0)) + 2
    signs = np.ones(len(points))
    asked = np.column_stack([points.pixels[:, ::-1] + margin, scales, points.strengths, signs])
    rows = surf.descriptors(padded(grey, margin), asked)
    angles_deg = (90 - np.degrees(rows[:, 5])) % 360  # mahotas measures from y towards x
    return Features(_points(rows, angles_deg), rows[:, 6:].astype(np.float32)).shifted(-margin)


def _with_even_wavelets(scales: Array) -> Array:
    """mahotas's wavelet is twice the scale wide, rounded. An odd one would measure brightness."""
    return scales.clip(np.rint(scales) - MAX_OFF_WHOLE, np.rint(scales) + MAX_OFF_WHOLE)


def _points(rows: Array, angles_deg: Array) -> Points:
    """From mahotas's rows, which begin y, x, scale, score."""
    return Points(rows[:, [1, 0]], rows[:, 2] * SIZE_PER_SCALE, angles_deg, rows[:, 3])
