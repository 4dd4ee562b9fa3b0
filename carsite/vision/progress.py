"""How long work says where it is."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all. It may raise, to cancel."""


def silent(stage: str, done: int, total: int) -> None:
    """A `Progress` for callers who do not watch."""


def reported(stage: str, items: Sequence[T], report: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        report(stage, done, len(items))
        yield item
    report(stage, len(items), len(items))
