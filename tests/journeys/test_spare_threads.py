import threading
from contextlib import suppress
from queue import SimpleQueue

import pytest
from django.db import Error, connection

from consent.jobs import spare_threads
from consent.models import Routine
from tests.support.installation import eventually


@pytest.fixture
def spare(transactional_db, monkeypatch):
    """Runs a job in a thread that is spare again when this returns. At the end such threads have left."""
    monkeypatch.setattr(spare_threads, "SPARE_SECONDS", 2.0)
    threads = set()

    def run(job):
        results = SimpleQueue()
        spare_threads.start(lambda: results.put((threading.current_thread(), job())))
        thread, result = results.get(timeout=60)
        threads.add(thread)
        eventually(lambda: spare_threads._spare or not thread.is_alive(), seconds=60)
        return result

    yield run
    eventually(lambda: not any(each.is_alive() for each in threads), seconds=60)
    assert spare_threads._spare == []


def connection_in_use():
    Routine.objects.count()
    return connection.connection


def test_the_next_job_gets_the_same_connection(spare):
    assert spare(connection_in_use) is spare(connection_in_use)


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no connection that could break")
def test_a_connection_that_broke_is_not_handed_on(spare):
    def break_it():
        broken = connection_in_use()
        with suppress(Error), connection.cursor() as cursor:
            cursor.execute("SELECT pg_terminate_backend(pg_backend_pid())")
        return broken

    assert spare(break_it) is not spare(connection_in_use)


def test_no_job_is_lost_to_a_thread_that_is_just_leaving_or_waits_for_one_that_hangs(monkeypatch):
    monkeypatch.setattr(spare_threads, "SPARE_SECONDS", 0)
    done, may_end = SimpleQueue(), threading.Event()
    spare_threads.start(lambda: done.put(may_end.wait(60)))
    for number in range(500):
        spare_threads.start(lambda number=number: done.put(number))
        assert done.get(timeout=60) == number
    may_end.set()
    assert done.get(timeout=60) is True
