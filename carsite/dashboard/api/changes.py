"""Who changed what."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from carsite.accounts.history import changes
from carsite.accounts.models import Change, ThingKind
from carsite.dashboard.api.shapes import Id, Page, Paging, Text, replies

router = Router(tags=["History"])


class ChangeOut(Schema):
    id: int
    made_at: datetime
    person: str = Field(alias="person.username")
    sentence: str
    detail: str = Field(description="The old and the new values")
    by_api: bool
    kind: str
    thing: int | None
    run: UUID
    more: int = Field(description="Earlier changes that this one stands for. Ask for its `run`")

    @staticmethod
    def resolve_sentence(change: Change) -> str:
        return str(change)


class ChangeQuery(Paging):
    person: Text = ""
    kind: ThingKind | None = None
    thing: Id | None = Field(None, description="An id of that kind")
    q: Text = Field("", description="Words in what was done, or in the thing's name")
    run: UUID | None = None


@router.get("/changes", response=replies(Page[ChangeOut]))
def list_changes(request: HttpRequest, query: Query[ChangeQuery]) -> Any:
    """The newest first."""
    wanted = query.model_dump(exclude={"limit", "offset"}, exclude_none=True)
    return query.page(changes.find(request.auth, **wanted))  # type: ignore[attr-defined]
