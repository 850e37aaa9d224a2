"""A turn keeps its copy of a case between commits, and a batch reads its rows at once. Neither may act on old news."""

from contextlib import suppress
from itertools import count
from uuid import UUID, uuid4

import pytest
from django.db import transaction

from compliance.privacy import erasure, identity
from consent.actors import Actor
from consent.gate import operations
from consent.integrity import verification
from consent.models import JournalEntry, Operation
from gateways import http
from refunds.cases import store
from refunds.decisions import batches, editing
from refunds.models import Refund

BEFORE_THE_SEND, READ_BACK, ALL_CALLS = range(3), 4, range(7)


@pytest.fixture
def at_call(monkeypatch):
    def interrupt(number, action):
        calls = count()
        monkeypatch.setattr(http, "_before_call", [*http._before_call, lambda: next(calls) == number and action()])

    return interrupt


def differences_from_history(row):
    last = row.history.latest()
    return [each.name for each in last.tracked_fields if getattr(last, each.attname) != getattr(row, each.attname)]


@pytest.mark.parametrize("call", ALL_CALLS)
def test_a_change_during_any_call_is_kept_and_shows_in_all_later_history(desk, at_call, call):
    sale = desk.sell()
    case = desk.approved(sale)

    def write_again():
        with store.locked(UUID(case)) as refund:
            refund.unread = "Any news?"
            store.commit(refund, Actor.operator(), "refund.customer_wrote")

    at_call(call, write_again)
    desk.work()
    refund = Refund.objects.get(pk=case)
    assert (sale.paid(), refund.state, refund.unread, refund.desk) == ([5000], "reconciled", "Any news?", "flagged")
    assert [differences_from_history(row) for row in (refund, *refund.operations())] == [[], [], []]
    assert verification.first_break() is None


@pytest.mark.parametrize("call", BEFORE_THE_SEND)
def test_a_withdrawal_during_the_last_check_stops_the_payout(desk, at_call, call):
    sale = desk.sell()
    case, senior = desk.approved(sale), Actor.person(desk.person("senior"))
    at_call(call, lambda: editing.withdraw(refund_id=UUID(case), actor=senior, note="They kept it."))
    desk.work()
    assert (sale.paid(), desk.state(case), verification.first_break()) == ([], "withdrawn", None)


def test_a_payout_that_another_reads_back_first_is_verified_and_written_back_once(desk, at_call):
    sale = desk.sell()
    case = desk.approved(sale)
    at_call(READ_BACK, lambda: operations.adopt_if_made(Operation.objects.get()))
    desk.work()
    verified = JournalEntry.objects.filter(action="operation.verified", data__kind="stripe.refund")
    assert (sale.paid(), desk.state(case), verified.count(), Operation.objects.count()) == ([5000], "reconciled", 1, 2)


@pytest.mark.parametrize("call", [1, READ_BACK])
def test_an_address_that_is_erased_during_a_call_is_not_written_back(desk, at_call, call):
    sale, friend = desk.sell(), "friend@example.org"
    case = desk.approved(sale, message=f"It is broken. {friend} saw it too.")
    at_call(call, lambda: erasure.carry_out(erasure.ask(identity.resolve(friend), Actor.operator())))
    desk.work()
    assert (sale.paid(), desk.state(case), verification.first_break()) == ([5000], "reconciled", None)
    assert [each for each in Refund.history.values_list("message", flat=True) if friend in each] == []


def test_a_save_writes_what_changed_in_place_and_what_was_rolled_back(desk):
    case = UUID(desk.request(desk.sell()))
    with store.locked(case) as refund:
        with suppress(ZeroDivisionError), transaction.atomic():
            refund.ticket_id = "7"
            refund.save()
            raise ZeroDivisionError
        refund.evidence.append("photo")
        refund.save()
    assert Refund.objects.values_list("ticket_id", "evidence").get() == ("7", ["photo"])


def test_rows_that_were_read_at_once_are_read_again_after_a_change(desk):
    ids = [UUID(desk.request(desk.sell())) for _ in range(2)]
    with transaction.atomic():
        rows = store.lock_each(ids, store.lock_orders(ids))
        next(rows)
        editing.withdraw(refund_id=ids[1], actor=Actor.person(desk.person("senior")), note="They kept it.")
        assert next(rows).state == "withdrawn"


def test_a_batch_names_its_approver_in_each_history_and_approves_a_repeated_row_once(desk):
    sales, lead = [desk.sell() for _ in range(4)], desk.person("lead")
    rows = [(case, Refund.objects.get(pk=case).digest) for case in map(desk.request, sales)]
    for shown, told in ((rows[:2], "2 approved"), ([*rows[2:], rows[2]], "1 skipped")):
        batch = batches.confirm(batch_id=uuid4(), person=lead, shown=shown, left_out=[])
        batches.carry_on(batch)
        assert told in str(batches.progress(batch))
    for row in (*Refund.objects.all(), *Operation.objects.all()):
        last, kind = row.history.latest(), "~" if isinstance(row, Refund) else "+"
        assert (differences_from_history(row), last.history_user, last.history_type) == ([], lead, kind)
    desk.work()
    assert ([sale.paid() for sale in sales], verification.first_break()) == ([[5000]] * 4, None)
