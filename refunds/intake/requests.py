"""Taking requests in. Intake only saves: the row itself says that triage is due."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from django.db import IntegrityError, transaction
from django.utils import timezone

from consent import hashing, plain_sql, shared_commits
from consent.access import clients
from consent.actors import Actor
from consent.errors import Refusal
from consent.gate import authority
from consent.gate.authority import Right
from consent.models import Client, Person
from gateways import helpdesks
from gateways.helpdesks.desk import is_ticket_id
from gateways.order_numbers import same_number
from money.cards import masked
from policies import publishing
from refunds.cases import erasure_marks, message_log, store
from refunds.models import Conversation, Refund, State
from refunds.models.states import UNDECIDED
from refunds.proposals import proposing

STATED = ("order", "wants", "reason", "items", "amount", "currency", "language", "gift", "page", "page_key")


def build(client: Client, request: Mapping[str, Any], arrived_at: datetime | None = None) -> Refund:
    """An unsaved case, from a validated request."""
    now = arrived_at or timezone.now()
    refund = Refund(
        client=client,
        received_at=now,
        requested_at=request.get("requested_at") or now,
        policy_version_id=publishing.number_in_force(),
        as_fraud=request.get("as_fraud", False),  # the API has no such field
        due_at=now,
    )
    _take(refund, request)
    return refund


def own_client(name: str, by: Actor) -> Client:
    """Every case has a client. Ours are revoked from the start, so that no token opens their cases."""
    if client := Client.objects.filter(name__iexact=name).first():
        return client
    try:
        with transaction.atomic():
            client, _ = clients.add_client(name=name, by=by)
            clients.revoke(client=client, by=by)
            return client
    except (IntegrityError, Refusal):  # two first cases at once
        return Client.objects.get(name__iexact=name)


def submit(*, client: Client, key: str, request: Mapping[str, Any], raw: Any, by: Actor | None = None) -> Refund:
    """The same key and body give the same case; `raw` is the body as it came."""
    raw = masked(raw)  # before it is hashed too: a card number is short enough to be guessed from a hash
    if not (existing := _under_key(client, key)):
        refund_id, arrived_at = uuid4(), timezone.now()  # before the wait for the database

        def receive() -> Refund:
            refund = build(client, request, arrived_at)
            refund.id, refund.idempotency_key, refund.request_hash = refund_id, key, hashing.digest(raw, refund.salt)
            refund.conversation = _conversation_named(request.get("ticket", {}))
            store.commit(refund, by or Actor.client(client), "refund.received", private={"request": raw})
            return refund

        try:
            return shared_commits.commit(store.subject_of(refund_id), receive)
        except IntegrityError:  # the same key arrived twice at once
            if not (existing := _under_key(client, key)):
                raise
    if existing.request_hash not in (hashing.digest(raw, existing.salt), erasure_marks.ERASED):
        raise Refusal("idempotency_conflict", "This Idempotency-Key was used with another body.")
    return existing


def _under_key(client: Client, key: str) -> Refund | None:
    # Given `IN`, or the client too, a database without statistics would read every case.
    with_the_key = "SELECT id, client_id FROM refunds_refund WHERE idempotency_key = %s"
    cases = plain_sql.rows(f"{with_the_key} UNION ALL {with_the_key}", key, erasure_marks.key_after_erasure(key))
    found = [pk for pk, client_id in cases if client_id == client.pk]
    return Refund.objects.get(pk=found[0]) if found else None


def answer(*, refund_id: UUID, request: Mapping[str, Any], actor: Actor) -> Refund:
    """Add to or correct a request, and triage it again. A client may only answer a question that is open."""
    if actor.user:
        authority.require(actor.user, Right.PREPARE)
    with store.locked(refund_id) as refund:
        if refund.state not in (UNDECIDED if actor.user else [State.NEEDS_INFO]):
            raise Refusal("wrong_state", f"The request is {refund.get_state_display().lower()}, so it takes no answer.")
        if actor.user and refund.assessment_data:  # finding the order for a case that had no draft changes none
            refund.mark_drafted_by(actor.name)
        start_again(refund, request, actor)
    return refund


def add_message(refund: Refund, request: Mapping[str, Any], actor: Actor) -> None:
    """Give a locked, undecided case more of the customer's words. They void any signature, but keep a person's plan."""
    refund.stop_waiting()  # a case that was put aside comes back when the customer writes
    if not (refund.plan_edited and (snapshot := refund.snapshot)):
        start_again(refund, request, actor)
        return
    refund.add_customer_message(request["message"])
    refund.forget_corrections()
    doubts = refund.reading.get("doubts", {}) | {"message": "The customer's last message has not been read yet."}
    refund.reading = refund.reading | {"doubts": doubts}
    proposing.propose(refund, snapshot)
    proposing.commit_proposal(refund, actor, "refund.answered", request["message"])
    refund.poke()


def enter(*, person: Person, key: str, request: Mapping[str, Any]) -> Refund:
    """A request that staff take down, as from a phone call. The key makes a second click harmless."""
    authority.require(person, Right.PREPARE)
    actor = Actor.person(person)
    return submit(
        client=own_client("Staff (by hand)", Actor.component("intake")), key=key, request=request, raw=request, by=actor
    )


def start_again(refund: Refund, request: Mapping[str, Any], actor: Actor) -> None:
    left = refund.order
    if actor.user:
        _take_from_staff(refund, request, actor.name)
    else:
        refund.forget_corrections()
        _take(refund, request)
    refund.receive_again()
    if not (refund.return_number or any(each.sends for each in refund.operations() if not message_log.is_reply(each))):
        refund.order = None  # a question or a denial does not tie a case to its order, as a payout does
    proposing.forget(refund)
    told = {name: request[name] for name in (*STATED, "message", "customer") if name in request}
    store.commit(refund, actor, "refund.answered", private={"request": told})
    proposing.refresh_order(left)
    refund.poke()


def _conversation_named(ticket: Mapping[str, str]) -> Conversation | None:
    """With one help desk set up, a ticket is that desk's. With several, the client says which."""
    desks = [each.name for each in helpdesks.hosted() if ticket.get("desk", each.name) == each.name]
    if len(desks) != 1 or not is_ticket_id(ticket.get("id", "")):
        return None
    conversation, _ = Conversation.objects.get_or_create(desk=desks[0], ticket_id=ticket["id"])
    conversation.poke()  # this also takes the ticket's lock, so that no case is read from it meanwhile
    return conversation


