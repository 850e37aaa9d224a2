"""Approving a confirmed page of clean rows. If the web request stops half-way, a worker approves the rest."""

import logging
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from django.db import OperationalError, transaction
from django.utils import timezone

from consent import journal
from consent.errors import Refusal
from consent.gate import authority
from consent.gate.authority import Right
from consent.jobs import worker
from consent.models import Person
from money import Money
from refunds.cases import store
from refunds.decisions import approving
from refunds.models import Batch, BatchPart, Order, Refund
from refunds.models.states import UNSENT

log = logging.getLogger(__name__)

MAX_ROWS = 5000
ROWS_PER_PART = 25  # one transaction, short enough not to hold up intake on SQLite
WORKERS_JOIN_AFTER = timedelta(seconds=20)
APPROVED, SIGNED, SKIPPED = "approved", "signed", "skipped"


class Outcome(NamedTuple):
    refund_id: str
    result: str
    why: str = ""
    minor: int = 0
    currency: str = ""


@dataclass(frozen=True)
class Progress:
    outcomes: list[Outcome]
    total: int

    @property
    def is_finished(self) -> bool:
        return len(self.outcomes) == self.total

    def having(self, result: str) -> list[Outcome]:
        return [each for each in self.outcomes if each.result == result]

    def __str__(self) -> str:
        approved, signed = self.having(APPROVED), self.having(SIGNED)
        sums = ", ".join(map(str, totals([Money(each.minor, each.currency) for each in approved])))
        words = f"{len(approved):,} approved" + (f" ({sums})" if approved else "")
        if signed:
            words += f", {len(signed):,} signed and waiting for a second person"
        return f"{words}, {len(self.having(SKIPPED)):,} skipped."


def totals(amounts: Sequence[Money]) -> list[Money]:
    sums: Counter[str] = Counter()
    for amount in amounts:
        sums[amount.currency] += amount.minor
    return [Money(minor, currency) for currency, minor in sorted(sums.items())]


@transaction.atomic
def confirm(
    *, batch_id: UUID, person: Person, shown: Sequence[tuple[str, str]], left_out: Sequence[tuple[str, str]]
) -> Batch:
    """Record what a person confirmed: each row's id with its digest. `left_out` has ids with the reason."""
    authority.require(person, Right.APPROVE)
    batch, is_new = Batch.objects.get_or_create(
        id=batch_id, defaults={"person": person, "due_at": timezone.now() + WORKERS_JOIN_AFTER}
    )
    if is_new:
        skipped = BatchPart(batch=batch, shown=left_out, outcomes=[Outcome(pk, SKIPPED, why) for pk, why in left_out])
        starts = range(0, len(shown), ROWS_PER_PART)
        parts = [BatchPart(batch=batch, shown=shown[start : start + ROWS_PER_PART]) for start in starts]
        BatchPart.objects.bulk_create([skipped, *parts])
    return batch


def carry_on(batch: Batch, seconds: float = 1.0) -> timedelta | None:
    """Approve parts for about this long. Returns when to go on, or None once nothing is left."""
    deadline = time.monotonic() + seconds
    for part_id in batch.parts.filter(outcomes__isnull=True).order_by("pk").values_list("pk", flat=True):
        worker.renew_lease()
        _approve_part(part_id, batch.person_id)
        if time.monotonic() > deadline:
            return timedelta(0)
    return None


@transaction.atomic
def _approve_part(part_id: int, person_id: int) -> None:
    part = BatchPart.objects.select_for_update().get(pk=part_id)
    if part.outcomes is not None:
        return
    person = Person.objects.get(pk=person_id)
    person.is_just_read = True
    orders = store.lock_orders([UUID(pk) for pk, _ in part.shown])
    whole = _approve_all(part.shown, orders, person)
    part.outcomes = whole or [_approve(pk, digest, person) for pk, digest in part.shown]
    part.save(update_fields=["outcomes"])


def _approve_all(shown: Sequence[tuple[str, str]], orders: Mapping[int, Order], person: Person) -> list[Outcome] | None:
    """Most parts go through whole, and are read and written in bulk. None, and nothing done, if this one does not."""
    ids = [UUID(pk) for pk, _ in shown]
    try:
        with transaction.atomic(), journal.together(*map(store.subject_of, ids)):
            return [
                _signed(pk, approving.approve_locked(refund, person=person, digest=digest, clean_only=True))
                for (pk, digest), refund in zip(shown, store.lock_each(ids, orders), strict=True)
            ]
    except OperationalError:
        raise
    except Exception:  # `_approve` meets it again, and reports it for its row
        return None


def _approve(pk: str, digest: str, person: Person) -> Outcome:
    try:
        refund = approving.approve(refund_id=UUID(pk), person=person, digest=digest, clean_only=True)
    except Refusal as refusal:
        return Outcome(pk, SKIPPED, refusal.message)
    except OperationalError:
        raise  # the database's trouble, not this row's: the part is tried again
    except Exception:
        log.exception("Request %s could not be approved; the rest of its batch goes on.", pk)
        return Outcome(pk, SKIPPED, "It met a fault in Refund Desk, which is in the log.")
    return _signed(pk, refund)


def _signed(pk: str, refund: Refund) -> Outcome:
    result = APPROVED if refund.state in UNSENT else SIGNED
    return Outcome(pk, result, "", refund.amount_minor or 0, refund.currency)


def progress(batch: Batch) -> Progress:
    parts = list(batch.parts.order_by("pk").values_list("shown", "outcomes"))
    outcomes = [Outcome(*each) for _, done in parts for each in done or ()]
    return Progress(outcomes, total=sum(len(shown) for shown, _ in parts))
