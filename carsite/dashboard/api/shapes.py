"""What the API's routers share: kinds of value, pages of rows, and documented refusals."""

from collections.abc import Callable
from typing import Annotated, Any, Generic, TypeVar

from ninja import Field, Schema, Status
from pydantic import ConfigDict

from carsite.converters import MAX_ID

DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE = 50, 200
NO_CONTENT = Status(204, None)

T = TypeVar("T")
Id = Annotated[int, Field(ge=1, le=MAX_ID)]
Text = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class Body(Schema):
    model_config = ConfigDict(extra="forbid")  # a misspelt key must not pass for "no change"


class Problem(Schema):
    detail: str


class Page(Schema, Generic[T]):
    count: int = Field(description="On all pages")
    items: list[T]


class Paging(Schema):
    limit: int = Field(DEFAULT_PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)
    offset: int = Field(0, ge=0, le=MAX_ID)

    def page(self, rows: Any, shown: Callable[[Any], list[Any]] = list) -> dict[str, Any]:
        """`rows` is a list, or can be counted and sliced as a QuerySet can."""
        return {
            "count": len(rows) if isinstance(rows, list) else rows.count(),
            "items": shown(rows[self.offset : self.offset + self.limit]),
        }


def replies(shape: object, status: int = 200) -> dict[Any, object]:
    return {status: shape, frozenset({400, 401, 403, 404, 422}): Problem}


def file_reply(*media_types: str) -> dict[str, Any]:
    """The `openapi_extra` of an operation that sends a file."""
    content = {kind: {"schema": {"type": "string", "format": "binary"}} for kind in media_types}
    return {"responses": {200: {"description": "The file", "content": content}}}
