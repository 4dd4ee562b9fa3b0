import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

from benchmarks.sample_truth import errors_of
from reconstruction.geometry.archive import ArchiveError, dump_model, load_model
from reconstruction.geometry.model import RealSize
from reconstruction.geometry.real_size import in_real_size
from reconstruction.geometry.rims import wheelbase
from reconstruction.geometry.stages import STAGES
from tests.sample_builds import SALOON, saloon


@pytest.fixture(scope="module")
def model():
    return saloon()[1]


@pytest.fixture(scope="module")
def errors(model):
    return errors_of(model, saloon()[0])


def test_calibration_recovers_the_lens_and_uneven_steps(errors):
    assert abs(errors.focal) < 0.01
    assert errors.angle_deg < 0.3


def test_each_estimate_of_the_lens_is_reported(model):
    focal_px = {estimate.source: estimate.focal_px for estimate in model.quality.estimates}
    assert list(focal_px) == ["wheels", "silhouettes", "joint"]
    assert_allclose(list(focal_px.values()), saloon()[0].cameras[0].focal_px, rtol=0.05)


def test_curves_lie_on_the_car(errors):
    assert errors.curve < 0.003


def test_the_three_view_test_drops_reflections_and_keeps_paint(errors):
    assert errors.reflections_removed >= 0.8
    assert errors.curves_kept >= 0.85


def test_the_car_frame_has_the_front_ahead_and_the_wheels_in_place(model, errors):
    assert errors.camera < 0.03
    gaps = np.linalg.norm(model.rims[:, None] - SALOON.rims, axis=-1).max(axis=-1)
    assert len(gaps) == 4
    assert gaps.min(axis=1).max() < 0.01


def test_each_view_has_the_hulls_depth_map(model):
    view, truth = model.views[2], saloon()[0].views[2]
    assert np.isnan(view.depth[0, 0])
    assert np.nanmedian(view.depth) == pytest.approx(np.nanmedian(truth.depth), abs=0.04)


def test_the_hull_is_a_closed_solid_that_faces_outward(model):
    hull = trimesh.Trimesh(model.hull.vertices, model.hull.faces)
    assert hull.is_watertight
    assert 0.05 < hull.volume < np.prod(hull.extents)


def test_a_plain_background_is_thresholded_and_needs_no_warning(model):
    assert {frame.mask_source for frame in model.quality.frames} == {"threshold"}
    assert model.quality.warnings == ()
    assert tuple(model.quality.seconds) == STAGES


def test_a_real_length_scales_the_model_and_moves_no_pixel(model):
    metric = in_real_size(model, RealSize(length_m=4.6))
    before, after = model.views[3], metric.views[3]
    assert (metric.length, metric.in_metres) == (4.6, True)
    assert_allclose(after.curves.points, 4.6 * before.curves.points, rtol=1e-5)
    pixels = [view.camera.project(view.curves.points) for view in (before, after)]
    assert_allclose(*pixels, atol=0.01)


def test_a_wheelbase_gives_the_length(model):
    metric = in_real_size(model, RealSize(wheelbase_m=4.6 * SALOON.wheelbase))
    assert wheelbase(metric.rims) == pytest.approx(4.6 * SALOON.wheelbase)
    assert metric.length == pytest.approx(4.6, rel=0.01)


def test_a_stored_build_opens_whole(model):
    again = load_model(dump_model(model))
    assert again.quality == model.quality
    for old, new in zip(model.views, again.views, strict=True):
        assert (new.name, new.size, new.box) == (old.name, old.size, old.box)
        assert np.array_equal(new.curves.points, old.curves.points)
        assert np.array_equal(new.silhouette, old.silhouette)
        assert np.array_equal(new.patches.tokens, old.patches.tokens)


def test_a_damaged_or_newer_build_is_refused(model, monkeypatch):
    with pytest.raises(ArchiveError, match="damaged"):
        load_model(dump_model(model)[:-2000])
    with monkeypatch.context() as patch:
        patch.setattr("reconstruction.geometry.archive.FORMAT_VERSION", 99)
        newer = dump_model(model)
    with pytest.raises(ArchiveError, match="Upgrade"):
        load_model(newer)
