"""The one place that records changes, so that no page and no API call can forget to."""

import json
import logging
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse

from carsite.accounts.history import changes
from carsite.accounts.history.things import Thing, thing_at
from carsite.accounts.history.wording import UNRECORDED, deed
from carsite.accounts.models import ApiToken, User

logger = logging.getLogger(__name__)
Responder = Callable[[HttpRequest], HttpResponse]

WRITING_METHODS = {"POST", "PUT", "PATCH", "DELETE"}
BOOKKEEPING = (  # which a refused request does too
    f'UPDATE "{ApiToken._meta.db_table}"',
    'INSERT INTO "jobs_scrap"',  # by name, since that app imports this one
    'DELETE FROM "jobs_scrap"',
)


class Writes:
    """Watches the queries. A status cannot tell a change from a preview or a form with errors."""

    committed = False

    def __call__(self, execute: Any, sql: str, params: Any, many: bool, context: Any) -> Any:
        result = execute(sql, params, many, context)
        touches_rows = sql.startswith(("UPDATE", "DELETE")) and context["cursor"].rowcount
        if (touches_rows or sql.startswith("INSERT")) and not sql.startswith(BOOKKEEPING):
            transaction.on_commit(self._note)
        return result

    def _note(self) -> None:
        self.committed = True


def record_changes(get_response: Responder) -> Responder:
    def respond(request: HttpRequest) -> HttpResponse:
        if request.method not in WRITING_METHODS:
            return get_response(request)
        before, older_messages = thing_at(request.path), len(messages.get_messages(request))
        with connection.execute_wrapper(writes := Writes()):
            response = get_response(request)
        if writes.committed:
            try:
                _record(request, response, before, _confirmation(request, older_messages))
            except Exception:  # the change is made, so the reply must still say so
                logger.exception("A change was made, but is missing from the history")
        return response

    return respond


def _record(request: HttpRequest, response: HttpResponse, before: Thing, confirmation: str) -> None:
    person = getattr(request, "auth", request.user)  # the API's tokens set `auth`
    action = _action(request)
    if not isinstance(person, User) or action in UNRECORDED:
        return
    after = thing_at(request.path) if before.id else _made(request, response)
    thing = after if after.id else before
    words = deed(action, confirmation, thing.name)
    changes.record(person, action, words, thing, before.differences(after))


def _action(request: HttpRequest) -> str:
    """The URL's name. The API's operations share URLs, so they go by method and route."""
    match = request.resolver_match
    assert match is not None
    if match.namespace == "api":
        return f"api:{request.method} {match.route.removeprefix('api/')}"
    return match.view_name


def _made(request: HttpRequest, response: HttpResponse) -> Thing:
    """A new thing is where the reply leads, or has the id that the reply gives."""
    if "Location" in response:
        return thing_at(response["Location"])
    is_json = response.get("Content-Type", "").startswith("application/json")
    if is_json and response.content.startswith(b"{"):
        return thing_at(f"{request.path}/{json.loads(response.content).get('id')}")
    return Thing()


def _confirmation(request: HttpRequest, older: int) -> str:
    """What the person is told, such as how many photos were labelled. They still get to see it."""
    told: Any = messages.get_messages(request)
    were_shown = told.used
    confirmations = [str(each) for each in list(told)[older:] if each.level == messages.SUCCESS]
    told.used = were_shown
    return confirmations[0] if confirmations else ""
