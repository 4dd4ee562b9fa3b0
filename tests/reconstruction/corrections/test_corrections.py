import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from carsite.jobs.models import Job
from carsite.vision.progress import silent
from reconstruction import services
from reconstruction.corrections.models import Erasure, MaskClick
from reconstruction.corrections.services import ask_about_click, correct_frame
from reconstruction.masks import decode_mask
from reconstruction.models import Mask, Sequence
from tests.reconstruction.toys import mask_png

LASSO = [[40, 0], [56, 0], [56, 64], [40, 64]]
WHOLE = 8 * 40  # the toy's curve points


def png(left=20):
    return SimpleUploadedFile("mask.png", mask_png(left))


def save(client, frame, regions=(), **fields):
    return client.post(
        f"/frames/{frame.pk}/corrections/", {"regions": json.dumps(regions), **fields}
    )


def serving():
    return Sequence.objects.get().build


def test_every_correction_outlives_rebuilds_until_it_is_undone(curator, frame, pipeline, run_jobs):
    sequence, first = frame.sequence, frame.sequence.frames.first()
    save(curator, frame, [LASSO], file=png(30), seen=0)
    curator.post(f"/frames/{first.pk}/exclude/", {"excluded": ""})
    curator.post(f"/sequences/{sequence.pk}/flip/", {"flipped": ""})
    run_jobs()
    services.build_now(sequence, silent)
    assert (list(pipeline.masks), len(pipeline.names), pipeline.flip_front) == (["3.png"], 7, True)
    assert serving().curve_points < 7 * 40
    assert pipeline.found_in_store

    curator.post(f"/frames/{frame.pk}/mask/undo/", {"seen": frame.mask.pk})
    curator.post(f"/frames/{frame.pk}/lassos/undo/", {"lasso": Erasure.objects.get().pk})
    curator.post(f"/frames/{first.pk}/exclude/")
    curator.post(f"/sequences/{sequence.pk}/flip/")
    run_jobs()
    assert (pipeline.masks, pipeline.flip_front, serving().curve_points) == ({}, False, WHOLE)


def test_the_editor_starts_from_the_newest_mask_even_before_it_is_built(viewer, frame):
    built = viewer.get(f"/frames/{frame.pk}/mask.png")
    correct_frame(frame, mask_png(30))
    own = viewer.get(f"/frames/{frame.pk}/mask.png")
    assert (built["Mask-Version"], own["Mask-Version"]) == ("0", str(frame.mask.pk))
    assert decode_mask(built.content)[30, 22]
    assert decode_mask(own.content).sum() == 32 * 50


def test_a_mask_made_from_an_outdated_one_is_refused_with_its_lassos(curator, frame):
    save(curator, frame, file=png(30), seen=0)
    late = save(curator, frame, [LASSO], file=png(40), seen=0)
    uploaded = curator.post(f"/frames/{frame.pk}/mask/", {"file": png(40), "seen": 0}, follow=True)
    assert "The mask has changed" in late.text
    assert "The mask has changed" in uploaded.text
    assert (Mask.objects.count(), Erasure.objects.count()) == (1, 0)


def test_undo_never_takes_a_mask_that_another_curator_saved_meanwhile(curator, frame):
    correct_frame(frame, mask_png(30))
    mine = frame.mask.pk
    correct_frame(frame, mask_png(40))
    page = curator.post(f"/frames/{frame.pk}/mask/undo/", {"seen": mine}, follow=True)
    assert "Nothing was undone" in page.text
    assert Mask.objects.count() == 2


def test_a_lasso_needs_no_mask_and_counts_once_when_sent_or_undone_twice(curator, frame):
    correct_frame(frame, mask_png(30))
    assert [save(curator, frame, [LASSO]).status_code for _ in range(2)] == [204, 204]
    undo = {"lasso": Erasure.objects.get().pk}
    pages = [curator.post(f"/frames/{frame.pk}/lassos/undo/", undo, follow=True) for _ in range(2)]
    assert "undone already" in pages[1].text


@pytest.mark.parametrize(
    "regions",
    [
        [],
        {"a": 1},
        [LASSO[:2]],
        [[[1, 2, 3]] * 3],
        [[[1, "x"]] * 3],
        [[[1, None]] * 3],
        [5],
        [LASSO] * 51,
    ],
)
def test_a_bad_lasso_is_refused(curator, frame, regions):
    assert save(curator, frame, regions).status_code == 400
    assert not Job.objects.active()


def test_an_empty_mask_is_refused(curator, frame):
    assert "The mask is empty" in save(curator, frame, file=png(80)).text


def test_a_lasso_round_everything_leaves_the_last_build_serving(curator, frame, run_jobs):
    save(curator, frame, [[[-99, -99], [999, -99], [-99, 999]]])
    assert "Undo the largest" in run_jobs()[0].error
    assert serving().curve_points == WHOLE


def test_a_viewer_sees_the_corrections_and_can_change_none(viewer, frame):
    correct_frame(frame, mask_png(), [LASSO])
    for url in (frame.get_absolute_url(), frame.sequence.get_absolute_url()):
        page = viewer.get(url).text
        assert "Lasso 1" in page
        assert "Undo lasso" not in page
    for action in ("corrections", "lassos/undo", "clicks"):
        assert viewer.post(f"/frames/{frame.pk}/{action}/").status_code == 403


def test_more_corrections_need_no_more_queries(curator, frame):
    def queries():
        with CaptureQueriesContext(connection) as made:
            curator.get(frame.sequence.get_absolute_url())
            curator.get(frame.get_absolute_url())
        return len(made)

    correct_frame(frame, mask_png(), [LASSO])
    before = queries()
    for each in frame.sequence.frames.all():
        correct_frame(each, mask_png(30), [LASSO, LASSO[1:]])
    assert queries() == before


def test_a_purge_frees_all_that_corrections_stored(frame, data_dir):
    correct_frame(frame, mask_png(), [LASSO])
    ask_about_click(frame, mask_png(), 1, 1)
    services.delete_sequence(frame.sequence)
    services.purge_deleted()
    assert (Erasure.objects.count(), MaskClick.objects.count()) == (0, 0)
    assert not [path for path in data_dir.rglob("*") if path.is_file()]


def test_the_builds_to_compare_with_are_the_model_s_own_and_then_its_make_s(viewer, built):
    built("Audi A4"), built("Kia Rio"), built(), built()
    url = f"/builds/{built().build_id}/comparable/"
    page = viewer.get(url).text
    assert page.index("Build 2") < page.index("Kia Rio") < page.index("Audi A4")
    assert "Build 3" not in page
    assert viewer.get(url, {"q": "AUDI"}).text.count("with=") == 1
