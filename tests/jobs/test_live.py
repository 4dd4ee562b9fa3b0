"""The real `serve`, its real workers and its real broker, with toy jobs."""

import os
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect

from tests.live import PATIENCE_S, LiveSite, wait_for


class ToySite(LiveSite):
    def __init__(self, data_dir):
        super().__init__(data_dir, settings="tests.jobs.settings")

    def enqueue(self, handler, queue="builds"):
        script = (
            "from carsite.jobs.services import enqueue\n"
            f"print(enqueue('tests.jobs.toys.{handler}', 1, title='A toy', queue='{queue}').pk)"
        )
        return int(self.manage("shell", "-v0", "-c", script).stdout)

    def query(self, sql, *values):
        with closing(sqlite3.connect(self.data_dir / "carsite.sqlite3")) as database:
            database.row_factory = sqlite3.Row
            return database.execute(sql, values).fetchall()

    def job(self, pk):
        return self.query("SELECT * FROM jobs_job WHERE id = ?", pk)[0]

    def ended(self, pk):
        wait_for(lambda: self.job(pk)["finished_at"], "the job to end")
        return self.job(pk)

    def process_at_the_gate(self, pk):
        wait_for(lambda: self.job(pk)["stage"].isdigit(), "the job to start")
        return int(self.job(pk)["stage"])

    def open_gate(self):
        (self.data_dir / "gate").touch()

    def results(self):
        return len(self.query("SELECT * FROM accounts_user WHERE username LIKE 'result%'"))


@pytest.fixture
def live_site(tmp_path):
    with ToySite(tmp_path / "site") as site:
        yield site


def living_in_group(group):
    """By state, because nobody may have collected an orphan that has ended."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pgid=,stat="], text=True)
    rows = map(str.split, listing.splitlines())
    return [state for pgid, state in rows if int(pgid) == group and not state.startswith("Z")]


@pytest.mark.parametrize("victim", [int, os.getpgid], ids=["its child", "its main process"])
def test_a_job_ends_once_after_kill_9_of_its_worker(live_site, victim):
    pk = live_site.enqueue("wait_at_the_gate")
    os.kill(victim(live_site.process_at_the_gate(pk)), signal.SIGKILL)
    wait_for(lambda: live_site.job(pk)["attempt"] == 2, "a second attempt")
    live_site.open_gate()
    assert (live_site.ended(pk)["state"], live_site.results()) == ("done", 1)


def test_an_interactive_job_overtakes_a_build_though_the_warm_up_failed(live_site):
    build = live_site.enqueue("wait_at_the_gate")
    live_site.process_at_the_gate(build)
    assert live_site.ended(live_site.enqueue("write_result", "interactive"))["state"] == "done"
    assert live_site.job(build)["state"] == "running"
    assert "no weights here" in live_site.log.read_text()


def test_the_workers_are_there_when_the_site_is_announced(live_site):
    assert httpx2.get(f"{live_site.url}/health", trust_env=False).status_code == 200


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_leaves_no_process_and_the_next_start_finishes_the_job(live_site, stop):
    pk = live_site.enqueue("wait_at_the_gate")
    group = os.getpgid(live_site.process_at_the_gate(pk))
    live_site.process.send_signal(stop)
    assert live_site.process.wait(PATIENCE_S) == 0
    wait_for(lambda: not living_in_group(group), "the worker to go")
    assert (live_site.job(pk)["state"], live_site.job(pk)["crashes"]) == ("queued", 0)
    live_site.open_gate()
    with ToySite(live_site.data_dir) as restarted:
        assert restarted.ended(pk)["state"] == "done"


def test_workers_do_not_outlive_kill_9_of_the_server(live_site):
    group = os.getpgid(live_site.process_at_the_gate(live_site.enqueue("wait_at_the_gate")))
    assert living_in_group(group)
    live_site.process.kill()
    wait_for(lambda: not living_in_group(group), "the worker to go")


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="reads Linux's /proc")
def test_a_worker_forks_before_a_network_or_numba_is_loaded(live_site):
    parent = os.getpgid(live_site.process_at_the_gate(live_site.enqueue("wait_at_the_gate")))
    loaded = Path(f"/proc/{parent}/maps").read_text()
    assert [name for name in ("/openvino/", "/torch/", "/llvmlite/") if name in loaded] == []


def test_the_queue_page_follows_a_job_through_cancel_and_retry(live_site, page):
    patience = {"timeout": PATIENCE_S * 1000}
    live_site.sign_up(page)
    live_site.enqueue("wait_at_the_gate")
    page.goto("/jobs/")
    row = page.get_by_role("row").filter(has_text="A toy")
    expect(row).to_contain_text("1 of 4", **patience)
    row.get_by_role("button", name="Cancel").click(delay=2500)  # held across two refreshes
    expect(row).to_contain_text("Cancelled", **patience)
    row.get_by_role("button", name="Retry").click()
    expect(row).to_contain_text("Running", **patience)
    live_site.open_gate()
    expect(row).to_contain_text("Done", **patience)
    assert live_site.results() == 1
