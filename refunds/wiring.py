"""What this package hands to the gate and to the workers."""

from functools import partial

from consent.gate import outbox
from consent.gate.authority import Right
from consent.integrity import verification
from consent.jobs import incidents, parking, queues, worker
from consent.jobs.queues import Lane, Queue
from gateways import helpdesks, http, registry
from refunds import models, triage
from refunds.cases import alerts, outages, store, webhooks_out
from refunds.customer import mail
from refunds.decisions import assignment, backtest, batches
from refunds.intake import mail_shelf, ticket_sync, webhooks_in
from refunds.messages import interim, ticket_notes
from refunds.overview import extension_points, journal_check
from refunds.payouts import (
    late_failures,
    provider_refunds,
    reconciliation,
    reconciliation_schedule,
    reply_delivery,
    shop_reconciliation,
    shop_writes,
)
from refunds.returns import course, label_writes


def connect() -> None:
    http.before_each_call(worker.keep_lease)
    http.after_call.append(outages.note_call)
    incidents.on_open.append(alerts.open_incident)
    incidents.on_close.append(alerts.close_incident)
    incidents.on_recovery.append(outages.wake_the_delayed)
    parking.on_change.append(outages.show_parked)
    verification.register(journal_check.disagreements)
    store.on_new_state.append(ticket_notes.update_soon)
    helpdesks.MAILBOX.shelf = mail_shelf.DatabaseShelf()
    connect_outside_systems()
    outbox.register(reply_delivery.TicketReplyHandler())
    outbox.register(reply_delivery.ThreadReplyHandler())
    outbox.register(reply_delivery.EmailReplyHandler())

    queues.register(Queue(models.Refund, Lane.GENERAL, triage.triage, depth=8, along=("order", "policy_version")))
    events = Queue(models.InboundEvent, Lane.GENERAL, webhooks_in.process, depth=4)
    queues.register_apart(
        events, "source", [each.name for each in (*registry.payment_providers(), *registry.carriers())]
    )
    queues.register(Queue(models.Delivery, Lane.GENERAL, webhooks_out.deliver, depth=1))
    queues.register(Queue(models.Alert, Lane.GENERAL, alerts.mail, depth=1))
    queues.register_apart(Queue(models.Conversation, Lane.GENERAL, ticket_sync.read, depth=2), "desk", helpdesks.DESKS)
    queues.register(
        Queue(models.TicketNote, Lane.GENERAL, ticket_notes.update, depth=2, along=("refund__conversation",))
    )
    queues.register(Queue(models.InterimTimer, Lane.GENERAL, interim.tell_if_still_waiting, depth=4))
    queues.register(Queue(models.Return, Lane.GENERAL, course.advance, depth=4))
    queues.register(Queue(models.PageRequest, Lane.GENERAL, mail.answer, depth=2))
    queues.register(Queue(models.Backtest, Lane.GENERAL, backtest.advance, depth=1, is_bulky=True))
    queues.register(Queue(models.Batch, Lane.GENERAL, batches.carry_on, depth=1))
    queues.register(Queue(models.WaitTimer, Lane.GENERAL, assignment.resume_when_due, depth=2))
    queues.repeat("tickets.catch_up", ticket_sync.catch_up)
    queues.repeat("tickets.poll", ticket_sync.poll)
    queues.repeat(late_failures.ROUTINE, late_failures.look_again)
    receive = extension_points.Link(
        "Refunds", "Receive a parcel", "/admin/refunds/return/receive/", Right.RECEIVE_GOODS
    )
    review = extension_points.Link(
        "Refunds", "How refunds are going", "/admin/refunds/refund/review/", Right.REVIEW_FIGURES
    )
    extension_points.home_links += [review, receive]


def connect_outside_systems() -> None:
    for provider in registry.payment_providers():
        outbox.register(provider_refunds.RefundHandler(provider))
        outbox.register(provider_refunds.CancelRefundHandler(provider))
        queues.repeat(reconciliation_schedule.routine_for(provider), partial(reconciliation.reconcile, provider))
    for carrier in registry.carriers():
        for handler in (label_writes.PriceLabel, label_writes.BuyLabel, label_writes.VoidLabel):
            outbox.register(handler(carrier))
    for shop in registry.shops():
        if shop.pays_refunds:
            queues.repeat(f"{shop.name}.reconcile", partial(shop_reconciliation.reconcile, shop))
        for write in shop.writes:
            outbox.register(shop_writes.ShopWriteHandler(shop, write))
