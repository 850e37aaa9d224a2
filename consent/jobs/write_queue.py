"""Making SQLite's writers queue for its one lock.

Left alone, each waiting writer sleeps longer and longer between tries, so in a rush newcomers overtake it until it
fails with "database is locked". Here they wait in the kernel, and only the first in line tries. SQLite's own lock
still decides who writes.
"""

import fcntl
import sqlite3
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from django.db import OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

_WRITES = ("BEGIN", "INSERT", "UPDATE", "DELETE")
_lines = ["outer-queue", "queue"]


def take_own_line(name: str) -> None:
    """The first of each line take turns. So no rush of others holds this process up, and it starves nobody."""
    _lines[0] = f"{name}-queue"


def join(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    if connection.vendor == "sqlite" and _in_line not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _in_line)  # temporary wrappers are popped from the end


def _in_line(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    database = context["connection"]
    if many or not sql.lstrip().startswith(_WRITES) or database.connection.in_transaction:
        return execute(sql, params, many, context)
    patience = database.settings_dict["OPTIONS"].get("timeout", 5)
    deadline = time.monotonic() + patience
    with ExitStack() as stack:
        for line in _lines:
            place = stack.enter_context(open(f"{database.settings_dict['NAME']}-{line}", "ab", buffering=0))
            fcntl.flock(place, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, place, fcntl.LOCK_UN)  # closing is not enough if another thread has forked
        database.connection.execute("PRAGMA busy_timeout = 0")
        stack.callback(database.connection.execute, f"PRAGMA busy_timeout = {int(patience * 1000)}")
        return _keep_trying(lambda: execute(sql, params, many, context), deadline)


def _keep_trying(write: Callable[[], Any], deadline: float) -> Any:
    """SQLite's own pauses outlast most transactions, and would leave the lock idle for half of the time."""
    since = time.monotonic()
    while True:
        try:
            return write()
        except OperationalError as error:
            code = getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF
            if code != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(min(0.0005 + (time.monotonic() - since) / 10, 0.05))
