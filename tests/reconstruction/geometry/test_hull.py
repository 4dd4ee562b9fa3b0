from functools import cache

import numpy as np

from reconstruction.geometry.hull import carve_hull
from reconstruction.geometry.silhouettes import iou
from reconstruction.samples.showroom import render_turntable
from tests.sample_builds import SUV

CORNERS = np.array([[-0.55, -0.3, -0.02], [0.55, 0.3, 0.45]])
SIZE = (480, 320)


@cache
def turn():
    return render_turntable(SUV, size=SIZE)


def hull_with(mask):
    masks = [mask if index == 2 else true for index, true in enumerate(turn().silhouettes)]
    return carve_hull(masks, turn().cameras, CORNERS, 200, ground_z=0)


def test_the_depth_map_lies_just_before_the_car():
    view = turn().views[2]
    depth = hull_with(view.silhouette).solid.depth_map(view.camera, SIZE)
    assert iou(np.isfinite(depth), view.silhouette) > 0.98
    slack = (view.depth - depth)[np.isfinite(depth) & view.silhouette]
    assert np.quantile(slack, 0.02) > -0.005
    assert np.median(slack) < 0.03


def test_the_other_views_mend_a_bite():
    view = turn().views[2]
    bitten = view.silhouette.copy()
    bitten[:170, 200:280] = False
    assert iou(bitten, view.silhouette) < 0.9
    assert iou(hull_with(bitten).mend(bitten, view.camera), view.silhouette) > 0.98


def test_the_other_views_trim_a_spill():
    view = turn().views[2]
    spilled = view.silhouette.copy()
    spilled[20:170, 200:280] = True
    assert iou(spilled, view.silhouette) < 0.9
    assert iou(hull_with(spilled).mend(spilled, view.camera), view.silhouette) > 0.98
