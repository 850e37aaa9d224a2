import uuid
from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django_fsm import RETURN_VALUE, FSMField, transition
from simple_history.models import HistoricalRecords

from consent import hashing, plain_sql
from consent.models.base import WORK_FIELDS, AppendOnly, BusyHistory, StateGuarded, instant
from money.fields import WithAmount


class Approval(AppendOnly, WithAmount):
    """One person's commitment to exact terms. Changed terms have another digest, which voids it."""

    subject = models.CharField(max_length=100)
    purpose = models.CharField(max_length=30)
    digest = models.CharField(max_length=64)
    terms = models.JSONField(help_text="What was committed, without free text or customers' details.")
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="approvals")
    roles = models.JSONField()
    limit_minor = models.BigIntegerField(null=True, help_text="The person's limit in this currency at the time.")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subject", "digest", "person"], name="one_signature_each")]

    def __str__(self) -> str:
        return f"{self.purpose} by {self.person}"

    def fixed(self) -> dict[str, Any]:
        """What its journal entry holds a hash of."""
        return {
            "subject": self.subject, "purpose": self.purpose, "digest": self.digest, "terms": self.terms,
            "person": self.person_id, "roles": self.roles, "amount_minor": self.amount_minor,
            "currency": self.currency, "limit_minor": self.limit_minor, "at": instant(self.at),
        }  # fmt: skip


class OperationQuerySet(models.QuerySet["Operation"]):
    def update(self, **fields: Any) -> int:
        if "status" in fields:
            raise TypeError("An operation's status changes through its transitions, with a journal entry.")
        return super().update(**fields)


