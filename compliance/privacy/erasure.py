"""Carrying an erasure to its end: what is free goes at once, and the rest when its hold ends."""

from collections import Counter
from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from compliance.models.privacy import PrivacyRequest
from compliance.privacy import holdings, holds, mentions, requests, scrubbing, wiping
from compliance.privacy.holdings import Holdings
from compliance.privacy.identity import Identity
from consent import journal
from consent.actors import Actor
from consent.errors import Refusal
from refunds.cases import alerts, erasure_marks
from refunds.decisions import editing
from refunds.models.states import UNDECIDED

Status = PrivacyRequest.Status
ERASER = Actor.component("erasure")
LOOK_AGAIN, REMIND_BEFORE = timedelta(minutes=5), timedelta(days=7)


@transaction.atomic
def ask(
    who: Identity, actor: Actor, *, asked_on: date | None = None, reference: str = "", withdraw: bool = False
) -> PrivacyRequest:
    """Enter the request. Should the caller not get to `carry_out`, a worker does. A repeat keeps the first clock."""
    requests.require_right(actor)
    waiting = PrivacyRequest.objects.select_for_update().filter(status__in=[Status.WORKING, Status.HELD])
    request = next((each for each in waiting if who.has(*each.identifiers)), None)
    if request is None:
        due_at = timezone.now() + LOOK_AGAIN
        request = requests.enter(PrivacyRequest.Kind.ERASURE, actor, asked_on, reference, due_at=due_at)
    request.identifiers, request.status = sorted({*request.identifiers, *who.identifiers}), Status.WORKING
    request.save()
    found = holdings.find(who) if withdraw else Holdings()
    for case in scrubbing.lock(found).cases:
        if case.state in UNDECIDED and case.subject not in found.mixed:
            # The right to erase is what allows this, so the right to change a case is not asked for.
            editing.withdraw(refund_id=case.pk, actor=Actor(actor.kind, actor.name))
    return request


@transaction.atomic
def cancel(request_id: int, actor: Actor) -> None:
    requests.require_right(actor)
    request = PrivacyRequest.objects.select_for_update().get(pk=request_id)
    if request.status != Status.HELD:
        raise Refusal("wrong_state", "Only an erasure that is on hold can be cancelled.")
    request.status, request.identifiers, request.holds = Status.CANCELLED, [], []
    request.finished_at = timezone.now()
    request.save()
    journal.record(request.subject, actor, "privacy.cancelled")


def carry_out(request: PrivacyRequest) -> timedelta | None:
    """One turn. It may be repeated after a crash at any point."""
    if request.status == Status.WORKING or (request.status == Status.HELD and not holds.still_stand(request.holds)):
        _erase(request.pk, Identity(frozenset(request.identifiers)))
        request.refresh_from_db()
    if request.status == Status.WIPING:
        _wipe(request)
    if request.is_open:
        _remind(request)
    return LOOK_AGAIN if request.is_open else None


def _erase(request_id: int, who: Identity) -> None:
    found, mentioned = holdings.find(who), None
    if not holds.of(found.holdable):
        mentioned = mentions.search(who)
        found = holdings.find(who)  # a request that came during the search is a hold, not a mention
    with transaction.atomic():
        request = PrivacyRequest.objects.select_for_update().get(pk=request_id)
        if request.status not in (Status.WORKING, Status.HELD) or set(request.identifiers) != who.identifiers:
            return
        found = scrubbing.lock(found)
        held = holds.of(found.holdable)
        free = holds.free_part(found, held)
        counts = scrubbing.scrub(free, who, ERASER, request=request.pk)
        is_complete = not held and mentioned is not None
        if is_complete:
            erasure_marks.mark(who.identifiers)
            request.identifiers, request.reference = [], who.redact(request.reference)
            request.save()
            counts["mentions in other records"] = mentions.remove(mentioned or [], who, ERASER)
        request.status = Status.WIPING if is_complete else Status.HELD if held else Status.WORKING
        request.holds, request.counts = held, dict(Counter(request.counts) + counts)
        request.subjects = sorted({*request.subjects, *free.subjects})
        request.save()
        action = "privacy.erased" if is_complete else "privacy.held"
        journal.record(request.subject, ERASER, action, counts=dict(+counts), holds=[each["subject"] for each in held])


def _wipe(request: PrivacyRequest) -> None:
    """A long rewrite outlasts the lease, so the result is written without asking for it."""
    unfinished = PrivacyRequest.objects.filter(pk=request.pk, status=Status.WIPING)
    try:
        outcome = wiping.wipe(request.wipe_mark)
    except wiping.Busy as busy:
        outcome = f"The free space is not wiped yet ({str(busy)[:200]}). It is tried again by itself."
        unfinished.update(outcome=outcome, wipe_mark=busy.mark)
    else:
        with transaction.atomic():
            if unfinished.update(status=Status.DONE, outcome=outcome, finished_at=timezone.now()):
                journal.record(request.subject, ERASER, "privacy.completed")
    request.refresh_from_db()


def _remind(request: PrivacyRequest) -> None:
    if not request.reminded and requests.today() >= request.answer_by - REMIND_BEFORE:
        with transaction.atomic():
            PrivacyRequest.objects.filter(pk=request.pk).update(reminded=True)
            alerts.alert(f"{request} is not complete. The customer must be told why by {request.answer_by:%d %b %Y}.")
