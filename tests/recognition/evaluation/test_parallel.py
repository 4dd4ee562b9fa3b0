import threading

import pytest

from carsite.vision.progress import silent
from recognition.evaluation import parallel
from recognition.evaluation.parallel import in_parallel


def test_the_first_item_is_done_alone_and_the_rest_together_in_order(monkeypatch):
    monkeypatch.setattr(parallel.cv2, "getNumberOfCPUs", lambda: 2)
    meeting, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def work(item):
        if item:
            meeting.wait()
        return item, threading.current_thread() is caller

    done = list(in_parallel("work", work, range(3), silent))
    assert done == [(0, True), (1, False), (2, False)]


def test_a_cancelled_job_starts_no_further_item():
    started, cancelled = [], threading.Event()

    def work(item):
        started.append(item)
        cancelled.wait(0.02)

    def report(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(in_parallel("work", work, range(5000), report))
    assert len(started) < 5000
