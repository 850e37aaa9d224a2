"""The gate: a person signs exact terms, and only a signature can give rise to an operation."""

from typing import Any
from uuid import UUID

from django.utils import timezone

from consent import hashing, journal, plain_sql
from consent.actors import Actor
from consent.errors import Refusal
from consent.gate import authority
from consent.gate.authority import Right
from consent.models import Approval, Operation, Person
from money import Money

PLANNER = Actor.component("planner")
_SIGNERS = "SELECT person_id FROM consent_approval WHERE subject = %s AND digest = %s"


def sign(
    *,
    subject: str,
    purpose: str,
    digest: str,
    terms: dict[str, Any],
    person: Person,
    right: Right,
    amount: Money | None = None,
    against_limit: Money | None = None,
    note: str = "",
    actor: Actor | None = None,
) -> Approval:
    """Record one person's approval. Call it holding the subject's lock, once `digest` is known to be current."""
    if not person.is_just_read:
        person = Person.objects.get(pk=person.pk)  # rights may have changed since the login
    authority.require(person, right)
    if against_limit:
        authority.require_limit(person, against_limit)
    if person.pk in _signer_ids(subject, digest):
        raise Refusal("already_signed", "You have approved this already; a second approval must be someone else's.")
    limits = authority.dispute_limits_of(person) if right is Right.ANSWER_DISPUTES else authority.limits_of(person)
    approval = Approval(
        subject=subject,
        purpose=purpose,
        digest=digest,
        terms=terms,
        person=person,
        roles=sorted(authority.roles_of(person)),
        limit_minor=limits.get(amount.currency) if amount else None,
    )
    approval.amount = amount
    approval.save()
    journal.record(
        subject,
        actor or Actor.person(person),
        "approval.given",
        approval=approval.pk,
        purpose=purpose,
        digest=digest,
        fingerprint=hashing.digest(approval.fixed()),
        amount_minor=approval.amount_minor,
        currency=approval.currency,
        limit_minor=approval.limit_minor,
        private={"note": note},
    )
    return approval


def signatures(subject: str, digest: str) -> list[Approval]:
    return list(Approval.objects.filter(subject=subject, digest=digest).select_related("person").order_by("pk"))


def signers(subject: str, digest: str) -> list[Person]:
    return plain_sql.instances(Person, f"id IN ({_SIGNERS})", subject, digest)


def _signer_ids(subject: str, digest: str) -> list[int]:
    return [pk for (pk,) in plain_sql.rows(_SIGNERS, subject, digest)]


def require_another_signer(subject: str, digest: str, person: Person) -> None:
    for first in signers(subject, digest):
        if first == person:
            raise Refusal("already_signed", "You have approved this. It now waits for a second person.")
        if not first.possible_holders.isdisjoint(person.possible_holders):
            raise Refusal(
                "same_signer",
                f"You and {first} count as one approver, because one admin could hold both logins. "
                "Another admin can confirm the one that was invited.",
            )


def queue(
    approval: Approval,
    kind: str,
    params: dict[str, Any],
    *,
    amount: Money | None = None,
    turn: str = "",
    uid: UUID | None = None,
) -> Operation:
    """Create a write that the approval covers. A worker sends it when its turn comes."""
    operation = Operation(
        approval=approval, subject=approval.subject, kind=kind, params=params, turn=turn, due_at=timezone.now()
    )
    operation.amount, operation.uid = amount, uid or operation.uid
    journal.save_as(operation, Actor.person(approval.person), "operation.queued")
    told = operation.recorded() | {"frozen": hashing.digest(operation.fixed())}
    journal.record(operation.subject, PLANNER, "operation.queued", private=None, **told)
    return operation
