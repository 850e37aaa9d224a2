"""Gathering from our own records what the pure assessment needs to know."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from consent.models import Operation
from gateways import records, registry, scope
from gateways.interfaces.writes import PayoutParams
from gateways.order_numbers import order_key
from money import Money
from policies.rules import Policy
from reading.interface import Reading
from reading.language import unreadable_part
from refunds.calculation import exchanges
from refunds.calculation.flags import FlagCode
from refunds.calculation.ledger import Claim, Ledger, Movement, Snapshot, reckon
from refunds.calculation.proposal import Ask, Item, Promised
from refunds.calculation.situation import Situation
from refunds.cases import case_status, operation_params, photos, restore_holds, return_log, store
from refunds.models import Order, Refund, Return, State
from refunds.models.states import ENDED


def ask_of(refund: Refund, ledger: Ledger, order: records.Order) -> Ask:
    """What the client stated wins over what was read from the message. A promise asks for what is still owed."""
    stated, reading = refund.as_corrected, _reading_of(refund)
    wants, reason = stated.get("wants", reading.wants), stated.get("reason", reading.reason)
    settled = {*stated, "units"} | ({"language"} if {"wants", "reason"} <= stated.keys() else set())
    if wants != "exchange" or (stated.get("items") and all("exchange_sku" in each for each in stated["items"])):
        settled.add("exchange_for")
    if wants == "cancel":
        settled.add("reason")
    doubts = [words for field, words in reading.doubts.items() if field not in settled]
    if wants == "none" and stated.keys() & {"items", "amount", "reason"}:
        wants = "refund"
    elif wants == "none" and (reason != "unstated" or "language" in reading.doubts):
        wants, doubts = "refund", [*doubts, "The message names no remedy; a refund is assumed."]
    names_nothing = wants == "cancel" != reading.wants and "units" not in reading.evidence
    withdrawal = f"The customer seems to take the request back: “{reading.evidence.get('taken_back', '')}”"
    amount = Money.parse(stated["amount"], stated["currency"]) if "amount" in stated else None
    promised = Promised(amount=amount, **stated["promise"]) if "promise" in stated else None
    first, meant = stated.get("first", {}), {"wants": wants, "reason": reason}
    ask = Ask(
        wants=wants,
        reason=reason,
        asked_at=refund.requested_at,
        items=tuple(_as_bought(Item(**each), ledger, order) for each in stated.get("items", ())),
        amount=promised.owed(ledger.others) if promised else amount,
        promised=promised,
        units_read={} if names_nothing else reading.units,
        units_doubt="" if names_nothing else reading.doubts.get("units", ""),
        exchange_read=reading.exchange_for,
        taken_back=withdrawal.removesuffix(": “”") if reading.taken_back else "",
        angry=reading.angry and not refund.as_fraud,  # we wrote its message
        doubts=tuple(doubts),
        before_correction={name: first[name] for name, now in meant.items() if first.get(name, now) != now},
        was_doubted=tuple(first.get("doubted", ())),
    )
    return _as_withdrawn(ask, refund.message, order) if stated.get("page") == "withdrawal" else ask


def _as_withdrawn(ask: Ask, part: str, order: records.Order) -> Ask:
    """The form's only text says which items are meant, and a bare list of them is more than a reader can be sure of."""
    if part:
        ask = ask.model_copy(update={"units_doubt": f"The withdrawal is only for: “{part}”"})
    if ask.wants == "cancel" and order.has_left:  # too late to stop it
        everything = {line.id: line.quantity for line in order.lines}
        return ask.model_copy(update={"wants": "refund", "units_read": ask.units_read or everything})
    return ask


def _as_bought(item: Item, ledger: Ledger, order: records.Order) -> Item:
    """Any variant of an exchanged line stands for that line, unless the order lists it."""
    sku, exchanged = item.sku.casefold(), {line for each in ledger.others for line in each.exchange_for}
    variants = ((line.id, each.sku) for line in order.lines if line.id in exchanged for each in line.alternatives)
    sent = (pair for each in ledger.others for pair in each.exchange_for.items())
    replaced = (line for line, variant in (*sent, *variants) if variant.casefold() == sku)
    is_listed = any(line.sku.casefold() == sku for line in order.lines)
    line_id = "" if is_listed else next(replaced, "")
    return item.model_copy(update={"sku": "", "line_id": line_id}) if line_id else item


