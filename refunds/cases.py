"""Locking and saving a case. Every change goes through `commit`, with its history, journal entry and notices."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import QuerySet

from consent import hashing, journal, prepared
from consent.actors import Actor
from consent.errors import Refusal
from consent.models import Operation
from consent.models.base import instant
from refunds import alerts, client_webhooks, standing
from refunds.models import Desk, Order, Refund
from refunds.models.refund import ENDED

_BUSY = "busy", "The case is being changed by someone else. Try again."

# Each runs inside the transaction that changes the state.
on_new_state: list[Callable[[Refund], None]] = []
on_mismatch: list[Callable[[Refund], None]] = []  # of the case, or of any one of its operations


def id_of(operation: Operation) -> UUID:
    return UUID(operation.subject.removeprefix("refund:"))


def lock(refund_id: UUID, joining: Order | None = None) -> Refund:
    """Lock a case for this transaction: its order first, then the row. `joining` is an order it is about to get."""
    if not joining and (held := _lock_order_of(refund_id)):
        (refund,) = _lock_row(refund_id)
        if refund.order_id == held[0].pk:
            return _with_order(refund, held[0])
        if refund.order_id:  # it moved to another order meanwhile, which must not be locked after the row
            raise Refusal(*_BUSY)
    for _ in range(5):  # it has no order to wait for, and may get one at any moment
        before = transaction.savepoint()
        if not (found := _order_of(refund_id)):
            raise Refund.DoesNotExist(f"There is no case {refund_id}.")
        order_id = found[0]
        wanted = {pk for pk in (order_id, joining.pk if joining else None) if pk is not None}
        orders: dict[int | None, Order] = {pk: _lock_order(pk)[0] for pk in sorted(wanted)}
        (refund,) = _lock_row(refund_id)
        if refund.order_id == order_id:
            transaction.savepoint_commit(before)
            return _with_order(refund, orders.get(order_id))
        transaction.savepoint_rollback(before)  # it got an order meanwhile; let go, so that locks keep their sequence
    raise Refusal(*_BUSY)


def lock_orders(refund_ids: Sequence[UUID]) -> None:
    """Before several cases are locked: all their orders, in sequence, so that two such writers cannot deadlock."""
    if connection.features.has_select_for_update:  # SQLite has one writer at a time
        orders = Refund.objects.filter(pk__in=refund_ids).values("order")
        list(Order.objects.select_for_update().filter(pk__in=orders).order_by("pk").values_list("pk"))


def _with_order(refund: Refund, order: Order | None) -> Refund:
    refund.saved_state, refund.order = refund.state, order
    return refund


@prepared.select
def _lock_order_of(refund_id: UUID) -> QuerySet[Order]:
    return Order.objects.select_for_update().filter(pk__in=Refund.objects.filter(pk=refund_id).values("order"))


@prepared.select
def _order_of(refund_id: UUID) -> QuerySet[Refund, int | None]:
    return Refund.objects.filter(pk=refund_id).values_list("order_id", flat=True)


@prepared.select
def _lock_order(order_id: int) -> QuerySet[Order]:
    return Order.objects.select_for_update().filter(pk=order_id)


@prepared.select
def _lock_row(refund_id: UUID) -> QuerySet[Refund]:
    return Refund.objects.select_for_update().filter(pk=refund_id)


@contextmanager
def locked(refund_id: UUID, joining: Order | None = None) -> Iterator[Refund]:
    with transaction.atomic():
        yield lock(refund_id, joining)


def require_current(refund: Refund, digest: str) -> None:
    if digest != refund.digest:
        raise Refusal("stale", "The case changed after this page was shown, so nothing was done. Read it again.")


def commit(
    refund: Refund,
    actor: Actor,
    action: str,
    *,
    private: Mapping[str, Any] | None = None,
    operations: Sequence[Operation] | None = None,
    **data: Any,
) -> None:
    """Save a case that is new or locked. A caller that has all its `operations` at hand saves a read."""
    if refund._state.adding:
        journal.begin(refund.subject)
        operations = []
    elif operations is None:
        operations = refund.operations()
    was_stuck, before = refund.desk == Desk.STUCK, refund.saved_state
    refund.desk, refund.mutation = standing.desk(refund, operations), standing.mutation(refund, operations)
    if refund.state in ENDED:
        refund.due_by_law = None
    journal.save_as(refund, actor, action)
    journal.record(refund.subject, actor, action, private=private, state_before=before, **recorded(refund), **data)
    refund.saved_state = refund.state
    if refund.state != before:
        client_webhooks.announce(refund, operations)
        for listener in on_new_state:
            listener(refund)
    if refund.desk == Desk.STUCK and (not was_stuck or refund.state != before):
        alerts.alert(f"{refund} needs a person: {standing.trouble(refund, operations)}", refund)


def recorded(refund: Refund) -> dict[str, Any]:
    """The part of the row that each of its journal entries repeats, and that `journal verify` compares."""
    return {
        "state": str(refund.state), "remedy": refund.remedy, "amount_minor": refund.amount_minor,
        "currency": refund.currency, "policy": refund.policy_version_id, "approval": refund.approval_id,
        "digest": refund.digest, "figures": hashing.digest(figures(refund)),
    }  # fmt: skip


def figures(refund: Refund) -> dict[str, Any]:
    """The rest of what decides, or is reported about, its money."""
    assessment = refund.assessment_data or {}
    return {
        "order": refund.order_id, "client": refund.client_id, "verdict": refund.verdict, "flags": refund.flags,
        "decision": refund.decision, "draft_accepted": refund.draft_accepted, "opened": refund.opened,
        "asked": [refund.stated.get(name) for name in ("amount", "currency")],
        "goods_back_on": refund.goods_back_on and refund.goods_back_on.isoformat(),
        **{name: instant(getattr(refund, name)) for name in ("received_at", "requested_at", "decided_at")},
        **{name: assessment.get(name) for name in ("amount", "paid", "given", "approvers", "parts", "breakdown")},
    }  # fmt: skip


@contextmanager
def refusals_recorded(refund_id: UUID, actor: Actor, attempt: str) -> Iterator[None]:
    """A refused attempt changes nothing, but leaves a trace."""
    try:
        yield
    except Refusal as refusal:
        with locked(refund_id) as refund:
            journal.record(refund.subject, actor, "attempt.refused", attempt=attempt, code=refusal.code)
        refusal.journalled = True
        raise
