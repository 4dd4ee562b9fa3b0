import json

import numpy as np
import pytest

from recognition import services
from recognition.evaluation.methods import METHODS
from recognition.models import Photo
from recognition.studies import measurements, verifiers
from recognition.studies.models import HandPose, Study
from recognition.studies.stored import results_of
from reconstruction.models import CarModel
from tests.reconstruction.commands import run
from tests.reconstruction.toys import toy_view


def test_evaluate_prints_a_line_for_every_method(folder):
    done = run("evaluate", folder, "--json")
    assert [line["method"] for line in done.lines] == list(METHODS)
    for line in done.lines:
        assert line["mean_ap"] == line["top1"] == line["other_rejected_at_95"] == 1
        assert line["per_model"]["Kia K9"]["ap"] == 1
        assert line["labels"][-1] == "other"
        assert np.sum(line["confusion"], axis=1).tolist() == [7, 7, 7, 7]
    assert Photo.objects.filter(label_model__name="Kia K9").count() == 7


def test_moving_a_photo_relabels_it_and_measures_nothing_again(folder, bench, studied):
    before = studied()
    bench.calls.clear()
    (folder / "Kia K9/0-0.png").rename(folder / "Omoda C5/0-0.png")
    after = studied()
    assert bench.calls == []
    assert (before.cases[7].label, after.cases[7].label) == ("Kia K9", "Omoda C5")
    assert Photo.objects.get(name="0-0.png").label == "Omoda C5"
    scores = [results_of(each).outcomes["paper"].probability[7] for each in (before, after)]
    assert scores[0] == pytest.approx(scores[1], rel=1e-9)


def test_a_study_that_is_all_cached_makes_no_bench(studied, monkeypatch):
    studied()
    monkeypatch.delattr(measurements, "_bench")
    assert studied("evaluate", "--method", "curves").results


def test_a_folder_never_overwrites_a_persons_label(studied):
    studied("evaluate", "--method", "fused")
    services.set_label(Photo.objects.get(name="0-0.png"), "other")
    assert studied("evaluate", "--method", "fused").cases[7].label == "Kia K9"
    assert Photo.objects.get(name="0-0.png").label == "other"


def test_a_new_build_is_measured_afresh(bench, built, studied):
    studied("evaluate", "--method", "fused")
    built("Kia K9")
    studied("evaluate", "--method", "fused")
    assert len(bench.calls) == 2 * 28


def test_bad_files_are_named_and_the_rest_are_evaluated(folder):
    (folder / "other/broken.jpg").write_bytes(b"no picture")
    (folder / "loose.png").write_bytes((folder / "other/3-0.png").read_bytes())
    (folder / "other/twin.png").write_bytes((folder / "Kia K9/0-0.png").read_bytes())
    (folder / "Omoda C5").rename(folder / "Omoda C6")
    done = run("evaluate", folder, "--json", "--method", "paper")
    assert done.failure == "Files left out: 3."
    for words in ["broken.jpg: Not a picture", "loose.png: It is in no", "the same file as"]:
        assert words in done.progress
    assert "count as “other”: Omoda C6" in done.progress
    assert np.sum(done.lines[0]["confusion"], axis=1).tolist() == [7, 7, 0, 14]


def test_what_cannot_be_evaluated_is_refused_with_the_reason(folder):
    assert "not a folder of labelled photos" in run("evaluate", folder / "missing").failure
    assert "not a folder of labelled photos" in run("evaluate", folder / "other").failure
    assert "Give a recall" in run("train", folder, "--recall", "95").failure
    assert "Label some first" in run("train").failure
    CarModel.objects.all().delete()
    assert "No model has been built" in run("evaluate", folder).failure
    assert not Study.objects.exists()


def test_hand_poses_reach_the_bench_and_are_counted(folder, bench, tmp_path):
    camera = toy_view("", 30).camera.to_json()
    (tmp_path / "poses").write_text(json.dumps({"photo": "Kia K9/0-1.png", "camera": camera}))
    done = run("evaluate", folder, "--json", "--method", "paper", "--poses", tmp_path / "poses")
    assert done.lines[0]["hand_poses"] == HandPose.objects.count() == 1
    assert [pose.to_json() for _, pose in bench.calls if pose] == [camera]


def test_training_changes_nothing_until_it_is_activated(studied, recognised, matcher):
    studied("train")
    assert verifiers.active_training() is None
    done = run("train", "--activate")
    assert "Better than the default verifier" in done.progress
    recognised()
    assert matcher.verifier.version == f"training {Study.objects.first().pk}"


def test_a_trained_verifier_follows_a_model_to_its_new_name(studied):
    studied("train", "--activate")
    threshold = verifiers.active_verifier().threshold("fused", "Kia K9")
    CarModel.objects.filter(name="Kia K9").update(name="Kia K900")
    assert verifiers.active_verifier().threshold("fused", "Kia K900") == threshold != 0.5


def test_a_training_from_an_earlier_release_is_not_used(studied):
    studied("train", "--activate")
    Study.objects.update(default_verifier="older")
    assert verifiers.active_training() is None