def _reading_of(refund: Refund) -> Reading:
    """The first release kept no units in a reading, so a case that it assessed goes by those of its proposal."""
    reading = Reading.model_validate(refund.reading)
    if "units" in refund.reading or (assessment := refund.assessment) is None:
        return reading
    unclear = next((flag.words for flag in assessment.flags if flag.code == FlagCode.ITEMS_UNCLEAR), "")
    doubts = reading.doubts | {"units": unclear}
    return reading.model_copy(update={"units": assessment.plan.selection.lines, "doubts": doubts})


def situation_of(
    refund: Refund,
    snapshot: Snapshot,
    order: Order | None,
    sending: Operation | None = None,
    in_turn: Sequence[Operation] = (),
) -> Situation:
    """With `sending`, as the case looked to its approver: without its own payouts, or unsent ones approved later."""
    if order and not in_turn:
        in_turn = Operation.in_turn(order.turn)
    operations = _about(snapshot, case_status.payouts(in_turn))
    ignore = frozenset(
        str(each.uid)
        for each in operations
        if sending and (each.approval_id == sending.approval_id or _waits_behind(each, sending))
    )
    policy = refund.policy_version.policy
    others = _other_cases(refund, snapshot, order)
    siblings = {each.pk: each.state for each in others if order and each.order_id == order.pk}
    awaiting = [pk for pk, state in siblings.items() if state == State.AWAITING_GOODS and not snapshot.second_charge]
    earlier = {"approval__lt": sending.approval_id} if sending else {}
    reserves = _reserves(Return.objects.filter(refund__in=awaiting, **earlier)) if awaiting else []
    ledger = reckon(snapshot, [*_claims(operations), *reserves], refund.id.hex, ignore)
    snapshot = exchanges.as_held(snapshot, ledger)
    return Situation(
        ask=ask_of(refund, ledger, snapshot.order),
        snapshot=snapshot,
        ledger=ledger,
        policy=policy,
        zone=timezone.get_default_timezone(),
        **_systems(snapshot),
        earlier_claims=_earlier_claims(refund, others, policy.in_country(snapshot.order.country).claims_period_days),
        other_open=sum(state not in ENDED for state in siblings.values()),
        goods_back_on=refund.goods_back_on,
        opened=refund.opened,
        exemptions=tuple(refund.exemptions),
        came_back=refund.came_back.get("message", ""),
        block_lists=refund.as_fraud,
        lost_payouts=restore_holds.in_the_way(refund, snapshot, operations),
        order_guessed=not (refund.stated.get("order") or refund.reading.get("order")),
        has_photo=policy.in_country(snapshot.order.country).photo_required and _has_photo(refund),
        unread=bool(refund.unread),
        unchecked_reply=refund.reply_edited and bool(unreadable_part(refund.reply)),
        so_far=return_log.so_far(refund),
        unconfirmed=refund.is_unconfirmed,
        sender_unproven="sender_unproven" in refund.stated,
    )


def _systems(snapshot: Snapshot) -> dict[str, Any]:
    labels = {each.name: each.label for each in registry.payment_providers()}
    return {"shop": registry.shop(snapshot.order.source), "providers": labels, "sells_labels": bool(registry.carrier())}


def _about(snapshot: Snapshot, payouts: Sequence[Operation]) -> list[Operation]:
    """A second charge has an account of its own: its refund uses up nothing of the order."""
    paid = ((each, operation_params.of_payout(each)) for each in payouts)
    return [each for each, params in paid if (params.tender if params.second_charge else "") == snapshot.second_charge]


def _has_photo(refund: Refund) -> bool:
    """A client's reference is never fetched, but a person can follow it."""
    return bool(refund.evidence) or photos.of_case(refund).exists()


