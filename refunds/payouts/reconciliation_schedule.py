"""When each provider's refunds are listed next."""

from datetime import timedelta

from django.utils import timezone

from consent import plain_sql
from gateways import registry
from gateways.interfaces import PaymentProvider

AFTER_A_PAYOUT = timedelta(seconds=30)


def routine_for(provider: PaymentProvider) -> str:
    return f"{provider.name}.reconcile"


def hurry() -> None:
    """After a payout: a card refund that fails often does so within minutes."""
    names = [routine_for(each) for each in registry.payment_providers()]
    sooner = f"UPDATE consent_routine SET due_at = %s WHERE due_at > %s AND name IN {plain_sql.marks(names)}"
    plain_sql.update(sooner, timezone.now() + AFTER_A_PAYOUT / 3, timezone.now() + AFTER_A_PAYOUT, *names)
