"""The groups of a study's photos that its page counts, and links to."""

from itertools import pairwise

import numpy as np

from carsite.vision.arrays import Array, Mask
from recognition.evaluation.metrics import Outcome
from recognition.evaluation.results import Results

VIEWPOINTS = ("Front", "Front quarter", "Side", "Rear quarter", "Rear")  # 45° apart
WIDTHS_PX = (0, 200, 400, 800, 1600, np.inf)
SURE, DOUBT = 0.8, 0.2  # probabilities of another model and of the label, that make it suspect


def by_viewpoint(results: Results) -> dict[str, Mask]:
    steps = np.rint(np.abs((results.azimuths_deg + 180) % 360 - 180) / 45)
    return {name: steps == step for step, name in enumerate(VIEWPOINTS)}


def by_size(results: Results) -> dict[str, Mask]:
    widths = results.boxes[:, 2] - results.boxes[:, 0]
    return {
        f"{low}–{high} px" if np.isfinite(high) else f"Over {low} px": (low <= widths)
        & (widths < high)
        for low, high in pairwise(WIDTHS_PX)
    }


def label_probability(results: Results, outcome: Outcome) -> Array:
    """(P,): how well each photo fits its own label."""
    columns = np.column_stack([outcome.probability, 1 - outcome.probability.max(axis=1)])
    return columns[np.arange(len(columns)), results.truth]


def suspects(results: Results, outcome: Outcome) -> Mask:
    """Photos whose label is likely wrong: it fits badly, and another model fits well."""
    return (outcome.probability.max(axis=1) > SURE) & (label_probability(results, outcome) < DOUBT)
