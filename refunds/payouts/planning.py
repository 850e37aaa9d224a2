"""Turning an approval into operations."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any
from uuid import UUID, uuid4

from consent.gate import approvals
from consent.models import Approval, Installation, Operation
from gateways import registry
from gateways.interfaces import Settlement, Swap
from gateways.interfaces.writes import CaseParams, PayoutParams, Planned
from money import Money
from money.remedies import Remedy
from refunds.calculation.arithmetic import Breakdown, units_taken
from refunds.calculation.assessment import Assessment
from refunds.calculation.flags import FlagCode
from refunds.calculation.ledger import RESERVED, Ledger, Movement, Snapshot
from refunds.cases import approval_terms, case_status, operation_params, return_log
from refunds.cases.voucher_codes import new_code
from refunds.models import Order, Refund
from refunds.payouts.attempts import attempt_of


def refund_kind(payer: str) -> str:
    return f"{payer}.refund"


def reserves_for(assessment: Assessment) -> list[Movement]:
    """The payouts that a return holds back. They have their ids from now on, so that others see no money move."""
    plan, used = assessment.plan, assessment.breakdown or Breakdown()
    units = {"lines": used.units_used, "shipping": used.shipping_used}
    money = units if plan.remedy.traits.is_cash else {"lowered": used.lowered}
    parts = [
        {"kind": Remedy.REFUND, "amount": each.amount, "tender": each.tender, **money} for each in assessment.parts
    ]
    if assessment.in_kind:
        parts.append({"kind": plan.remedy, "amount": assessment.in_kind, "exchange_for": plan.exchange_for, **units})
    return [
        Movement.model_validate(each | {"id": str(uuid4()), "source": "here", "status": RESERVED}) for each in parts
    ]


def case_params(refund: Refund, order: Order, restock: bool = False) -> CaseParams:
    installation = Installation.own_id()
    return CaseParams(order=order.number, refund_id=str(refund.id), installation_id=installation, restock=restock)


def queue_writes(
    refund: Refund, order: Order, snapshot: Snapshot, assessment: Assessment, approval: Approval
) -> list[Operation]:
    """The shop's first steps, then one payout for each tender. They take turns with the order's other payouts.

    Returns all the case's operations.
    """
    shop, goods_return = registry.shop(snapshot.order.source), return_log.of(refund)
    operations = refund.operations() if Operation.any_of(refund.subject) else []  # most have none yet
    settlement = _settlement(snapshot, assessment).model_copy(
        update={
            "restocked": goods_return.restocked if goods_return and goods_return.goods is not None else None,
            "own_return": shop.own_return([*map(attempt_of, operations)]),
        }
    )
    case, earlier = case_params(refund, order, settlement.restock), case_status.payouts(operations)
    payouts = list(_payouts(refund, assessment, case, approval, _entry_ids(refund, earlier), settlement.restocked))
    reserved = goods_return.reserved if goods_return and goods_return.approval_id == approval.pk else []
    uids = (UUID(each["id"]) for each in reserved)
    for step in shop.first_steps(snapshot.order, settlement, case):
        operations.append(_queue(approval, step, order.turn))
    for payout in shop.payouts(snapshot.order, settlement, payouts, [*map(attempt_of, earlier)]):
        operations.append(_queue(approval, payout, order.turn, next(uids, None)))
    return operations


def _queue(approval: Approval, planned: Planned[Any], turn: str, uid: UUID | None = None) -> Operation:
    return approvals.queue(approval, planned.kind, planned.params.stored(), amount=planned.amount, turn=turn, uid=uid)


def _settlement(snapshot: Snapshot, assessment: Assessment) -> Settlement:
    plan, used = assessment.plan, assessment.breakdown or Breakdown()
    return Settlement(
        remedy=plan.remedy,
        units=plan.selection.lines,
        units_used=used.units_used,
        units_taken=units_taken(Ledger(others=assessment.movements, own_payouts={}).earlier()),
        shipping_used=used.shipping_used,
        cancels=plan.cancel_order and not snapshot.order.cancelled_at,
        restock=plan.restock,
        unshipped_first=not assessment.facts.has_left,
        exchange=exchange_of(assessment),
    )


def exchange_of(assessment: Assessment) -> dict[str, Swap]:
    prices = assessment.difference.unit_prices
    return {
        line: Swap(sku=sku, unit_price=prices[line])
        for line, sku in assessment.plan.exchange_for.items()
        if line in prices
    }


def _entry_ids(refund: Refund, earlier: Sequence[Operation]) -> Iterator[str]:
    """Ids for the shop's list that no earlier payout of this case may have left there."""
    used = {operation_params.of_payout(each).entry_id for each in earlier if each.sends or each.reference}
    names = (str(refund.id) if number == 1 else f"{refund.id}-{number}" for number in count(1))
    return (name for name in names if name not in used)


def _payouts(
    refund: Refund,
    assessment: Assessment,
    case: CaseParams,
    approval: Approval,
    entry_ids: Iterator[str],
    restocked: dict[str, int] | None,
) -> Iterator[Planned[PayoutParams]]:
    """An exchange's difference goes first: the exchange changes the order, which the next check would take amiss."""
    terms, remedy = approval_terms.signed(approval), assessment.plan.remedy
    shared = case.stored() | terms.model_dump(include={"second_charge", "recipient"}, exclude_defaults=True)
    units = {"lines": terms.lines, "shipping": terms.shipping} | ({} if restocked is None else {"restocked": restocked})
    money = shared | (units if remedy.traits.is_cash else {"lines": {}, "shipping": 0})
    money |= terms.model_dump(include={"lowered"}, exclude_defaults=True)
    # The approval binds the flags, so no card is block-listed unless the approver was told so.
    reason = "fraudulent" if FlagCode.AS_FRAUD in terms.flags else "requested_by_customer"
    for part in assessment.parts:
        paid_on: dict[str, Any] = {"provider": part.payer, "tender": part.tender, "payment": part.reference}
        params = PayoutParams(**money, **paid_on, remedy=Remedy.REFUND, entry_id=next(entry_ids), reason=reason)
        yield Planned(refund_kind(part.payer), params, Money(part.amount, assessment.currency))
    if assessment.in_kind:
        given = {"exchange_for", "invoiced"} if remedy == Remedy.EXCHANGE else {"lowered"}
        shared |= units | terms.model_dump(include=given, exclude_defaults=True)
        # The code is fixed before sending, so that a repeat collides with the first and cannot make a second.
        params = PayoutParams(**shared, remedy=remedy, entry_id=next(entry_ids), provider="shop", code=new_code())
        yield Planned("", params, Money(assessment.in_kind, assessment.currency))


def queue_write_back(payout: Operation, refund: Refund, operations: Sequence[Operation]) -> list[Operation]:
    """Tell the shop what became of a payout, whoever paid it."""
    paid = operation_params.of_payout(payout)
    if paid.second_charge or payout.is_open:  # the shop never knew of a second charge
        return []
    order = refund.order if refund.order and refund.order.turn == payout.turn else Order.with_turn(payout.turn)
    planned = registry.shop(order.source).write_back(attempt_of(payout), [*map(attempt_of, operations)])
    return [_queue(payout.approval, planned, turn=f"entry:{paid.entry_id}")] if planned else []
