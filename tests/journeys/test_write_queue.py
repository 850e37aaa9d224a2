import fcntl
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from datetime import timedelta
from functools import partial

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from consent import journal, shared_commits
from consent.actors import Actor
from consent.jobs.leases import Lease
from consent.models import JournalEntry, Routine
from refunds.intake import requests
from tests.support.desk import at_once
from tests.support.installation import eventually

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL queues its writers itself")


def test_a_write_waits_for_the_lock_until_its_time_is_up_and_a_read_does_not(transactional_db, monkeypatch):
    with closing(sqlite3.connect(connection.settings_dict["NAME"], check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.01)
        with pytest.raises(OperationalError, match="database is locked"):
            Routine.objects.create(name="hasty")
        monkeypatch.undo()
        assert Routine.objects.count() == 0
        leaving = threading.Timer(0.1, other.rollback)
        leaving.start()
        Routine.objects.create(name="patient")
        leaving.join()
    assert [each.name for each in Routine.objects.all()] == ["patient"]


@pytest.mark.parametrize(
    "write",
    [lambda: Routine.objects.update(starts=1), lambda: Lease(Routine, "later").claim(starts_below=1)],
    ids=["orm", "plain"],
)
def test_a_write_does_not_overtake_one_that_is_in_line(transactional_db, write):
    Routine.objects.create(name="later", due_at=timezone.now())
    with open(f"{connection.settings_dict['NAME']}-queue", "ab") as line, ThreadPoolExecutor() as pool:
        fcntl.flock(line, fcntl.LOCK_EX)
        writing = pool.submit(at_once, write)
        wait([writing], timeout=0.2)
        written_early = Routine.objects.get().starts
        fcntl.flock(line, fcntl.LOCK_UN)
    assert (written_early, Routine.objects.get().starts) == (0, 1)


def test_a_transaction_goes_on_while_the_next_writer_waits_for_it(transactional_db):
    def write(name):
        for number in range(10):
            with transaction.atomic():
                Routine.objects.create(name=f"{name}{number}")
                Routine.objects.filter(name=f"{name}{number}").update(poked=True)

    at_once(*[lambda name=name: write(name) for name in "abcd"])
    assert Routine.objects.filter(poked=True).count() == 40


def arriving_during_a_commit(*names, failing=""):
    """Each name is written while an earlier commit is under way. Returns how each ended, and who wrote it last."""
    writers, has_begun = {}, threading.Event()

    def ahead():
        has_begun.set()
        deadline = time.monotonic() + 20
        while len(shared_commits._waiting) < len(names):
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def write(name):
        def make():
            writers[name] = threading.get_ident()
            Routine.objects.create(name=name)
            journal.record_first(name, Actor.operator(), "made")
            if name == failing:
                raise ValueError(name)
            return name

        has_begun.wait()
        try:
            return shared_commits.commit(name, make)
        except ValueError as error:
            return f"{error} failed"

    _, *outcomes = at_once(lambda: shared_commits.commit("ahead", ahead), *(partial(write, name) for name in names))
    return outcomes, writers


@pytest.mark.parametrize(
    ("failing", "told", "kept", "threads"),
    [("", ["a", "b", "c"], ["a", "b", "c"], 1), ("b", ["a", "b failed", "c"], ["a", "c"], 3)],
)
def test_those_that_wait_share_a_commit_and_one_that_fails_takes_no_other_with_it(
    transactional_db, monkeypatch, failing, told, kept, threads
):
    monkeypatch.setattr(shared_commits, "PATIENCE_SECONDS", 30)
    outcomes, writers = arriving_during_a_commit("a", "b", "c", failing=failing)
    assert (outcomes, len(set(writers.values()))) == (told, threads)
    assert sorted(Routine.objects.values_list("name", flat=True)) == kept
    assert sorted(JournalEntry.objects.values_list("chain", flat=True)) == kept


def test_a_write_behind_a_shared_commit_that_hangs_still_ends_when_its_time_is_up(transactional_db, monkeypatch):
    monkeypatch.setattr(shared_commits, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.05)
    has_begun, has_given_up = threading.Event(), threading.Event()

    def hang():
        has_begun.set()
        return has_given_up.wait(20)

    def write():
        has_begun.wait()
        with pytest.raises(OperationalError, match="database is locked"):
            shared_commits.commit("late", lambda: Routine.objects.create(name="late"))
        has_given_up.set()

    assert at_once(lambda: shared_commits.commit("ahead", hang), write) == [True, None]
    assert Routine.objects.count() == 0


def test_a_request_that_waits_for_the_database_is_dated_from_its_arrival(desk, monkeypatch):
    monkeypatch.setattr(shared_commits, "PATIENCE_SECONDS", 7200)
    client, has_begun = requests.own_client("Phone", Actor.operator()), threading.Event()

    def ahead():
        has_begun.set()
        eventually(lambda: shared_commits._waiting, seconds=60)
        desk.clock.shift(3600)

    def submit():
        has_begun.wait()
        return requests.submit(client=client, key="one", request={"order": "ORD-1"}, raw={})

    _, case = at_once(lambda: shared_commits.commit("ahead", ahead), submit)
    assert timezone.now() - case.requested_at >= timedelta(hours=1)
