import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from carsite.vision.box import Box

seeded = settings(derandomize=True, deadline=None, database=None)
spans = st.lists(st.integers(0, 12), min_size=2, max_size=2, unique=True).map(sorted)
boxes = st.builds(lambda x, y: Box(x[0], y[0], x[1], y[1]), spans, spans)


def filled(box):
    mask = np.zeros((12, 12), bool)
    mask[box.top : box.bottom, box.left : box.right] = True
    return mask


@seeded
@given(boxes)
def test_the_box_around_a_filled_box_is_that_box(box):
    assert Box.around(filled(box)) == box


@seeded
@given(boxes, boxes)
def test_overlap_agrees_with_counting_pixels(one, other):
    shared, either = filled(one) & filled(other), filled(one) | filled(other)
    assert one.intersection(other).area == shared.sum()
    assert one.iou(other) == pytest.approx(shared.sum() / either.sum())


def test_padding_grows_every_side_alike_and_scaling_moves_the_box():
    assert Box(10, 10, 50, 20).padded(0.1) == (8, 8, 52, 22)
    assert Box(10, 10, 50, 20).scaled(0.5) == (5, 5, 25, 10)
