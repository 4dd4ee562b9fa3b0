"""Processes that are killed or paused at the worst moments."""

import os
import signal
import socket

import httpx2
import pytest

from reconstruction.geometry.stages import STAGES
from tests.faults.site import FaultSite, kill_child, kill_worker, new_photo

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "point", ["stored 4", *STAGES, "stored model.npz", "stored thumbnail.jpg", "committing a build"]
)
def test_a_model_is_built_once_after_a_kill_at(site, point):
    with site.gate(point) as gate:
        upload = site.upload_turn()
        kill_worker(gate.held_process())
    built = site.ended(upload)
    assert site.done_once(f"/jobs/{built['job']['id']}") == (1 if point == "stored 4" else 2)
    assert site.build_numbers(built["sequence"]) == [1]
    assert len(site.get("/sequences", model=built["sequence"]["model"])["items"]) == 1
    site.assert_tidy()


@pytest.mark.parametrize("point", ["stored model.npz", "committing a build"])
def test_the_old_build_serves_until_the_new_one_is_whole(site, point):
    sequence = site.build()
    with site.gate(point) as gate:
        job = site.rebuild(sequence)
        child = gate.held_process()
        assert site.get(f"/sequences/{sequence['id']}")["build"] == sequence["build"]
        assert site.build_numbers(sequence) == [1]
        kill_child(child)
    assert site.done_once(job) == 2
    serving = site.get(f"/sequences/{sequence['id']}")["build"]
    assert site.build_numbers(sequence) == [2, 1]
    assert site.api.get(f"/builds/{serving}/export/glb").content.startswith(b"glTF")
    site.assert_tidy()


@pytest.mark.parametrize("kill", [kill_worker, kill_child])
@pytest.mark.parametrize("point", ["matching", "committing a prediction"])
def test_a_photo_is_answered_once_after_a_kill_at(site, point, kill):
    with site.gate(point) as gate:
        photo, job = site.queue_photo()
        kill(gate.held_process())
    assert site.done_once(job) == 2
    answer = site.get(photo)["answer"]
    assert (answer["label"], answer["others"]) == ("other", [])


def test_a_job_that_kills_every_worker_fails_with_the_reason(site):
    with site.gate("matching") as first:
        _, job = site.queue_photo()
        child = first.held_process()
        os.kill(child, signal.SIGSTOP)
    for _ in range(2):
        with site.gate("matching") as gate:
            kill_child(child)
            child = gate.held_process()
            os.kill(child, signal.SIGSTOP)
    kill_child(child)
    assert "died 3 times" in site.ended(job)["error"]
    assert site.done_once(site.queue_photo()[1]) == 1


def test_a_paused_worker_cannot_overwrite_its_successor(site):
    sequence = site.build()
    with site.gate("stored thumbnail.jpg") as gate:
        job = site.rebuild(sequence)
        paused = os.getpgid(gate.held_process())
        os.killpg(paused, signal.SIGSTOP)
        try:
            with site.worker("builds"):
                assert site.done_once(job) == 2
            successor = site.get(f"/sequences/{sequence['id']}")["build"]
        finally:
            os.killpg(paused, signal.SIGCONT)
    site.assert_tidy()  # so it has woken, tried to publish, and taken its files away
    assert site.get(f"/sequences/{sequence['id']}")["build"] == successor
    assert (site.done_once(job), site.build_numbers(sequence)) == (2, [2, 1])


def test_a_server_killed_mid_upload_keeps_what_it_accepted_and_nothing_else(tmp_path):
    site = FaultSite(tmp_path / "disk")
    with site:
        site.build()
        with site.gate("calibration") as gate:
            running = site.upload_turn()
            gate.held_process()
            _, waiting = site.queue_photo()
            cut_off = new_photo()
            with half_sent(site, site.api.build_request("POST", "/photos", files=cut_off)):
                site.process.kill()
                site.process.wait()
            with pytest.raises(httpx2.ConnectError):
                site.get("/photos")
    with site:
        assert site.get("/photos")["count"] == 1
        sent_again = site.post("/photos", files=cut_off)["job"]["id"]
        assert (site.done_once(waiting), site.done_once(f"/jobs/{sent_again}")) == (1, 1)
        assert site.build_numbers(site.ended(running)["sequence"]) == [1]
        site.assert_tidy()


def test_an_upload_that_the_client_breaks_off_leaves_nothing(site):
    before = site.get("/photos")["count"]
    half_sent(site, site.api.build_request("POST", "/photos", files=new_photo())).close()
    site.drain()
    assert site.get("/photos")["count"] == before + 1
    site.assert_tidy()


def half_sent(site, request):
    """An open connection on which half of the request's body has gone."""
    body, lines = request.read(), [f"{name}: {value}" for name, value in request.headers.items()]
    head = "\r\n".join([f"POST {request.url.path} HTTP/1.1", *lines, "", ""])
    connection = socket.create_connection((request.url.host, request.url.port))
    connection.sendall(head.encode() + body[: len(body) // 2])
    site.get("/jobs")  # the server reads its connections in turn
    return connection
