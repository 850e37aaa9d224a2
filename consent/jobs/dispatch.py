"""Handing due rows to the lanes. django-q2 only carries nudges, which may be lost or doubled without harm."""

from datetime import datetime, timedelta
from itertools import compress
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django_q.models import OrmQ
from django_q.tasks import async_task

from consent import plain_sql
from consent.jobs import queues
from consent.jobs.queues import Lane, Part, Queue
from consent.models import Work

BROKER_BACKLOG = 200
LOOK_AHEAD = 200  # due rows that a sweep reads per queue, so that it costs the same under any backlog
RUN_TASK, BEAT_TASK = "consent.work.run", "consent.work.beat"  # queued tasks hold these paths


def sweep() -> set[Lane]:
    """Nudge a worker for each due row, and return in which lanes. A nudge that came to nothing is repeated."""
    now = timezone.now()
    return {queue.lane for queue in with_work(now) if _nudge(queue, now)}


def with_work(by: datetime) -> list[Queue]:
    """The queues that may have a row due. Nearly always none has, and one statement tells."""
    models = queues.models()
    has_work = dict(zip(models, _any_due(by, [(each, None) for each in models]), strict=True))
    likely = [queue for queue in queues.by_name.values() if has_work[queue.model]]
    return list(compress(likely, _any_due(by, [(each.model, each.part) for each in likely]))) if likely else []


def _any_due(by: datetime, places: list[tuple[type[Work], Part | None]]) -> tuple[bool, ...]:
    tests, values = [], list[Any]()
    for model, part in places:
        among = part.values if part and not part.is_the_rest else ()  # the rest is seldom worth a look of its own
        in_part = f" AND {part.column} IN {plain_sql.marks(among)}" if part and among else ""
        tests.append(f"EXISTS (SELECT 1 FROM {model._meta.db_table} WHERE due_at <= %s{in_part})")
        values += [by, *among]
    return plain_sql.rows(f"SELECT {', '.join(tests)}", *values)[0]


def _nudge(queue: Queue, now: datetime) -> bool:
    lately = now - timedelta(seconds=min(settings.PROVIDER_TIMEOUT, 5))
    due = queue.due(now).order_by("due_at").values_list("pk", "lease_until", "nudged_at")[:LOOK_AHEAD]
    waiting = [pk for pk, lease, nudge in due if (lease or now) <= now and not lately < (nudge or lately) <= now]
    room = queue.depth - (len(due) - len(waiting))
    if not waiting or room <= 0 or _is_backed_up(queue.lane):
        return False
    with transaction.atomic():
        for pk in waiting[:room]:
            async_task(RUN_TASK, queue.name, str(pk), cluster=queue.lane.value)
        queue.model._default_manager.filter(pk__in=waiting[:room]).update(nudged_at=now)
    return True


def _is_backed_up(lane: Lane) -> bool:
    return bool(OrmQ.objects.filter(key=lane.value, lock__lte=timezone.now()).count() > BROKER_BACKLOG)


def ping(lane: Lane) -> None:
    """Give an idle lane something to prove itself on."""
    if not _is_backed_up(lane):
        async_task(BEAT_TASK, cluster=lane.value)