def history_of(snapshot: Snapshot) -> list[tuple[Movement, datetime | None]]:
    """All that an order has had back, or is approved to, and when if that is known."""
    order = Order.objects.filter(key=order_key(snapshot.order.number))
    turns = [each.turn for each in order.filter(shopify_id=snapshot.order.shop_id)]
    same_order = Q(refund__order__in=order, refund__order__shopify_id=snapshot.order.shop_id)
    reserves = _reserves(Return.objects.filter(same_order, refund__state=State.AWAITING_GOODS))
    operations = _about(snapshot, case_status.payouts(list(Operation.objects.filter(turn__in=turns))))
    times = {each.id: each.created_at for each in snapshot.order.refunds}
    times |= {each.id: each.created_at for charge in snapshot.charges.values() for each in charge.refunds}
    times |= {str(each.uid): each.first_sent_at for each in operations}
    return [(each, times.get(each.id)) for each in reckon(snapshot, [*_claims(operations), *reserves], case="").others]


def as_it_was(refund: Refund, policy: Policy) -> Situation:
    """The case as it was last assessed, from its row alone, under another policy."""
    snapshot, assessment = refund.snapshot, refund.assessment
    if snapshot is None or assessment is None:
        raise ValueError(f"{refund} has never been assessed.")
    recorded = assessment.facts.model_dump(
        include={"earlier_claims", "goods_back_on", "opened", "exemptions", "has_photo"}
    )
    ledger = Ledger(others=assessment.movements, own_payouts={})
    return Situation(
        ask_of(refund, ledger, snapshot.order),
        snapshot,
        ledger,
        policy,
        timezone.get_default_timezone(),
        **_systems(snapshot),
        **recorded,
    )


def _waits_behind(other: Operation, sending: Operation) -> bool:
    return bool(other.approval_id > sending.approval_id and other.status == Operation.Status.QUEUED)


def _claims(payouts: Sequence[Operation]) -> list[Claim]:
    return [_claim(each, operation_params.of_payout(each)) for each in payouts]


def _reserves(returns: Iterable[Return]) -> list[Claim]:
    return [
        Claim(case=each.refund_id.hex, entry_id=movement["id"], live=True, movement=Movement(**movement))
        for each in returns
        for movement in each.reserved
    ]


def _claim(payout: Operation, params: PayoutParams) -> Claim:
    movement = Movement(
        id=str(payout.uid),
        kind=params.remedy.value,
        source="here",
        status=payout.get_status_display(),
        amount=max(payout.amount_minor or 0, payout.seen.get("amount", 0)),
        reference=payout.reference,
        **params.model_dump(include={"tender", "lines", "shipping", "lowered", "exchange_for"}),
    )
    return Claim(case=store.id_of(payout).hex, entry_id=params.entry_id, live=payout.is_live, movement=movement)


class _OtherCase(NamedTuple):
    pk: UUID
    state: str
    order_id: int
    requested_at: datetime
    is_same_buyer: bool


def _other_cases(refund: Refund, snapshot: Snapshot, order: Order | None) -> list[_OtherCase]:
    """On this order, or on any of its buyer's."""
    buyer = snapshot.order.customer
    scope.reading("customer", buyer.email or buyer.id)
    email = buyer.email.strip().lower()
    orders = Order.of_buyer(buyer.id, email) | Order.objects.filter(pk__in=[order.pk] if order else [])
    columns = "pk", "state", "order", "requested_at", "order__buyer_id", "order__buyer_email"
    return [
        _OtherCase(pk, state, order_id, at, "" != their_id == buyer.id or "" != their_email == email)
        for pk, state, order_id, at, their_id, their_email in Refund.objects.filter(order__in=orders).values_list(
            *columns
        )
        if pk != refund.pk
    ]


def _earlier_claims(refund: Refund, others: Sequence[_OtherCase], days: int) -> int:
    # The period is applied here: a database without statistics would take its index and read every case in it.
    start = refund.requested_at - timedelta(days=days)
    claims = (each for each in others if each.is_same_buyer and each.state != State.WITHDRAWN)
    return sum(start <= each.requested_at <= refund.requested_at for each in claims)
