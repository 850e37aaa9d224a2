"""Saving the rows that every request or payout writes, without the ORM building their SQL anew each time."""

import marshal
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import CharField, Field, TextField

from consent import statements

Cells = Sequence[tuple["Field[Any, Any]", Any]]


class OftenWritten(models.Model):
    """Saved like any row, signals and history included. Anything unusual is left to Django."""

    class Meta:
        abstract = True

    def _do_insert(self, manager: Any, using: str, fields: Any, returning_fields: Any, raw: bool) -> Any:
        database = connections[using]
        can_return = database.features.can_return_columns_from_insert
        if not raw and (not returning_fields or (can_return and list(returning_fields) == [self._meta.auto_field])):
            cells = [(column, column.pre_save(self, True)) for column in fields]
            if bound := _bind(database, cells):
                drawn = returning_fields[0].column if returning_fields else ""
                return statements.execute(database, _insert_sql(self._meta.db_table, bound[0], drawn), bound[1]).rows
        return super()._do_insert(manager, using, fields, returning_fields, raw)  # type: ignore[misc]

    def _do_update(self, base_qs: Any, using: Any, pk_val: Any, values: Any, *rest: Any, **more: Any) -> bool:
        if not base_qs.query.where and self._update([(column, value) for column, _, value in values], where={}):
            return True
        return bool(super()._do_update(base_qs, using, pk_val, values, *rest, **more))

    def _update(self, cells: Cells, where: Mapping[str, str]) -> bool:
        """False, and nothing done, if a value is unusual or the row does not have the text that `where` names."""
        database = connections[DEFAULT_DB_ALIAS]
        if not (cells and (bound := _bind(database, cells))):
            return False
        key = self._meta.pk
        params = [*bound[1], key.get_db_prep_value(self.pk, database), *where.values()]
        sql = _update_sql(self._meta.db_table, bound[0], (key.column, *where))
        return bool(statements.execute(database, sql, params).changed)


def comparable(value: Any) -> Any:
    """A value as it is now, to tell later whether it has changed: JSON can be changed in place."""
    if not isinstance(value, dict | list):
        return value
    try:
        return marshal.dumps(value, 2)  # later formats write equal values in different ways
    except ValueError:
        return object()


def _bind(database: Any, cells: Cells) -> tuple[tuple[tuple[str, str], ...], list[Any]] | None:
    """Each column's name with the SQL for its value, and the parameters. None if a value is an expression."""
    marks, params = [], []
    for column, value in cells:
        is_text = type(value) is str and isinstance(column, CharField | TextField)
        if value is None or (is_text and not value):  # psycopg parses a statement of over 50 parameters anew each time
            marks.append((column.column, "''" if is_text else "NULL"))
        elif hasattr(value, "resolve_expression"):
            return None
        else:
            marks.append((column.column, "%s"))
            params.append(value if is_text else column.get_db_prep_save(value, database))
    return tuple(marks), params


@lru_cache(statements.KEPT_PER_CONNECTION)
def _insert_sql(table: str, marks: tuple[tuple[str, str], ...], drawn: str) -> str:
    columns, values = ", ".join(f'"{name}"' for name, _ in marks), ", ".join(mark for _, mark in marks)
    return f'INSERT INTO "{table}" ({columns}) VALUES ({values})' + (f' RETURNING "{drawn}"' if drawn else "")


@lru_cache(statements.KEPT_PER_CONNECTION)
def _update_sql(table: str, marks: tuple[tuple[str, str], ...], where: tuple[str, ...]) -> str:
    changes = ", ".join(f'"{name}" = {mark}' for name, mark in marks)
    return f'UPDATE "{table}" SET {changes} WHERE ' + " AND ".join(f'"{name}" = %s' for name in where)
