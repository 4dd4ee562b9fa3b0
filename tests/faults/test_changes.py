"""People change things while jobs use them."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.faults.site import new_photo

pytestmark = pytest.mark.slow


def purge(site, path):
    site.api.delete(path).raise_for_status()
    site.api.delete("/bin").raise_for_status()


def candidates(site, photo):
    return {each["model"] for each in site.get(photo)["answer"]["candidates"]}


@pytest.mark.parametrize("point", ["hull", "stored thumbnail.jpg"])
def test_a_cancelled_build_leaves_nothing_and_can_be_retried(site, point):
    sequence = site.build()
    with site.gate(point) as gate:
        job = site.rebuild(sequence)
        gate.held_process()
        site.post(f"{job}/cancel")
    site.drain()
    assert (site.get(job)["state"], site.build_numbers(sequence)) == ("cancelled", [1])
    site.assert_tidy()
    site.post(f"{job}/retry")
    assert (site.done_once(job), site.build_numbers(sequence)) == (2, [2, 1])


def test_of_two_builds_that_overlap_only_the_later_is_published(site):
    sequence = site.build()
    with site.gate("stored thumbnail.jpg") as gate:
        earlier = site.rebuild(sequence)
        gate.held_process()
        later = site.rebuild(sequence)
    assert (site.done_once(later), site.get(earlier)["state"]) == (1, "cancelled")
    assert site.build_numbers(sequence) == [2, 1]
    site.assert_tidy()


@pytest.mark.parametrize("point", ["hull", "stored model.npz"])
def test_a_model_purged_during_its_build_leaves_no_file(site, point):
    with site.gate(point) as gate:
        upload = site.upload_turn()
        gate.held_process()
        sequence = site.get(upload)["sequence"]
        purge(site, f"/models/{sequence['model']}")
    site.drain()
    assert site.get(f"/jobs/{sequence['job']['id']}")["state"] == "cancelled"
    assert site.api.get(f"/models/{sequence['model']}").status_code == 404
    site.assert_tidy()


@pytest.mark.parametrize("point", ["matching", "matched"])
def test_a_photo_is_answered_though_a_model_is_purged_meanwhile(site, point):
    model = f"/models/{site.build()['model']}"
    name = site.get(model)["name"]
    with site.gate(point) as gate:
        photo, job = site.queue_photo()
        gate.held_process()
        purge(site, model)
    site.done_once(job)
    assert name not in candidates(site, photo)


def test_a_photo_is_answered_though_its_build_is_replaced_and_freed_meanwhile(site):
    sequence = site.build()
    with ThreadPoolExecutor() as pool, site.gate("matching") as gate:
        reply = pool.submit(site.post, "/recognize", files=new_photo())
        gate.held_process()
        for _ in range(2):
            site.done_once(site.rebuild(sequence))
        site.drain()
        assert site.build_numbers(sequence) == [3, 2]
    assert reply.result()["label"] == "other"


def test_a_photo_purged_during_its_job_stays_gone(site):
    with site.gate("matched") as gate:
        photo, job = site.queue_photo()
        gate.held_process()
        purge(site, photo)
    site.drain()
    assert (site.get(job)["state"], site.api.get(photo).status_code) == ("cancelled", 404)
    site.assert_tidy()


def test_a_label_given_while_a_job_runs_outlives_its_answer(site):
    name = site.get("/models")["items"][0]["name"]
    with site.gate("matched") as gate:
        photo, job = site.queue_photo()
        gate.held_process()
        site.colleague.patch(photo, json={"label": name}).raise_for_status()
    site.done_once(job)
    assert site.get(photo)["label"] == name


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return [future.result() for future in [pool.submit(call) for call in calls]]


def test_two_curators_who_edit_one_model_at_once_keep_both_changes(site):
    model = f"/models/{site.build()['model']}"
    for year in range(2000, 2010):
        at_once(
            partial(site.api.patch, model, json={"first_year": year}),
            partial(site.colleague.patch, model, json={"make": f"Make {year}"}),
        )
        edited = site.get(model)
        assert (edited["first_year"], edited["make"]) == (year, f"Make {year}")


def test_of_two_curators_who_change_one_field_at_once_one_is_told_of_the_other(site):
    model = f"/models/{site.build()['model']}"

    def change(api, make, seen):
        return api.patch(model, json={"make": make, "seen": {"make": seen}})

    for turn in range(10):
        seen = site.get(model)["make"]
        replies = at_once(
            partial(change, site.api, f"Ada {turn}", seen),
            partial(change, site.colleague, f"Ben {turn}", seen),
        )
        won, lost = sorted(replies, key=lambda reply: reply.status_code)
        assert (won.status_code, lost.status_code) == (200, 409)
        assert site.get(model)["make"] == won.json()["make"]
        assert won.json()["make"] in lost.json()["detail"]


def test_of_two_curators_who_take_one_name_at_once_one_is_refused(site):
    first, second = (f"/models/{site.build()['model']}" for _ in range(2))
    for name in map("Twin {}".format, range(10)):
        replies = at_once(
            partial(site.api.patch, first, json={"name": name}),
            partial(site.colleague.patch, second, json={"name": name}),
        )
        assert sorted(reply.status_code for reply in replies) == [200, 422]


def test_two_curators_who_send_one_photo_at_once_store_it_once(site):
    for _ in range(5):
        files = new_photo()
        replies = at_once(
            partial(site.api.post, "/photos", files=files),
            partial(site.colleague.post, "/photos", files=files),
        )
        assert len({reply.raise_for_status().json()["id"] for reply in replies}) == 1
    site.drain()
    site.assert_tidy()
