import uuid
from datetime import datetime

from django.db import models
from simple_history.models import HistoricalRecords

from consent import plain_sql
from consent.models.base import Work, is_from_the_future


class Installation(models.Model):
    """The one row that describes this installation. Its id travels with every payment."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    uid = models.UUIDField(default=uuid.uuid4, editable=False)
    payouts_paused = models.BooleanField(default=False)
    history = HistoricalRecords()

    @classmethod
    def current(cls) -> "Installation":
        return cls.objects.get_or_create(id=1)[0]

    @classmethod
    def own_id(cls) -> str:
        found = plain_sql.rows("SELECT uid FROM consent_installation WHERE id = 1")
        return str(uuid.UUID(str(found[0][0])) if found else cls.current().uid)

    @staticmethod
    def is_paused() -> bool:
        return bool(plain_sql.rows("SELECT 1 FROM consent_installation WHERE id = 1 AND payouts_paused"))

    @classmethod
    def lock(cls) -> "Installation":
        """For this transaction. Changes that concern the whole installation take turns on it."""
        return cls.objects.select_for_update().get(pk=cls.current().pk)


class Routine(Work):
    """A job that repeats. `memory` is what one run leaves for the next."""

    name = models.CharField(max_length=60, primary_key=True)
    memory = models.JSONField(default=dict)

    def remembered(self, name: str, default: datetime) -> datetime:
        """A time that an earlier run noted."""
        at = datetime.fromisoformat(self.memory.get(name) or default.isoformat())
        return default if is_from_the_future(at) else at


class Pulse(models.Model):
    """When a lane of workers last proved that it runs tasks."""

    lane = models.CharField(max_length=20, primary_key=True)
    at = models.DateTimeField()


class Pace(models.Model):
    """When a provider's endpoint may next be called, by any worker on any host."""

    endpoint = models.CharField(max_length=200, primary_key=True)
    free_at = models.DateTimeField()
