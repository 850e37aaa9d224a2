"""Prometheus metrics. All come from the database, so every web host gives the same answer.

No query reads finished cases, so a scrape costs what the open work costs, however long the history is.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import accumulate

from django.db.models import Count, Max, Min
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector
from rest_framework.request import Request
from rest_framework.views import APIView

from config.monitoring import traffic
from consent import sealing
from consent.jobs import health, incidents, queues
from consent.models import Client, Installation, JournalEntry, Parked, Seal
from disputes.chargebacks import deadlines
from refunds.models import Alert, Pile, Refund

ENTRIES_PER_SCRAPE = 20_000  # it holds a lock meanwhile; after a long gap, the next scrapes catch up


class MetricsView(APIView):
    scope = Client.Scope.READ_METRICS

    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(generate_latest(_Everything()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Everything(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _cases()
        yield from _workers()
        yield _events()
        yield from _requests()


def _gauge(name: str, words: str, value: float) -> Metric:
    return GaugeMetricFamily(f"refund_desk_{name}", words, value=value)


def _gauges(name: str, words: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"refund_desk_{name}", words, labels=[label])
    for each, value in values.items():
        family.add_metric([each], value)
    return family


def _age(at: datetime | None) -> float:
    return round(max(0, (timezone.now() - at).total_seconds()), 3) if at else 0


def _cases() -> Iterator[Metric]:
    desks = {desk.value: Refund.objects.filter(desk=desk) for desk in Pile if desk != Pile.DONE}
    yield _gauges("open_cases", "Open refund cases.", "queue", {name: rows.count() for name, rows in desks.items()})
    ages = {name: _age(rows.aggregate(at=Min("received_at"))["at"]) for name, rows in desks.items()}
    yield _gauges("oldest_case_seconds", "Age of the oldest open case.", "queue", ages)
    yield _gauge("disputes_due_soon", "Unanswered disputes due within 72 hours.", deadlines.due_soon().count())
    yield _gauge("unseen_alerts", "Alerts that nobody has acknowledged.", Alert.objects.filter(seen_by="").count())
    yield _gauge("payouts_paused", "1 while payouts are paused.", Installation.is_paused())


def _workers() -> Iterator[Metric]:
    silent = health.silent_lanes()
    lanes = {lane.value: lane not in silent for lane in queues.Lane}
    yield _gauges("lane_up", "1 while a lane of workers runs tasks.", "lane", lanes)
    due = {name: each.due().aggregate(rows=Count("*"), at=Min("due_at")) for name, each in queues.by_name.items()}
    yield _gauges("due_work", "Rows due for a worker.", "work", {name: each["rows"] for name, each in due.items()})
    waits = {name: _age(each["at"]) for name, each in due.items()}
    yield _gauges("work_delay_seconds", "How long the oldest due row has waited.", "work", waits)
    yield _gauge("parked_work", "Rows that no worker takes until a person says so.", Parked.objects.count())
    lasted = {each.system: _age(each.since) for each in incidents.current().reverse()}
    yield _gauge("incidents", "Outside systems that are in trouble.", len(lasted))
    yield _gauges("incident_seconds", "How long each of them has been.", "system", lasted)
    sealed_to = Seal.objects.order_by("-position").values_list("last_entry", flat=True).first() or 0
    unsealed = JournalEntry.objects.filter(pk__gt=sealed_to).order_by("pk").values_list("at", flat=True).first()
    yield _gauge("unsealed_seconds", "Age of the oldest journal entry that no seal covers.", _age(unsealed))


def _events() -> Metric:
    """Counted from the first scrape on. Settled entries go into a running total, and newer ones are counted afresh."""
    with traffic.tally("metrics.events") as kept:
        if not kept:
            kept.update(last=JournalEntry.objects.aggregate(last=Max("pk"))["last"] or 0, counts={})
        new = JournalEntry.objects.filter(pk__gt=kept["last"]).order_by("pk")
        settled, fresh = Counter(kept["counts"]), Counter[str]()
        for pk, at, action in new.values_list("pk", "at", "action")[:ENTRIES_PER_SCRAPE]:
            if fresh or not sealing.has_settled(at):
                fresh[action] += 1
            else:
                settled[action] += 1
                kept["last"] = pk
        kept["counts"] = settled
    family = CounterMetricFamily("refund_desk_events", "Journal entries, by action.", labels=["action"])
    for action, count in sorted((settled + fresh).items()):
        family.add_metric([action], count)
    return family


def _requests() -> Iterator[Metric]:
    totals = traffic.save()
    answers = CounterMetricFamily("refund_desk_http_requests", "Web requests answered.", labels=["area", "status"])
    for key, count in sorted(totals.items()):
        if key.startswith("status "):
            answers.add_metric(key.split()[1:], count)
    yield answers
    times = HistogramMetricFamily("refund_desk_http_request_seconds", "Time to answer.", labels=["area"])
    for area in traffic.AREAS:
        counts = accumulate(totals[f"bucket {area} {bucket}"] for bucket in traffic.BUCKETS)
        times.add_metric([area], list(zip(traffic.BUCKETS, counts, strict=True)), totals[f"micros {area}"] / 1e6)
    yield times
