"""Keeps every core busy with work that releases the GIL."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

from carsite.vision.progress import Progress

MAX_THREADS = 8  # each holds a decoded photo, and beyond this they only queue for the GIL

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(
    stage: str, work: Callable[[T], R], items: Sequence[T], report: Progress
) -> Iterator[R]:
    """Each item's result, in order. Only the calling thread reports, so a job can cancel it.

    The first item is done alone, so that what `work` loads or compiles is made only once.
    """
    report(stage, 0, len(items))
    yield from map(work, items[:1])
    pool = ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), MAX_THREADS))
    with threadpool_limits(1, "blas"):
        try:
            for done, result in enumerate(pool.map(work, items[1:]), 1):
                yield result
                report(stage, done, len(items))
        finally:
            pool.shutdown(cancel_futures=True)
    report(stage, len(items), len(items))
