"""From match counts to the paper's tables. Light enough for the web process."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from carsite.vision.arrays import Array

Json = dict[str, Any]

TOP = 3  # the ranks that P@3 and the vote look at


def score_study(study: Json, models: Collection[str] | None = None) -> Json:
    """Score a study's match counts. With `models`, as if only those and their photos took part."""
    kept = [model for model in study["models"] if models is None or model in models]
    rows = [n for n, photo in enumerate(study["photos"]) if photo["label"] in kept]
    columns = [n for n, frame in enumerate(study["frames"]) if frame["model"] in kept]
    photos, frames = [study["photos"][n] for n in rows], [study["frames"][n] for n in columns]
    pairs = {}
    for name, pair in study["pairs"].items():
        matches = np.array(pair["matches"])[np.ix_(rows, columns)]
        pairs[name] = pair | _score_pair(matches, kept, photos, frames)
    return study | {"models": kept, "photos": photos, "frames": frames, "pairs": pairs}


def _score_pair(matches: Array, models: list[str], photos: list[Json], frames: list[Json]) -> Json:
    ranked = [_best_frames(row, photo, frames) for row, photo in zip(matches, photos, strict=True)]
    named = [[frames[n]["model"] for n in best] for best in ranked]
    labels = [photo["label"] for photo in photos]
    per_model = {
        model: _precisions(model, [n for n, at in zip(named, labels, strict=True) if at == model])
        for model in models
        if model in labels
    }
    means = {
        figure: float(np.mean([each[figure] for each in per_model.values()])) if photos else None
        for figure in ("p_at_1", "p_at_3", "vote")
    }
    return means | {
        "per_model": per_model,
        "confusion": {
            "rank_1": _confusion(models, labels, [vote_of(names[:1]) for names in named]),
            "vote": _confusion(models, labels, [vote_of(names) for names in named]),
        },
        "best_frames": ranked,
        "matches": matches.tolist(),
    }


def _best_frames(matches: Array, photo: Json, frames: list[Json]) -> list[int]:
    """Up to TOP frames that match at all. Ties go by lot, as their order would favour one model."""

    def rank(n: int) -> tuple[int, bytes]:
        lot = hashlib.sha256(repr((photo["name"], frames[n]["model"], frames[n]["name"])).encode())
        return -matches[n], lot.digest()

    enough = max(np.sort(matches)[-TOP:][0], 1)
    return sorted(np.flatnonzero(matches >= enough).tolist(), key=rank)[:TOP]


def vote_of(names: Sequence[str]) -> str | None:
    """The commonest name; among equals, the best ranked."""
    return Counter(names).most_common(1)[0][0] if names else None


def _precisions(model: str, named: list[list[str]]) -> Json:
    return {
        "photos": len(named),
        "p_at_1": sum(names[:1] == [model] for names in named) / len(named),
        "p_at_3": sum(names.count(model) for names in named) / (TOP * len(named)),
        "vote": sum(vote_of(names) == model for names in named) / len(named),
    }


def _confusion(models: list[str], labels: list[str], answers: list[str | None]) -> list[list[int]]:
    """A row for each true model. The last column counts photos that matched no frame."""
    counts = Counter(zip(labels, answers, strict=True))
    return [[counts[label, answer] for answer in [*models, None]] for label in models]
