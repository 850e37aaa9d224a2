"""One turn of work on one row, under a lease."""

import logging
import threading
from contextlib import nullcontext, suppress
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import Error
from django.db.models import F
from django.utils import timezone

from consent import breakdowns, database_limits
from consent.jobs import health, log_context, parking
from consent.jobs.leases import Lease, lease_length
from consent.jobs.queues import Queue
from consent.models import Work

log = logging.getLogger(__name__)

AFTER_A_BUG = timedelta(seconds=60)
# A row that kills its process cuts off its neighbours too. Those that were cut off twice go one at a time, so that
# only the one at fault uses up its starts.
ALONE_FROM, MOST_STARTS = 2, 4
_UNLEASED = {"lease_token": None, "lease_until": None, "nudged_at": None}


class LeaseLost(Exception):
    """Another worker has the row now. Whoever catches this must write nothing more."""


_lease: ContextVar[Lease | None] = ContextVar("lease", default=None)
_alone = threading.Lock()


def renew_lease() -> None:
    """Extend the current lease by compare-and-set. Call it, or one of the next two, before each commit."""
    if lease := _lease.get():
        health.note_progress()
        if not lease.renew():
            raise LeaseLost


def keep_lease() -> None:
    """As `renew_lease`, but no other worker can take a lease that is all but new, so that needs no statement."""
    if (lease := _lease.get()) and not 0.9 * lease_length() < lease.until - timezone.now() <= lease_length():
        renew_lease()


def confirm_lease(stored: Work) -> None:
    """As `renew_lease`, for a caller that has just read a row under its lock: if it is the leased one, that tells."""
    if (lease := _lease.get()) and (type(stored), stored.pk) != (lease.model, lease.pk):
        renew_lease()
    elif lease and stored.lease_token != lease.token:
        raise LeaseLost


@log_context.scope()
def attempt(queue: Queue, pk: Any) -> bool:
    """Claim one row and give it a turn. False if it is not due, or someone else has it."""
    if _take_turn(queue, pk, starts_below=ALONE_FROM):
        return True
    free = queue.free().filter(pk=pk)
    starts = free.values_list("starts", flat=True).first()
    if starts is None:
        return False
    if starts >= MOST_STARTS:
        parking.park(queue.model, pk, free, error=None)
        return True
    if not _alone.acquire(blocking=False):
        return False
    try:
        return _take_turn(queue, pk, starts_below=MOST_STARTS)
    finally:
        _alone.release()


def _take_turn(queue: Queue, pk: Any, starts_below: int) -> bool:
    lease = Lease(queue.model, pk)
    if not lease.claim(starts_below=starts_below):
        return False
    try:
        lease.release(_step(queue, lease))
    except LeaseLost:
        pass
    except Exception as error:
        _after_failure(queue, lease, error)
    return True


def _step(queue: Queue, lease: Lease) -> timedelta | None:
    rows = queue.model._default_manager
    try:
        row = (rows.select_related(*queue.along) if queue.along else rows).get(pk=lease.pk)
    except ObjectDoesNotExist:
        raise LeaseLost from None
    log_context.name(getattr(row, "subject", ""))
    outer = _lease.set(lease)
    try:
        with database_limits.unhurried() if queue.is_bulky else nullcontext():
            return queue.step(row)
    finally:
        _lease.reset(outer)


def _after_failure(queue: Queue, lease: Lease, error: Exception) -> None:
    if cause := breakdowns.cause_of(error):
        log.error("%s %s %s is tried again when its lease ends.", cause, queue.name, lease.pk, exc_info=error)
        with suppress(Error):
            lease.row.update(starts=F("starts") - 1)  # the row is not to blame
        return
    log.error("%s %s failed.", queue.name, lease.pk, exc_info=error)
    if not lease.row.filter(starts__lt=MOST_STARTS).update(due_at=timezone.now() + AFTER_A_BUG, **_UNLEASED):
        parking.park(queue.model, lease.pk, lease.row, error)
