"""What disputes add to the home page, to a refund's page and to the search."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from consent.authority import Right
from disputes import deadlines, rows
from disputes.models import Dispute, FraudReview, FraudState, State
from refunds import panels
from refunds.models import Refund

_PAGES = "/admin/disputes/"


def register() -> None:
    drafted, undecided = Dispute.objects.filter(state=State.DRAFTED), FraudReview.objects.filter(state=FraudState.OPEN)
    _tile("Disputes due", "Unanswered, with under 72 hours left.", "dispute/", deadlines.due_soon, "bad")
    _tile("Disputes", "Evidence is drafted: fight or accept.", "dispute/?state__exact=drafted", drafted.all, "warn")
    _tile("Fraud reviews", "Payments that Stripe doubts.", "fraudreview/?state__exact=open", undecided.all, "warn")
    panels.home_links.append(panels.Link("Disputes and fraud", "Outcomes and win rate", f"{_PAGES}dispute/outcomes/"))
    panels.case_panels.append(panels.Panel("admin/disputes/of_customer.html", _of_customer))
    panels.finders.append(_find)


def _tile(label: str, words: str, page: str, waiting: Callable[[], QuerySet[Any]], tone: str) -> None:
    tile = panels.Tile(label, words, _PAGES + page, lambda: waiting()[:10_000].count(), Right.ANSWER_DISPUTES, tone)
    panels.home_tiles.append(tile)


def _of_customer(request: HttpRequest, refund: Refund) -> dict[str, Any] | None:
    if refund.order is None:
        return None
    numbers = list(refund.order.of_same_buyer().values_list("number", flat=True)[:200])
    found = Dispute.objects.filter(order_number__in=[refund.order.number, *numbers]).order_by("-opened_at")
    disputes = list(found.defer("record_data", "facts_data", "packet_data")[:10])
    return {"disputes": disputes} if disputes else None


def _find(term: str) -> Iterator[tuple[str, str]]:
    named = Q(reference=term) | Q(charge_id=term) | Q(order_number__in={term, term.upper(), f"#{term}"})
    for model in (Dispute, FraudReview):
        yield from ((rows.address(row), str(row)) for row in model.objects.filter(named)[:5])
