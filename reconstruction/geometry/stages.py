"""The stages of a build, and the store that lets a rebuild skip those that did not change."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any, TypeVar, cast

import numpy as np

from carsite.vision.parallel import as_ready
from carsite.vision.progress import Progress
from carsite.vision.weights import NETWORKS
from reconstruction.geometry.packing import pack, unpack

T = TypeVar("T")
Item = TypeVar("Item")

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
        if (result := self._recall(kind, inputs)) is None:
            self._keep(kind, inputs, result := compute())
        return result

    def stored_each(
        self, stage: str, kind: type[Any], compute: Callable[[Item], T], items: Mapping[Any, Item]
    ) -> list[T]:
        """As `stored`, on all cores, for items by their inputs. None is not stored."""
        results = {inputs: self._recall(kind, inputs) for inputs in items}
        missing = [inputs for inputs, result in results.items() if result is None]
        computed = as_ready(compute, [(items[inputs],) for inputs in missing], stage, self.report)
        for inputs, result in zip(missing, computed, strict=True):
            results[inputs] = result
            self._keep(kind, inputs, result)
        return cast(list[T], list(results.values()))

    def _keep(self, kind: type, inputs: object, result: object) -> None:
        if result is not None:
            self._store[_key(kind, inputs)] = pack(result)

    def _recall(self, kind: type[T], inputs: object) -> T | None:
        data = self._store.get(_key(kind, inputs))
        return None if data is None else unpack(kind, data)


def _key(kind: type, inputs: object) -> str:
    return f"{kind.__name__.lower()}-{_digest((METHOD_VERSION, NETWORKS, inputs))}"


def _digest(value: object) -> str:
    if isinstance(value, np.ndarray):
        content = repr(value.shape).encode() + value.tobytes()
    elif isinstance(value, list | tuple):
        content = " ".join(map(_digest, value)).encode()
    else:
        content = repr(value).encode()
    return hashlib.sha256(content).hexdigest()[:32]
