import pickle
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, Self

from django.db import models
from django.utils import timezone
from django_fsm import ConcurrentTransitionMixin, FSMField
from simple_history.manager import HistoryManager

WORK_FIELDS = ["due_at", "lease_until", "lease_token", "nudged_at", "poked", "starts"]
PARKED = 99  # in place of a count of starts
CLOCK_TOLERANCE = timedelta(minutes=5)


def is_from_the_future(at: datetime) -> bool:
    """Of a time that we stamped: then a clock was wrong, and it says nothing."""
    return at > timezone.now() + CLOCK_TOLERANCE


def instant(at: datetime | None) -> str | None:
    """A time as it is hashed."""
    return at.astimezone(UTC).isoformat(timespec="microseconds") if at else None


class BusyHistory(HistoryManager):
    """For a row that is saved often: simple-history would build a new manager class at each save."""

    @classmethod
    @cache
    def from_queryset(cls, queryset_class: Any, class_name: str | None = None) -> Any:
        return super().from_queryset(queryset_class, class_name)


class Work(models.Model):
    """A row that says by itself when it needs a worker. Only `poke` and `consent.jobs` write these columns."""

    due_at = models.DateTimeField(null=True, editable=False, db_index=True)
    lease_until = models.DateTimeField(null=True, editable=False)
    lease_token = models.UUIDField(null=True, editable=False)
    nudged_at = models.DateTimeField(null=True, editable=False)
    poked = models.BooleanField(default=False, editable=False)
    starts = models.PositiveSmallIntegerField(default=0, editable=False, help_text="Turns in a row that did not end.")

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        if not self._state.adding and options.get("update_fields") is None:
            # An ordinary save must never put back a lease or a due time that it read earlier.
            options["update_fields"] = self.own_fields()
        super().save(**options)

    @classmethod
    @cache
    def own_fields(cls) -> frozenset[str]:
        return frozenset(each.attname for each in cls._meta.concrete_fields if not each.primary_key) - set(WORK_FIELDS)

    @property
    def is_parked(self) -> bool:
        return self.starts == PARKED

    def poke(self) -> None:
        """Make the row due now. If a worker holds it, it runs once more when that worker lets go."""
        type(self)._default_manager.filter(pk=self.pk).update(due_at=timezone.now(), poked=True)


class StateGuarded(Work):
    """A row whose state is a protected django-fsm field, so that it moves only through transitions."""

    _as_stored: dict[str, Any] | None = None

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        if self._as_stored is not None and options.get("update_fields") is None:
            now = self._comparable()
            # A column that was written once is written each time after: its transaction may have been rolled back.
            self._as_stored = {name: value for name, value in self._as_stored.items() if now[name] == value}
            options["update_fields"] = (self.own_fields() - self._as_stored.keys()) | self.state_columns()
        super().save(**options)

    def save_only_changes(self, stored: Self | None = None) -> None:
        """From now on. Call it under the row's lock, while it, or `stored`, is as the database has it."""
        self._as_stored = (stored or self)._comparable()

    def _comparable(self) -> dict[str, Any]:
        """JSON can be changed in place, so it is compared as bytes. They are never loaded."""
        loaded = vars(self)
        return {
            name: pickle.dumps(value) if isinstance(value := loaded[name], (dict, list)) else value
            for name in self.own_fields() & loaded.keys()
        }

    @classmethod
    @cache
    def state_columns(cls) -> frozenset[str]:
        return frozenset(each.attname for each in cls._meta.concrete_fields if isinstance(each, FSMField))

    def refresh_from_db(self, using: str | None = None, fields: Any = None, from_queryset: Any = None) -> None:
        self._as_stored = None
        # A protected field refuses the assignment that a refresh makes, unless it is unloaded first.
        if fields is None:
            fields = [field.attname for field in self._meta.concrete_fields]
            for state in self.state_columns():
                vars(self).pop(state, None)
        super().refresh_from_db(using=using, fields=fields, from_queryset=from_queryset)


class Subject(ConcurrentTransitionMixin, StateGuarded):
    """A row that people decide. `consent.gate.subjects` locks and saves it."""

    id: Any
    state: Any
    digest: Any  # of all that a decision would bind
    last_entry = 0  # the position of the journal entry with which this copy was last saved

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        if self._state.adding and self.state != "received":
            raise TypeError(f"A {self._meta.verbose_name} starts as received.")
        super().save(**options)

    @property
    def subject(self) -> str:
        """Its name in the journal, on approvals and on operations."""
        return f"{self._meta.model_name}:{self.id}"


class AppendOnly(models.Model):
    """Written once. The database refuses updates and deletes too: see `consent.integrity.append_only`."""

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A {self._meta.verbose_name} never changes.")
        super().save(**options)
