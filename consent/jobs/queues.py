"""Which rows are work, and who does it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from consent.models import Routine, Work


class Lane(StrEnum):
    """Each lane has processes of its own, so that payouts never wait behind triage."""

    PAYOUTS = "payouts"
    GENERAL = "general"


@dataclass(frozen=True)
class Part:
    """Where one model's rows are split between queues: those that have one of these values in the column."""

    name: str
    column: str
    values: Sequence[str]
    is_the_rest: bool = False  # those that have none of them

    @property
    def rows(self) -> Q:
        among = {f"{self.column}__in": self.values}
        return ~Q(**among) if self.is_the_rest else Q(**among)


@dataclass(frozen=True)
class Queue:
    model: type[Work]
    lane: Lane
    step: Callable[[Any], timedelta | None]  # does one turn of work; returns when the row is due again, if ever
    depth: int  # rows worked on at once, each in a thread, so that a queue that hangs holds up no other
    part: Part | None = None
    along: tuple[str, ...] = ()  # related rows that every turn needs
    is_bulky: bool = False  # one statement of its work may take minutes

    @property
    def name(self) -> str:
        return self.model._meta.label_lower + (f".{self.part.name}" if self.part and self.part.name else "")

    def due(self, now: datetime | None = None) -> QuerySet[Any]:
        mine = self.part.rows if self.part else Q()
        return self.model._default_manager.filter(mine, due_at__lte=now or timezone.now())

    def free(self, now: datetime | None = None) -> QuerySet[Any]:
        now = now or timezone.now()
        return self.due(now).filter(Q(lease_until=None) | Q(lease_until__lte=now))


by_name: dict[str, Queue] = {}
_routines: dict[str, Callable[[Routine], timedelta]] = {}


def register(queue: Queue) -> None:
    by_name[queue.name] = queue


def register_apart(queue: Queue, column: str, values: Iterable[str]) -> None:
    """A queue for each value, as for each provider, and one for all other rows."""
    values = list(values)
    for value in values:
        register(replace(queue, part=Part(value, column, [value])))
    register(replace(queue, part=Part("", column, values, is_the_rest=True)))


def models() -> list[type[Work]]:
    return list(dict.fromkeys(queue.model for queue in by_name.values()))


def repeat(name: str, job: Callable[[Routine], timedelta]) -> None:
    """Run a job when workers start, and again after each delay that it returns. None waits for another."""
    _routines[name] = job
    register(Queue(Routine, Lane.GENERAL, _run_routine, depth=len(_routines), is_bulky=True))


def start_routines() -> None:
    for name in _routines:
        Routine.objects.get_or_create(name=name)[0].poke()


def _run_routine(routine: Routine) -> timedelta | None:
    job = _routines.get(routine.name)
    return job(routine) if job else None
