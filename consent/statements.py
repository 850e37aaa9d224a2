"""Running SQL that comes again and again, so that neither the driver nor the server works it out each time."""

import sqlite3
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import psycopg
from django.conf import settings
from django.db.backends.sqlite3.base import SQLiteCursorWrapper

KEPT_PER_CONNECTION = 200
REPLAN_AT_LEAST_EVERY = 8192


class Result(NamedTuple):
    rows: list[Any]
    changed: int


class _SqliteCursor(sqlite3.Cursor):
    def __init__(self, connection: sqlite3.Connection, sql: str) -> None:
        super().__init__(connection)
        self._sql = SQLiteCursorWrapper(connection).convert_query(sql)  # type: ignore[attr-defined]

    def execute(self, sql: str, params: Any = (), /) -> "_SqliteCursor":
        return super().execute(self._sql, params)


class _PostgresCursor(psycopg.Cursor[Any]):
    """Unlike Django's own, it sends the values apart from the SQL, so the server can keep its plan."""

    def __init__(self, connection: psycopg.Connection[Any], sql: str) -> None:
        super().__init__(connection)
        connection.prepared_max = KEPT_PER_CONNECTION
        self._sql = sql  # psycopg keeps a cursor's converters only while it is given the very same string

    def execute(self, query: Any, params: Any = None, **options: Any) -> "_PostgresCursor":
        if not settings.PREPARED_STATEMENTS:
            return super().execute(self._sql, params)
        self._replan_now_and_then()
        # For this statement alone, or psycopg would remember Django's too, each with its values and uploads in it.
        self.connection.prepare_threshold = 1
        try:
            return super().execute(self._sql, params)
        finally:
            self.connection.prepare_threshold = None

    def _replan_now_and_then(self) -> None:
        """A plan made while a table was nearly empty reads all of it, however it has grown since."""
        runs = next(vars(self.connection).setdefault("runs", count(1)))
        if runs % REPLAN_AT_LEAST_EVERY == 0 or (runs >= 128 and runs.bit_count() == 1):
            self.connection.execute("DISCARD PLANS")


def execute(database: Any, sql: str, params: Sequence[Any]) -> Result:
    """It passes Django's wrappers, query log and error classes like any other statement."""
    database.close_if_health_check_failed()
    if database.connection is None:
        database.ensure_connection()
    with database.wrap_database_errors:
        wrapped = _cursors(database)(sql)
        cursor = wrapped.cursor
        (database.make_debug_cursor(cursor) if database.queries_logged else wrapped).execute(sql, params)
        has_rows = sql.startswith("SELECT") or " RETURNING " in sql
        return Result(cursor.fetchall() if has_rows else [], cursor.rowcount)


def _cursors(database: Any) -> Callable[[str], Any]:
    """One for each statement, for as long as the connection lasts."""
    opened, cursors = vars(database).get("kept_cursors", (None, None))
    if opened is not database.connection:
        opened, kind = database.connection, _SqliteCursor if database.vendor == "sqlite" else _PostgresCursor
        cursors = lru_cache(KEPT_PER_CONNECTION)(lambda sql: database.make_cursor(kind(opened, sql)))
        database.kept_cursors = opened, cursors
    return cursors
