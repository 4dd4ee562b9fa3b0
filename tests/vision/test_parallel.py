import threading
import time
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter

import pytest

from carsite.vision.lazy import lazy
from carsite.vision.parallel import THREADS, in_parallel


def test_results_keep_their_order_and_progress_comes_in_the_callers_thread():
    heard = []

    def report(stage, done, total):
        heard.append((stage, done, total, threading.current_thread()))

    assert in_parallel(pow, [2, 3, 4], [3, 2, 1], stage="powers", report=report) == [8, 9, 4]
    assert heard == [("powers", done, 3, threading.current_thread()) for done in range(4)]


def test_a_cancelled_caller_leaves_the_rest_undone():
    begun = []

    def cancel(stage, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        in_parallel(lambda n: (begun.append(n), time.sleep(0.02)), range(1000), report=cancel)
    assert len(begun) < 1000


def test_work_within_work_stays_on_its_thread():
    def inner(_):
        return set(in_parallel(lambda _: threading.get_ident(), range(3))) == {
            threading.get_ident()
        }

    assert all(in_parallel(inner, range(4)))


def test_lazy_properties_of_different_objects_are_computed_at_once_and_kept():
    meeting = threading.Barrier(THREADS, timeout=30)

    class Thing:
        @lazy
        def place(self):
            return meeting.wait()

    things = [Thing() for _ in range(THREADS)]
    places = in_parallel(lambda thing: thing.place, things)
    assert sorted(places) == list(range(THREADS))
    assert [thing.place for thing in things] == places


def test_two_threads_that_compute_one_lazy_property_get_the_same_object():
    meeting = threading.Barrier(2, timeout=30)

    class Thing:
        @lazy
        def cache(self):
            meeting.wait()
            return {}

    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(attrgetter("cache"), [Thing()] * 2)
    assert one is other
