"""The photos behind a study's numbers."""

from functools import lru_cache

import numpy as np
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_cache_control

from carsite.vision.arrays import Array
from recognition.evaluation.metrics import Outcome
from recognition.studies import overlays, slices
from recognition.studies.contest import Gap, gaps_between
from recognition.studies.overlays import Exhibit
from recognition.studies.views.common import SCORED, Reading, finished, item
from reconstruction.web import query_id

PAGE_SIZE = 18
OVERLAY_KEPT_S = 3600


def photos(request: HttpRequest, pk: int) -> HttpResponse:
    """Those that pass the URL's filters, the worst fit to its label first."""
    reading = Reading.of(request, finished(pk, *SCORED))
    results, answers = reading.results, reading.answers
    groups = slices.by_viewpoint(results) | slices.by_size(results)
    groups["Wrong answers"] = answers != results.truth
    groups["Likely wrong labels"] = slices.suspects(results, reading.outcome)
    filters = {name: item(groups, name) for name in request.GET.getlist("only")}
    for parameter, words, values in [
        ("label", "Labelled", results.truth),
        ("answer", "Answered", answers),
    ]:
        if (index := query_id(request, parameter)) is not None:
            filters[f"{words} {item(results.labels, index)}"] = values == index
    rows = np.argsort(slices.label_probability(results, reading.outcome), kind="stable")
    passes = np.all([np.ones(len(rows), bool), *filters.values()], axis=0)
    page = Paginator(rows[passes[rows]].tolist(), PAGE_SIZE).get_page(request.GET.get("page"))
    shown = overlays.exhibits(reading.study, reading.method, page)
    context = {
        "study": reading.study,
        "reading": reading,
        "title": " · ".join(filters) or "All photos",
        "page": page,
        "cards": [(each, each.label_and_answer(answers[each.row])) for each in shown],
    }
    return render(request, "studies/photos.html", context)


def compare(request: HttpRequest, pk: int) -> HttpResponse:
    """Two studies, or two methods of one, on the photos that both have."""
    ours = Reading.of(request, finished(pk, *SCORED))
    other = finished(query_id(request, "with") or pk, *SCORED)
    theirs = Reading.of(request, other, "against" if "against" in request.GET else "method")
    if request.GET.get("against", theirs.method) != theirs.method:
        messages.info(request, f"{other} did not run that method, so this is {theirs.method}.")
    here, there = _shared(ours, theirs)
    names = [
        np.array(each.results.labels)[[each.results.truth[rows], each.answers[rows]]]
        for each, rows in ((ours, here), (theirs, there))
    ]
    right_here, right_there = (label == answer for label, answer in names)
    changed = np.flatnonzero((names[0] != names[1]).any(axis=0))
    worst_first = changed[np.argsort(right_here[changed] * 1 - right_there[changed], kind="stable")]
    page = Paginator(worst_first.tolist(), PAGE_SIZE).get_page(request.GET.get("page"))

    def side(reading: Reading, row: int) -> overlays.Side:
        label = reading.results.labels[reading.results.truth[row]]
        role = f"{reading} · label: {label}"
        return Exhibit(reading.study, reading.method, row).side(role, reading.answers[row])

    shown = overlays.exhibits(ours.study, ours.method, here[list(page)])
    context = {
        "study": ours.study,
        "ours": ours,
        "theirs": theirs,
        "shared": len(here),
        "gaps": _gaps(ours, theirs) if len(here) else [],
        "mended": np.sum(right_here & ~right_there),
        "broken": np.sum(~right_here & right_there),
        "page": page,
        "cards": [
            (exhibit, [side(ours, here[n]), side(theirs, there[n])])
            for exhibit, n in zip(shown, page, strict=True)
        ],
    }
    return render(request, "studies/compare.html", context)


def overlay(request: HttpRequest, pk: int, method: str, row: int, column: int) -> HttpResponse:
    study = finished(pk, *SCORED)
    results = Reading.of(request, study).results
    item(results.outcomes, method), item(study.cases, row)
    laid = overlays.alignment(study, method, row, item(results.models, column))
    context = {"path": overlays.curves_path(laid) if laid else ""}
    response = render(request, "studies/overlay.svg", context, content_type="image/svg+xml")
    patch_cache_control(response, private=True, max_age=OVERLAY_KEPT_S)
    return response


def _shared(*readings: Reading) -> tuple[Array, Array]:
    """The rows, in each of two studies, of the photos that both have."""
    ours, theirs = ([case.photo for case in each.study.cases] for each in readings)
    return np.intersect1d(ours, theirs, return_indices=True)[1:]


@lru_cache(1)  # the bootstrap is the same on every page of a comparison
def _gaps(ours: Reading, theirs: Reading) -> list[Gap]:
    here, there = _shared(ours, theirs)
    groups = np.unique(ours.results.groups[here], return_inverse=True)[1]
    return gaps_between(_part(ours, here), _part(theirs, there), groups)


def _part(reading: Reading, rows: Array) -> tuple[Outcome, Array]:
    whole = reading.outcome
    part = Outcome(whole.probability[rows], whole.recall_needed[rows], reading.answers[rows])
    return part, reading.results.truth[rows]
