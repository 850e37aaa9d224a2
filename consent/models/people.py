from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from simple_history.models import HistoricalRecords


class Role(models.TextChoices):
    AGENT = "agent", "Agent: prepares cases"
    LEAD = "lead", "Lead: approves ordinary cases"
    SENIOR = "senior", "Senior: decides risky cases and stuck payouts"
    ANALYST = "analyst", "Analyst: answers disputes"
    WAREHOUSE = "warehouse", "Warehouse: books returned goods"
    POLICY = "policy", "Policy: publishes the rules"
    COMPLIANCE = "compliance", "Compliance: reads the record"
    ADMIN = "admin", "Admin: manages people and clients"


class Person(AbstractUser):
    """A member of staff. Rights come from roles alone; Django's groups and permissions are not used."""

    groups = None  # type: ignore[assignment]
    user_permissions = None  # type: ignore[assignment]
    roles = models.JSONField(default=list, blank=True)
    limits = models.JSONField(null=True, blank=True, help_text="Minor units by currency; null means the role's.")
    daily_limits = models.JSONField(
        default=dict, blank=True, help_text="Minor units by currency in a day; a currency left out has no daily limit."
    )
    dispute_limits = models.JSONField(
        null=True, blank=True, help_text="What they may give away in a dispute; null means the role's."
    )
    added_by = models.ForeignKey(
        "self", models.PROTECT, null=True, editable=False, related_name="+", help_text="The admin who invited them."
    )
    link_seen_by = models.JSONField(default=list, blank=True, help_text="Whoever else may have held an invitation.")
    confirmed_at = models.DateTimeField(
        null=True, editable=False, help_text="When someone else vouched that the invited person holds this login."
    )
    history = HistoricalRecords(excluded_fields=["password", "last_login"])

    is_just_read = False  # in this transaction, so that it can sign many rows with one look at its rights

    class Meta:
        verbose_name_plural = "people"

    @property
    def is_unconfirmed(self) -> bool:
        return self.added_by_id is not None and self.confirmed_at is None

    @property
    def possible_holders(self) -> set[int]:
        """Whoever invites could accept the invitation too, and so be this login."""
        return (
            {self.pk, self.added_by_id, *self.link_seen_by} if self.added_by_id and self.is_unconfirmed else {self.pk}
        )

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return False

    def has_module_perms(self, app_label: str) -> bool:
        return False


@receiver(pre_delete, sender=Person)
def _refuse_deletion(**signal: object) -> None:
    raise TypeError("People are deactivated, never deleted: the record names them.")


class Client(models.Model):
    """A program that submits requests. It can never approve one."""

    class Scope(models.TextChoices):
        REQUESTS = "refunds:write", "Submit requests and follow its own"
        READ_STATUS = "refunds:status", "See a named customer's requests from every channel"
        READ_ORDERS = "orders:read", "Read a named customer's orders"
        RECEIVE_GOODS = "returns:receive", "Book the goods of any return, which releases its money"
        READ_DISPUTES = "disputes:read", "Read all disputes"
        READ_REPORTS = "reports:read", "Read history and control reports"
        READ_METRICS = "metrics:read", "Read the Prometheus metrics"

    name = models.CharField(max_length=100, unique=True)
    token_hash = models.CharField(max_length=64, unique=True, editable=False)
    token_hint = models.CharField("token ends in", max_length=8, editable=False)
    scopes = models.JSONField(default=list, blank=True, help_text="All that it may do.")
    calls_per_minute = models.PositiveIntegerField(null=True, blank=True, help_text="Null means the default.")
    counted_minute = models.BigIntegerField(default=0, editable=False)
    counted_calls = models.PositiveIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True, editable=False)
    history = HistoricalRecords(excluded_fields=["token_hash", "counted_minute", "counted_calls"])

    class Meta:
        verbose_name = "API client"

    def __str__(self) -> str:
        return self.name
