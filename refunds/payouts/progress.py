"""The state of a case follows its operations."""

from consent.actors import Actor
from consent.gate import operations as writes
from consent.gate.handlers import handler_for
from consent.models import Operation
from money import Money
from refunds.calculation.obstacles import SOLD_OUT
from refunds.cases import alerts, approval_terms, case_status, message_log, return_log, store
from refunds.cases.approval_terms import SignedTerms
from refunds.messages import interim, sending
from refunds.models import Refund, State
from refunds.models.states import ASSESSED, SENT
from refunds.payouts import planning, reconciliation_schedule, revocation
from refunds.proposals import proposing

Status = Operation.Status


def follow(operation: Operation, refund: Refund, actor: Actor) -> None:
    if refund.approval_id == operation.approval_id:
        refund.approval = operation.approval  # it never changes, so one read serves every step
    before, operations = _visible(refund), list(operation.fellows)
    gives_value = handler_for(operation).gives_value
    if not operation.is_open:
        return_log.poke(refund)
    if gives_value:
        operations += planning.queue_write_back(operation, refund, operations)
    if refund.state == State.APPROVED and operation.approval_id == refund.approval_id and _ended_unsent(operation):
        writes.cancel_unsent(refund.subject, actor)
        if operation.error_code == SOLD_OUT:  # so that the new draft offers what is left
            refund.plan_edited = refund.reply_edited = False
        refund.return_to_person(operation.error_code, operation.error_message)
        store.commit(refund, actor, "refund.returned", code=operation.error_code)
        proposing.refresh_order(refund.order, besides=refund)
        refund.poke()
        return
    if refund.state == State.SUBMITTED and gives_value and _nothing_has_left(refund, operation, operations):
        refund.hold(operation.error_code, operation.error_message)
        store.commit(refund, actor, "refund.held", operations=operations, code=operation.error_code)
        return
    if refund.approval and refund.state in (State.APPROVED, *SENT):
        _follow_payouts(refund, approval_terms.signed(refund.approval), case_status.payouts(operations))
        if refund.state == State.RECONCILED and (gives_value or message_log.is_reply(operation)):
            operations += sending.tell_result(refund, refund.approval, operations)
        elif refund.state == State.SUBMITTED:
            interim.start_timer(refund)
    elif gives_value and operation.status in (Status.FAILED, Status.MISMATCH):
        alerts.alert(f"{refund} is {refund.state}, but its earlier payout changed: {operation.error_message}", refund)
    refund_standing = case_status.desk(refund, operations), case_status.mutation(refund, operations)
    if (_visible(refund), refund_standing) != (before, (refund.desk, refund.mutation)):
        store.commit(refund, actor, _action(refund), operations=operations, code=refund.error_code)
    if operation.status == Status.MISMATCH or refund.state == State.MISMATCH:
        revocation.revoke(by=revocation.AUTONOMY, because=f"{refund} differs at the provider.")
    if refund.state == State.RECONCILED != before[0]:
        reconciliation_schedule.hurry()
    if gives_value and not operation.is_open:
        proposing.refresh_order(refund.order, besides=None if refund.state in ASSESSED else refund)


def _action(refund: Refund) -> str:
    """Reports take "refund.approved" for a person's decision."""
    return "refund.delayed" if refund.state == State.APPROVED else f"refund.{refund.state}"


def _nothing_has_left(refund: Refund, changed: Operation, operations: list[Operation]) -> bool:
    current = [each for each in case_status.payouts(operations) if each.approval_id == refund.approval_id]
    return changed in current and all(each.status == Status.QUEUED and not each.sends for each in current)


def _ended_unsent(operation: Operation) -> bool:
    """The last check stopped it, or a step that had to come first did not happen."""
    if handler_for(operation).comes_first:
        return not operation.is_live
    return handler_for(operation).gives_value and operation.status == Status.CANCELLED


def _follow_payouts(refund: Refund, terms: SignedTerms, payouts: list[Operation]) -> None:
    current = [each for each in payouts if each.approval_id == refund.approval_id]
    wrong = [each for each in payouts if each.status == Status.MISMATCH]
    if refund.state == State.APPROVED:
        if all(each.status == Status.QUEUED for each in current):
            return
        refund.submit()
    verified = sum(each.amount_minor or 0 for each in payouts if each.status == Status.VERIFIED)
    owed = terms.amount + terms.already_paid
    if verified > owed:
        refund.mismatch()
        paid, approved = Money(verified, refund.currency), Money(owed, refund.currency)
        refund.error_code, refund.error_message = "paid_twice", f"{approved} was approved, but {paid} has been paid."
        return
    if wrong:
        refund.mismatch()
    elif any(each.is_open for each in payouts):
        refund.submit()
        wrong = [each for each in payouts if each.is_open and each.needs_person]
    elif verified == owed:
        refund.reconcile()
    else:
        refund.fail()
        wrong = [each for each in reversed(payouts) if not each.is_live and each.error_code]
    refund.error_code, refund.error_message = (wrong[0].error_code, wrong[0].error_message) if wrong else ("", "")


def _visible(refund: Refund) -> tuple[str, ...]:
    return refund.state, refund.error_code, refund.error_message
