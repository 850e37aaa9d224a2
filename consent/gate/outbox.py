"""Giving each outside system workers of its own, so that no provider's trouble delays another's writes."""

from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from django.utils.text import slugify

from consent.gate import handlers, operations
from consent.gate.handlers import Handler
from consent.jobs import queues
from consent.jobs.queues import Lane, Part, Queue
from consent.models import Operation


def register(handler: Handler) -> None:
    handlers.register(handler)
    lane = _lane(handler)
    alike = [each for each in handlers.registered() if (each.system, _lane(each)) == (handler.system, lane)]
    kinds, depth = [each.kind for each in alike], max(each.at_once for each in alike)
    depth = max(depth, settings.PAYOUT_WORKERS) if lane == Lane.PAYOUTS else depth
    name = slugify(handler.system) + ("" if lane == Lane.PAYOUTS else ".other")
    along = ("approval__person" if lane == Lane.PAYOUTS else "approval",)  # a payout queues writes in their name
    queues.register(Queue(Operation, lane, operations.advance, depth, Part(name, "kind", kinds), along))


def _lane(handler: Handler) -> Lane:
    return Lane.PAYOUTS if handler.gives_value or handler.comes_first else Lane.GENERAL


def wake_the_delayed(system: str) -> None:
    """A payout needs the shop as well as its payer, so any system's recovery may free it."""
    own = [each.kind for each in handlers.registered() if each.system == system]
    waiting = Operation.objects.filter(status__in=Operation.OPEN, due_at__gt=timezone.now())
    delayed = Q(error_code=operations.UNAVAILABLE) | Q(kind__in=own, status=Operation.Status.QUEUED)
    waiting.filter(delayed).update(due_at=timezone.now(), poked=True)
