"""Carrying one approved write to a verified end, exactly once.

Commit the intent, call with no transaction open, commit the result. A lost answer is settled by looking.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from consent import journal, plain_sql
from consent.actors import Actor
from consent.gate.handlers import (
    AccountRefused,
    NoAnswer,
    NotNow,
    Observation,
    Rejected,
    Stop,
    handler_for,
    kinds_that_give_value,
)
from consent.jobs import incidents, worker
from consent.models import Installation, Operation
from consent.models.base import is_from_the_future

Status = Operation.Status
SENDER, VERIFIER = Actor.component("sender"), Actor.component("verifier")

# Seconds between turns. When a schedule runs out a person is called, and looking goes on at its last step.
UNANSWERED = (1, 2, 4, 8, 15, 30, 60, 120, 300, 600, 1800, 3600)
PENDING = (1, 2, 4, 8, 15, 30, 60, 300, 900, 3600, *[6 * 3600] * 40)
UNCHECKED = (1, 2, 4, 8, 15, 30, 60, 120, 300)
SCHEDULES = {Status.QUEUED: UNCHECKED, Status.UNKNOWN: UNANSWERED, Status.ACCEPTED: PENDING}
THROTTLED = "throttled", "The provider asks us to slow down."
THROTTLED_SENDS = 30
UNAVAILABLE = "provider_unavailable"
WHILE_PAUSED = timedelta(minutes=1)
# What the journal keeps of a provider's record. Never all of it: a gift card's code is there too.
SHOWN = ("status", "amount", "currency", "created_at", "balance_transaction", "failure_balance_transaction")


class _Overtaken(Exception):
    """A person changed the operation while this worker was reading."""


def advance(operation: Operation) -> timedelta | None:
    """One turn of work on a leased operation. Returns when the next is due."""
    try:
        return _take_turn(operation)
    except _Overtaken:
        return timedelta(0)


def _take_turn(operation: Operation) -> timedelta | None:
    try:
        if operation.status == Status.QUEUED:
            return _start(operation)
        if operation.status == Status.UNKNOWN:
            return _recover(operation)
        return _verify(operation)
    except NotNow as pause:
        return max(pause.wait, _try_later(operation, *THROTTLED))
    except NoAnswer as error:
        return _try_later(operation, UNAVAILABLE, str(error))


def _start(operation: Operation) -> timedelta | None:
    if not has_turn(operation):
        return None  # poked when the one ahead is answered
    if _is_paused(operation):
        return WHILE_PAUSED
    if wait := incidents.wait_before_trying(*_account(operation)):
        return wait
    try:
        already_there = _check(operation)
    except Stop as stop:
        with changing(operation, SENDER, "operation.stopped"):
            operation.drop(stop.code, stop.message)
        return None
    return _adopt(operation, already_there) if already_there else _send(operation)


def _check(operation: Operation) -> Observation | None:
    operation.subject_row, operation.fellows = None, ()  # nothing that was read earlier will do
    return handler_for(operation).check(operation)


def _send(operation: Operation) -> timedelta | None:
    unanswered_before = operation.status == Status.UNKNOWN
    if _is_paused(operation):
        return WHILE_PAUSED
    with changing(operation, SENDER, "operation.sent"):
        operation.leave()
        operation.sends += 1
        operation.instruction = ""
        operation.last_sent_at = timezone.now()
        if not unanswered_before:
            operation.first_sent_at = operation.last_sent_at
    try:
        reference = handler_for(operation).send(operation)
    except NoAnswer as error:
        return _try_later(operation, "outcome_unknown", str(error))
    except NotNow as pause:
        if unanswered_before:
            raise
        with changing(operation, SENDER, "operation.throttled"):
            operation.wait_again(*THROTTLED)
            operation.needs_person = operation.sends >= THROTTLED_SENDS
        return timedelta(hours=1) if operation.needs_person else max(pause.wait, timedelta(seconds=operation.sends))
    except Rejected as rejection:
        if isinstance(rejection, AccountRefused) and handler_for(operation).pausable and not unanswered_before:
            return _hold(operation, rejection)
        return _note_rejection(operation, rejection, unanswered_before)
    with changing(operation, SENDER, "operation.accepted"):
        operation.accept(reference)
    incidents.succeeded(*_account(operation))
    return _verify(operation)


def _account(operation: Operation) -> tuple[str, str]:
    """A key can have the right to one kind of write and lack another."""
    return handler_for(operation).system, operation.kind


def _hold(operation: Operation, rejection: Rejected) -> timedelta:
    """Nothing is wrong with this write, so it keeps its approval and waits with the others."""
    with changing(operation, SENDER, "operation.held"):
        operation.hold(rejection.code, rejection.message)
    cause = f"{rejection.message} Its payouts are held, still approved, until that is mended."
    return incidents.failed(*_account(operation), cause, is_certain=True)


def _note_rejection(operation: Operation, rejection: Rejected, unanswered_before: bool) -> timedelta | None:
    if unanswered_before:
        observation = handler_for(operation).look(operation)
        if observation.status:
            return _adopt(operation, observation)
        if not (rejection.final and _may_repeat(operation)):
            return _try_later(operation, rejection.code, rejection.message, observation)
    with changing(operation, SENDER, "operation.refused"):
        operation.fail(rejection.code, rejection.message)
    return None


def _recover(operation: Operation) -> timedelta | None:
    handler = handler_for(operation)
    observation = handler.look(operation)
    if observation.status:
        return _adopt(operation, observation)
    if operation.instruction == Operation.Instruction.GIVE_UP:
        with changing(operation, VERIFIER, "operation.given_up"):
            operation.fail("not_sent", "The provider has no record of it, and a person gave it up.")
        return None
    if operation.instruction != Operation.Instruction.SEND_AGAIN:
        cannot_tell_when = handler.settling_time and is_from_the_future(operation.last_sent_at or operation.created_at)
        if operation.needs_person or cannot_tell_when or not _may_repeat(operation):
            message = "The provider shows no record of it, and it is not sent again without a person."
            return _call_person(operation, "outcome_unknown", message, observation)
        if handler.settling_time and (left := _settles_at(operation) - timezone.now()) > timedelta(0):
            return left
    try:
        already_there = _check(operation)
    except Stop as stop:
        return _call_person(operation, stop.code, f"{stop.message} It was not sent again.", observation)
    return _adopt(operation, already_there) if already_there else _send(operation)


def _verify(operation: Operation) -> timedelta | None:
    if not operation.sends and not operation.reference and not handler_for(operation).gives_value:
        return None
    observation = handler_for(operation).look(operation)
    if observation.status:
        return _adopt(operation, observation)
    if operation.status == Status.ACCEPTED:
        return _try_later(operation, "not_listed", "The provider accepted it but does not show it.", observation)
    if operation.status == Status.VERIFIED:
        return _adopt(
            operation, Observation(Status.MISMATCH, code="vanished", message="The provider no longer shows it.")
        )
    return None


def _adopt(operation: Operation, observation: Observation) -> timedelta | None:
    """Take the provider's word for it."""
    status, code, message = observation.status or operation.status, observation.code, observation.message
    if not operation.is_live and not operation.reference and status != Status.FAILED:
        status, code, message = Status.MISMATCH, "paid_late", "The provider made it after it was recorded as unsent."
    with changing(operation, VERIFIER, f"operation.{status}"):
        operation.observe(status, code, message)
        operation.reference = observation.reference or operation.reference
        operation.seen, operation.looked_at = observation.seen, timezone.now()
        if status == Status.VERIFIED:
            operation.verified_at = operation.verified_at or operation.looked_at
        return _spend_turn(operation) if operation.is_open else None


