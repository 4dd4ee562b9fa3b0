import numpy as np
import pytest
from numpy.testing import assert_allclose

from carsite.vision.ellipses import Ellipse, homogeneous, outer_bitangents

LEFT = Ellipse(np.array([200.0, 400]), (60, 35), 1.4)
RIGHT = Ellipse(np.array([640.0, 330]), (40, 15), 1.7)


def test_the_conic_is_zero_on_the_outline_and_negative_inside():
    outline, centre = homogeneous(LEFT.outline()), homogeneous(LEFT.centre)
    assert_allclose(np.vecdot(outline @ LEFT.conic, outline), 0, atol=1e-9)
    assert centre @ LEFT.conic @ centre < 0


@pytest.mark.parametrize("last_row", [[0, 0, 1], [4e-4, -2e-4, 1]])
def test_a_warped_ellipse_passes_through_the_warped_outline(last_row):
    homography = np.array([[-1.5, 0.2, 900], [0.1, 0.7, -30], last_row])
    moved = homogeneous(LEFT.outline()) @ homography.T
    assert_allclose(LEFT.warped(homography).radius_of(moved[:, :2] / moved[:, 2:]), 1)


def test_equal_circles_touch_their_bitangents_at_top_and_bottom():
    circles = (Ellipse(np.array([x, 50.0]), (10, 10), 0) for x in (20, 120))
    _, points = outer_bitangents(*circles)
    assert_allclose(points, [[[20, 40], [20, 60]], [[120, 40], [120, 60]]])


def test_bitangents_touch_both_ellipses_and_cut_neither():
    lines, points = outer_bitangents(LEFT, RIGHT)
    for ellipse, touches in zip((LEFT, RIGHT), points, strict=True):
        assert_allclose(ellipse.radius_of(touches), 1)
        assert_allclose(np.vecdot(lines, homogeneous(touches)), 0, atol=1e-6)
        assert (homogeneous(ellipse.outline(720)) @ lines.T).min() > -1e-6


def test_tangents_from_the_bitangents_crossing_touch_at_the_same_points():
    lines, points = outer_bitangents(LEFT, RIGHT)
    assert_allclose(RIGHT.tangent_points(np.cross(*lines)), points[1])


def test_nested_ellipses_have_no_bitangents():
    with pytest.raises(ValueError, match="outer bitangents"):
        outer_bitangents(LEFT, Ellipse(LEFT.centre + 2, (10, 8), 0))
