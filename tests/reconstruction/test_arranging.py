import pytest

from reconstruction import arranging, services
from reconstruction.geometry.sources import SourceFile
from reconstruction.intake import take_in
from tests.reconstruction.toys import mask_png, sources, write_turn


def ids(sequence):
    return list(sequence.frames.values_list("pk", flat=True))


def names(sequence):
    return [frame.name for frame in sequence.frames.all()]


@pytest.fixture
def reversed_turn(built):
    sequence = built()
    arranging.arrange_and_build(sequence, ids(sequence)[::-1], [])
    return sequence


def test_the_build_gets_the_curator_s_order(reversed_turn, pipeline, run_jobs):
    run_jobs()
    assert pipeline.names == [f"{n}.png" for n in range(8, 0, -1)]


def test_the_order_outlives_another_upload_and_masks_find_their_frames(reversed_turn, tmp_path):
    (masks := tmp_path / "masks" / "Kia K9").mkdir(parents=True)
    (masks / "1.png").write_bytes(mask_png())
    take_in(write_turn(tmp_path / "turn"), "Kia K9", masks_dir=masks.parent)
    assert names(reversed_turn)[0] == "8.png"
    assert [frame.name for frame in reversed_turn.frames.all() if frame.mask] == ["1.png"]


def test_renamed_files_bring_their_own_order(reversed_turn):
    renamed = [SourceFile(f"a{source.name}", source.data) for source in sources()]
    services.add_sequence(reversed_turn.car_model, "again", renamed)
    assert names(reversed_turn) == [source.name for source in renamed]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda order: {"frame": order[1:]}, "frames once"),
        (lambda order: {"frame": [*order[1:], "x"]}, "frames once"),
        (lambda order: {"frame": [*order, order[0]]}, "frames once"),
        (lambda order: {"frame": order[::-1], "dropped": order[:2]}, "and 6 are left"),
    ],
)
def test_a_bad_arrangement_changes_nothing(curator, built, spoil, reason):
    order = ids(sequence := built())
    assert reason in curator.post(f"/sequences/{sequence.pk}/arrange/", spoil(order)).text
    assert ids(sequence) == order
    assert not sequence.frames.filter(excluded=True)


def test_the_second_of_two_arrangers_is_told_and_keeps_their_order(curator, built):
    order = ids(sequence := built())
    url, mine = f"/sequences/{sequence.pk}/arrange/", [*order[1:], order[0]]
    seen = curator.get(url).context["seen"]
    arranging.arrange_and_build(sequence, order[::-1], [])

    page = curator.post(url, {"frame": mine, "seen": seen})
    assert "Another curator rearranged" in page.text
    assert [frame.pk for frame in page.context["frames"]] == mine
    assert ids(sequence) == order[::-1]

    curator.post(url, {"frame": mine, "seen": page.context["seen"]})
    assert ids(sequence) == mine
