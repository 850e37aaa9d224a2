"""Approving 1,000 clean rows as one batch, against 1,000 bare transactions that each insert as many small rows."""

import time
from collections.abc import Callable, Iterator
from typing import Any
from uuid import uuid4

from django.db import connection, models, transaction

from benchmarks import cases
from benchmarks.harness import Bench, Figure, seconds
from benchmarks.history import triaged
from consent.models import Operation
from refunds.decisions import batches
from refunds.models import Refund, State


class Plain(models.Model):
    key = models.CharField(max_length=100)
    body = models.JSONField()

    class Meta:
        app_label = "config"


class Tally:
    """Counts the rows that statements write."""

    rows = statements = 0

    def __call__(self, execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
        result = execute(sql, params, many, context)
        self.statements += 1
        if sql.startswith(("INSERT", "UPDATE")):
            # SQLite counts them only once they are fetched, and PostgreSQL gets them as arrays.
            self.rows += max(sql.count("), (") + 1, context["cursor"].rowcount)
        return result


def bare(transactions: int, rows_each: int) -> None:
    for _ in range(transactions):
        with transaction.atomic():
            for number in range(rows_each):
                Plain.objects.create(key=f"row:{number}", body={"amount": 1200, "currency": "USD"})


def measure(bench: Bench) -> Iterator[Figure]:
    parts, person, tally = bench.scaled(1000 // batches.ROWS_PER_PART, least=2), cases.add_senior(), Tally()
    count = parts * batches.ROWS_PER_PART
    triaged(bench, count)
    shown = [(pk.hex, digest) for pk, digest in Refund.objects.values_list("pk", "digest")]
    with connection.schema_editor() as editor:
        editor.create_model(Plain)
    start = time.perf_counter()
    batch = batches.confirm(batch_id=uuid4(), person=person, shown=shown, left_out=[])
    ours, baseline = time.perf_counter() - start, 0.0
    for _ in range(parts):  # they take turns, so that a busy machine slows them alike
        before = tally.rows
        with connection.execute_wrapper(tally):
            ours += seconds(lambda: batches.carry_on(batch, seconds=0))
        each = (tally.rows - before) // batches.ROWS_PER_PART
        baseline += seconds(lambda each=each: bare(batches.ROWS_PER_PART, each))
    if not Refund.objects.filter(state=State.APPROVED).count() == Operation.objects.count() == count:
        raise SystemExit(f"Not every row was approved: {batches.progress(batch)}")
    note = f"{tally.rows / count:.1f} rows written and {tally.statements / count:.1f} statements for each"
    yield Figure(f"Approving {count:,} rows", ours, baseline, "s", "bare transactions", at_most=3, note=note)
