"""Independent pieces of work on all cores. Threads do, as the costly calls release the GIL."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import cv2

from carsite.vision.progress import Progress, reported, silent

T = TypeVar("T")

THREADS = min(cv2.getNumberOfCPUs(), 4)  # it heeds containers; more would wait for the GIL
THREAD_NAME = "carsite-pool"


def in_parallel(
    work: Callable[..., T], *columns: Iterable[Any], stage: str = "", report: Progress = silent
) -> list[T]:
    """As `map`. `work` must leave the database alone; `report` is called in the caller's thread."""
    return list(as_ready(work, list(zip(*columns, strict=True)), stage, report))


def as_ready(
    work: Callable[..., T], rows: Sequence[tuple[Any, ...]], stage: str, report: Progress
) -> Iterator[T]:
    """Each row's result, in order. What has not begun is dropped if the caller stops."""
    if in_pool() or len(rows) < 2:
        yield from (work(*row) for row in reported(stage, rows, report))
        return
    pool = ThreadPoolExecutor(THREADS, THREAD_NAME)
    try:
        for future in reported(stage, [pool.submit(work, *row) for row in rows], report):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_pool() -> bool:
    """Whether the other cores have work of their own."""
    return threading.current_thread().name.startswith(THREAD_NAME)
