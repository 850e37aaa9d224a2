"""On SQLite, the threads of one process that open new subjects at the same moment share one transaction.

They would only queue for its one write lock otherwise. Nobody waits for company: those that arrive while one commit is
under way make up the next.
"""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from django.db import OperationalError, connection, transaction

from consent import journal

Result = TypeVar("Result")

PATIENCE_SECONDS = 1.0  # with the commit ahead; then a write queues for the database by itself


class _Write(NamedTuple):
    chain: str
    make: Callable[[], Any]
    outcome: Future[Any]  # cancelled if it is to go alone


_news = threading.Condition()
_waiting: list[_Write] = []
_under_way: list[_Write] = []


def commit(chain: str, make: Callable[[], Result]) -> Result:
    """`make` may run in another thread, and runs again in this one if any write of that transaction fails."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        outcome: Future[Result] = Future()
        if _wait_in_line(_Write(chain, make, outcome)):
            _commit_those_under_way()
        with suppress(CancelledError):
            return outcome.result()
    with transaction.atomic():
        return make()


def _wait_in_line(mine: _Write) -> bool:
    """True if it falls to this thread to commit for all that were waiting."""
    with _news:
        _waiting.append(mine)
        _news.wait_for(lambda: mine.outcome.done() or not _under_way, PATIENCE_SECONDS)
        if mine not in _waiting:
            return False
        if _under_way:
            _waiting.remove(mine)
            mine.outcome.cancel()
            return False
        _under_way[:], _waiting[:] = _waiting, []
        return True


def _commit_those_under_way() -> None:
    try:
        with transaction.atomic(), journal.together(*(each.chain for each in _under_way)):
            results = [each.make() for each in _under_way]
    except OperationalError as error:  # the database's trouble, which a second try would only wait for again
        for each in _under_way:
            each.outcome.set_exception(error)
    except Exception:
        pass
    else:
        for each, result in zip(_under_way, results, strict=True):
            each.outcome.set_result(result)
    finally:
        with _news:
            while _under_way:
                _under_way.pop().outcome.cancel()  # this leaves a settled one as it is
            _news.notify_all()
