"""Telling a client of each state change."""

import json
from collections.abc import Sequence
from datetime import timedelta
from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone

from consent import journal, plain_sql
from consent.actors import Actor
from consent.errors import Refusal
from consent.gate import authority
from consent.gate.authority import Right
from consent.jobs import worker
from consent.models import Client, Operation, Person
from gateways import notify
from gateways.errors import GatewayError
from refunds.cases.client_view import resource
from refunds.models import Delivery, Refund, Subscription

RETRY_SECONDS = (5, 30, 300, 1800, 2 * 3600, 5 * 3600, 10 * 3600, 24 * 3600, 24 * 3600)


@transaction.atomic
def subscribe(*, client: Client, url: str, person: Person) -> str:
    """Set the address, or clear it with "". Returns the new signing secret."""
    authority.require(person, Right.ADMINISTER)
    if url and not _is_safe(url):
        raise Refusal("invalid_address", "The address must start with https://, or with http:// on this machine only.")
    Client.objects.select_for_update().get(pk=client.pk)
    subscription = Subscription.objects.filter(client=client).first() or Subscription(client=client)
    subscription.url, subscription.secret = url, notify.new_webhook_secret()
    journal.save_as(subscription, Actor.person(person), "client.webhook_set")
    journal.record(f"client:{client.pk}", Actor.person(person), "client.webhook_set", private={"url": url})
    return subscription.secret


def _is_safe(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    on_loopback = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "localhost", "::1")
    return on_loopback or (parts.scheme == "https" and bool(parts.hostname))


def announce(refund: Refund, operations: Sequence[Operation]) -> None:
    """Queue a delivery in the transaction that changes the state."""
    if plain_sql.rows("SELECT 1 FROM refunds_subscription WHERE client_id = %s AND url <> ''", refund.client_id):
        now = timezone.now()
        event = {"type": f"refund.{refund.state}", "timestamp": now.isoformat(), "data": resource(refund, operations)}
        Delivery.objects.create(
            subscription_id=refund.client_id, refund=refund, state=refund.state, body=json.dumps(event), due_at=now
        )


def deliver(delivery: Delivery) -> timedelta | None:
    subscription = delivery.subscription
    delivered, delivery.last_answer = False, "The client has no webhook address any more."
    if subscription.url:
        try:
            status = notify.post_webhook(
                url=subscription.url, secret=subscription.secret, message_id=str(delivery), body=delivery.body
            )
            delivered, delivery.last_answer = 200 <= status < 300, f"HTTP {status}"
        except GatewayError as error:
            delivery.last_answer = str(error)
    delivery.tries += 1
    goes_on = not delivered and bool(subscription.url) and delivery.tries <= len(RETRY_SECONDS)
    unfinished = Delivery.Status.WAITING if goes_on else Delivery.Status.GAVE_UP
    delivery.status = Delivery.Status.DELIVERED if delivered else unfinished
    worker.renew_lease()
    delivery.save()
    return timedelta(seconds=RETRY_SECONDS[delivery.tries - 1]) if goes_on else None
