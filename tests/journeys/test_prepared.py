from datetime import timedelta
from uuid import UUID

import pytest
from django.db import connection, transaction
from django.utils import timezone

from consent import journal, prepared, statements
from consent.actors import Actor
from refunds import cases
from refunds.models import Refund
from tests.support.desk import at_once


def columns(rows):
    return [[getattr(row, field.attname) for field in row._meta.concrete_fields] for row in rows]


def test_a_prepared_query_answers_as_the_orm_does_on_every_call_and_in_every_thread(desk):
    first, second = (desk.request(desk.sell()) for _ in range(2))

    def build(one, other, before):
        return Refund.objects.filter(pk__in=[one, other], received_at__lt=before).select_related("order").order_by("pk")

    query, later = prepared.select(build), timezone.now() + timedelta(seconds=1)
    earlier = Refund.objects.get(pk=second).received_at
    for values, count in [((first, second, later), 2), ((first, second, earlier), 1), ((second, second, earlier), 0)]:
        expected = list(build(*values))
        assert len(expected) == count
        for rows in (query(*values), *at_once(*[lambda values=values: query(*values)] * 2)):
            assert columns(rows) == columns(expected)
            assert columns(row.order for row in rows) == columns(row.order for row in expected)


def test_a_prepared_update_counts_its_rows_and_is_seen_by_the_next_read(desk):
    case, other = (desk.request(desk.sell()) for _ in range(2))
    due = prepared.select(lambda pk: Refund.objects.filter(pk=pk).values_list("due_at", flat=True))
    plan = prepared.update(lambda pk, at: (Refund.objects.filter(pk=pk, due_at=None), {"due_at": at}))
    at = timezone.now()
    assert due(case) == [None]
    assert [plan(case, at), plan(case, at + timedelta(days=1))] == [1, 0]
    assert (due(case), due(other)) == ([at], [None])


def test_a_prepared_lock_needs_a_transaction_each_time(desk):
    case = desk.request(desk.sell())
    lock = prepared.select(lambda pk: Refund.objects.select_for_update().filter(pk=pk))
    with transaction.atomic():
        assert len(lock(case)) == 1
    with pytest.raises(transaction.TransactionManagementError):
        lock(case)


def test_a_prepared_query_outlives_its_connection(desk):
    case = desk.request(desk.sell())
    state = prepared.select(lambda pk: Refund.objects.filter(pk=pk).values_list("state", flat=True))
    assert [state(case) for _ in range(3)] == [["validated"]] * 3
    connection.close()
    assert state(case) == ["validated"]


def test_json_that_is_changed_in_place_is_saved_and_history_holds_the_stored_row(desk):
    case, person = UUID(desk.request(desk.sell())), desk.person("lead")
    with cases.locked(case) as refund:
        refund.snapshot_data["order"]["test"] = 0  # equal to False, but not the same
        refund.evidence.append("photo")
        refund.owner = person
        cases.commit(refund, Actor.person(person), "refund.assigned")
    stored = Refund.objects.get(pk=case)
    assert (repr(stored.snapshot_data["order"]["test"]), stored.evidence) == ("0", ["photo"])
    last = stored.history.latest()
    kept = [field.attname for field in last.tracked_fields]
    assert [getattr(last, name) for name in kept] == [getattr(stored, name) for name in kept]
    assert (last.history_user, last.history_type) == (person, "~")
    assert last.history_change_reason == "refund.assigned by lead"
    assert abs(last.history_date - timezone.now()) < timedelta(minutes=10)


def test_an_entry_that_is_rolled_back_leaves_no_gap_in_its_chain(transactional_db):
    def write(chain, action):
        journal.record(chain, Actor.operator(), action)

    with transaction.atomic():
        write("one", "first")
        with transaction.atomic():
            write("one", "undone")
            transaction.set_rollback(True)
        write("one", "second")
        write("other", "elsewhere")
        write("one", "third")
    entries = list(journal.entries("one"))
    assert [(each.position, each.action) for each in entries] == [(1, "first"), (2, "second"), (3, "third")]
    assert [each.previous_hash for each in entries] == ["", *(each.hash for each in entries[:-1])]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no server to keep a plan")
@pytest.mark.each_database
@pytest.mark.parametrize("switched_on", [True, False])
def test_the_server_keeps_only_our_statements_and_none_when_told(transactional_db, settings, switched_on):
    settings.PREPARED_STATEMENTS = switched_on
    connection.close()
    query = prepared.select(lambda number: Refund.objects.filter(order_number=number).values_list("pk"))
    for _ in range(3):
        assert query("1") == list(Refund.objects.filter(ticket_id="a private value")) == []
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement FROM pg_prepared_statements")
        assert ["order_number" in sql for (sql,) in cursor.fetchall()] == [True] * switched_on
    assert "a private value" not in repr(vars(connection.connection._prepared))


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no server to keep a plan")
def test_a_plan_for_a_small_table_is_not_kept_once_it_has_grown(transactional_db):
    connection.close()
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE TEMPORARY TABLE growing AS SELECT 1 AS id; CREATE INDEX ON growing (id); ANALYZE growing"
        )

        def plan_after(runs):
            for _ in range(runs):
                assert statements.execute(connection, "SELECT id FROM growing WHERE id = %s", [1]).rows == [(1,)]
            cursor.execute("SELECT name FROM pg_prepared_statements")
            cursor.execute(f"EXPLAIN EXECUTE {cursor.fetchone()[0]}(1)")
            return cursor.fetchone()[0]

        assert "Seq Scan" in plan_after(20)
        cursor.execute("INSERT INTO growing SELECT generate_series(2, 20000)")
        assert "Seq Scan" in plan_after(1)
        assert "Index" in plan_after(120)
    connection.close()
