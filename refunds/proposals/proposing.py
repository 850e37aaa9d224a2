"""Putting an assessment on the row, with its draft reply and the digest that an approval will bind."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from consent import hashing, plain_sql
from consent.actors import Actor
from gateways.order_numbers import order_key
from policies.models import RecordedVerdict
from reading.interface import kind_of_reason
from refunds.calculation import reply_checks, wording
from refunds.calculation.assessment import Assessment, assess
from refunds.calculation.flags import FlagCode
from refunds.calculation.ledger import Snapshot
from refunds.calculation.obstacles import Problem
from refunds.calculation.proposal import NeedsInfo, Plan
from refunds.cases import approval_terms, read_scope, store
from refunds.messages import templates
from refunds.models import Order, Refund, State
from refunds.models.states import ASSESSED, UNDECIDED
from refunds.proposals import rewording
from refunds.proposals.inputs import situation_of

TRIAGE = Actor.component("triage")
STATED = "stated by the client"


def set_order_number(refund: Refund, number: str) -> None:
    refund.order_number, refund.order_lookup = number, order_key(number)


def propose(refund: Refund, snapshot: Snapshot, plan: Plan | None = None) -> None:
    """Assess an undecided case in memory. A person's plan and a person's words are kept."""
    previous = refund.assessment
    if plan is None and refund.plan_edited and previous:
        plan = previous.plan
    situation = situation_of(refund, snapshot, refund.order)
    snapshot = situation.snapshot
    refund.snapshot_data = snapshot.model_dump(mode="json")
    try:
        assessment = assess(situation, plan)
    except NeedsInfo as gap:
        ask_for_info(refund, gap)
        return
    refund.assessment_data = assessment.model_dump(mode="json")
    refund.remedy, refund.amount, refund.verdict = assessment.remedy, assessment.money, assessment.verdict.result
    refund.flags, refund.question = [flag.code.value for flag in assessment.flags], ""
    right = assessment.verdict.right
    refund.law, refund.due_by_law = assessment.law, right.due_on if right and assessment.law else None
    own = templates.own_wording(assessment.plan.remedy, "interim")
    if not refund.reply_edited:
        remedy = assessment.plan.remedy
        refund.reply, refund.reply_language = templates.draft(remedy, refund, snapshot.order, assessment, own)
        refund.reply = rewording.polished(refund, assessment)
    refund.interim_reply = templates.draft("interim", refund, snapshot.order, assessment, own).text
    refund.instructions = _instructions(refund, snapshot, assessment) if assessment.awaits_goods else ""
    refund.drafter = rewording.drafter(refund, TRIAGE)
    problem = assessment.problem or _reply_problem(refund, assessment)
    error = problem.model_dump() if problem else refund.came_back
    refund.error_code, refund.error_message = error.get("code", ""), error.get("message", "")
    refund.propose()
    if problem is None:
        refund.validate()
    if not (refund.plan_edited or refund.reply_edited or "first" in refund.stated):
        refund.draft_clean = refund.is_clean
    if not (refund.drafted_by_person or refund.plan_edited):  # a correction counts against the first draft
        refund.basis = basis_of(refund, assessment)
    _stamp(refund)


def return_address(refund: Refund, snapshot: Snapshot) -> str:
    returns = refund.policy_version.policy.in_country(snapshot.order.country).returns
    return returns.address if returns else ""


def _instructions(refund: Refund, snapshot: Snapshot, assessment: Assessment) -> str:
    template = templates.template("return", refund.reason, refund.language)
    return wording.draft_instructions(template, snapshot.order, assessment, return_address(refund, snapshot))


def basis_of(refund: Refund, assessment: Assessment) -> str:
    """Who read it, where it came from and what kind of case it is. Autonomy is earned for each of these apart."""
    stated, facts = refund.stated.keys(), assessment.facts
    names_units = (
        stated & {"items", "amount"} or not refund.reading.get("evidence", {}).get("units") or facts.whole_order
    )
    reader = STATED if {"wants", "reason"} <= stated and names_units else refund.reading.get("reader", "")
    kind = "cancellation" if facts.is_cancellation else kind_of_reason(facts.reason)
    return f"{reader} | {refund.client_id} | {kind}"


def _reply_problem(refund: Refund, assessment: Assessment) -> Problem | None:
    fault = (
        reply_checks.fault_in(refund.reply, assessment, delivers=True, order=refund.order_number)
        if refund.reply_edited
        else ""
    )
    return Problem(code="reply_disagrees", message=fault) if fault else None


def ask_for_info(refund: Refund, gap: NeedsInfo) -> None:
    _drop_assessment(refund)
    refund.error_code, refund.error_message = gap.code, gap.message
    refund.question = wording.question(gap.code, () if refund.is_gift else gap.choices, refund.language_of_replies)
    refund.ask_for_info()
    _stamp(refund)


def forget(refund: Refund) -> None:
    """Start again from the request. A case that has sent anything, or has a return, stays with its order."""
    _drop_assessment(refund)
    refund.snapshot_data, refund.triage_tries = None, 0
    if refund.order and not (refund.return_number or any(operation.sends for operation in refund.operations())):
        refund.order = None
    elif refund.order:
        set_order_number(refund, refund.order.number)
    _stamp(refund)


def forget_the_proposal(refund: Refund) -> None:
    _drop_assessment(refund)
    _stamp(refund)


def _drop_assessment(refund: Refund) -> None:
    refund.assessment_data, refund.amount, refund.flags, refund.plan_edited = None, None, [], False
    refund.remedy = refund.verdict = refund.question = refund.error_code = refund.error_message = refund.law = ""
    refund.due_by_law, refund.instructions = None, ""


def _stamp(refund: Refund) -> None:
    """Any change starts a new revision, so that changing a proposal back does not revive a signature."""

    def digest() -> str:
        shown = [approval_terms.to_digest(refund), refund.verdict, refund.flags, refund.error_code, refund.message]
        return hashing.digest([refund.subject, refund.revision, *shown], refund.salt)

    if refund.digest != digest():
        refund.revision += 1
        refund.digest, refund.decision, refund.awaits_second_person = digest(), "", False


def commit_proposal(refund: Refund, actor: Actor, action: str, note: str = "") -> None:
    """Save the case, and give a verdict that is new its own record."""
    verdict: dict[str, Any] = {}
    if assessment := refund.assessment:
        judged = assessment.verdict.model_dump(mode="json")["findings"], assessment.facts.model_dump(mode="json")
        is_first = refund.revision <= 1 and refund.saved_state == State.RECEIVED
        last = None if is_first else RecordedVerdict.objects.filter(subject=refund.subject).order_by("pk").last()
        if last is None or (last.findings, last.facts, last.version_id) != (*judged, refund.policy_version_id):
            last = RecordedVerdict.objects.create(
                subject=refund.subject,
                version_id=refund.policy_version_id,
                result=refund.verdict,
                findings=judged[0],
                facts=judged[1],
            )
        verdict = {
            "drafter": refund.drafter,
            "verdict": refund.verdict,
            "verdict_record": last.pk,
            "verdict_hash": hashing.digest(last.fixed()),
            "flags": refund.flags,
            "items": assessment.items,
        }
    private = {"note": note, "message": refund.error_message}
    store.commit(refund, actor, action, code=refund.error_code, private=private, **verdict)


def reassess(refund: Refund, actor: Actor, action: str, note: str = "") -> None:
    """Save a locked case after a change to one of its facts, with the assessment that now follows."""
    if refund.state not in UNDECIDED:
        store.commit(refund, actor, action, private={"message": note} if note else None)
        return
    if refund.state in ASSESSED and (snapshot := refund.snapshot):
        propose(refund, snapshot)
    commit_proposal(refund, actor, action, note)


def refresh_order(order: Order | None, besides: Refund | None = None) -> None:
    """Assess an order's undecided cases again, because one of its cases changed. Call it holding the order's lock."""
    if order is None:
        return
    cases = plain_sql.rows("SELECT id, state FROM refunds_refund WHERE order_id = %s", order.pk)
    waiting = {UUID(str(pk)) for pk, state in cases if state in ASSESSED} - {besides.pk if besides else None}
    if waiting:
        _assess_again(Refund.objects.filter(pk__in=waiting, state__in=ASSESSED))


def tell_the_other_cases(new: Refund) -> None:
    """A case that joins an order can give the others two flags, and nothing else. Those that have them are left."""
    if new.state in ASSESSED and FlagCode.OTHER_REQUEST_OPEN not in new.flags:
        return
    others = Refund.objects.filter(order=new.order_id, state__in=ASSESSED).exclude(pk=new.pk)
    lacking = [
        pk
        for pk, flags, asked_at in others.values_list("pk", "flags", "requested_at")
        if FlagCode.OTHER_REQUEST_OPEN not in flags
        or (FlagCode.REPEAT_REFUNDER not in flags and asked_at >= new.requested_at)
    ]
    _assess_again(Refund.objects.filter(pk__in=lacking))


def _assess_again(waiting: QuerySet[Refund]) -> None:
    for sibling in waiting.select_for_update().order_by("received_at"):
        sibling.saved_state, digest = sibling.state, sibling.digest
        if snapshot := sibling.snapshot:
            with read_scope.within(sibling, TRIAGE):
                read_scope.admit("customer", snapshot.order.customer.email or snapshot.order.customer.id)
                propose(sibling, snapshot)
        if sibling.digest != digest:
            commit_proposal(sibling, TRIAGE, "refund.reassessed")
