"""Charts as plain numbers, which templates/studies/_chart.svg draws on a page or in a file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from carsite.vision.arrays import Array
from recognition.evaluation.loocv import LAMBDAS
from recognition.evaluation.methods import CHAMFER, METHODS, ORIENTATION
from recognition.evaluation.metrics import precision_recall
from recognition.evaluation.results import Results
from recognition.evaluation.training import Lesson
from reconstruction.pictures import svg_path

WIDTH_PX, HEIGHT_PX = 240, 170  # of the plot, as in the template
MARGIN = 0.04  # of an axis, so that a line along its end shows whole
TOLERANCE_PX = 0.3
MARK_LENGTH = 5  # characters; more would run into the axis's title
# They show on light and dark alike. Baselines are also dashed, for the colour-blind.
PALETTE = "#666ef0 #d670c2 #17a2b8 #2aa35c #c9a100 #e8752a #8a8fa0 #a9744f #e5484d"
COLOURS = dict(zip(METHODS, PALETTE.split(), strict=True))
DASHED = ("chamfer_2d", "keypoints_2d", "paper")
ACCENT, GREY, OWN = COLOURS["fused"], COLOURS["chamfer_2d"], COLOURS["combined_3d"]


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    marks: dict[float, str]

    @classmethod
    def around(cls, title: str, values: Array) -> Self:
        low, high = float(np.min(values)), float(np.max(values))
        high = max(high, low + 1e-6)
        power = 10 ** np.floor(np.log10((high - low) / 4))
        step = next(power * n for n in (1, 2, 5, 10) if (high - low) / (power * n) <= 5)
        marks = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
        return cls(title, low, high, {mark: _written(mark) for mark in marks})

    def share(self, values: Array | Sequence[float]) -> Array:
        return MARGIN + (1 - 2 * MARGIN) * (np.asarray(values) - self.low) / (self.high - self.low)


def _written(mark: float) -> str:
    plain = f"{mark + 0:g}"
    if len(plain) <= MARK_LENGTH:
        return plain
    return min(plain, np.format_float_scientific(float(plain), trim="-", exp_digits=1), key=len)


@dataclass
class Chart:
    title: str
    x: Axis
    y: Axis
    lines: list[tuple[str, str, bool]] = field(default_factory=list)  # path, colour, dashed
    dots: list[tuple[str, str, float]] = field(default_factory=list)  # path, colour, width

    def add_line(self, xs: Array, ys: Array, colour: str, dashed: bool = False) -> None:
        self.lines.append((svg_path(self._pixels(xs, ys) - 0.5, TOLERANCE_PX), colour, dashed))

    def add_dots(self, xs: Array, ys: Array, colour: str, width_px: float) -> None:
        path = "".join(f"M{x:.1f} {y:.1f}h0" for x, y in self._pixels(xs, ys))
        self.dots.append((path, colour, width_px))

    @property
    def x_marks(self) -> list[tuple[float, str]]:
        places = WIDTH_PX * self.x.share(list(self.x.marks))
        return list(zip(places.round(1), self.x.marks.values(), strict=True))

    @property
    def y_marks(self) -> list[tuple[float, str]]:
        places = HEIGHT_PX * (1 - self.y.share(list(self.y.marks)))
        return list(zip(places.round(1), self.y.marks.values(), strict=True))

    def _pixels(self, xs: Array, ys: Array) -> Array:
        return np.column_stack([WIDTH_PX * self.x.share(xs), HEIGHT_PX * (1 - self.y.share(ys))])


def legend(methods: Sequence[str]) -> list[tuple[str, str, bool]]:
    return [(method, COLOURS[method], method in DASHED) for method in methods]


def precision_recall_chart(results: Results, model: int, methods: Sequence[str]) -> Chart:
    """A panel of the paper's Figure 6. The area under each line is its AP."""
    whole = np.array([0, 1])
    chart = Chart(
        results.models[model], Axis.around("Recall", whole), Axis.around("Precision", whole)
    )
    for method, colour, dashed in reversed(legend(methods)):
        scores = results.outcomes[method].probability[:, model]
        precision, recall = precision_recall(scores, results.truth == model)
        gains = np.diff(recall, prepend=0) > 0
        steps = np.r_[0, recall[gains]].repeat(2)[1:-1]
        chart.add_line(steps, precision[gains].repeat(2), colour, dashed)
    return chart


def lambda_chart(lesson: Lesson) -> Chart:
    powers, losses = np.log10(LAMBDAS), np.array(lesson.losses)
    marks = {power: f"{value:g}" for power, value in zip(powers, LAMBDAS, strict=True)}
    chart = Chart(
        "The path of λ",
        Axis("λ", powers.min(), powers.max(), marks),
        Axis.around("Leave-one-out log loss", np.r_[0, losses]),
    )
    chart.add_line(powers, losses, ACCENT)
    chart.add_dots(powers, losses, ACCENT, 4)
    chart.add_dots(np.log10([lesson.strength]), losses[[losses.argmin()]], ACCENT, 10)
    return chart


def distance_chart(results: Results, model: int, lesson: Lesson) -> Chart:
    """Dc against Dθ, with the line where the regression on them reaches its threshold."""
    xs, ys = (results.scores[name][:, model] for name in (CHAMFER, ORIENTATION))
    tried, own = np.isfinite(xs + ys), results.truth == model
    chart = Chart(
        "Dc against Dθ", Axis.around("Dc (px)", xs[tried]), Axis.around("Dθ (rad)", ys[tried])
    )
    chart.add_dots(xs[tried & ~own], ys[tried & ~own], GREY, 3.5)
    chart.add_dots(xs[tried & own], ys[tried & own], OWN, 5.5)
    spans = np.array([chart.x.high - chart.x.low, chart.y.high - chart.y.low])
    middle = np.array([chart.x.low, chart.y.low]) + spans / 2
    weights = np.array([lesson.weights[CHAMFER], lesson.weights[ORIENTATION]])
    across = weights * spans  # in shares of the axes, where any slope is as easy as another
    if (length := np.linalg.norm(across)) > 0 and 0 < lesson.threshold < 1:
        level = np.log(lesson.threshold / (1 - lesson.threshold)) - lesson.intercept
        foot, along = across * (level - weights @ middle) / length**2, across[::-1] * [1, -1]
        ends = middle + spans * (foot + np.outer([-1, 1], along / length))
        chart.add_line(ends[:, 0], ends[:, 1], ACCENT, dashed=True)
    return chart