class Operation(StateGuarded, WithAmount):
    """One write to the outside, with its key and frozen parameters. It cannot exist without an approval."""

    class Status(models.TextChoices):
        QUEUED = "queued", "not sent yet"
        UNKNOWN = "unknown", "submitted; pending verification"
        ACCEPTED = "accepted", "accepted; pending verification"
        VERIFIED = "verified", "verified"
        FAILED = "failed", "failed"
        MISMATCH = "mismatch", "differs from our record"
        CANCELLED = "cancelled", "never sent"

    class Instruction(models.TextChoices):
        SEND_AGAIN = "send_again"
        GIVE_UP = "give_up"

    OPEN = (Status.QUEUED, Status.UNKNOWN, Status.ACCEPTED)

    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    approval = models.ForeignKey(Approval, models.PROTECT, related_name="operations")
    subject = models.CharField(max_length=100, db_index=True)
    kind = models.CharField(max_length=40)
    params = models.JSONField()
    turn = models.CharField(
        max_length=300, blank=True, db_index=True, help_text="Operations that share this are sent one by one, in order."
    )
    status = FSMField(max_length=12, choices=Status.choices, default=Status.QUEUED, protected=True)
    needs_person = models.BooleanField(default=False)
    instruction = models.CharField(max_length=12, choices=Instruction, blank=True)
    reference = models.CharField(max_length=255, blank=True, db_index=True)
    seen = models.JSONField(default=dict, help_text="What the provider showed at the last look.")
    error_code = models.CharField(max_length=60, blank=True)
    error_message = models.TextField(blank=True)
    sends = models.PositiveIntegerField(default=0)
    tries = models.PositiveIntegerField(default=0, help_text="Turns spent in this status; it sets the back-off.")
    created_at = models.DateTimeField(default=timezone.now)
    first_sent_at = models.DateTimeField(null=True)
    last_sent_at = models.DateTimeField(null=True)
    looked_at = models.DateTimeField(null=True)
    verified_at = models.DateTimeField(null=True)

    # What one turn remembers. It is trusted while the subject's journal ends at position `known_at`.
    subject_row: Any = None
    fellows: Sequence["Operation"] = ()  # all the operations of its subject, itself among them
    known_at: int | None = None

    objects = OperationQuerySet.as_manager()
    history = HistoricalRecords(
        excluded_fields=[*WORK_FIELDS, "params", "tries", "looked_at"], history_manager=BusyHistory
    )

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["kind", "due_at"], condition=Q(due_at__isnull=False), name="due_by_kind")]
        constraints = [
            models.UniqueConstraint(
                fields=["turn"], condition=Q(status="unknown") & ~Q(turn=""), name="one_unanswered_write_per_turn"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.uid}"

    @classmethod
    def of_subject(cls, subject: str) -> list["Operation"]:
        return plain_sql.instances(cls, "subject = %s ORDER BY id", subject)

    @staticmethod
    def any_of(subject: str) -> bool:
        return bool(plain_sql.rows("SELECT 1 FROM consent_operation WHERE subject = %s LIMIT 1", subject))

    @classmethod
    def in_turn(cls, turn: str) -> list["Operation"]:
        return plain_sql.instances(cls, "turn = %s ORDER BY id", turn)

    def fixed(self) -> list[Any]:
        """What is to be sent. The entry that queues it holds a hash of this."""
        return [self.subject, self.params, self.turn, instant(self.created_at)]

    def receipt(self) -> dict[str, Any]:
        times = {name: instant(getattr(self, name)) for name in ("first_sent_at", "last_sent_at", "verified_at")}
        return {"seen": self.seen, "sends": self.sends, "instruction": str(self.instruction), **times}

    def recorded(self) -> dict[str, Any]:
        """The part of the row that each of its journal entries repeats, and that `journal verify` compares."""
        return {
            "operation": str(self.uid), "kind": self.kind, "approval": self.approval_id, "status": str(self.status),
            "reference": self.reference, "amount_minor": self.amount_minor, "currency": self.currency,
            "code": self.error_code, "needs_person": self.needs_person, "receipt": hashing.digest(self.receipt()),
        }  # fmt: skip

    @property
    def key(self) -> str:
        """The idempotency key. It is the same for every attempt, for ever."""
        return f"refund-desk-{self.uid}"

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN

    @property
    def is_live(self) -> bool:
        """It has given, or may yet give, its value."""
        return self.status not in (self.Status.FAILED, self.Status.CANCELLED)

    @transition(status, source=[Status.QUEUED, Status.UNKNOWN], target=Status.UNKNOWN)
    def leave(self) -> None:
        """Committed before the call, so that a crash finds it unknown and looks for it."""
        self._begin(Operation.Status.UNKNOWN)

    @transition(status, source=Status.UNKNOWN, target=Status.QUEUED)
    def wait_again(self, code: str, message: str) -> None:
        """The provider asked us to wait, and did nothing."""
        self._begin(Operation.Status.QUEUED, code, message)

    @transition(status, source=Status.UNKNOWN, target=Status.QUEUED)
    def hold(self, code: str, message: str) -> None:
        """The provider turned our account away at the door, so this attempt does not count."""
        self._begin(Operation.Status.QUEUED, code, message)
        self.sends -= 1
        if not self.sends:
            self.first_sent_at = self.last_sent_at = None

    @transition(status, source=Status.UNKNOWN, target=Status.ACCEPTED)
    def accept(self, reference: str) -> None:
        self._begin(Operation.Status.ACCEPTED)
        self.reference = reference

    @transition(status, source=Status.UNKNOWN, target=Status.FAILED)
    def fail(self, code: str, message: str) -> None:
        self._begin(Operation.Status.FAILED, code, message)

    @transition(status, source=Status.QUEUED, target=Status.CANCELLED)
    def drop(self, code: str = "", message: str = "") -> None:
        self._begin(Operation.Status.CANCELLED, code, message)

    @transition(status, source=[Status.UNKNOWN, Status.FAILED], target=Status.CANCELLED)
    def settle_by_hand(self, code: str, message: str) -> None:
        self._begin(Operation.Status.CANCELLED, code, message)

    @transition(
        status,
        source="*",
        target=RETURN_VALUE(Status.ACCEPTED, Status.VERIFIED, Status.FAILED, Status.MISMATCH, Status.CANCELLED),
    )
    def observe(self, status: str, code: str, message: str) -> str:
        """The provider's word counts in any status, but never leads to one from which it would be sent."""
        self._begin(status, code, message)
        return status

    def _begin(self, status: str, code: str = "", message: str = "") -> None:
        if status != self.status:
            self.tries, self.needs_person, self.instruction = 0, False, ""
        self.error_code, self.error_message = code, message
