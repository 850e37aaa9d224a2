"""After a restore: finding what was sent since the backup. Nobody can resume payouts before this has ended."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from consent import journal
from consent.actors import Actor
from consent.gate import operations, steering
from consent.gate.handlers import NoAnswer, NotNow, handler_for
from consent.jobs import worker
from consent.models import Installation, LostPayout, Operation, Restore, Routine
from disputes.models import Dispute
from disputes.models.dispute import UNANSWERED
from gateways import registry
from gateways.errors import GatewayError
from gateways.interfaces import PastPayout, PaymentProvider, Shop
from gateways.records import UNPAID_STATUSES
from refunds.cases import alerts, restore_holds
from refunds.models import Refund
from refunds.models.states import ASSESSED
from refunds.payouts import reconciliation, revocation

ROUTINE = "restore.reconcile"
FINDER = Actor.component("restore reconciliation")
CLOCK_SKEW = timedelta(hours=1)
RETRY, WHILE_IDLE = timedelta(seconds=30), timedelta(days=1)
ONE_WRITE_MAY_HOLD_UP = timedelta(hours=1)
IN_USE_FOR = timedelta(days=45)


class _NotYet(Exception):
    pass


@transaction.atomic
def hold(backup_at: datetime) -> Restore:
    """Mark the database as one that has gone back to `backup_at`."""
    operator = Actor.operator()
    restore = Restore(backup_at=backup_at)
    journal.save_as(restore, operator, "restore.made")
    journal.note(operator, "restore.made", restore=restore.pk, backup_at=backup_at.isoformat())
    steering.set_paused(paused=True, by=operator)
    revocation.revoke(by=operator, because="A backup was restored, so its revocation or today's uses may be lost.")
    Routine.objects.get_or_create(name=ROUTINE)[0].poke()
    return restore


def regularly(routine: Routine) -> timedelta:
    return WHILE_IDLE if catch_up() else RETRY


def catch_up() -> bool:
    """True once nothing is left to find. A restored backup may itself hold a restore that had not got that far."""
    pending = list(Restore.objects.filter(reconciled_at=None))
    if not pending:
        return True
    try:
        _find_all(pending[0], min(each.backup_at for each in pending) - CLOCK_SKEW)
    except (GatewayError, _NotYet) as error:
        Restore.objects.filter(pk=pending[0].pk).update(problem=str(error)[:400])
        return False
    _finish(pending)
    return True


def _find_all(restore: Restore, since: datetime) -> None:
    if unset := " and ".join(_missing_settings(restore)):
        raise _NotYet(f"{unset} must be set, to look at what was paid there.")
    started, installation = timezone.now(), Installation.own_id()
    unanswered = list(_look_for_unsent())
    for provider in registry.configured(registry.payment_providers()):
        _list_refunds(provider, restore, since, installation)
    for shop in registry.configured(registry.shops()):
        for payout in shop.payouts_since(since, installation, _is_lost):
            _note(restore, payout)
    shop = registry.shop_for_new_orders()
    if shop.lists_lag_by and started < restore.restored_at + shop.lists_lag_by:
        seconds = shop.lists_lag_by.total_seconds()
        raise _NotYet(f"{shop.label}'s lists trail its writes, so they are read once more after {seconds:.0f} seconds.")
    # Each write looks for itself again before it is sent, so one that can never be read need not stop all others.
    if unanswered and started < restore.restored_at + ONE_WRITE_MAY_HOLD_UP:
        raise _NotYet(f"{len(unanswered)} approved writes could not be looked up. {unanswered[0]}")


def _missing_settings(restore: Restore) -> Iterator[str]:
    """With a provider left out of the settings, finding nothing would prove nothing."""
    payers = [*registry.payment_providers(), *(shop for shop in registry.shops() if shop.pays_refunds)]
    if not registry.configured(payers):
        yield " or ".join(each.switch for each in payers)
        return
    lately = Operation.objects.filter(created_at__gt=restore.backup_at - IN_USE_FOR)
    for each in [*registry.payment_providers(), *registry.shops()]:
        prefix = each.account_name if isinstance(each, Shop) else each.name
        if not each.is_configured() and lately.filter(kind__startswith=f"{prefix}.").exists():
            yield each.switch


def _look_for_unsent() -> Iterator[str]:
    """Yields why a look failed."""
    for pk in list(Operation.objects.filter(status__in=Operation.OPEN).values_list("pk", flat=True)):
        operation = Operation.objects.get(pk=pk)
        if not (operation.is_open and handler_for(operation).pausable):
            continue  # the pause does not hold it, so its worker looks for it in the usual way
        try:
            operations.adopt_if_made(operation)
        except (NoAnswer, NotNow) as error:
            if operations.has_turn(operation):
                yield str(error)


def _is_lost(operation_id: str) -> bool:
    return restore_holds.is_operation_id(operation_id) and not (
        Operation.objects.filter(uid=operation_id).exists() or LostPayout.objects.filter(pk=operation_id).exists()
    )


def _list_refunds(provider: PaymentProvider, restore: Restore, since: datetime, installation: str) -> None:
    for refund in provider.refunds_since(since):
        reconciliation.note_refund(provider, refund)
        if isinstance(refund, str) or refund.installation_id != installation or refund.status in UNPAID_STATUSES:
            continue
        if _is_lost(refund.operation_id):
            _note(restore, PastPayout.of(refund))


@transaction.atomic
def _note(restore: Restore, payout: PastPayout) -> None:
    found: dict[str, Any] = {"kind": payout.kind, "reference": payout.reference, "paid_on": payout.paid_on}
    found |= {"amount_minor": payout.value.minor, "currency": payout.value.currency} if payout.value else {}
    _, is_new = LostPayout.objects.get_or_create(pk=payout.operation_id, defaults={"restore": restore, **found})
    if is_new:
        journal.note(FINDER, "restore.payout_found", restore=restore.pk, payout=payout.operation_id, **found)


@transaction.atomic
def _finish(pending: list[Restore]) -> None:
    worker.renew_lease()
    now, lost = timezone.now(), LostPayout.objects.filter(restore__in=pending).count()
    for restore in Restore.objects.select_for_update().filter(pk__in=[each.pk for each in pending], reconciled_at=None):
        restore.reconciled_at, restore.problem = now, ""
        journal.save_as(restore, FINDER, "restore.reconciled")
        journal.note(FINDER, "restore.reconciled", restore=restore.pk, lost=lost)
    alerts.alert_daily(
        f"{pending[0]} is reconciled. Payouts made since the backup that this database does not hold: {lost}. "
        "A senior should read its page under Restores, and can then resume payouts."
    )
    transaction.on_commit(_read_waiting_rows_again)


def _read_waiting_rows_again() -> None:
    due = {"due_at": timezone.now(), "poked": True}
    Refund.objects.filter(state__in=ASSESSED).update(**due)
    Dispute.objects.filter(state__in=UNANSWERED).update(**due)
