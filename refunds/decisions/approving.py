"""The gate for refunds: approving and denying. The admin adds nothing to these rules."""

from collections.abc import Iterable, Iterator
from uuid import UUID

from django.utils import timezone

from consent import hashing, journal
from consent.actors import Actor
from consent.errors import Refusal
from consent.gate import approvals, authority, subjects
from consent.gate.authority import Right
from consent.models import Person
from money.remedies import Remedy
from policies.verdicts import Result
from refunds.calculation import reply_checks
from refunds.calculation.assessment import BELOW_THE_FLOOR, Assessment
from refunds.calculation.flags import FlagCode
from refunds.cases import approval_terms, store
from refunds.decisions import daily_limits
from refunds.messages import sending
from refunds.models import Message, Refund, StandingApproval, State
from refunds.models.states import ASSESSED, DECIDABLE
from refunds.payouts import bookkeeping, planning
from refunds.proposals import proposing
from refunds.returns import authorising, course, in_the_shop


def is_untouched(refund: Refund) -> bool:
    """No person has changed the draft, or the request behind it."""
    return not (refund.drafted_by_person or refund.plan_edited or refund.reply_edited)


def why_not(refund: Refund, person: Person) -> Refusal | None:
    """What stands between this person and approving this row, apart from the note."""
    return next(screen([refund], person, clean_only=False))[1]


def has_signed(refund: Refund, person: Person) -> bool:
    """It waits for a second person, and this one was the first."""
    signatures = approvals.signatures(refund.subject, refund.digest) if refund.awaits_second_person else []
    return refund.state in ASSESSED and any(each.person == person for each in signatures)


def screen(refunds: Iterable[Refund], person: Person, clean_only: bool) -> Iterator[tuple[Refund, Refusal | None]]:
    """Each row with what would refuse it, if this person approved them in this sequence. Nothing is approved."""
    used = daily_limits.used_today(person)
    for refund in refunds:
        try:
            amount = _require_approvable(refund, person, clean_only).money
            daily_limits.require_room(person, amount, used)
        except Refusal as refusal:
            yield refund, refusal
        else:
            used[amount.currency] += amount.minor
            yield refund, None


def _require_approvable(refund: Refund, person: Person, clean_only: bool) -> Assessment:
    authority.require(person, Right.APPROVE)
    assessment = refund.assessment
    if refund.state == State.PROPOSED:
        raise Refusal("checks_failed", f"Its checks have not passed. {refund.error_message}")
    if refund.state != State.VALIDATED or assessment is None:
        decided = f" ({refund.decision})" if refund.decision else ""
        raise Refusal("wrong_state", f"It is {refund.get_state_display().lower()}{decided}.")
    if clean_only and (not refund.is_clean or refund.remedy == Remedy.DENY):
        causes = [FlagCode(flag).label.lower() for flag in refund.flags] or [f"policy verdict: {refund.verdict}"]
        cause = "a denial" if refund.is_clean else ", ".join(causes)
        raise Refusal("not_clean", f"It is decided on its own page ({cause}).")
    if clean_only and refund.waiting_for:
        raise Refusal("put_aside", f"It waits for the {refund.waiting_for}.")
    authority.require(person, _right_to_approve(refund))
    if refund.remedy != Remedy.DENY:
        authority.require_limit(person, assessment.order_total)
        if refund.awaits_second_person:
            approvals.require_another_signer(refund.subject, refund.digest, person)
    return assessment


def _right_to_approve(refund: Refund) -> Right:
    return Right.APPROVE if refund.is_routine else Right.DECIDE_FLAGGED


def approve(*, refund_id: UUID, person: Person, digest: str, note: str = "", clean_only: bool = False) -> Refund:
    """Commit the proposal that had this digest on screen. Committing a proposed denial denies."""
    with store.deciding(refund_id, Actor.person(person), "approve") as refund:
        return approve_locked(refund, person=person, digest=digest, note=note, clean_only=clean_only)


def approve_locked(refund: Refund, *, person: Person, digest: str, note: str = "", clean_only: bool) -> Refund:
    """If it raises, the caller must roll back."""
    if refund.state in ASSESSED:
        subjects.require_current(refund, digest)
    assessment = _require_approvable(refund, person, clean_only)
    if not refund.is_routine and not note.strip():
        raise Refusal("note_required", "This case takes a senior: say in the note why you decide so.")
    if refund.remedy == Remedy.DENY:
        _deny(refund, person, note)
    else:
        daily_limits.take_room(person, assessment.money)
        _sign(refund, assessment, person, note)
    return refund


def approve_under(refund: Refund, standing: StandingApproval, actor: Actor) -> None:
    """Approve a locked, clean case in the name of the person who granted the standing approval."""
    person = standing.approval.person
    authority.require(person, Right.GRANT_AUTONOMY)
    _sign(refund, _require_approvable(refund, person, clean_only=True), person, "", (standing, actor))


