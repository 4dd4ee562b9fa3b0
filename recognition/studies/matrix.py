"""A confusion matrix, laid out so that it stays small and readable with hundreds of models."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from carsite.vision.arrays import Array

SHADES = 5  # as in static/css/studies.css
ROOMY_LABELS = 16
COMMONEST = 8


@dataclass(frozen=True)
class Cell:
    row: int
    column: int
    answer: str
    count: int
    share: float  # of its row
    skipped: int  # empty columns before it, which one element spans

    @property
    def shade(self) -> int:
        return ceil(self.share * SHADES)


@dataclass(frozen=True)
class Row:
    index: int
    label: str
    total: int
    cells: list[Cell]
    skipped: int  # empty columns after the last cell


class Matrix:
    """Rows are true labels, and columns are answers. The last column is always shown."""

    def __init__(self, counts: Array, labels: Sequence[str], only_confused: bool = False) -> None:
        self._counts, self._labels = counts, labels
        self._errors = counts.copy()
        np.fill_diagonal(self._errors, 0)
        confused = np.asarray(self._errors.any(axis=0))
        confused[: len(counts)] |= self._errors.any(axis=1)
        confused[-1] = True
        self._shown: list[int] = np.flatnonzero(confused | (not only_confused)).tolist()
        self.columns = [labels[index] for index in self._shown]
        self.rows = [self._row(index) for index in self._shown if index < len(counts)]
        self.dense = len(self.columns) > ROOMY_LABELS

    @property
    def commonest(self) -> list[tuple[int, int, str, str, int]]:
        """The largest confusions: row, column, their labels, and the count."""
        cells = sorted(np.argwhere(self._errors).tolist(), key=lambda at: -self._errors[tuple(at)])
        return [
            (row, column, self._labels[row], self._labels[column], self._errors[row, column])
            for row, column in cells[:COMMONEST]
        ]

    def _row(self, index: int) -> Row:
        counts = self._counts[index, self._shown]
        total, places = int(counts.sum()), np.flatnonzero(counts)
        gaps = np.diff(places, prepend=-1, append=len(counts)) - 1
        cells = [
            Cell(index, self._shown[at], self.columns[at], counts[at], counts[at] / total, gap)
            for at, gap in zip(places, gaps, strict=False)
        ]
        return Row(index, self._labels[index], total, cells, gaps[-1])
