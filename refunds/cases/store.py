"""Locking and saving a case. Every change goes through `commit`, with its history, journal entry and notices."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from uuid import UUID

from django.db import connection, transaction

from consent import hashing, journal, plain_sql
from consent.actors import Actor
from consent.errors import Refusal
from consent.gate import subjects
from consent.jobs import incidents
from consent.models import Operation
from consent.models.base import instant
from refunds.cases import alerts, case_status, return_log, webhooks_out
from refunds.models import Order, Pile, Refund
from refunds.models.states import ENDED

# For higher packages. Each runs inside the transaction that changes the state.
on_new_state: list[Callable[[Refund], None]] = []


def subject_of(refund_id: UUID) -> str:
    return f"refund:{refund_id}"


def id_of(operation: Operation) -> UUID:
    return UUID(operation.subject.removeprefix("refund:"))


def last_seen(operation: Operation) -> Refund:
    """Its case as this turn last read it, which is once before each check and whenever it has changed since."""
    if operation.subject_row is None:
        operation.known_at = journal.head(operation.subject).position  # first, so that the row is at least as new
        read = Refund.objects.select_related("order", "policy_version").get(pk=id_of(operation))
        operation.subject_row = _as_read(read)
    refund: Refund = operation.subject_row
    return refund


def lock_for(operation: Operation) -> Refund:
    """As `lock`. A turn locks its case several times, and reads the wide row again only if the journal has news."""
    seen: Refund | None = operation.subject_row
    if not (seen and _lock_if_still_on(seen) and operation.known_at == journal.head(seen.subject).position):
        operation.subject_row = seen = lock(id_of(operation))
    return seen


def _lock_if_still_on(seen: Refund) -> bool:
    """A case that has operations all but never changes its order, so that needs no look first."""
    if not connection.features.has_select_for_update:
        return True
    order = "SELECT id FROM refunds_order WHERE id = %s FOR UPDATE"  # a subquery runs first, as the order's lock must
    on_it = f"SELECT 1 FROM refunds_refund WHERE id = %s AND order_id = ({order}) FOR UPDATE"
    return bool(plain_sql.rows(on_it, seen.pk, seen.order_id))


def lock(refund_id: UUID, joining: Order | None = None) -> Refund:
    """Lock a case for this transaction: its order first, then the row. `joining` is an order it is about to get."""
    if not connection.features.has_select_for_update:  # SQLite has one writer at a time
        return _as_read(Refund.objects.select_related("order").get(pk=refund_id))
    order_of_the_case = Refund.objects.filter(pk=refund_id).values_list("order_id", flat=True)
    for _ in range(5):
        before = transaction.savepoint()
        order_id = order_of_the_case.get()
        wanted = sorted({pk for pk in (order_id, joining.pk if joining else None) if pk is not None})
        orders = {pk: Order.objects.select_for_update().get(pk=pk) for pk in wanted}
        refund = Refund.objects.select_for_update().get(pk=refund_id)
        if refund.order_id == order_id:
            transaction.savepoint_commit(before)
            refund.order = orders[order_id] if order_id else None
            return _as_read(refund)
        transaction.savepoint_rollback(before)  # its order changed meanwhile; let go, so that locks keep their sequence
    raise Refusal("busy", "The case is being changed by someone else. Try again.")


def lock_orders(refund_ids: Sequence[UUID]) -> dict[int, Order]:
    """Before several cases are changed: all their orders, in sequence, so that two such writers cannot deadlock."""
    theirs = Refund.objects.filter(pk__in=refund_ids).values("order")
    return {each.pk: each for each in Order.objects.select_for_update().filter(pk__in=theirs).order_by("pk")}


def lock_each(refund_ids: Sequence[UUID], orders: Mapping[int, Order]) -> Iterator[Refund]:
    """As `lock`, after `lock_orders`. They are read at once, and again only if an earlier one's change reached them."""
    on_them = Refund.objects.select_for_update().filter(pk__in=refund_ids, order__in=list(orders))
    read = {each.pk: (each, journal.head(each.subject)) for each in on_them}
    for pk in refund_ids:
        refund, head = read.get(pk, (None, None))
        if refund and refund.order_id and head == journal.head(refund.subject):
            refund.order = orders[refund.order_id]
            yield _as_read(refund)
        else:
            yield lock(pk)


def _as_read(refund: Refund) -> Refund:
    refund.saved_state = refund.state
    refund.save_only_changes()
    return refund


@contextmanager
def locked(refund_id: UUID, joining: Order | None = None) -> Iterator[Refund]:
    with transaction.atomic():
        yield lock(refund_id, joining)


def deciding(refund_id: UUID, actor: Actor, attempt: str) -> AbstractContextManager[Refund]:
    return subjects.deciding(lambda: lock(refund_id), actor, attempt)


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
        operations = []
    elif operations is None:
        operations = refund.operations()
    was_stuck, before = refund.desk == Pile.STUCK, refund.saved_state
    refund.desk, refund.mutation = case_status.desk(refund, operations), case_status.mutation(refund, operations)
    if refund.state in ENDED:
        refund.due_by_law = None
    subjects.commit(refund, actor, action, private, lambda: {"state_before": before, **recorded(refund), **data})
    refund.saved_state = refund.state
    if refund.state != before:
        webhooks_out.announce(refund, operations)
        return_log.poke(refund)
        for listener in on_new_state:
            listener(refund)
    if (
        refund.desk == Pile.STUCK
        and (not was_stuck or refund.state != before)
        and not _has_an_alert(refund, operations)
    ):
        alerts.alert(f"{refund} needs a person: {case_status.trouble(refund, operations)}", refund)


def _has_an_alert(refund: Refund, operations: Sequence[Operation]) -> bool:
    """Parked work raises its own, and an incident raises one for all that waits for it."""
    if case_status.is_parked(refund, operations):
        return True
    return case_status.only_waits_for_a_provider(refund, operations) and incidents.current().exists()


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
