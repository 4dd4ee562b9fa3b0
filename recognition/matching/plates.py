"""Find a model's number plates, which are the same on no two cars."""

from itertools import product

import numpy as np

from carsite.vision.arrays import Array, Mask
from reconstruction.geometry import chains
from reconstruction.geometry.model import CurveModel

# All in car lengths. Plates are 0.3 to 0.52 m wide and 0.11 to 0.16 m tall.
CELL = 0.003
HALF_WIDTHS, HEIGHTS = range(9, 22), range(7, 14)  # in cells
ACROSS, UP = 24, 90  # cells searched to each side of the centre line, and from the ground
FRONT_UP = 36  # a rectangle that starts higher on the front is part of the grille
END = 0.36  # a plate lies further out than this
MARGIN = 0.005
MIN_ASPECT = 1.7
MIN_DRAWN = 0.75  # share of each side of the rectangle that curves must trace
FACING_COSINE = 0.85
SHAPES = np.array(  # half the width, the height, and the shift from the centre line
    [s for s in product(HALF_WIDTHS, HEIGHTS, (-2, 0, 2)) if 2 * s[0] >= MIN_ASPECT * s[1]]
)


def find_plates(model: CurveModel) -> list[Array]:
    """For a car of length 1, a box (2, 3) round each plate: a drawn rectangle amid either end."""
    found = (_plate(*_strokes_at(model, end), end) for end in (1, -1))
    return [box for box in found if box is not None]


def on_plates(points: Array, plates: list[Array]) -> Mask:
    inside = [np.all((points > low) & (points < high), axis=1) for low, high in plates]
    return np.any([np.zeros(len(points), bool), *inside], axis=0)


def _strokes_at(model: CurveModel, end: int) -> tuple[Mask, Mask]:
    """Where level and upright curves cross the cells of one end, as [z, y]."""
    drawn = np.zeros((2, UP + 1, 2 * ACROSS + 2), bool)
    for view in model.views:
        if end * np.cos(np.radians(view.camera.azimuth_deg)) < FACING_COSINE:
            continue
        x, y, z = view.curves.points.T / model.length
        along = np.abs(chains.differences(view.curves.points, view.curves.bounds, 1))
        rows, columns = np.floor([z / CELL, y / CELL + ACROSS]).astype(int)
        near = (
            (end * x > END) & (rows >= 0) & (rows < UP) & (columns >= 0) & (columns <= 2 * ACROSS)
        )
        upright = (along[:, 2] > along[:, 1]).astype(int)
        for down, right in product((0, 1), repeat=2):
            drawn[upright[near], rows[near] + down, columns[near] + right] = True
    return drawn[0], drawn[1]


def _plate(level: Mask, upright: Mask, end: int) -> Array | None:
    half, height, shift = SHAPES[::-1].T[..., None]  # of equals the widest, with the plate's frame
    left, right = ACROSS + shift - half, ACROSS + shift + half
    bottom = np.arange(FRONT_UP if end > 0 else UP)
    top = np.minimum(bottom + height, UP)
    crossed, climbed = np.pad(level.cumsum(axis=1), [(0, 0), (1, 0)]), upright.cumsum(axis=0)
    rails = [(crossed[row, right] - crossed[row, left]) / (2 * half) for row in (bottom, top)]
    posts = [(climbed[top, side] - climbed[bottom, side]) / height for side in (left, right)]
    drawn = np.minimum.reduce(rails + posts) * (bottom + height <= UP)
    if drawn.max() < MIN_DRAWN:
        return None
    shape, row = np.unravel_index(drawn.argmax(), drawn.shape)
    across = np.r_[left[shape], right[shape]] - ACROSS
    sides = np.c_[across, [row, top[shape, row]]] * CELL + [[-MARGIN], [MARGIN]]
    return np.c_[sorted([end * END, end]), sides]
