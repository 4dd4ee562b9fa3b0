"""Rows to and from JSON Lines. Django's own fixtures round times, and know only today's models."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from django.apps.registry import Apps
from django.db import connection
from django.db.models import AutoField, Model

BATCH_ROWS = 500
# Neither takes a lock that a writer would wait for, as `atomic` does.
BEGIN_SNAPSHOT = {
    "sqlite": "BEGIN DEFERRED",
    "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
}
GET_LAST_ID = {
    "sqlite": "SELECT max(seq) FROM sqlite_sequence WHERE name = %(table)s",
    "postgresql": "SELECT pg_sequence_last_value(pg_get_serial_sequence(%(table)s, %(key)s))",
}
SET_LAST_ID = {
    "sqlite": [
        "DELETE FROM sqlite_sequence WHERE name = %(table)s",
        "INSERT INTO sqlite_sequence VALUES (%(table)s, %(id)s)",
    ],
    "postgresql": ["SELECT setval(pg_get_serial_sequence(%(table)s, %(key)s), %(id)s)"],
}


def by_name(apps: Apps) -> dict[str, type[Model]]:
    models = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if not model._meta.proxy}


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the same moment, while others go on writing."""
    _execute(BEGIN_SNAPSHOT[connection.vendor])
    try:
        yield
    finally:
        _execute("COMMIT")


def dump(model: type[Model], out: IO[str]) -> int:
    """Returns the number of rows."""
    columns = [field.attname for field in model._meta.concrete_fields]
    print(json.dumps(columns), file=out)
    count = 0
    for row in model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH_ROWS):
        print(json.dumps(row, default=_as_text), file=out)
        count += 1
    return count


def load(model: type[Model], lines: Iterable[bytes]) -> None:
    """Replace a table's rows. It is plain SQL, since saving a model may change its values."""
    rows, quoted = map(json.loads, lines), connection.ops.quote_name
    known = {field.attname: field for field in model._meta.concrete_fields}
    fields = [known[name] for name in next(rows)]
    table, columns = quoted(model._meta.db_table), ", ".join(quoted(str(f.column)) for f in fields)
    insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table}")  # a migration may have made some
        while batch := list(islice(rows, BATCH_ROWS)):
            cursor.executemany(insert, [_for_database(fields, row) for row in batch])


def last_id(model: type[Model]) -> int | None:
    if not isinstance(model._meta.pk, AutoField):
        return None
    with connection.cursor() as cursor:
        cursor.execute(GET_LAST_ID[connection.vendor], _counter(model))
        return cursor.fetchone()[0]


def set_last_id(model: type[Model], last: int) -> None:
    for statement in SET_LAST_ID[connection.vendor]:
        _execute(statement, _counter(model) | {"id": last})


def drop(names: Iterable[str]) -> None:
    with connection.schema_editor() as editor:
        for name in names:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})


def has_rows(name: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(name)} LIMIT 1")
        return cursor.fetchone() is not None


def _as_text(value: object) -> str:
    """In the form that a field's `to_python` reads."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _for_database(fields: list[Any], row: list[Any]) -> list[Any]:
    pairs = zip(fields, row, strict=True)
    return [field.get_db_prep_save(field.to_python(value), connection) for field, value in pairs]


def _counter(model: type[Model]) -> dict[str, Any]:
    return {"table": model._meta.db_table, "key": model._meta.pk.column}


def _execute(statement: str, values: dict[str, Any] | None = None) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
