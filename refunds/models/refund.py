import uuid
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django_fsm import FSMField, transition
from simple_history.models import HistoricalRecords

from consent import hashing
from consent.models import Approval, Client, Operation
from consent.models.base import WORK_FIELDS, BusyHistory, Subject
from gateways.helpdesks.records import Ticket
from money.fields import WithAmount
from money.remedies import Remedy, traits_of
from policies.models import PolicyVersion
from policies.verdicts import Result
from refunds.calculation.assessment import Assessment
from refunds.calculation.flags import DOUBTS
from refunds.calculation.ledger import Snapshot
from refunds.calculation.phrasebook import ENGLISH
from refunds.models.conversation import Conversation
from refunds.models.order import Order
from refunds.models.states import (
    ASSESSED,
    DECIDABLE,
    ENDED_UNPAID,
    SENT,
    UNDECIDED,
    UNSENT,
    Pile,
    State,
    WaitingFor,
)


class RefundQuerySet(models.QuerySet["Refund"]):
    def update(self, **fields: Any) -> int:
        if not fields.keys() <= {*WORK_FIELDS, "triage_tries", "snapshot_data"}:
            raise TypeError("A refund changes through its transitions, with history and a journal entry.")
        return super().update(**fields)


class Refund(Subject, WithAmount):
    """A case: one request, from intake to its verified end. `refunds.cases.store` is the only place that saves it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    state = FSMField(max_length=20, choices=State.choices, default=State.RECEIVED, protected=True)
    desk = models.CharField("queue", max_length=12, choices=Pile, default=Pile.WORKING)
    salt = models.CharField(max_length=32, default=hashing.new_salt)

    # Whose work it is.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False)
    for_senior = models.BooleanField(default=False, help_text="Undecided, and a lead cannot decide it.")
    waiting_for = models.CharField(max_length=12, choices=WaitingFor, blank=True)
    waiting_until = models.DateTimeField(null=True)

    # What was asked.
    client = models.ForeignKey(Client, models.PROTECT, related_name="refunds", db_index=False)
    idempotency_key = models.CharField(max_length=255)
    request_hash = models.CharField(max_length=64)
    received_at = models.DateTimeField(default=timezone.now, db_index=True)
    requested_at = models.DateTimeField()
    confirmed_at = models.DateTimeField(null=True)
    order_number = models.CharField(max_length=200, blank=True)
    order_lookup = models.CharField(max_length=400, blank=True, db_index=True)
    customer_id = models.CharField(max_length=200, blank=True, db_index=True)
    customer_email = models.CharField(max_length=254, blank=True, db_index=True)
    ticket_id = models.CharField(max_length=200, blank=True, db_index=True)
    conversation = models.ForeignKey(Conversation, models.PROTECT, null=True, related_name="refunds")
    from_ticket = models.BooleanField(default=False, help_text="We read it from the ticket; no client named that.")
    ticket_email = models.CharField(max_length=254, blank=True, help_text="Whose ticket it was when we read it.")
    message = models.TextField(blank=True)
    message_starts = models.JSONField(default=list, help_text="Where each later message begins in `message`.")
    unread = models.TextField(blank=True, help_text="What the customer wrote that triage could not act on.")
    stated = models.JSONField(default=dict, help_text="What the client stated: order, wants, reason, items, amount.")
    as_fraud = models.BooleanField(
        default=False, help_text="The fraud queue asked for it; paying block-lists the card."
    )
    evidence = models.JSONField(default=list)
    goods_back_on = models.DateField(null=True)
    opened = models.BooleanField(null=True)
    exemptions = models.JSONField(default=list, help_text="Why a legal floor does not apply.")

    # What triage made of it.
    order = models.ForeignKey(Order, models.PROTECT, null=True, related_name="refunds")
    policy_version = models.ForeignKey(PolicyVersion, models.PROTECT, db_index=False)
    reading = models.JSONField(default=dict)
    reason = models.CharField(max_length=20, blank=True)
    angry = models.BooleanField(default=False)
    snapshot_data = models.JSONField(null=True)
    assessment_data = models.JSONField(null=True)
    remedy = models.CharField(max_length=20, blank=True)
    verdict = models.CharField(max_length=10, blank=True)
    law = models.CharField(max_length=700, blank=True, help_text="What a legal floor makes due, in words.")
    due_by_law = models.DateField(null=True, db_index=True)
    flags = models.JSONField(default=list)
    reply = models.TextField(blank=True)
    reply_language = models.CharField(max_length=2, blank=True, help_text="That of the template it was drafted from.")
    interim_reply = models.TextField(blank=True)
    instructions = models.TextField(blank=True, help_text="For sending the goods back.")
    question = models.TextField(blank=True)
    drafter = models.CharField(max_length=200, blank=True)
    drafted_by_person = models.BooleanField(default=False)
    basis = models.CharField(max_length=250, blank=True, help_text="Its reader, channel and kind of case.")
    plan_edited = models.BooleanField(default=False)
    reply_edited = models.BooleanField(default=False)
    draft_clean = models.BooleanField(default=False, help_text="It was clean before any person touched it.")
    triage_tries = models.PositiveIntegerField(default=0)

    # What was decided, and what came of it.
    revision = models.PositiveIntegerField(default=0)
    digest = models.CharField(max_length=64, blank=True)
    approval = models.ForeignKey(Approval, models.PROTECT, null=True, related_name="+")
    decision = models.CharField(max_length=400, blank=True)
    awaits_second_person = models.BooleanField(default=False, help_text="It needs two approvals, and has one.")
    decided_at = models.DateTimeField(null=True, db_index=True)
    draft_accepted = models.BooleanField(null=True, help_text="A person committed the draft unchanged.")
    came_back = models.JSONField(default=dict, help_text="Why it is in front of a person again: a code and a message.")
    return_number = models.CharField(max_length=20, blank=True)
    mutation = models.CharField(max_length=100, blank=True)
    error_code = models.CharField(max_length=60, blank=True)
    error_message = models.TextField(blank=True)

    saved_state = ""  # the state when it was locked or last committed

    objects = RefundQuerySet.as_manager()
    # The journal's verdicts and approvals hold the figures; a copy per change would multiply the database's size.
    history = HistoricalRecords(
        history_manager=BusyHistory,
        excluded_fields=[*WORK_FIELDS, "salt", "snapshot_data", "assessment_data", "reading", "triage_tries"],
        no_db_index=[
            "received_at",
            "customer_id",
            "customer_email",
            "ticket_id",
            "due_by_law",
            "owner",
            "decided_at",
        ],
    )

    class Meta:
        indexes = [
            models.Index(fields=["desk", "received_at"]),
            models.Index(fields=["state", "received_at"]),
            models.Index(fields=["client", "received_at"]),
            # The home page and the count of requests read these alone, and never the wide rows.
            models.Index(fields=["desk", "currency", "amount_minor"]),
            models.Index(fields=["requested_at", "reason", "decided_at"]),
            models.Index(fields=["owner", "desk"], condition=Q(owner__isnull=False), name="refunds_by_owner"),
            models.Index(fields=["received_at"], condition=Q(for_senior=True), name="refunds_for_a_senior"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["idempotency_key", "client"], name="one_request_per_key"),
            models.CheckConstraint(
                condition=~Q(state__in=[*UNSENT, *SENT, State.DENIED]) | Q(approval__isnull=False),
                name="decided_states_have_an_approval",
            ),
        ]

    def __str__(self) -> str:
        return f"Request for order {self.order_number}" if self.order_number else "Request without an order"

    def save(self, **options: Any) -> None:
        if self.state not in DECIDABLE:
            self.stop_waiting()
            self.awaits_second_person = False
        is_plain_denial = self.remedy == Remedy.DENY and not self.flags
        is_allowed = self.verdict == Result.PASS and DOUBTS.issuperset(self.flags)
        takes_a_senior = self.awaits_second_person or not (is_allowed or is_plain_denial)
        self.for_senior = self.state in ASSESSED and takes_a_senior and not self.waiting_for
        super().save(**options)

    @property
    def snapshot(self) -> Snapshot | None:
        return Snapshot.model_validate(self.snapshot_data) if self.snapshot_data else None

    @property
    def assessment(self) -> Assessment | None:
        return Assessment.model_validate(self.assessment_data) if self.assessment_data else None

    @property
    def customer_messages(self) -> tuple[str, ...]:
        places = pairwise([0, *self.message_starts, len(self.message)])
        return tuple(text for start, end in places if (text := self.message[start:end].strip()))

    def add_customer_message(self, text: str) -> None:
        if self.message:
            self.message_starts = [*self.message_starts, len(self.message)]
        self.message = "\n\n".join(filter(None, [self.message, text]))

    @property
    def language(self) -> str:
        """The customer's, as stated or read."""
        return str(self.stated.get("language") or self.reading.get("language", ""))

    @property
    def language_of_replies(self) -> str:
        """A case that was drafted before replies had languages keeps its wording."""
        return ENGLISH if self.reply and not self.reply_language else self.language

    @property
    def is_cash(self) -> bool:
        return traits_of(self.remedy).is_cash

    @property
    def is_gift(self) -> bool:
        return bool(self.snapshot_data and self.snapshot_data.get("gift"))

    @property
    def is_in_our_words(self) -> bool:
        """A fraud review or an unpaid promise opened it, and no customer wrote its message."""
        return self.as_fraud or "promise" in self.stated

    @property
    def is_unconfirmed(self) -> bool:
        """Anyone can type an order's number into the withdrawal form."""
        return self.stated.get("page") == "withdrawal" and self.confirmed_at is None

    @property
    def is_clean(self) -> bool:
        return bool(self.state == State.VALIDATED and self.verdict == Result.PASS and not self.flags)

    @property
    def is_routine(self) -> bool:
        """Clean, but for doubts about the reading. A lead approves it, with no note."""
        return bool(self.state == State.VALIDATED and self.verdict == Result.PASS and DOUBTS.issuperset(self.flags))

    @property
    def corrections(self) -> dict[str, Any]:
        """What people have put right: `wants`, `reason` or `items`."""
        return dict(self.stated.get("corrected", {}))

    @property
    def as_corrected(self) -> dict[str, Any]:
        return {**self.stated, **self.corrections}

    def correct(self, corrections: Mapping[str, Any], person: str) -> None:
        """They replace any earlier ones. How the request stood before the first is kept, to judge them by."""
        first: dict[str, Any] = {"had_a_right": self.touches_the_law, "doubted": []}
        for name, unknown in (("wants", "none"), ("reason", "unstated")):
            first[name] = self.stated.get(name, self.reading.get(name, unknown))
            if first[name] in (unknown, "other") or (
                name not in self.stated and name in self.reading.get("doubts", {})
            ):
                first["doubted"].append(name)
        self.stated = {"first": first, **self.stated, "corrected": dict(corrections)}
        self.reason, self.plan_edited = corrections.get("reason", self.reason), False
        self.mark_drafted_by(person)

    def forget_corrections(self) -> None:
        """A new word from the customer outranks them."""
        self.stated = {name: value for name, value in self.stated.items() if name not in ("first", "corrected")}

    @property
    def needs_offers(self) -> bool:
        """Today's prices and variants take another call to the shop."""
        wants = self.as_corrected.get("wants", self.reading.get("wants"))
        return self.reason == "price_adjustment" or wants == "exchange"

    @property
    def touches_the_law(self) -> bool:
        """Also if a correction has taken the right away."""
        assessment = self.assessment
        had_a_right = self.stated.get("first", {}).get("had_a_right")
        return bool(self.exemptions or had_a_right or (assessment and assessment.verdict.right))

    @property
    def reply_address(self) -> str:
        """The shop's record goes before the client's word. Of a gift, the buyer hears nothing."""
        return (self.order.buyer_email if self.order and not self.is_gift else "") or self.customer_email

    @property
    def is_answered_by_email(self) -> bool:
        """Without a ticket, that is. Whoever used the customer's page has no other way to hear from us."""
        return bool(settings.EMAIL_REPLIES) or "page" in self.stated

    def belongs_on(self, ticket: Ticket) -> bool:
        """Is it this customer's ticket? A client can name any ticket, and an agent can give one to someone else."""
        if self.from_ticket and self.ticket_email in ("", ticket.customer.email):
            return True
        return bool(ticket.customer.email) and ticket.customer.email == self.reply_address

    def has_sent(self) -> bool:
        """Something that it was approved for may have happened."""
        return any(each.sends and each.is_live for each in self.operations() if each.turn)

    @classmethod
    def ever_about(cls, order_keys: set[str]) -> Q:
        """A case is still found by an order number that was corrected."""
        return Q(pk__in=cls.history.filter(order_lookup__in=order_keys).order_by().values("id"))

    def mark_drafted_by(self, person: str) -> None:
        self.drafter, self.drafted_by_person = person, True

    def stop_waiting(self) -> None:
        self.waiting_for, self.waiting_until = "", None

    def operations(self) -> list[Operation]:
        return Operation.of_subject(self.subject)

    @transition(state, source=UNDECIDED, target=State.RECEIVED)
    def receive_again(self) -> None: ...

    @transition(state, source=UNDECIDED, target=State.NEEDS_INFO)
    def ask_for_info(self) -> None: ...

    @transition(state, source=UNDECIDED, target=State.PROPOSED)
    def propose(self) -> None: ...

    @transition(state, source=State.PROPOSED, target=State.VALIDATED)
    def validate(self) -> None: ...

    @transition(state, source=State.VALIDATED, target=State.APPROVED)
    def approve(self, approval: Approval) -> None:
        self.approval = approval

    @transition(state, source=State.VALIDATED, target=State.AWAITING_GOODS)
    def await_goods(self, approval: Approval) -> None:
        self.approval = approval

    @transition(state, source=State.AWAITING_GOODS, target=State.APPROVED)
    def release(self) -> None:
        self.came_back = {}

    @transition(state, source=DECIDABLE, target=State.DENIED)
    def deny(self, approval: Approval) -> None:
        self.approval = approval

    @transition(state, source=[*UNSENT, State.FAILED, State.DENIED], target=State.PROPOSED)
    def return_to_person(self, code: str, message: str) -> None:
        self._undecide(code, message)

    @transition(state, source=ENDED_UNPAID, target=State.PROPOSED)
    def revive(self, code: str, message: str) -> None:
        """Something came from the customer that the ending did not reckon with."""
        self._undecide(code, message)

    def _undecide(self, code: str, message: str) -> None:
        self.approval, self.decision, self.decided_at, self.digest = None, "", None, ""
        self.came_back = {"code": code, "message": message}
        self.error_code, self.error_message = code, message

    @transition(state, source=[State.APPROVED, *SENT], target=State.SUBMITTED)
    def submit(self) -> None: ...

    @transition(state, source=State.SUBMITTED, target=State.APPROVED)
    def hold(self, code: str, message: str) -> None:
        """The provider turned our account away, so nothing has been sent after all."""
        self.error_code, self.error_message = code, message

    @transition(state, source=SENT, target=State.RECONCILED)
    def reconcile(self) -> None: ...

    @transition(state, source=SENT, target=State.FAILED)
    def fail(self) -> None: ...

    @transition(state, source=SENT, target=State.MISMATCH)
    def mismatch(self) -> None: ...

    @transition(state, source=[*UNDECIDED, *UNSENT], target=State.WITHDRAWN)
    def withdraw(self) -> None: ...

    @transition(state, source=[*UNDECIDED, *UNSENT, State.FAILED, State.MISMATCH, State.DENIED], target=State.CLOSED)
    def close(self) -> None: ...
