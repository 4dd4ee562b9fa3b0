import pytest

from carsite.vision.box import Box
from recognition import services
from recognition.models import Photo
from tests.reconstruction.commands import run
from tests.reconstruction.toys import noise


@pytest.fixture
def photo(tmp_path, built, matcher):
    built("Kia K9"), built("Omoda C5")
    (tmp_path / "car.png").write_bytes(noise(0))
    return tmp_path / "car.png"


def test_a_photo_gets_one_line_of_json_and_is_stored(photo):
    result = run("recognize", photo, "--json")

    (line,) = result.lines
    best, second = line["candidates"]
    assert (line["photo"], line["label"], line["error"]) == (str(photo), "Kia K9", None)
    assert (line["box"], line["others"]) == ([10, 10, 90, 60], [])
    assert line["seconds"] >= 0
    assert (best["model"], best["probability"], second["model"]) == ("Kia K9", 0.97, "Omoda C5")
    assert (best["chamfer"], best["orientation"], best["frame"]) == (1.9, 0.3, "2.png")
    assert best["azimuth_deg"] == pytest.approx(45)
    assert best["camera"]["K"][0][0] == 170
    assert result.failure is None
    assert Photo.objects.get().answer.label == "Kia K9"


def test_folders_are_searched_in_depth_and_in_natural_order(photo, tmp_path):
    names = ["set/b/2.JPG", "set/b/10.png", "set/c.png", "set/.hidden/x.png", "set/notes.txt"]
    for seed, name in enumerate(names):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(noise(seed))
    lines = run("recognize", tmp_path / "set", "--json").lines
    assert [line["photo"] for line in lines] == [str(tmp_path / name) for name in names[:3]]


def test_it_goes_on_past_unreadable_files_and_then_fails(photo, tmp_path):
    (tmp_path / "bad.jpg").write_bytes(b"")
    (tmp_path / "empty").mkdir()
    bad = [tmp_path / name for name in ("bad.jpg", "missing.jpg", "empty")]
    result = run("recognize", *bad, photo, "--json")
    assert [line["label"] for line in result.lines] == [None, None, None, "Kia K9"]
    assert all(line["error"] and line["candidates"] == [] for line in result.lines[:3])
    assert result.failure == "3 of 4 failed."
    assert Photo.objects.count() == 1


def test_no_car_is_an_answer_and_not_a_failure(photo, matcher):
    matcher.boxes = []
    result = run("recognize", photo, "--json")
    assert (result.lines[0]["error"], result.failure) == ("no car found", None)


def test_further_cars_go_in_others(photo, matcher):
    matcher.boxes.append(Box(0, 0, 20, 10))
    (other,) = run("recognize", photo, "--json").lines[0]["others"]
    assert other["box"] == [0, 0, 20, 10]


def test_an_other_car_names_its_closest_model(photo, matcher):
    matcher.probabilities = {"Omoda C5": 0.2}
    assert run("recognize", photo).lines == [f"{photo}: other (closest is Omoda C5 at 20.0%)"]


@pytest.mark.parametrize(
    ("claim", "probability", "verdict"),
    [("kia k9", 0.01, "match"), ("Omoda C5", 0.9, "unsure"), ("Omoda C5", 0.01, "mismatch")],
)
def test_a_claim_gets_a_verdict(photo, matcher, claim, probability, verdict):
    matcher.probabilities["Omoda C5"] = probability
    (line,) = run("recognize", photo, "--claim", claim, "--json").lines
    assert line["claim"]["verdict"] == verdict
    assert matcher.claim == line["claim"]["model"]


def test_a_claim_of_an_unknown_model_is_refused_at_once(photo):
    result = run("recognize", photo, "--claim", "Kia K8")
    assert "No model is named “Kia K8”" in result.failure
    assert result.lines == []


def test_a_photo_seen_again_gets_a_new_answer_and_keeps_its_label(photo, matcher):
    run("recognize", photo)
    services.set_label(Photo.objects.get(), "Omoda C5")
    run("recognize", photo, "--method", "curves")
    stored = Photo.objects.get()
    assert (matcher.method, stored.answer.method, stored.label) == ("curves", "curves", "Omoda C5")
    assert stored.detections.count() == 1


def test_with_no_model_it_says_to_build_one(db, tmp_path):
    assert "Build one first" in run("recognize", tmp_path).failure
