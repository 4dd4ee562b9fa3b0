import pytest

from recognition.evaluation.keypoints.scores import score_study


def study(labels, matches):
    """Three models, with two frames each."""
    return {
        "models": list("ABC"),
        "frames": [{"model": model, "name": name} for model in "ABC" for name in "12"],
        "photos": [{"name": str(n), "label": label} for n, label in enumerate(labels)],
        "pairs": {"ORB/ORB": {"matches": matches}},
    }


def scored(labels, matches, models=None):
    return score_study(study(labels, matches), models)["pairs"]["ORB/ORB"]


def test_precisions_are_averaged_over_models_not_photos():
    pair = scored("AAB", [[9, 8, 7, 0, 0, 0], [7, 8, 9, 0, 0, 0], [0, 0, 9, 0, 8, 7]])
    assert pair["per_model"] == {
        "A": {"photos": 2, "p_at_1": 0.5, "p_at_3": pytest.approx(2 / 3), "vote": 1},
        "B": {"photos": 1, "p_at_1": 1, "p_at_3": pytest.approx(1 / 3), "vote": 0},
    }
    assert [pair["p_at_1"], pair["p_at_3"], pair["vote"]] == pytest.approx([0.75, 0.5, 0.5])
    assert pair["confusion"]["rank_1"] == [[1, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
    assert pair["confusion"]["vote"] == [[2, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]]


def test_a_split_vote_goes_to_the_first_rank():
    assert scored("C", [[7, 0, 8, 0, 9, 0]])["vote"] == 1


def test_a_photo_that_matches_nothing_is_given_to_no_model():
    pair = scored("A", [[0] * 6])
    assert pair["best_frames"] == [[]]
    assert pair["confusion"]["rank_1"][0] == [0, 0, 0, 1]


def test_ties_favour_no_model():
    answers = scored("A" * 300, [[2] * 6] * 300)["confusion"]["rank_1"][0]
    assert answers[:3] == pytest.approx([100] * 3, abs=25)


def test_some_models_score_as_if_the_others_had_not_taken_part():
    pair = scored("AB", [[9, 0, 1, 0, 0, 0], [9, 9, 5, 0, 4, 0]], ["B", "C"])
    assert pair["matches"] == [[5, 0, 4, 0]]
    assert pair["best_frames"] == [[0, 2]]
    assert pair["confusion"]["rank_1"] == [[1, 0, 0], [0, 0, 0]]


def test_models_without_photos_have_no_figures():
    assert scored("A", [[1] * 6], ["B"])["p_at_1"] is None
