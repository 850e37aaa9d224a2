"""Undoing what a clock left behind that ran ahead and was set back."""

import logging
from datetime import timedelta

from django.db.models import Max
from django.utils import timezone
from django_q.models import OrmQ

from consent.jobs import queues
from consent.jobs.leases import lease_length
from consent.models import Pulse
from consent.models.base import CLOCK_TOLERANCE

log = logging.getLogger(__name__)

LONGEST_DELAY = timedelta(days=1)  # that a turn asks for; later due times are dates, such as a return's last day


def mend_if_set_back() -> None:
    """Pulses show how far the clock had come. Any turn may run early, so all that was planned from there is due now."""
    now, furthest = timezone.now(), Pulse.objects.aggregate(at=Max("at"))["at"]
    if furthest is None or furthest <= now + CLOCK_TOLERANCE:
        return
    log.warning("The clock was set back by %s, or another host's is ahead. Planned work is due now.", furthest - now)
    lease_end = now + lease_length()
    for model in queues.models():
        planned = model._default_manager.filter(due_at__isnull=False)
        planned.filter(lease_until__gt=lease_end).update(lease_until=lease_end)
        planned.filter(due_at__range=(now, furthest + LONGEST_DELAY + CLOCK_TOLERANCE)).update(due_at=now, poked=True)
    OrmQ.objects.filter(lock__gt=now).delete()
    Pulse.objects.filter(at__gt=now).update(at=now)
