"""PostgreSQL's cursor. psycopg's usual one parses a statement of over 50 values anew each time, and a case has 75."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Self

from psycopg import RawCursor


class NumberedCursor(RawCursor[Any]):
    """Turns Django's `%s` into the server's own `$1`. The values still travel apart from the statement."""

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        if isinstance(params, Mapping):
            numbers: dict[str, str] = defaultdict(lambda: f"${len(numbers) + 1}")
            query, params = query % numbers, [params[name] for name in numbers]
        elif params is not None:
            query %= _numbers(len(params))
        return super().execute(query, params, **options)

    def executemany(self, query: Any, params_seq: Iterable[Any], **options: Any) -> None:
        if rows := list(params_seq):
            super().executemany(query % _numbers(len(rows[0])), rows, **options)


@lru_cache
def _numbers(count: int) -> tuple[str, ...]:
    return tuple(f"${number}" for number in range(1, count + 1))
