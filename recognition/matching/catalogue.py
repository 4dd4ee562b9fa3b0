"""The models that a car may be. Only their signatures stay in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from carsite.vision.arrays import Array, unit
from recognition.matching.telling import telling_points
from recognition.matching.template import Template, Templates
from reconstruction.geometry.model import CurveModel

BUILDS_KEPT = 40  # at some 20 MB each
VIEWS_KEPT = 2000
LOOK_ALIKES = 3
TWIN_LIKENESS = 0.95  # the same body under another name has nothing to teach


@dataclass(frozen=True, eq=False)
class Entry:
    """One build. A model with several sequences has several."""

    model: str
    build: int
    signature: Array
    load: Callable[[], CurveModel]


class Catalogue:
    def __init__(self, entries: Sequence[Entry]) -> None:
        if not entries:
            raise ValueError("A catalogue needs at least one model.")
        self.entries = tuple(entries)
        self.templates = lru_cache(BUILDS_KEPT)(lambda entry: Templates(entry.load()))
        self._views = np.concatenate([entry.signature for entry in entries], dtype=np.float32)
        self._counts = np.array([len(entry.signature) for entry in entries])
        self._starts = np.cumsum(self._counts) - self._counts
        self.telling = lru_cache(VIEWS_KEPT)(self._telling)

    @classmethod
    def of(cls, models: dict[str, CurveModel]) -> "Catalogue":
        """A catalogue of models that are already in memory, by name."""

        def entry(build: int, name: str) -> Entry:
            return Entry(name, build, models[name].signature, lambda: models[name])

        return cls([entry(build, name) for build, name in enumerate(models)])

    def appearance(self, vector: Array) -> dict[str, Array]:
        """For each entry, how much a car's whole vector resembles its frames'."""
        cosines = self._views @ vector
        return {
            "best view": np.maximum.reduceat(cosines, self._starts),
            "mean view": np.add.reduceat(cosines, self._starts) / self._counts,
        }

    def _telling(self, entry: Entry, view: Template) -> Array:
        """(N,): how well each of a view's points tells its model from those most like it."""
        means = unit(np.add.reduceat(self._views, self._starts))
        likeness = means @ means[self.entries.index(entry)]
        others = [
            self.entries[index]
            for index in np.argsort(-likeness)
            if likeness[index] < TWIN_LIKENESS and self.entries[index].model != entry.model
        ]
        return telling_points(view, [self.templates(other) for other in others[:LOOK_ALIKES]])
