"""What the pages about photos share."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from django.urls import reverse

from recognition.filters import PhotoFilter
from recognition.services import Labelled


@contextmanager
def refusals_shown(request: HttpRequest) -> Iterator[None]:
    """Bad input ends the block, and the next page says why."""
    try:
        yield
    except ValidationError as error:
        messages.error(request, error.messages[0])


def filters_of(request: HttpRequest) -> dict[str, str]:
    """Those that are set, which links carry from page to page."""
    return {name: value for name in PhotoFilter.base_fields if (value := request.GET.get(name))}


def grid_url(request: HttpRequest) -> str:
    return reverse("recognition:photos", query=filters_of(request))


def undo_url(request: HttpRequest, deleted: datetime) -> str:
    query = filters_of(request) | {"deleted": deleted.isoformat()}
    return reverse("recognition:restore", query=query)


def counted(photos: int) -> str:
    return f"{photos:,} photo{pluralize(photos)}"


def say_labelled(request: HttpRequest, labelled: Labelled, label: str) -> None:
    if labelled.done or not labelled.spared:
        done = counted(labelled.done)
        said = f"Labelled {done} as {label}." if label else f"Took the label off {done}."
        messages.success(request, said)
    say_spared(request, labelled.spared)


def say_spared(request: HttpRequest, spared: int) -> None:
    if spared:
        messages.warning(
            request,
            f"Someone changed the label of {counted(spared)} meanwhile, and that stands. "
            "To replace it, look and label again.",
        )
