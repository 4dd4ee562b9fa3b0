import json
import subprocess
import sys

import numpy as np
import pytest

from carsite.vision.box import Box
from recognition.evaluation.keypoints import baseline, drawing
from recognition.evaluation.keypoints.pairs import PAIRS, Settings, StudyError, available_pairs
from recognition.evaluation.keypoints.specimens import photo_specimen
from recognition.evaluation.keypoints.study import Query, Turn, run_study
from reconstruction.samples.showroom import SAMPLE_CARS, render_turntable

QUICK = Settings(("ORB/BRISK", "ORB/ORB"))


@pytest.fixture(scope="module")
def turns(true_builds):
    return [
        Turn(name, lambda build=build: build, pictures.__getitem__)
        for name, (build, pictures) in true_builds.items()
    ]


@pytest.fixture(scope="module")
def queries():
    """Each car outdoors, a few degrees from its first frame."""
    views = [
        render_turntable(car, 1, size=(540, 360), start_deg=54, background="outdoor").views[0]
        for car in SAMPLE_CARS[:2]
    ]
    return [
        Query(f"{n}.jpg", view.car.name, lambda v=view: v.picture, Box.around(view.silhouette))
        for n, view in enumerate(views)
    ]


def test_a_study_ranks_the_nearest_frame_of_the_right_model_first(turns, queries):
    study = run_study(turns, queries, QUICK)
    assert json.loads(json.dumps(study)) == study
    assert list(study["pairs"]) == ["ORB/ORB", "ORB/BRISK"]
    for pair in study["pairs"].values():
        assert [best[0] for best in pair["best_frames"]] == [0, 3]
        assert pair["confusion"]["rank_1"] == [[1, 0, 0], [0, 1, 0]]
        assert pair["keypoints"]["photo"] > 1000
        assert set(pair["seconds"]) == {"detect", "describe", "match"}


def test_unmasked_rims_change_the_matches(turns, queries):
    masked, bare = (
        run_study(turns[:1], queries, Settings(("BRISK/BRISK",), mask)) for mask in (True, False)
    )
    assert [study["frames"][0]["rims_masked"] for study in (masked, bare)] == [True, False]
    assert masked["pairs"]["BRISK/BRISK"]["matches"] != bare["pairs"]["BRISK/BRISK"]["matches"]


def test_photos_of_other_cars_are_left_out(turns, queries):
    study = run_study(turns[:1], queries, QUICK)
    assert study["photos"] == [{"name": "0.jpg", "label": turns[0].model}]
    with pytest.raises(StudyError, match="No photo is labelled"):
        run_study(turns[:1], queries[1:], QUICK)


def test_every_stage_is_reported_to_its_end(turns, queries):
    stages = {}
    run_study(turns[:1], queries, QUICK, lambda stage, *steps: stages.update({stage: steps}))
    assert stages["ORB points"] == (4, 4)
    assert all(done == total for done, total in stages.values())


@pytest.mark.parametrize(
    "asked, message",
    [
        (Settings(()), "at least one"),
        (Settings(("ORB",)), "no pair “ORB”"),
        (Settings(dense_points=10**6), "between 2 and"),
    ],
)
def test_bad_settings_are_refused(asked, message):
    with pytest.raises(StudyError, match=message):
        run_study([], [], asked)


def test_without_the_extra_surf_is_refused_at_once_and_the_rest_runs(turns, queries, monkeypatch):
    monkeypatch.setitem(sys.modules, "mahotas", None)
    assert set(PAIRS) - set(available_pairs()) == {"SURF/SURF", "SURF/SIFT", "ORB/SURF", "SURF/ORB"}
    with pytest.raises(StudyError, match=r"carsite\[surf\]"):
        run_study([], [])
    assert run_study(turns[:1], queries, QUICK)["pairs"]["ORB/ORB"]["p_at_1"] == 1


def test_the_pair_names_and_the_scores_import_nothing_heavy():
    code = (
        "import sys; from recognition.evaluation.keypoints import pairs, scores;"
        "pairs.available_pairs(); print({'cv2', 'mahotas', 'numba', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_baseline_counts_most_matches_with_the_photos_own_model(true_builds, queries):
    frames = [
        baseline.frame_features(pictures["01.png"], build.views[0])
        for build, pictures in true_builds.values()
    ]
    photos = [baseline.photo_features(query.load(), query.box) for query in queries]
    counts = [[baseline.keypoints_2d(photo, frame) for frame in frames] for photo in photos]
    assert np.argmax(counts, axis=1).tolist() == [0, 1]


def test_points_are_drawn_on_the_car_and_matches_cross_the_gap(specimen, queries):
    dots = (drawing.draw_points(specimen, "BRISK") == drawing.POINT_COLOUR).all(axis=-1)
    rows, columns = (np.argwhere(dots) * len(specimen.mask) / len(dots)).astype(int).T
    assert specimen.mask[rows, columns].mean() > 0.9

    photo = photo_specimen(queries[0].load(), queries[0].box)
    both = drawing.draw_matches(photo, specimen, "ORB/ORB")
    gap = both[:, -dots.shape[1] - drawing.GAP_PX // 2]
    assert 20 < np.count_nonzero(gap[:, 2] > 150) < len(gap)
