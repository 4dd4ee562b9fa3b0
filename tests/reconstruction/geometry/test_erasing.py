from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reconstruction.geometry.erasing import erase_curves
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.model import Curves, RealSize
from reconstruction.geometry.real_size import in_real_size
from tests.reconstruction.toys import toy_model

NAMES = list("abcdefgh")
LEFT, BESIDE = 2, 1  # the views at 90° and 45°
STICKER = np.array([[-0.1, 0.2, 0.1], [0.1, 0.2, 0.1], [0.1, 0.2, 0.3], [-0.1, 0.2, 0.3]])


def crease(y):
    return np.linspace([-0.495, y, 0.2], [0.495, y, 0.2], 100)


def car(outlined=()):
    """Each view has the crease of its own side. In the `outlined` views it is the outline."""
    model, views = toy_model(NAMES), []
    for index, view in enumerate(model.views):
        curves = Curves.of([crease(0.2 if index <= 4 else -0.2)])
        traits = np.c_[np.arange(100), np.ones(100), np.full(100, index in outlined)]
        views.append(replace(view, curves=replace(curves, traits=traits), raw_curves=curves))
    return replace(model, views=tuple(views))


def lasso_on(model, corners=STICKER):
    return {NAMES[LEFT]: [model.views[LEFT].camera.project(corners * model.length)]}


def counts(model):
    return [len(view.curves.points) for view in model.views]


@pytest.mark.parametrize("size", [RealSize(), RealSize(length_m=4.5)])
def test_a_lasso_erases_from_every_view_of_its_side_and_spares_the_far_side(size):
    model = in_real_size(car(), size)
    erased = erase_curves(model, lasso_on(model))
    assert counts(erased) == [80] * 5 + [100] * 3
    assert len(erased.views[BESIDE].raw_curves.points) == 80


def test_a_curve_is_cut_in_two_and_its_points_keep_their_traits():
    curves = erase_curves(model := car(), lasso_on(model)).views[LEFT].curves
    assert list(curves.bounds) == [0, 40, 80]
    assert_array_equal(curves.traits[:, 0], np.r_[0:40, 60:100])


def test_a_neighbour_s_copy_is_erased_though_its_depth_is_a_little_off():
    model = car()
    deeper = replace(model.views[BESIDE], curves=Curves.of([crease(0.15)]))
    model = replace(model, views=(model.views[LEFT], deeper))
    regions = {NAMES[LEFT]: [model.views[0].camera.project(STICKER)]}
    assert counts(erase_curves(model, regions)) == [80, 80]


def test_another_view_s_outline_goes_only_with_a_lasso_round_the_outline():
    panel, edge = car(outlined=[0]), car(outlined=[0, LEFT])
    assert counts(erase_curves(panel, lasso_on(panel)))[0] == 100
    assert counts(erase_curves(edge, lasso_on(edge)))[0] == 80


def test_the_lasso_of_an_unused_frame_does_nothing():
    model = car()
    assert erase_curves(model, {"unused": lasso_on(model)[NAMES[LEFT]]}) is model


def test_a_lasso_round_the_whole_car_is_refused():
    model = car()
    with pytest.raises(SequenceError, match="Undo the largest"):
        erase_curves(model, lasso_on(model, STICKER * [8, 1, 1]))
