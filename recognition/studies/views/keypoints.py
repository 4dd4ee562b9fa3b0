"""The results of a keypoint study."""

from collections import defaultdict
from typing import Any

import numpy as np
from django.core.exceptions import ObjectDoesNotExist
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_cache_control

from recognition.evaluation.keypoints.pairs import StudyError, detector_of
from recognition.evaluation.keypoints.scores import score_study, vote_of
from recognition.studies import inputs
from recognition.studies.keypoint_pictures import picture_of
from recognition.studies.matrix import Matrix
from recognition.studies.models import Kind, Study
from recognition.studies.stored import summary_of
from recognition.studies.views.common import finished, item
from reconstruction import files
from reconstruction.models import CarModel
from reconstruction.web import query_id

NO_MATCH = "no match"
PICTURES_SHOWN = 4  # each is matched afresh, which takes ASIFT a few seconds
SAMPLE_FRAME = 2  # a three-quarter view, in a turn that starts at the front


def page(request: HttpRequest, study: Study) -> HttpResponse:
    whole, makes = summary_of(study), _makes(study)
    make = request.GET.get("make", "")
    found = score_study(whole, makes[make]) if make in makes else whole
    asked, pairs = request.GET.get("pair", ""), found["pairs"]
    name = asked if asked in pairs else next(iter(pairs))
    vote, labels = "vote" in request.GET, [*found["models"], NO_MATCH]
    counts = np.array(pairs[name]["confusion"]["vote" if vote else "rank_1"])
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
        "matrix": Matrix(counts, labels),
        "detectors": {detector_of(each): each for each in pairs},
        "sample_frame": whole["frames"].index(found["frames"][SAMPLE_FRAME]),
        "page": Paginator(_matches(request, whole, found, name), PICTURES_SHOWN).get_page(
            request.GET.get("page")
        ),
    }
    return render(request, "studies/keypoints.html", context)


def picture(request: HttpRequest, pk: int, frame: int) -> HttpResponse:
    study, pair = finished(pk, Kind.KEYPOINTS), request.GET.get("pair", "")
    try:
        data = picture_of(study, pair, frame, query_id(request, "photo"))
    except (IndexError, ObjectDoesNotExist, StudyError) as error:  # or it has been purged
        raise Http404 from error
    response = HttpResponse(data, content_type="image/jpeg")
    patch_cache_control(response, private=True, max_age=files.YEAR_S)
    return response


def _makes(study: Study) -> dict[str, list[str]]:
    """The makes with several models that have photos: the paper's one-make case."""
    photographed, makes = {case.label for case in study.cases}, defaultdict(list)
    for model in CarModel.with_deleted.filter(pk__in=study.model_names).exclude(make=""):
        if (name := study.model_names[model.pk]) in photographed:
            makes[model.make].append(name)
    return {make: names for make, names in makes.items() if 1 < len(names) < len(study.model_names)}


def _matches(request: HttpRequest, whole: Any, found: Any, pair: str) -> list[dict[str, Any]]:
    """The photos in the chosen cell of the matrix, each with its best frame."""
    labels, scored = [*found["models"], None], found["pairs"][pair]
    cell = [query_id(request, side) for side in ("label", "answer")]
    wanted = None if None in cell else [item(labels, index) for index in cell]
    photo_at = {photo["id"]: index for index, photo in enumerate(whole["photos"])}
    frame_at = {(f["turn"], f["name"]): index for index, f in enumerate(whole["frames"])}
    rows = []
    for photo, best, counts in zip(
        found["photos"], scored["best_frames"], scored["matches"], strict=True
    ):
        named = [found["frames"][index]["model"] for index in best]
        answer = vote_of(named if "vote" in request.GET else named[:1])
        if wanted and wanted != [photo["label"], answer]:
            continue
        row = {"photo": photo, "index": photo_at[photo["id"]], "answer": answer}
        if answer:
            column = best[named.index(answer)]
            frame = found["frames"][column]
            row |= {"frame": frame_at[frame["turn"], frame["name"]], "count": counts[column]}
        rows.append(row)
    return rows