def _sign(
    refund: Refund,
    assessment: Assessment,
    person: Person,
    note: str,
    under: tuple[StandingApproval, Actor] | None = None,
) -> None:
    with journal.together(refund.subject):
        _sign_and_queue(refund, assessment, person, note, under)


def _sign_and_queue(
    refund: Refund,
    assessment: Assessment,
    person: Person,
    note: str,
    under: tuple[StandingApproval, Actor] | None,
) -> None:
    actor = under[1] if under else Actor.person(person)
    require_shop_return_at_rest(refund)
    approval = approvals.sign(
        subject=refund.subject,
        purpose="standing" if under else "approve",
        actor=actor,
        digest=refund.digest,
        person=person,
        note=note,
        terms=approval_terms.to_approve(refund, assessment, under[0].pk if under else None),
        amount=assessment.money,
        right=_right_to_approve(refund),
        against_limit=assessment.order_total,
    )
    signed = approvals.signatures(refund.subject, refund.digest) if assessment.approvers > 1 else [approval]
    signers = [each.person.username for each in signed]
    if len(signers) < assessment.approvers:
        refund.decision, refund.awaits_second_person = f"Approved by {person}; needs a second person", True
        store.commit(refund, actor, "refund.signed")
        return
    goods_back = assessment.goods_back if assessment.awaits_goods else None
    if goods_back:
        refund.await_goods(approval)
    else:
        refund.approve(approval)
    refund.decision, refund.decided_at = f"Approved by {' and '.join(signers)}", timezone.now()
    refund.draft_accepted = is_untouched(refund)
    if under:
        refund.decision, refund.draft_accepted = f"Standing approval of {person}", None
    refund.came_back, refund.error_code, refund.error_message = {}, "", ""
    if refund.order is None or (snapshot := refund.snapshot) is None:
        raise ValueError("An assessed case has an order.")
    goods_return = goods_back and authorising.authorise(refund, snapshot, assessment, goods_back, approval, actor)
    operations = None if goods_return else planning.queue_writes(refund, refund.order, snapshot, assessment, approval)
    books = bookkeeping.books(refund, snapshot, assessment) | {"approvers": signers}
    told = {"books": books, "override": refund.verdict != Result.PASS, "drafter": refund.drafter}
    store.commit(refund, actor, "refund.approved", operations=operations, private=None, **told)
    proposing.refresh_order(refund.order, besides=refund)
    if goods_return:
        course.carry_on(refund, goods_return)


def require_shop_return_at_rest(refund: Refund) -> None:
    """A payout is planned on what the shop's return holds."""
    if refund.return_number and in_the_shop.is_busy(refund):
        raise Refusal("write_open", "The shop's record of this return is being updated. Try again in a moment.")


def deny(*, refund_id: UUID, person: Person, digest: str, note: str, reply: str) -> Refund:
    with store.deciding(refund_id, Actor.person(person), "deny") as refund:
        if refund.state not in DECIDABLE:
            raise Refusal("wrong_state", f"It is {refund.get_state_display().lower()}, so it cannot be denied.")
        subjects.require_current(refund, digest)
        if not note.strip():
            raise Refusal("note_required", "A denial needs a reason.")
        if fault := reply_checks.fault_in_notice(reply):
            raise Refusal("reply_disagrees", fault)
        refund.reply, refund.reply_edited = reply, refund.reply_edited or reply != refund.reply
        _deny(refund, person, note)
    return refund


def right_to_deny(refund: Refund) -> Right:
    """Before triage, nobody knows what flags a case will have."""
    is_plain = refund.state != State.RECEIVED and not (refund.flags or refund.touches_the_law)
    return Right.APPROVE if is_plain else Right.DECIDE_FLAGGED


def _deny(refund: Refund, person: Person, note: str) -> None:
    if refund.law:
        raise Refusal("below_legal_floor", f"{refund.law} {BELOW_THE_FLOOR}")
    if refund.assessment_data:
        refund.draft_accepted = refund.remedy == Remedy.DENY and is_untouched(refund)
    terms = approval_terms.to_deny(refund)
    approval = approvals.sign(
        subject=refund.subject,
        purpose="deny",
        digest=hashing.digest([refund.digest, terms]),
        terms=terms,
        person=person,
        right=right_to_deny(refund),
        note=note,
    )
    refund.deny(approval)
    refund.remedy, refund.amount_minor = Remedy.DENY, 0 if refund.currency else None
    refund.decision, refund.decided_at = f"Denied by {person}", timezone.now()
    refund.came_back, refund.error_code, refund.error_message = {}, "", ""
    sending.tell(refund, approval, Message.Kind.DENIAL, refund.reply)
    store.commit(refund, Actor.person(person), "refund.denied", drafter=refund.drafter)
    proposing.refresh_order(refund.order, besides=refund)
