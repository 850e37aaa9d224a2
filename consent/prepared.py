"""Queries that every request or payout makes, compiled once.

Django takes some ten times longer to build a query on a wide model than the database takes to answer it. Only the SQL
is kept, never a row.
"""

from collections.abc import Callable, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Expression, Field, QuerySet
from django.db.models.sql import Query, UpdateQuery

from consent import statements


class _Blank(Expression):
    """Stands for an argument while the query is built. The column that it meets says how a value is sent."""

    column: "Field[Any, Any]"

    def __init__(self, position: int) -> None:
        super().__init__()
        self.position = position

    def resolve_expression(self, *args: Any, **kwargs: Any) -> "_Blank":
        return self

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


def _find_columns(query: Any) -> None:
    for lookup in query.where.leaves():
        for each in lookup.flatten():
            if isinstance(each, _Blank):
                each.column = lookup.lhs.output_field
            elif isinstance(each, Query):
                _find_columns(each)


class _Statement:
    def __init__(self, query: Any) -> None:
        _find_columns(query)
        for column, _, value in query.values if isinstance(query, UpdateQuery) else ():
            if isinstance(value, _Blank):
                value.column = column
        self.compiler = query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._params = self.compiler.as_sql()

    def execute(self, values: Sequence[Any]) -> statements.Result:
        database = self.compiler.connection
        params = [
            each.column.get_db_prep_value(values[each.position], database) if isinstance(each, _Blank) else each
            for each in self._params
        ]
        return statements.execute(database, self._sql, params)


def _once_per_connection(prepare: Callable[..., Callable[[Sequence[Any]], Any]]) -> Callable[..., Any]:
    def run(*values: Any) -> Any:
        known = vars(connections[DEFAULT_DB_ALIAS]).setdefault("prepared", {})  # each thread has its own
        if prepare not in known:
            known[prepare] = prepare(*map(_Blank, range(len(values))))
        return known[prepare](values)

    return run


def select(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., list[Any]]:
    """Turn a function that returns a queryset into one that returns its rows.

    `build` runs once, so it must not read the clock or branch on its arguments. Each argument is compared with a column
    by `=`, `<`, `>` or `IN`, and None matches nothing.
    """

    def prepare(*blanks: _Blank) -> Callable[[Sequence[Any]], list[Any]]:
        queryset: Any = build(*blanks).all()
        statement = _Statement(queryset.query)
        compiler = statement.compiler
        converters = compiler.get_converters([each[0] for each in compiler.select[: compiler.col_count]])
        compiler.get_converters = lambda columns: converters
        queryset.query.get_compiler = lambda *args, **kwargs: compiler

        def run(values: Sequence[Any]) -> list[Any]:
            if queryset.query.select_for_update and not compiler.connection.in_atomic_block:
                raise transaction.TransactionManagementError("A row can be locked only inside a transaction.")
            rows = statement.execute(values).rows
            compiler.execute_sql = lambda *args, **kwargs: [rows]
            return list(queryset._iterable_class(queryset)) if rows else []

        return run

    return _once_per_connection(prepare)


def update(build: Callable[..., tuple[QuerySet[Any], dict[str, Any]]]) -> Callable[..., int]:
    """Like `select`, for a function that returns rows and their new values. The result counts the rows changed."""

    def prepare(*blanks: _Blank) -> Callable[[Sequence[Any]], int]:
        rows, changes = build(*blanks)
        query: Any = rows.query.chain(UpdateQuery)
        query.add_update_values(changes)
        statement = _Statement(query)

        def run(values: Sequence[Any]) -> int:
            with transaction.mark_for_rollback_on_error():
                return statement.execute(values).changed

        return run

    return _once_per_connection(prepare)
