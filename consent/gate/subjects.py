"""What every row that people decide has in common: a refund case, a dispute or a fraud review."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import transaction

from consent import journal
from consent.actors import Actor
from consent.errors import Refusal
from consent.gate import refusals
from consent.models.base import Subject

Row = TypeVar("Row", bound=Subject)


@contextmanager
def deciding(lock: Callable[[], Row], actor: Actor, attempt: str) -> Iterator[Row]:
    """Lock the row for a decision. A refused one changes nothing, but leaves a trace in the row's journal."""
    try:
        with transaction.atomic():
            yield lock()
    except Refusal as refusal:
        with transaction.atomic():
            journal.record(lock().subject, actor, refusals.ACTION, attempt=attempt, code=refusal.code)
        refusal.journalled = True
        raise


def require_current(row: Subject, digest: str) -> None:
    if digest != row.digest:
        raise Refusal(
            "stale", "The case changed after this page was shown, so nothing was done. Here it is as it stands now."
        )


def commit(
    row: Subject, actor: Actor, action: str, private: Mapping[str, Any] | None, told: Callable[[], dict[str, Any]]
) -> None:
    """Save a row that is new or locked, with its history and a journal entry of what `told` then says of it."""
    record = journal.record_first if row._state.adding else journal.record
    journal.save_as(row, actor, action)
    row.last_entry = record(row.subject, actor, action, private=private, **told()).position
