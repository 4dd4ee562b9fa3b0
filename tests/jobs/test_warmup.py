import threading

from carsite.jobs.warmup import LOADING, WarmUp
from tests.jobs import toys


def test_a_job_waits_for_the_warm_up_and_says_so(settings, monkeypatch):
    heard, reported, loaded = [], threading.Event(), threading.Event()
    monkeypatch.setattr(toys, "fail_to_warm_up", lambda: reported.wait() and loaded.set())
    settings.WORKER_WARM_UP = "tests.jobs.toys.fail_to_warm_up"
    warm_up = WarmUp()
    warm_up.start()
    warm_up.wait(lambda *step: heard.append(step) or reported.set())
    assert loaded.is_set()
    assert heard[0] == LOADING


def test_a_failed_warm_up_is_logged_and_lets_jobs_through(settings, caplog):
    settings.WORKER_WARM_UP = "tests.jobs.toys.fail_to_warm_up"
    warm_up = WarmUp()
    warm_up.start()
    warm_up.wait(lambda *step: None)
    assert "no weights here" in caplog.text
