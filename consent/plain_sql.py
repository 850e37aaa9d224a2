"""For the few simple statements that every request or payout makes. Everything else uses the ORM.

The ORM takes ten times as long to word one of these as the database takes to run it.
"""

from datetime import datetime
from functools import cache
from typing import Any, TypeVar
from uuid import UUID

from django.db import connection
from django.db.models import Model

Row = TypeVar("Row", bound=Model)


def rows(statement: str, *values: Any) -> list[tuple[Any, ...]]:
    """Columns come as the database gives them, so ask only for text and numbers."""
    with connection.cursor() as cursor:
        cursor.execute(statement, [*map(_as_stored, values)])
        return list(cursor.fetchall())


def instances(model: type[Row], condition: str, *values: Any) -> list[Row]:
    return list(model._default_manager.raw(f"{_select(model)} WHERE {condition}", [*map(_as_stored, values)]))


def update(statement: str, *values: Any) -> int:
    """Returns how many rows it changed."""
    with connection.cursor() as cursor:
        cursor.execute(statement, [*map(_as_stored, values)])
        return int(cursor.rowcount)


def marks(values: Any) -> str:
    """For `IN`."""
    return f"({', '.join('%s' for _ in values)})"


@cache
def _select(model: type[Model]) -> str:
    """Not `*`: PostgreSQL refuses a prepared statement whose columns a migration has changed."""
    columns = ", ".join(f'"{each.column}"' for each in model._meta.concrete_fields)
    return f"SELECT {columns} FROM {model._meta.db_table}"


def _as_stored(value: Any) -> Any:
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return value.hex if isinstance(value, UUID) else value
