"""The last check before a write leaves: do the fresh order and payment still fit the approval?"""

from consent.errors import Refusal
from consent.gate import approvals, authority
from consent.gate.authority import Right
from consent.gate.handlers import Stop, handler_for
from consent.models import Approval, Operation
from gateways import registry
from money import Money
from policies.verdicts import Result
from refunds.calculation.assessment import Assessment, assess
from refunds.calculation.flags import FlagCode
from refunds.calculation.ledger import Snapshot
from refunds.cases import approval_terms, operation_params, store
from refunds.cases.approval_terms import SignedTerms
from refunds.models import Refund, StandingApproval
from refunds.payouts.attempts import attempt_of
from refunds.proposals import order_lookup, shop_quote
from refunds.proposals.inputs import situation_of

# These come from the shop's and the provider's records. The rest change with other requests, which move no money.
_FLAGS_THAT_STOP = (
    FlagCode.ORDER_CHARGE_MISMATCH, FlagCode.DISPUTE, FlagCode.SHOP_DIFFERS, FlagCode.TEST_ORDER, FlagCode.OTHER_RETURN,
)  # fmt: skip


def read_afresh(operation: Operation) -> tuple[Refund, Snapshot]:
    refund = store.last_seen(operation)
    snapshot = order_lookup.snapshot_for(refund)
    if snapshot is None:
        raise Stop("order_not_found", "The shop now shows this order as another customer's.")
    return refund, snapshot


def require_fit(operation: Operation, refund: Refund, snapshot: Snapshot) -> None:
    approval, approved = operation.approval, refund.assessment
    if approved is None or refund.approval_id != approval.pk:
        raise Stop("approval_void", "The approval behind this is no longer the case's.")
    signed = approval_terms.signed(approval)
    _require_authority(approval, signed)
    snapshot = shop_quote.added_to(snapshot, refund, refund.order, approved.plan, sending=operation)
    judged = snapshot
    if approved.plan.cancel_order and not approved.facts.cancelled:  # that cancellation is part of what was approved
        judged = snapshot.model_copy(update={"order": snapshot.order.model_copy(update={"cancelled_at": None})})
    in_turn = Operation.in_turn(operation.turn)
    fresh = assess(situation_of(refund, judged, refund.order, sending=operation, in_turn=in_turn), approved.plan)
    if fresh.problem:
        raise Stop(fresh.problem.code, fresh.problem.message)
    if change := _change(signed, approved, fresh, refund):
        raise Stop("changed_since_approval", change)
    if operation.amount and operation.amount != _approved_part(signed, operation):
        raise Stop("approval_void", "This is not the amount that was approved.")
    _require_first_steps(operation, in_turn)
    registry.shop(snapshot.order.source).require_fit(attempt_of(operation), snapshot.order)


def _approved_part(signed: SignedTerms, payout: Operation) -> Money | None:
    params = operation_params.of_payout(payout)
    if not params.remedy.traits.is_cash:
        return Money(signed.amount - sum(part.amount for part in signed.parts), signed.currency)
    return next(
        (Money(part.amount, signed.currency) for part in signed.parts if part.reference == params.payment), None
    )


def _require_first_steps(operation: Operation, in_turn: list[Operation]) -> None:
    for step in (each for each in in_turn if each.approval_id == operation.approval_id and each.pk < operation.pk):
        if handler_for(step).comes_first and step.status != Operation.Status.VERIFIED:
            raise Stop(step.error_code or "step_not_done", step.error_message or "An earlier step was not done.")


def _require_authority(approval: Approval, signed: SignedTerms) -> None:
    if signed.standing and StandingApproval.objects.get(pk=signed.standing).revoked_at:
        raise Stop("authority_lost", "The standing approval was revoked before this was sent.")
    for signer in approvals.signers(approval.subject, approval.digest):
        try:
            authority.require(signer, Right.APPROVE)
            authority.require_limit(signer, Money(signed.order_total, approval.currency))
        except Refusal:
            raise Stop("authority_lost", f"{signer} may no longer approve this.") from None


def _news(seen: list[tuple[str, str, int]], signed: SignedTerms, *assessments: Assessment) -> bool:
    """While a return waits, our cases about other units come and go. A bare sum may be for the same goods."""
    movements = (each for assessment in assessments for each in assessment.movements)
    ours = {each.id for each in movements if each.source == "here" and (each.lines or each.lowered)}
    return any(not (signed.goods_back and each[0] in ours) for each in {*seen} ^ {*signed.seen})


def _change(signed: SignedTerms, approved: Assessment, fresh: Assessment, refund: Refund) -> str:
    terms = approval_terms.of(refund, fresh)
    if _news(terms.seen, signed, approved, fresh):
        return "Money moved on this order after the approval: a refund, credit or dispute is new or has changed."
    if changed := [name for name, value in terms if name != "seen" and getattr(signed, name) != value]:
        return f"The order changed after the approval ({', '.join(changed)}); it now comes to {fresh.money}."
    before = {finding.rule: finding.result for finding in approved.verdict.findings}
    settled = approval_terms.rules_not_rechecked(signed)
    for finding in fresh.verdict.findings:
        if finding.result.severity > before.get(finding.rule, Result.PASS).severity and finding.rule not in settled:
            return f"The order changed after the approval. {finding.words}"
    new_flags = [flag for flag in fresh.flags if flag.code in _FLAGS_THAT_STOP and flag not in approved.flags]
    return f"The records changed after the approval. {new_flags[0].words}" if new_flags else ""