def _take_from_staff(refund: Refund, request: Mapping[str, Any], person: str) -> None:
    """What they say of the wish and the reason, also by way of a message, is a correction."""
    meant = {
        name: request[name] for name in request.keys() & {"wants", "reason"} if request[name] != refund.stated.get(name)
    }
    is_same_order = same_number(request.get("order", refund.order_number), refund.order_number)
    items = {name: each for name, each in refund.corrections.items() if name == "items" and is_same_order}
    if meant or refund.corrections or request.get("message"):
        refund.correct(items | meant, person)
    _take(refund, {name: value for name, value in request.items() if name not in meant})


def _take(refund: Refund, request: Mapping[str, Any]) -> None:
    request, stated = masked(dict(request)), dict(refund.stated)
    if "items" in request or "amount" in request:  # either takes the place of the other
        stated = {name: value for name, value in stated.items() if name not in ("items", "amount", "currency")}
    refund.stated = stated | {name: request[name] for name in STATED if name in request}
    proposing.set_order_number(refund, refund.stated.get("order", ""))
    if customer := request.get("customer"):
        refund.customer_id, refund.customer_email = customer.get("id", ""), customer.get("email", "").lower()
    for text in filter(None, [*request.get("earlier_messages", ()), request.get("message")]):
        refund.add_customer_message(text)
    refund.ticket_id = request.get("ticket", {}).get("id", refund.ticket_id)
    refund.opened = refund.opened if request.get("opened") is None else request["opened"]
    refund.confirmed_at = request.get("confirmed_at", refund.confirmed_at)
    refund.evidence = [*refund.evidence, *request.get("evidence", [])]
