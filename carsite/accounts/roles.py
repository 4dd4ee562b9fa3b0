"""Guards for views. Signing in is asked for everywhere; these ask for more."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


def curator_required(view: View) -> View:
    return _guarded(view, "can_curate", "Only curators can do this. Ask an admin for the role.")


def admin_required(view: View) -> View:
    return _guarded(view, "is_admin", "Only admins can do this.")


def _guarded(view: View, right: str, refusal: str) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not (request.user.is_authenticated and getattr(request.user, right)):
            raise PermissionDenied(refusal)
        return view(request, *args, **kwargs)

    return cast(View, guarded)
