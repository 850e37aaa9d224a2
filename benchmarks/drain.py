"""Paying out a backlog of approved refunds through Stripe, against its rate limit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Max, Min

from benchmarks import cases, load
from benchmarks.harness import Bench, Figure
from consent.models import Operation
from refunds.models import Refund, State
from tests.support.shop import sell

LATENCY, PER_ENDPOINT, IN_ALL = 0.1, 25, 100
WORKERS = 24


@dataclass(frozen=True)
class Drained:
    seconds: float  # from the first send until the last write, the shop's included, is verified
    note: str


def drain(bench: Bench, sales: Sequence[Any], workers: int) -> Drained:
    bench.sandbox.latency = LATENCY
    bench.sandbox.calls.clear()
    bench.installation.env["REFUND_DESK_PAYOUT_WORKERS"] = str(workers)
    process = bench.installation.start("worker")
    load.wait_until_none(cases.open_writes)
    complete = Refund.objects.filter(state=State.RECONCILED).count()
    paid_once = sum(sale.paid() == [cases.OWED] for sale in sales)
    if not complete == paid_once == len(sales):
        raise SystemExit(f"Of {len(sales)}, {complete} are complete and {paid_once} are paid exactly once.")
    span = Operation.objects.aggregate(start=Min("first_sent_at"), end=Max("verified_at"))
    cpu = 1000 * load.cpu_seconds(process) / len(sales)
    note = f"{workers} payout workers in {load.megabytes(process):.0f} MB; {cpu:.0f} ms of CPU each"
    return Drained((span["end"] - span["start"]).total_seconds(), note)


def measure(bench: Bench) -> Iterator[Figure]:
    stripe, env = bench.sandbox.stripe, bench.installation.env
    sales = [sell(bench.sandbox, *cases.LINES) for _ in range(bench.scaled(2000))]
    env["STRIPE_CALLS_PER_SECOND"] = "1000"  # only while the backlog is prepared
    cases.approve_all(bench, sales)
    del env["STRIPE_CALLS_PER_SECOND"]
    stripe.calls_per_second, stripe.calls_per_second_in_all = PER_ENDPOINT, IN_ALL
    drained = drain(bench, sales, WORKERS)
    what, rate = f"Draining {len(sales):,} through Stripe", len(sales) / drained.seconds
    yield Figure(what, rate, PER_ENDPOINT, "a second", "its limit per endpoint", at_least=0.5, note=drained.note)
    yield Figure("Throttled by Stripe", stripe.throttled, bench.sandbox.calls["v1"], "calls", "all", at_most=0.01)
