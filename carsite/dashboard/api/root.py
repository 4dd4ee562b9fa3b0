"""Who may call the API, how it refuses, and its URLs."""

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import SuspiciousOperation, TooManyFilesSent, ValidationError
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.urls import URLPattern
from ninja import NinjaAPI, Swagger, errors
from ninja.security import HttpBearer

from carsite.accounts import tokens
from carsite.accounts.models import User
from carsite.dashboard.api import (
    catalogue,
    changes,
    curation,
    jobs,
    listings,
    photos,
    sets,
    studies,
)
from carsite.vision.images import ImageError
from recognition.sheets import SheetError

NO_TOKEN = "Send “Authorization: Bearer TOKEN”, with a token from the dashboard's API page."
NOT_A_CURATOR = "Only curators can do this. Ask an admin for the role."


class Token(HttpBearer):
    """Cookies count for nothing here, so no other site can call on a person's behalf."""

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = tokens.owner_of(token)
        if user and request.method != "GET" and not user.can_curate:
            raise errors.AuthorizationError(message=NOT_A_CURATOR)
        return user


class Reference(Swagger):
    template = "accounts/reference.html"


api = NinjaAPI(
    title="Carsite API",
    version="1",
    description="Press Authorize and paste a token from the dashboard's API page. "
    "Viewers can read. Curators and admins can also write.",
    auth=Token(),
    docs=Reference(
        {"defaultModelsExpandDepth": -1, "syntaxHighlight": False, "deepLinking": False}
    ),
    urls_namespace="api",
)
for module in (photos, sets, curation, listings, catalogue, studies, jobs, changes):
    api.add_router("", module.router)


def _refusal(request: HttpRequest, status: int, reason: str) -> HttpResponse:
    return api.create_response(request, {"detail": reason}, status=status)


@api.exception_handler(errors.AuthenticationError)
def no_token(request: HttpRequest, error: Exception) -> HttpResponse:
    response = _refusal(request, 401, NO_TOKEN)
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(errors.ValidationError)
def wrong_shape(request: HttpRequest, error: errors.ValidationError) -> HttpResponse:
    faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors)
    return _refusal(request, 422, " ".join(faults))


@api.exception_handler(ValidationError)
def wrong_value(request: HttpRequest, error: ValidationError) -> HttpResponse:
    return _refusal(request, 422, " ".join(error.messages))


@api.exception_handler(ImageError)
@api.exception_handler(SheetError)
def wrong_file(request: HttpRequest, error: Exception) -> HttpResponse:
    return _refusal(request, 422, str(error))


@api.exception_handler(TooManyFilesSent)
def too_many_files(request: HttpRequest, error: Exception) -> HttpResponse:
    return _refusal(request, 422, "A request can hold 100 files. Send the frames as one zip.")


@api.exception_handler(MultiPartParserError)
@api.exception_handler(SuspiciousOperation)
def unreadable(request: HttpRequest, error: Exception) -> HttpResponse:
    return _refusal(request, 400, f"The request cannot be read: {error}")


urls = api.urls
for route in urls[0]:
    # Tokens guard the operations, and the schema holds no data.
    if isinstance(route, URLPattern) and route.name != "openapi-view":
        login_not_required(route.callback)
