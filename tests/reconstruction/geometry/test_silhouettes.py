from dataclasses import replace

import numpy as np

from carsite.vision.images import Picture
from reconstruction.geometry.backdrop import clear_backdrop
from reconstruction.geometry.frames import Frame
from reconstruction.geometry.silhouettes import (
    Silhouette,
    iou,
    network_silhouette,
    threshold_silhouette,
)
from reconstruction.samples.showroom import render_turntable
from tests.sample_builds import SALOON


def view_on(background):
    return render_turntable(SALOON, background=background).views[2]


def test_a_plain_background_is_thresholded():
    view = view_on("plain")
    assert iou(threshold_silhouette(view.picture).whole(), view.silhouette) > 0.99


def test_a_studio_needs_the_network_which_leaves_the_shadow_out():
    view = view_on("studio")
    assert threshold_silhouette(view.picture) is None
    assert iou(network_silhouette(view.picture).whole(), view.silhouette) > 0.97


def test_glass_that_alpha_leaves_out_is_filled():
    view = view_on("plain")
    alpha = view.silhouette.astype(np.uint8) * 255
    alpha[290:320, 450:500] = 0
    outline = threshold_silhouette(replace(view.picture, alpha=alpha))
    assert iou(outline.whole(), view.silhouette) > 0.999


def test_a_mask_that_spills_onto_a_still_backdrop_is_cleared():
    views = render_turntable(SALOON, 8).views
    sign = np.s_[int(views[2].box.top) - 40 : int(views[2].box.top) + 20, 440:520]
    frames, silhouettes = [], []
    for index, view in enumerate(views):
        pixels, mask = view.picture.pixels.copy(), view.silhouette.copy()
        pixels[sign][~mask[sign]] = 40
        mask[sign] |= index == 2
        frames.append(Frame.of(str(index), Picture.of(pixels)))
        silhouettes.append(Silhouette.cut_from(mask, view.picture.size, "network", view.silhouette))
    before, after = silhouettes[2], clear_backdrop(frames, silhouettes)[2]
    assert iou(before.whole(), views[2].silhouette) < 0.975
    assert iou(after.whole(), views[2].silhouette) > 0.99