def _try_later(operation: Operation, code: str, message: str, observation: Observation | None = None) -> timedelta:
    with changing(operation, VERIFIER, "operation.unsettled"):
        if operation.is_open:  # a failed look must not hide why a finished one ended
            operation.error_code, operation.error_message = code, message
        if observation:
            operation.seen, operation.looked_at = observation.seen, timezone.now()
        return _spend_turn(operation)


def _call_person(operation: Operation, code: str, message: str, observation: Observation) -> timedelta:
    with changing(operation, VERIFIER, "operation.needs_person"):
        if not operation.needs_person or operation.instruction:
            operation.error_code, operation.error_message = code, message
        operation.needs_person, operation.instruction = True, ""
        operation.seen, operation.looked_at = observation.seen, timezone.now()
        return _spend_turn(operation)


def _spend_turn(operation: Operation) -> timedelta:
    schedule: Sequence[int] = SCHEDULES.get(Status(operation.status), UNANSWERED)
    if operation.error_code == "not_listed":  # unlike a slow bank, this should never last
        schedule = UNANSWERED
    operation.tries += 1
    if operation.is_open and operation.tries >= len(schedule):
        operation.needs_person = True
    return timedelta(seconds=schedule[min(operation.tries, len(schedule)) - 1])


def _settles_at(operation: Operation) -> datetime:
    return (operation.last_sent_at or operation.created_at) + handler_for(operation).settling_time


