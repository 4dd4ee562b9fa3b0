import pytest

from recognition.verdicts import Vote, judge_group

KIA = Vote("Kia", {"Kia": 0.98, "Jeep": 0.002})
JEEP = Vote("Jeep", {"Jeep": 0.96, "Kia": 0.001})
UNKNOWN = Vote("other", {"Kia": 0.01})
POOR_VIEW_OF_KIA = Vote("other", {"Kia": 0.3})
INTERIOR = Vote(None, {"Jeep": 0.4})
TWINS = [Vote("Kia", {"Kia": 0.97, "Kia GT": 0.7}), Vote("Kia GT", {"Kia GT": 0.95, "Kia": 0.8})]


@pytest.mark.parametrize(
    ("votes", "claim", "verdict", "label"),
    [
        ([KIA, KIA], None, "consistent", "Kia"),
        ([KIA, INTERIOR, INTERIOR], "Kia", "match", "Kia"),
        ([KIA, KIA, POOR_VIEW_OF_KIA], "Kia", "match", "Kia"),
        ([KIA, KIA], "Jeep", "mismatch", "Kia"),
        ([UNKNOWN, UNKNOWN], "Kia", "mismatch", "other"),
        ([UNKNOWN, UNKNOWN, Vote("Jeep", {"Jeep": 0.6})], None, "consistent", "other"),
        (TWINS, None, "consistent", "Kia"),
        (TWINS, "Kia GT", "unsure", "Kia"),
        ([KIA, KIA, JEEP], "Kia", "mixed", "Kia"),
        ([KIA, KIA, UNKNOWN], None, "mixed", "Kia"),
        ([KIA, Vote.certain("other")], None, "mixed", "other"),
        ([INTERIOR], "Kia", "unusable", None),
        ([], None, "unusable", None),
    ],
)
def test_a_group_gets_one_verdict_in_any_order(votes, claim, verdict, label):
    for order in (votes, votes[::-1]):
        found = judge_group(order, claim)
        assert (found.verdict, found.label) == (verdict, label)


def test_only_the_photos_of_another_car_are_strays():
    assert judge_group([INTERIOR, *TWINS, JEEP, KIA]).strays == (3,)


def test_a_doubt_between_a_model_and_other_has_as_small_a_margin_as_one_between_twins():
    doubts = [Vote("Kia", {"Kia": 0.55}), Vote("Kia", {"Kia": 0.9, "Kia GT": 0.8})]
    assert [vote.margin for vote in doubts] == pytest.approx([0.1, 0.1])
    assert UNKNOWN.margin == pytest.approx(0.98)
