"""The models that a car may be. Only their signatures stay in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice

import numpy as np

from carsite.vision.arrays import Array, unit
from recognition.matching.reference import Reference, default_reference
from recognition.matching.telling import telling_points
from recognition.matching.template import Template, Templates
from reconstruction.geometry.model import CurveModel
from reconstruction.geometry.revisions import check_networks

BUILDS_KEPT = 48  # at about 10 MB each, with all their views prepared
VIEWS_KEPT = 2000
LOOK_ALIKES = 3
TWIN_LIKENESS = 0.85  # the same body under another name has nothing to teach


@dataclass(frozen=True, eq=False)
class Entry:
    """One build. A model with several sequences has several."""

    model: str
    build: int
    signature: Array
    load: Callable[[], CurveModel]


class Catalogue:
    def __init__(self, entries: Sequence[Entry], reference: Reference | None = None) -> None:
        if not entries:
            raise ValueError("A catalogue needs at least one model.")
        self.entries = tuple(entries)
        self.templates = lru_cache(BUILDS_KEPT)(lambda entry: Templates(entry.load()))
        self.look_alikes = cache(self._find_look_alikes)
        self._reference = reference or default_reference()
        frames = np.concatenate([entry.signature for entry in entries], dtype=np.float32)
        self._frames = self._reference.distinctive(frames)
        self._starts = np.cumsum([0] + [len(entry.signature) for entry in entries[:-1]])
        self._means = unit(np.add.reduceat(self._frames, self._starts))
        self._telling = lru_cache(VIEWS_KEPT)(self._learn_telling)

    @classmethod
    def of(cls, models: dict[str, CurveModel]) -> "Catalogue":
        """A catalogue of models that are already in memory, by name."""
        check_networks(*((name, model.networks) for name, model in models.items()))

        def entry(build: int, name: str) -> Entry:
            return Entry(name, build, models[name].signature, lambda: models[name])

        return cls([entry(build, name) for build, name in enumerate(models)])

    def appearance(self, vector: Array) -> dict[str, Array]:
        """For each entry, how much a car's whole vector resembles its likest frame's."""
        cosines = self._frames @ self._reference.distinctive(vector)
        return {"looks": np.maximum.reduceat(cosines, self._starts)}

    def likeliest(self, scores: Array) -> Iterator[int]:
        """The index of each model's best entry, best first, by a score for each entry."""
        seen = set()
        for index in np.argsort(-scores).tolist():
            if (model := self.entries[index].model) not in seen:
                seen.add(model)
                yield index

    def _find_look_alikes(self, entry: Entry, count: int = LOOK_ALIKES) -> tuple[Entry, ...]:
        """An entry for each of the other models that look most like this one, likest first."""
        likeness = self._means @ self._means[self.entries.index(entry)]
        likeness[likeness >= TWIN_LIKENESS] = -np.inf
        others = (self.entries[i] for i in self.likeliest(likeness) if likeness[i] > -np.inf)
        return tuple(islice((other for other in others if other.model != entry.model), count))

    def telling(
        self, entry: Entry, view: Template, against: tuple[Entry, ...] | None = None
    ) -> Array:
        """(N,): how well each of a view's points tells its model from its look-alikes."""
        return self._telling(
            entry, view.index, self.look_alikes(entry) if against is None else against
        )

    def _learn_telling(self, entry: Entry, view: int, against: tuple[Entry, ...]) -> Array:
        return telling_points(self.templates(entry)[view], [self.templates(e) for e in against])
