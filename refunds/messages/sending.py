"""Logging approved words on a case, and sending them on."""

from collections.abc import Sequence

from consent import hashing, journal
from consent.actors import Actor
from consent.gate import approvals
from consent.models import Approval, Operation
from gateways import helpdesks
from refunds.cases import message_log
from refunds.cases.customer_message import final_text
from refunds.cases.operation_params import ReplyParams
from refunds.models import Message, Refund

EMAIL = "email"
WRITER = Actor.component("replies")


def tell_result(refund: Refund, approval: Approval, operations: Sequence[Operation]) -> list[Operation]:
    """Send the final reply of a reconciled case, unless it is the last thing that the customer has heard."""
    last = message_log.last_word(refund, operations) if message_log.has_any(refund) else None
    if last and (last.kind, last.approval_id) == (Message.Kind.FINAL, approval.pk):
        return []
    return tell(refund, approval, Message.Kind.FINAL, final_text(refund, operations))


def tell(refund: Refund, approval: Approval, kind: str, text: str) -> list[Operation]:
    """Log approved words on the case, and send them if there is a way. Call it holding the case's lock.

    Returns the operation that sends them, if any.
    """
    channel, address = route(refund) or ("", "")
    message = Message.objects.create(
        refund=refund, approval=approval, kind=kind, text=text, channel=channel, address=address
    )
    journal.record(
        refund.subject, WRITER, f"message.{kind}", approval=approval.pk, channel=channel, private={"text": text}
    )
    if not channel:
        return []
    seal = hashing.digest([text, address], refund.salt)
    params = ReplyParams(step=f"message:{message.pk}", message=message.pk, desk=channel, seal=seal)
    way = {EMAIL: message_log.BY_EMAIL, helpdesks.MAILBOX.name: message_log.BY_THREAD}.get(
        channel, message_log.BY_TICKET
    )
    return [approvals.queue(approval, way, params.stored())]


def route(refund: Refund) -> tuple[str, str] | None:
    """The channel and address of this case's replies, or None if they are only recorded."""
    if conversation := refund.conversation:
        return conversation.desk, conversation.ticket_id
    address = refund.reply_address if refund.is_answered_by_email else ""
    return (EMAIL, address) if address else None
