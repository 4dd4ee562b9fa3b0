import shutil

import pytest

from reconstruction.geometry.frames import WalkAroundError
from reconstruction.models import Build, CarModel, Sequence
from tests.reconstruction.commands import run
from tests.reconstruction.toys import mask_png, write_turn, write_video

pytestmark = pytest.mark.usefixtures("pipeline")


@pytest.fixture
def turn(tmp_path):
    return write_turn(tmp_path / "Kia K9 2021")


@pytest.fixture
def masks(tmp_path):
    (tmp_path / "masks/Kia K9 2021").mkdir(parents=True)
    (tmp_path / "masks/Kia K9 2021/2.png").write_bytes(mask_png())
    return tmp_path / "masks"


def test_a_folder_becomes_a_model_and_one_line_of_json(turn):
    result = run("build_models", turn, "--json")

    (line,) = result.lines
    assert line.pop("seconds") >= 0
    assert line == {
        "model": "Kia K9 2021",
        "ok": True,
        "error": None,
        "build": 1,
        "frames": [f"{n}.png" for n in range(1, 9)],
        "focal_px": 170.0,
        "angles_deg": [45.0 * n for n in range(8)],
        "tangency_px": 0.5,
        "curve_points": 320,
        "warnings": [],
    }
    assert result.failure is None
    assert "silhouettes" in result.progress
    assert CarModel.objects.get().summary == "Kia · 2021"


def test_a_zip_is_named_without_its_suffix_and_a_folder_with_its_dots(tmp_path, turn):
    zipped = shutil.make_archive(tmp_path / "Omoda C5", "zip", turn)
    result = run("build_models", zipped, write_turn(tmp_path / "VW ID.4"), "--json")
    assert [line["model"] for line in result.lines] == ["Omoda C5", "VW ID.4"]


def test_it_goes_on_past_bad_inputs_and_then_fails(tmp_path, turn):
    reserved = write_turn(tmp_path / "Other")
    result = run("build_models", tmp_path / "missing", reserved, turn, "--json")
    assert [line["ok"] for line in result.lines] == [False, False, True]
    assert "Choose another name" in result.lines[1]["error"]
    assert result.failure == "2 of 3 failed."
    assert CarModel.objects.count() == 1


def test_a_known_name_adds_a_sequence(tmp_path, turn):
    run("build_models", turn, write_turn(tmp_path / "red" / " kia  k9 2021", seed=1))
    assert CarModel.objects.get().sequences.count() == 2
    assert Build.objects.serving().count() == 2


def test_the_same_frames_rebuild_their_sequence_from_its_stored_stages(turn, pipeline):
    run("build_models", turn)
    assert pipeline.found_in_store is None
    (turn / "1.png").rename(turn / "10.png")

    run("build_models", turn)

    assert Sequence.objects.get().build.number == 2
    assert pipeline.found_in_store == b"result"
    assert pipeline.names[-2:] == ["8.png", "10.png"]


def test_the_last_good_build_serves_after_a_failure(turn, pipeline):
    run("build_models", turn)
    pipeline.error = WalkAroundError("This is a walk-around.")

    (line,) = run("build_models", turn, "--json").lines

    assert not line["ok"]
    assert "This is a walk-around. The capture guide is at /capture/" in line["error"]
    assert Build.objects.serving().get().number == 1


def test_a_damaged_frame_is_named(turn):
    (turn / "3.png").write_bytes(b"not a picture")
    assert "3.png: Not a picture" in run("build_models", turn).lines[0]


def test_given_masks_are_used_for_that_build_alone(turn, masks, pipeline):
    (line,) = run("build_models", turn, "--masks", masks, "--json").lines
    assert pipeline.masks["2.png"].sum() == 32 * 60
    assert "no mask for 7 of the 8 frames" in line["warnings"][0]

    run("build_models", turn)
    assert pipeline.masks == {}


def test_a_mask_of_another_shape_is_refused_before_anything_is_stored(turn, masks):
    (masks / "Kia K9 2021/2.png").write_bytes(mask_png(size=(96, 96)))
    assert "must cover the whole frame" in run("build_models", turn, "--masks", masks).lines[0]
    assert not CarModel.objects.exists()


def test_a_real_length_is_kept_for_later_builds(turn):
    run("build_models", turn, "--length", "5.12")
    run("build_models", turn)
    assert [build.length_m for build in Build.objects.all()] == [5.12, 5.12]


@pytest.mark.parametrize("length", ["5120", "nan", "long"])
def test_a_length_that_is_not_in_metres_is_refused(turn, length):
    assert "in metres" in run("build_models", turn, "--length", length).failure


def test_a_video_becomes_a_model_and_building_it_again_adds_no_sequence(tmp_path):
    video = write_video(tmp_path / "Kia K9.mp4")
    first, again = run("build_models", video, video, "--json").lines
    assert (first["model"], len(first["frames"]), again["build"]) == ("Kia K9", 8, 2)