def _may_repeat(operation: Operation) -> bool:
    window, first = handler_for(operation).safe_for, operation.first_sent_at or operation.created_at
    return window is None or (timezone.now() < first + window and not is_from_the_future(first))


def _is_paused(operation: Operation) -> bool:
    return handler_for(operation).pausable and Installation.is_paused()


def has_turn(operation: Operation) -> bool:
    return not operation.turn or _next_in(operation.turn) == operation.pk


def _next_in(turn: str) -> int | None:
    in_turn = plain_sql.rows("SELECT id, kind, status FROM consent_operation WHERE turn = %s", turn)
    return min((pk for pk, kind, status in in_turn if _holds_up_others(kind, status)), default=None)


def _holds_up_others(kind: str, status: str) -> bool:
    """Until it is answered. A write that later ones depend on does so until it is verified."""
    return status in Operation.OPEN and not (status == Status.ACCEPTED and kind in kinds_that_give_value())


def _wake_next(turn: str) -> None:
    if turn and (following := _next_in(turn)):
        untried = Operation.objects.filter(pk=following, status=Status.QUEUED, sends=0, tries=0)
        untried.update(due_at=timezone.now(), poked=True)


def _visible(operation: Operation) -> tuple[object, ...]:
    return (
        operation.status, operation.needs_person, operation.instruction, operation.reference, operation.seen,
        operation.error_code, operation.error_message, operation.sends,
    )  # fmt: skip


@contextmanager
def changing(operation: Operation, actor: Actor, action: str) -> Iterator[None]:
    """Commit a change to the operation together with its journal entry and its subject's new state."""
    handler = handler_for(operation)
    with transaction.atomic(), journal.together(operation.subject):
        subject = handler.lock(operation)  # every change of an operation holds this lock
        position = journal.head(operation.subject).position
        _catch_up(operation, position)
        before, held_up_others = _visible(operation), _holds_up_others(operation.kind, operation.status)
        yield
        if _visible(operation) == before:
            Operation.objects.filter(pk=operation.pk).update(tries=operation.tries, looked_at=operation.looked_at)
            return
        _record(operation, actor, action)
        handler.follow(operation, subject, actor)
        if held_up_others and not _holds_up_others(operation.kind, operation.status):
            _wake_next(operation.turn)
        end = journal.head(operation.subject).position
    # Any other entry was made through another copy of some row, which leaves ours behind.
    own_entries = 2 if subject.last_entry == end else 1
    if end == position + own_entries:
        operation.known_at = end


def _catch_up(operation: Operation, position: int) -> None:
    """Make sure, under the subject's lock, that this worker may still change the operation as it knows it."""
    known_at, operation.known_at = operation.known_at, None  # until this change is committed
    has_words = any(each.error_message for each in operation.fellows)  # an erasure may change those with no entry
    if operation.fellows and known_at == position and not has_words:
        worker.keep_lease()
        return
    fellows = Operation.of_subject(operation.subject)
    stored = fellows[place := fellows.index(operation)]
    worker.confirm_lease(stored)
    if _visible(stored) != _visible(operation):
        raise _Overtaken
    fellows[place], operation.fellows, operation.starts = operation, fellows, stored.starts
    operation.save_only_changes(stored)


def _record(operation: Operation, actor: Actor, action: str) -> None:
    journal.save_as(operation, actor, action)
    journal.record(
        operation.subject,
        actor,
        action,
        **operation.recorded(),
        tender=handler_for(operation).tender(operation),
        shown={name: operation.seen[name] for name in SHOWN if operation.seen.get(name) not in (None, "")},
        private={"message": operation.error_message},
    )


def cancel_unsent(subject: str, actor: Actor) -> None:
    """Drop the writes that wait for their turn and have not left. Call it holding the subject's lock."""
    for operation in Operation.objects.filter(subject=subject, status=Status.QUEUED).exclude(turn="").order_by("-pk"):
        operation.drop()
        _record(operation, actor, "operation.dropped")
        _wake_next(operation.turn)


def adopt_if_made(operation: Operation) -> None:
    """Only look. After a restore, a write that this database takes for unsent may have been made."""
    observation = handler_for(operation).look(operation)
    if observation.status:
        with suppress(_Overtaken):
            _adopt(operation, observation)
        if operation.is_open:
            operation.poke()
