"""Python 3.11's `cached_property` has one lock for all instances, so threads would take turns."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """A property that is computed on first use. Two threads may both compute it; the first wins."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        value: T = instance.__dict__.setdefault(self._compute.__name__, self._compute(instance))
        return value
