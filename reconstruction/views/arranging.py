"""The page on which a sequence's frames are previewed, reordered and dropped."""

from contextlib import suppress

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from carsite.accounts.roles import curator_required
from reconstruction import arranging, services
from reconstruction.geometry.selection import MIN_FRAMES, MOST_USED
from reconstruction.views.catalogue import kept_sequence
from reconstruction.web import as_id


@curator_required
def arrange(request: HttpRequest, pk: int) -> HttpResponse:
    sequence, refusal = kept_sequence(pk), None
    order, dropped = _sent_ids(request, "frame"), _sent_ids(request, "dropped")
    if request.method == "POST":
        try:
            arranging.arrange_and_build(sequence, order, dropped, request.POST.get("seen"))
        except ValidationError as error:
            refusal = error
        else:
            kept = len(order) - len(set(dropped))
            messages.success(request, f"Arranged {kept} frames of {sequence.car_model}.")
            return redirect(sequence)
    frames = list(sequence.frames.all())
    seen = arranging.version_of(frames)
    with suppress(ValidationError):  # a refused arrangement stays on the page, if it is one
        frames = arranging.rearranged(frames, order, dropped)
    context = {
        "sequence": sequence,
        "frames": frames,
        "seen": seen,
        "refusal": refusal,
        "contested": refusal and refusal.code == services.CONFLICT,
        "fewest": MIN_FRAMES,
        "most": MOST_USED,
    }
    return render(request, "reconstruction/arrange.html", context)


def _sent_ids(request: HttpRequest, name: str) -> list[int]:
    return [as_id(text) or 0 for text in request.POST.getlist(name)]
