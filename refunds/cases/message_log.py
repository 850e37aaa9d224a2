"""What a case has said to its customer, and whether that is still true."""

from collections.abc import Sequence
from dataclasses import dataclass

from consent import plain_sql
from consent.models import Operation
from refunds.cases import operation_params
from refunds.models import Message, Refund, State

Kind, Status = Message.Kind, Operation.Status
BY_TICKET, BY_THREAD, BY_EMAIL = "reply.ticket", "reply.thread", "reply.email"
OVERTAKEN, TOLD_BY_HAND = "overtaken", "told_by_hand"


def is_reply(operation: Operation) -> bool:
    return operation.kind in (BY_TICKET, BY_THREAD, BY_EMAIL)


def has_any(refund: Refund) -> bool:
    return bool(plain_sql.rows("SELECT 1 FROM refunds_message WHERE refund_id = %s LIMIT 1", refund.pk))


def was_asked(refund: Refund) -> bool:
    """Has the question that is open now been put to the customer?"""
    return refund.messages.filter(kind=Kind.QUESTION, approval__terms__case=refund.digest).exists()


@dataclass(frozen=True)
class LoggedMessage:
    message: Message
    attempts: list[Operation]  # none if the message is only recorded

    @property
    def latest(self) -> Operation | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def was_dropped(self) -> bool:
        return self.latest is not None and self.latest.error_code == OVERTAKEN

    @property
    def may_be_heard(self) -> bool:
        """A recorded message counts, because the API's client passes it on."""
        return not self.attempts or any(map(_may_have_arrived, self.attempts))


def _may_have_arrived(attempt: Operation) -> bool:
    if attempt.status in (Status.UNKNOWN, Status.ACCEPTED, Status.VERIFIED) or attempt.error_code == TOLD_BY_HAND:
        return True
    # An email that was given up after a lost answer can never be shown to be unsent.
    return attempt.kind != BY_TICKET and attempt.sends > 0 and attempt.error_code in ("not_sent", OVERTAKEN)


def so_far(refund: Refund, operations: Sequence[Operation]) -> list[LoggedMessage]:
    replies = [each for each in operations if is_reply(each)]
    return [
        LoggedMessage(message, [each for each in replies if operation_params.of_reply(each).message == message.pk])
        for message in refund.messages.select_related("approval__person")
    ]


def last_word(refund: Refund, operations: Sequence[Operation]) -> Message | None:
    """The latest message about the result that has gone out, or is still to."""
    results = [each for each in so_far(refund, operations) if each.message.kind in (Kind.FINAL, Kind.CORRECTION)]
    return next((each.message for each in reversed(results) if not each.was_dropped), None)


def to_correct(refund: Refund, operations: Sequence[Operation]) -> Message | None:
    """The final reply that the customer may have read, if its payout has come undone and nobody has told them."""
    if refund.state == State.RECONCILED or not any(each.verified_at for each in operations):
        return None
    for each in reversed(so_far(refund, operations)):
        if each.message.kind == Kind.CORRECTION and not each.was_dropped:
            return None
        if each.message.kind == Kind.FINAL and each.may_be_heard:
            return each.message
    return None


def still_true(message: Message, refund: Refund, operations: Sequence[Operation]) -> bool:
    """Does the case, as it is now, bear these words out?"""
    later = [each for each in so_far(refund, operations) if each.message.pk > message.pk and not each.was_dropped]
    if message.kind == Kind.CORRECTION:
        return refund.state != State.RECONCILED and not later
    if message.kind == Kind.QUESTION:
        return refund.state == State.NEEDS_INFO and message.approval.terms["case"] == refund.digest
    if message.kind in (Kind.INSTRUCTIONS, Kind.REMINDER):
        return refund.state == State.AWAITING_GOODS and refund.approval_id == message.approval_id
    needs = {Kind.INTERIM: State.SUBMITTED, Kind.FINAL: State.RECONCILED, Kind.DENIAL: State.DENIED}
    return refund.state == needs[Kind(message.kind)] and refund.approval_id == message.approval_id and not later
