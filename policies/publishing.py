"""Publishing policy versions."""

from django.db import connection, transaction

from consent import hashing, journal, plain_sql
from consent.actors import Actor
from consent.gate import approvals
from consent.gate.authority import Right
from consent.models import Approval, Person
from policies.models import PolicyVersion
from policies.rules import Policy

CHAIN = "policy"


def in_force() -> PolicyVersion:
    """The newest version. A fresh installation gets the default policy as version 1."""
    if newest := PolicyVersion.objects.first():
        return newest
    with transaction.atomic():
        return _freeze(1, Policy(), Actor.component("set-up"), approval=None)


def number_in_force() -> int:
    return plain_sql.rows("SELECT MAX(number) FROM policies_policyversion")[0][0] or in_force().number


def take_turn() -> None:
    """Publishers lock the one row that always exists. Cases may still point at it meanwhile."""
    in_force()
    PolicyVersion.objects.select_for_update(no_key=connection.vendor == "postgresql").get(number=1)


@transaction.atomic
def publish(*, policy: Policy, person: Person, actor: Actor, note: str = "") -> PolicyVersion:
    take_turn()
    number = in_force().number + 1
    terms = {"version": number, "rules": policy.model_dump(mode="json")}
    approval = approvals.sign(
        subject=CHAIN,
        purpose="publish",
        digest=hashing.digest(terms),
        terms=terms,
        person=person,
        right=Right.PUBLISH_POLICY,
        note=note,
        actor=actor,
    )
    return _freeze(number, policy, actor, approval)


def _freeze(number: int, policy: Policy, actor: Actor, approval: Approval | None) -> PolicyVersion:
    rules = policy.model_dump(mode="json")
    version = PolicyVersion.objects.create(number=number, rules=rules, published_by=actor.name, approval=approval)
    journal.record(CHAIN, actor, "policy.published", version=number, rules=hashing.digest(rules))
    return version
