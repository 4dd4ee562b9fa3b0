from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from carsite.accounts.roles import curator_required
from carsite.dashboard import bin
from reconstruction.web import curator_action


@curator_required
def bin_page(request: HttpRequest) -> HttpResponse:
    return render(request, "dashboard/bin.html", {"entries": bin.entries(), "count": bin.count()})


@curator_action
def restore(request: HttpRequest, kind: str, pk: int) -> HttpResponse:
    """An Undo button leads to what it restored. The bin's own buttons stay in the bin."""
    if kind not in bin.TABLES:
        raise Http404
    row = bin.TABLES[kind].with_deleted.filter(pk=pk).first()
    if row is None:
        messages.error(request, f"The bin has been emptied, so that {kind} cannot be restored.")
        return redirect("dashboard:bin")
    try:
        bin.restore(row)
    except ValidationError as error:
        messages.error(request, error.messages[0])
        return redirect("dashboard:bin")
    messages.success(request, f"Restored {row}.")
    return redirect("dashboard:bin" if "stay" in request.POST else row)


@curator_action
def purge(request: HttpRequest) -> HttpResponse:
    bin.empty()
    messages.success(request, "Emptied the bin.")
    return redirect("dashboard:bin")
