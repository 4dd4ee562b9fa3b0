"""The results of a keypoint study."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render

from recognition.evaluation.keypoints.scores import score_study, vote_of
from recognition.models import Photo
from recognition.studies import inputs
from recognition.studies.matrix import Matrix
from recognition.studies.models import Kind, Study
from recognition.studies.stored import keypoints_of, summary_of
from recognition.studies.views.common import finished, item
from reconstruction import files
from reconstruction.models import CarModel, View
from reconstruction.web import query_id

Json = dict[str, Any]
Answer = tuple[Json, Json | None, int]  # a photo, its best frame, and their matches

NO_MATCH = "no match"
PAGE_SIZE = 6


def page(request: HttpRequest, study: Study) -> HttpResponse:
    found, makes, make = keypoints_of(study), _makes(study), request.GET.get("make", "")
    if make in makes:
        found = score_study(found, makes[make])
    asked, pairs = request.GET.get("pair", ""), found["pairs"]
    name, vote = asked if asked in pairs else next(iter(pairs)), "vote" in request.GET
    counts = np.array(pairs[name]["confusion"]["vote" if vote else "rank_1"])
    cell = [query_id(request, side) for side in ("label", "answer")]
    listed = Paginator(list(_answers(found, name, vote, cell)), PAGE_SIZE)
    shown = listed.get_page(request.GET.get("page"))
    context = {
        "study": study,
        "changes": inputs.changes_since(study),
        "found": found,
        "makes": makes,
        "make": make,
        "pair": name,
        "vote": vote,
        "shares": "shares" in request.GET,
        "lines": [(each, pair, sum(pair["seconds"].values())) for each, pair in pairs.items()],
        "models": [
            (model, [pair["per_model"][model] for pair in pairs.values()])
            for model in pairs[name]["per_model"]
        ],
        "matrix": Matrix(counts, [*found["models"], NO_MATCH]),
        "page": shown,
        "cards": _cards(study, list(shown)),
    }
    return render(request, "studies/keypoints.html", context)


def picture(request: HttpRequest, pk: int, index: int) -> FileResponse:
    pictures = summary_of(finished(pk, Kind.KEYPOINTS))["pictures"]
    return files.serve(item(pictures, index)["file"], "image/jpeg")


def _makes(study: Study) -> dict[str, list[str]]:
    """The makes with several models that have photos: the paper's one-make case."""
    photographed, makes = {case.label for case in study.cases}, defaultdict(list)
    for model in CarModel.with_deleted.filter(pk__in=study.model_names).exclude(make=""):
        if (name := study.model_names[model.pk]) in photographed:
            makes[model.make].append(name)
    return {make: names for make, names in makes.items() if 1 < len(names) < len(study.model_names)}


def _answers(found: Json, pair: str, vote: bool, cell: list[int | None]) -> Iterator[Answer]:
    """The photos in a cell of the matrix, or all, each with its answer's frame and its matches."""
    scored, frames = found["pairs"][pair], found["frames"]
    wanted = None if None in cell else [item([*found["models"], None], index) for index in cell]
    rows = zip(found["photos"], scored["best_frames"], scored["matches"], strict=True)
    for photo, best, counts in rows:
        named = [frames[index]["model"] for index in best]
        answer = vote_of(named if vote else named[:1])
        if wanted in (None, [photo["label"], answer]):
            at = best[named.index(answer)] if answer else None
            yield (photo, None, 0) if at is None else (photo, frames[at], counts[at])


def _cards(study: Study, answers: list[Answer]) -> list[Json]:
    builds = [each.build for each in inputs.builds_of(study)]
    frames = [frame for _, frame, _ in answers if frame]
    photos = Photo.objects.in_bulk(photo["id"] for photo, _, _ in answers)
    found = View.objects.select_related("frame").filter(
        build__in=[builds[frame["turn"]] for frame in frames],
        name__in=[frame["name"] for frame in frames],
    )
    views = {(view.build_id, view.name): view for view in found}
    return [
        {
            "label": photo["label"],
            "photo": photos.get(photo["id"]),
            "answer": frame["model"] if frame else NO_MATCH,
            "view": frame and views.get((builds[frame["turn"]], frame["name"])),
            "matches": matches,
        }
        for photo, frame, matches in answers
    ]
