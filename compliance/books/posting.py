"""Keeping the postings up with the journal. It runs behind the work, so that no payout waits for the books."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache

from django.db import transaction
from django.db.models import QuerySet

from compliance.books.replay import ACTIONS, SIGHTINGS, BookEntry, Event, Kind, replay
from compliance.models import Posting
from consent import sealing
from consent.gate.handlers import handler_for
from consent.jobs import worker
from consent.models import JournalEntry, Operation, Routine
from gateways.records import SHOPIFY
from refunds.models import OrderCharge
from refunds.payouts import planning

ROUTINE = "books.post"
EVERY = timedelta(hours=1)
BATCH = 500
OUTSIDE = (Kind.OUTSIDE_PAID, Kind.OUTSIDE_RETURNED)
# Ids are drawn before commit, so an entry can appear behind a newer one. The youngest are therefore read again.
SETTLING_TIME = timedelta(minutes=10)


def post_regularly(routine: Routine) -> timedelta:
    catch_up()
    return EVERY


def take_turn() -> Routine:
    """Postings are made one batch at a time, so that a month's closing can name the last one."""
    return Routine.objects.select_for_update().get(pk=Routine.objects.get_or_create(name=ROUTINE)[0].pk)


def catch_up() -> None:
    position = settled = Routine.objects.get_or_create(name=ROUTINE)[0].memory.get("settled", 0)
    moving = JournalEntry.objects.filter(action__in=ACTIONS).order_by("pk").values_list("pk", "at", "chain")
    while batch := list(moving.filter(pk__gt=position)[:BATCH]):
        for entry, at, _ in batch:
            settled = entry if settled == position and sealing.has_settled(at, SETTLING_TIME) else settled
            position = entry
        movements = sorted(movements_of({chain for _, _, chain in batch}), key=lambda each: each[1].entry)
        with transaction.atomic():
            routine = take_turn()
            worker.renew_lease()
            _store(movements)
            routine.memory = {"settled": max(settled, routine.memory.get("settled", 0))}
            routine.save()


def movements_of(chains: set[str]) -> Iterator[tuple[str, BookEntry]]:
    events = defaultdict(list)
    entries = JournalEntry.objects.filter(chain__in=chains, action__in=ACTIONS).order_by("chain", "position")
    for row in entries.values_list("chain", "pk", "at", "actor", "action", "data"):
        chain, event = row[0], Event._make(row[1:])
        if event.action not in SIGHTINGS or gives_value(event.data["kind"]):
            events[chain].append(event)
    return ((chain, movement) for chain, its_own in events.items() for movement in replay(chain, its_own))


@cache
def gives_value(kind: str) -> bool:
    return handler_for(Operation(kind=kind)).gives_value


def _store(movements: Sequence[tuple[str, BookEntry]]) -> None:
    posted = set(Posting.objects.filter(chain__in={chain for chain, _ in movements}).values_list("entry", flat=True))
    numbers, rows = Counter[int](), []
    for chain, movement in movements:
        if movement.entry in posted:
            continue
        numbers[movement.entry] += 1
        if movement.kind in OUTSIDE and _is_ours_through_shopify(chain, movement):
            row_of(chain, as_paid_by_shopify(movement), 1).save()
        else:
            rows.append(row_of(chain, movement, numbers[movement.entry]))
    Posting.objects.bulk_create(rows)


def row_of(chain: str, movement: BookEntry, number: int) -> Posting:
    fields = {name: value for name, value in vars(movement).items() if name not in ("account", "split")}
    return Posting(chain=chain, number=number, **fields, **movement.account._asdict(), **movement.split._asdict())


def as_paid_by_shopify(outside: BookEntry) -> BookEntry:
    amount = outside.amount if outside.kind == Kind.OUTSIDE_PAID else -outside.amount
    return replace(outside, kind=Kind.PAID_BY_SHOPIFY, amount=amount)


def _is_ours_through_shopify(chain: str, movement: BookEntry) -> bool:
    """Shopify's refund at Stripe carries none of our ids. Equal sums on one charge are paired, each only once."""
    paired = Posting.objects.filter(kind=Kind.PAID_BY_SHOPIFY, payment=movement.payment, amount=movement.amount)
    if paired.filter(chain=chain).exists():
        return True
    if movement.kind != Kind.OUTSIDE_PAID or not movement.payment:
        return False
    sent = (
        sent_through_shopify(movement)
        .filter(first_sent_at__lte=movement.at + timedelta(minutes=1))  # the two clocks may differ
        .exclude(status__in=[Operation.Status.FAILED, Operation.Status.CANCELLED], verified_at=None)
    )
    return sent.count() > paired.count()


def sent_through_shopify(movement: BookEntry) -> QuerySet[Operation]:
    """Our refunds at Shopify of that sum on that charge."""
    orders = OrderCharge.objects.filter(charge_id=movement.payment).select_related("order")
    return Operation.objects.filter(
        turn__in=[each.order.turn for each in orders],
        kind=planning.refund_kind(SHOPIFY),
        params__payment=movement.payment,
        amount_minor=movement.amount,
    )
