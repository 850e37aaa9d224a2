"""Threads that wait a moment for another job before they end.

A new thread needs a new database connection, which on PostgreSQL costs as much as several turns of work.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from django.db import close_old_connections, connection

Job = Callable[[], None]

SPARE_SECONDS = 5.0

_spare: list[SimpleQueue[Job]] = []  # whoever takes an inbox off this list must put a job in it


def start(job: Job) -> None:
    """Returns at once. The thread that was busy last goes first, so that those not needed run out."""
    try:
        _spare.pop().put(job)
    except IndexError:
        threading.Thread(target=_live, args=(job,), name="crew").start()


def _live(job: Job | None) -> None:
    try:
        while job:
            job()
            close_old_connections()  # as between two web requests: one that broke or aged is replaced
            job = _wait_for_a_job()
    finally:
        connection.close()


def _wait_for_a_job() -> Job | None:
    inbox, end = SimpleQueue[Job](), time.monotonic() + SPARE_SECONDS
    _spare.append(inbox)
    while time.monotonic() < end and threading.main_thread().is_alive():
        with suppress(Empty):
            return inbox.get(timeout=0.25)
    try:
        _spare.remove(inbox)
    except ValueError:  # it was taken just now
        return inbox.get()
    return None
