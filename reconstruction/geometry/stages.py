"""The stages of a build, and the store that lets a rebuild skip those that did not change."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, MutableMapping
from typing import TypeVar

import numpy as np

from carsite.vision.progress import Progress
from carsite.vision.weights import NETWORKS
from reconstruction.geometry.packing import pack, unpack

T = TypeVar("T")

STAGES = ("silhouettes", "descriptors", "calibration", "hull", "curves")
METHOD_VERSION = 1  # raise it when a stage would now give another result for the same input


class Stages:
    """Runs the steps of one build: reports them, times them, and stores their results."""

    def __init__(self, report: Progress, store: MutableMapping[str, bytes] | None) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._report = report
        self._store = {} if store is None else store
        self._stage, self._since = STAGES[0], time.perf_counter()

    def report(self, stage: str, done: int, total: int) -> None:
        now = time.perf_counter()
        self.seconds[self._stage] += now - self._since
        self._stage, self._since = stage, now
        self._report(stage, done, total)

    def stored(self, kind: type[T], inputs: object, compute: Callable[[], T]) -> T:
        """The result of `compute`, from the store if these inputs have been seen before."""
        key = f"{kind.__name__.lower()}-{_digest((METHOD_VERSION, NETWORKS, inputs))}"
        if (data := self._store.get(key)) is not None:
            return unpack(kind, data)
        result = compute()
        self._store[key] = pack(result)
        return result


def _digest(value: object) -> str:
    if isinstance(value, np.ndarray):
        content = repr(value.shape).encode() + value.tobytes()
    elif isinstance(value, list | tuple):
        content = " ".join(map(_digest, value)).encode()
    else:
        content = repr(value).encode()
    return hashlib.sha256(content).hexdigest()[:32]
