"""What the pages of all apps share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.urls import reverse
from django.views.decorators.http import require_POST

from carsite.accounts.roles import View, curator_required
from carsite.converters import MAX_ID
from carsite.vision.images import ImageError
from reconstruction.pictures import check_file_size

PAGE_SIZE = 24  # fills rows of one, two, three or four cards


def curator_action(view: View) -> View:
    return curator_required(require_POST(view))


def refusing_in_text(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """For views that scripts call: bad input gets status 400 and a sentence to show."""

    @wraps(view)
    def refusing(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        try:
            return view(request, **kwargs)
        except ValidationError as error:
            reason = " ".join(error.messages)
        except ImageError as error:
            reason = str(error)
        return HttpResponseBadRequest(reason, content_type="text/plain; charset=utf-8")

    return refusing


def cleaned(form: BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    return form.cleaned_data


def sent_file(request: HttpRequest) -> "UploadedFile[bytes]":
    file = request.FILES.get("file")
    if not isinstance(file, UploadedFile):
        raise ImageError("No file was sent. Choose one.")
    return file


def sent_picture(request: HttpRequest) -> tuple[str, bytes]:
    file = sent_file(request)
    check_file_size(file.size or 0)
    return str(file.name), file.read()


def restore_url(kind: str, pk: int) -> str:
    """What the Undo button of a deletion posts to."""
    return reverse("dashboard:restore", args=[kind, pk])


def page_of(request: HttpRequest, rows: Any) -> "Page[Any]":
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def query_id(request: HttpRequest, name: str) -> int | None:
    return as_id(request.GET.get(name, ""))


def as_id(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) <= len(str(MAX_ID)) else None


def search_words(request: HttpRequest) -> list[str]:
    return request.GET.get("q", "")[:200].replace("\0", "").split()
