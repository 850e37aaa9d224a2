import calendar
from datetime import date, timedelta

from django.db import models
from django.utils import timezone

from consent.models import Work


class PrivacyRequest(Work):
    """An export or an erasure, and its receipt. It names the customer only until it has been carried out."""

    class Kind(models.TextChoices):
        EXPORT = "export"
        ERASURE = "erasure"

    class Status(models.TextChoices):
        WORKING = "working", "Under way"
        HELD = "held", "On hold"
        WIPING = "wiping", "Erased; free space not wiped yet"
        DONE = "done"
        CANCELLED = "cancelled"

    kind = models.CharField(max_length=10, choices=Kind)
    status = models.CharField(max_length=10, choices=Status, default=Status.WORKING)
    identifiers = models.JSONField(default=list, help_text="The customer's emails and ids.")
    reference = models.CharField("your reference", max_length=100, blank=True)
    asked_on = models.DateField()
    entered_by = models.CharField(max_length=200)
    entered_at = models.DateTimeField(default=timezone.now)
    holds = models.JSONField(default=list)
    counts = models.JSONField(default=dict, help_text="By kind of record, how many were exported or erased.")
    subjects = models.JSONField(default=list, help_text="The cases and disputes whose figures stay.")
    outcome = models.CharField(max_length=400, blank=True)
    wipe_mark = models.BigIntegerField(null=True, help_text="PostgreSQL's transaction number at the first try to wipe.")
    reminded = models.BooleanField(default=False)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    @property
    def subject(self) -> str:
        return f"privacy:{self.pk}"

    @property
    def is_open(self) -> bool:
        return self.status in OPEN

    @property
    def answer_by(self) -> date:
        """One calendar month after the customer asked."""
        month = self.asked_on.replace(day=1) + timedelta(days=31)
        return month.replace(day=min(self.asked_on.day, calendar.monthrange(month.year, month.month)[1]))


OPEN = (PrivacyRequest.Status.WORKING, PrivacyRequest.Status.HELD, PrivacyRequest.Status.WIPING)


class RetentionRule(models.Model):
    """How long one kind of record keeps customers' details. With no row, they are kept. The journal has the changes."""

    kind = models.CharField(max_length=20, primary_key=True)
    days = models.PositiveIntegerField()
