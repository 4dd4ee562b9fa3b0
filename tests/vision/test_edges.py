import numpy as np
from numpy.testing import assert_allclose

from carsite.vision.edges import find_edges, nearest_point_map


def disc(colour):
    rows, columns = np.mgrid[:100, :120]
    inside = (30.5 - np.hypot(columns - 60.3, rows - 49.6)).clip(0, 1)[..., None]
    return (inside * np.array(colour) + (1 - inside) * 150).round().astype(np.uint8)


def test_a_disc_gives_one_ordered_sub_pixel_chain():
    edges = find_edges(disc((200, 200, 200)))
    assert len(edges.bounds) == 2
    assert_allclose(np.linalg.norm(edges.points - (60.3, 49.6), axis=1), 30, atol=0.2)
    assert np.linalg.norm(np.diff(edges.points, axis=0), axis=1).max() < 2.5


def test_an_edge_between_colours_of_one_brightness_is_found():
    assert len(find_edges(disc((210, 120, 150))).points) > 150


def test_a_blank_picture_has_no_edges():
    assert len(find_edges(np.zeros((40, 40, 3), np.uint8)).points) == 0


def test_each_pixel_knows_its_nearest_point():
    nearest = nearest_point_map(np.array([[30.0, 5], [2, 15]]), (40, 20))
    assert (nearest[0, 39], nearest[19, 0]) == (0, 1)
