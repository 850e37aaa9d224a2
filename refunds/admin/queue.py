"""The queue: its columns, its tabs and its search."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.views.main import ORDER_VAR, PAGE_VAR, ChangeList
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.html import format_html, format_html_join

from consent.admin.base import demand, person_of
from consent.gate.authority import Right, may
from gateways.order_numbers import plain_ids
from refunds.admin import workload
from refunds.admin.batch import BatchApproval
from refunds.admin.case import CasePages
from refunds.admin.display import badge, span, verdict_badge, words
from refunds.admin.doubts import reason_in_words
from refunds.admin.entry import EntryPages
from refunds.admin.forms import AssignForm
from refunds.admin.review import ReviewPages
from refunds.admin.stuck import StuckPages, parked_work
from refunds.admin.workload import TABS
from refunds.calculation.flags import FlagCode
from refunds.cases.case_status import QUESTION_UNSENT
from refunds.decisions import assignment
from refunds.intake import unsorted
from refunds.models import Pile, Refund, State
from refunds.models.states import ASSESSED
from refunds.overview import extension_points, search

MAX_ASSIGNED = 500
_SHOWN = (
    "state", "order_number", "received_at", "customer_email", "customer_id", "reason", "remedy", "amount_minor",
    "currency", "flags", "verdict", "policy_version_id", "angry", "decision", "mutation", "error_code", "desk",
    "for_senior", "unread", "law", "waiting_for", "waiting_until", "owner__username",
)  # fmt: skip


class QueueList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        self.queryset = self.queryset.select_related("owner").only(*_SHOWN)
        super().get_results(request)
        present = assignment.open_elsewhere(person_of(request))
        shown = Refund.objects.filter(pk__in=[each.pk for each in self.result_list])
        goods = dict(shown.values_list("pk", "assessment_data__breakdown__rows"))
        for refund in self.result_list:
            refund.open_by, refund.goods = present.get(refund.pk), _named(goods.get(refund.pk) or [])


def _named(rows: list[dict[str, Any]]) -> str:
    names = ((each["quantity"], each["line"]["name"] or each["line"]["sku"]) for each in rows)
    return ", ".join(f"{units} \N{MULTIPLICATION SIGN} {name}" if units > 1 else name for units, name in names)


class TabFilter(admin.SimpleListFilter):
    title = parameter_name = "pile"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, pile.label) for name, pile in TABS.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Refund]) -> QuerySet[Refund]:
        pile = TABS.get(self.value() or "")
        return queryset.filter(pile.rows(person_of(request))) if pile else queryset


class DeskFilter(admin.ChoicesFieldListFilter):
    def queryset(self, request: HttpRequest, queryset: QuerySet[Refund]) -> QuerySet[Refund] | None:
        """Asked for equality, PostgreSQL looks for the oldest of a large open pile among all that is done."""
        desk = request.GET.get("desk__exact")
        is_one_open_pile = desk in workload.OPEN_PILES and self.used_parameters == {"desk__exact": [desk]}
        if is_one_open_pile and request.GET.keys() <= {"desk__exact", PAGE_VAR}:
            return queryset.filter(desk__range=(desk, desk))
        return super().queryset(request, queryset)


def _pile(request: HttpRequest) -> workload.Tab | None:
    return TABS.get(request.GET.get("pile") or request.GET.get("desk__exact", ""))


@admin.register(Refund)
class RefundAdmin(BatchApproval, StuckPages, ReviewPages, EntryPages, CasePages):
    list_display = [
        "order_column", "customer", "stated_reason", "recommendation", "policy_verdict", "sentiment", "human_decision",
        "mutation_status", "amount_column", "age", "owner_column",
    ]  # fmt: skip
    list_filter = [("desk", DeskFilter), "state", TabFilter]
    actions = ["approve", "assign", "reopen_failed"]
    search_fields = ["order_lookup"]
    empty_value_display = ""
    list_max_show_all = 2000
    change_list_template = "admin/refunds/queue.html"

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return QueueList

    def get_paginator(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """A pile's tab has been counted from indexes alone, which counting its rows again would not be."""
        paginator = super().get_paginator(request, *args, **kwargs)
        if (counted := getattr(request, "counted", None)) is not None:
            paginator.count = counted
        return paginator

    def get_ordering(self, request: HttpRequest) -> list[str]:
        """Work is taken oldest first; looking something up starts from the newest."""
        pile = _pile(request)
        if pile is None or pile.name == Pile.DONE:
            return ["-received_at", "-pk"]
        if pile.spans_desks or pile.name in workload.OPEN_PILES:
            return ["desk", "received_at", "pk"]
        return ["due_by_law" if pile.name == "due" else "received_at", "pk"]

    def get_sortable_by(self, request: HttpRequest) -> Any:
        """Only age has an index, so the other columns sort the open piles alone."""
        is_open = (pile := _pile(request)) and pile.name != Pile.DONE
        return ["age", "amount_column", "policy_verdict", "owner_column"] if is_open else ["age"]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Refund], search_term: str) -> Any:
        if not search_term.strip():
            return queryset, False
        if not hasattr(request, "found"):  # the admin builds its queryset more than once
            request.found = search.find(search_term)  # type: ignore[attr-defined]
        return queryset.filter(pk__in=request.found), False  # type: ignore[attr-defined]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        demand(request, self.view_right)
        pile, term = _pile(request), request.GET.get("q", "").strip()
        piles = workload.counted([*workload.OPEN_TABS, *workload.filters_beside(pile)], person_of(request))
        context = {
            "title": pile.label if pile else "Search" if term else "All requests",
            "pile": pile,
            "piles": [*(each for each in piles if not each[0].within), (TABS["done"], None)],
            "filters": [each for each in piles if each[0].within],
            "may_prepare": (may_prepare := may(request.user, Right.PREPARE)),
            "unsorted_count": unsorted.pile().count() if may_prepare else 0,
            "states": State.choices,
            "clean_count": dict(piles)[TABS["clean"]] if may(request.user, Right.APPROVE) else 0,
            "found_elsewhere": [each for finder in extension_points.finders for each in finder(term)] if term else [],
        }
        if pile and len(request.GET.keys() - {PAGE_VAR, ORDER_VAR}) == 1:  # nothing narrows the pile
            request.counted = dict(piles).get(pile)  # type: ignore[attr-defined]
        if pile and pile.name == Pile.STUCK:
            context |= parked_work(request)
        return super().changelist_view(request, context)

    def has_assign_permission(self, request: HttpRequest) -> bool:
        return may(request.user, Right.PREPARE)

    @admin.action(description="Assign the selected rows", permissions=["assign"])
    def assign(self, request: HttpRequest, queryset: QuerySet[Refund]) -> HttpResponse:
        person, ids = person_of(request), list(queryset.values_list("pk", flat=True)[: MAX_ASSIGNED + 1])
        if len(ids) > MAX_ASSIGNED:
            messages.warning(request, f"Only the first {MAX_ASSIGNED} rows of your selection are assigned at once.")
        ids = ids[:MAX_ASSIGNED]
        data = request.POST if "owner" in request.POST else None

        def assign_all(data: dict[str, Any]) -> HttpResponse:
            for pk in ids:
                assignment.assign(refund_id=pk, person=person, **data)
            messages.success(request, f"{len(ids)} assigned to {data['owner'] or 'nobody'}.")
            return redirect(request.get_full_path())

        form = AssignForm(data, person)
        return self.form_page(request, form, assign_all, "admin/refunds/assign.html", title="Assign rows", ids=ids)

    @admin.display(description="order")
    def order_column(self, refund: Refund) -> str:
        return refund.order_number or "No order"

    def customer(self, refund: Refund) -> str:
        who = refund.customer_email or plain_ids(refund.customer_id)
        news = badge("Wrote again", "warn") if refund.unread else ""
        return format_html('<span title="{0}">{0}</span><small>{1}</small>', who, news)

    def stated_reason(self, refund: Any) -> str:
        return format_html('{0}<small title="{1}">{1}</small>', reason_in_words(refund.reason), refund.goods)

    @admin.display(description="triage recommendation")
    def recommendation(self, refund: Refund) -> str:
        notes = [badge(FlagCode(flag).label, "warn") for flag in refund.flags if flag != FlagCode.ANGRY]
        if refund.error_code and not refund.mutation:
            notes.append(badge(words(refund.error_code), "bad"))
        if refund.state == State.AWAITING_GOODS and refund.desk == Pile.FLAGGED and not refund.unread:
            notes.append(badge("Due by law", "bad"))
        if not notes:
            return words(refund.remedy)
        return format_html("{} <small>{}</small>", words(refund.remedy), format_html_join(" ", "{}", zip(notes)))

    @admin.display(ordering=F("due_by_law").asc(nulls_last=True))
    def policy_verdict(self, refund: Refund) -> str:
        if not refund.verdict:
            return ""
        law = refund.law if refund.desk != Pile.DONE else ""
        version = f"version {refund.policy_version_id}"
        return format_html("{}<small>{}</small>", verdict_badge(refund.verdict), law or version)

    @admin.display(description="sentiment flag")
    def sentiment(self, refund: Refund) -> str:
        return badge("Angry", "bad") if refund.angry else ""

    def human_decision(self, refund: Refund) -> str:
        if refund.waiting_until:
            until = timezone.localtime(refund.waiting_until)
            return format_html(
                "Waiting for the {}<small>until {}</small>", refund.waiting_for, f"{until.day} {until:%b}"
            )
        if refund.decision or refund.state not in ASSESSED:
            return refund.decision or refund.get_state_display()
        return "For a senior" if refund.for_senior else "Ready" if refund.is_clean else "Needs a look"

    def mutation_status(self, refund: Refund) -> str:
        tone = "bad" if refund.desk == Pile.STUCK else "good" if refund.state == State.RECONCILED else "plain"
        tone, cause = "warn" if refund.mutation == QUESTION_UNSENT else tone, words(refund.error_code)
        return format_html("{}<small>{}</small>", badge(refund.mutation, tone), cause) if refund.mutation else ""

    @admin.display(description="amount", ordering="amount_minor")
    def amount_column(self, refund: Refund) -> str:
        return str(refund.amount) if refund.amount_minor else ""

    @admin.display(ordering="-received_at")
    def age(self, refund: Refund) -> str:
        return span(timezone.now() - refund.received_at)

    @admin.display(description="owner", ordering="owner")
    def owner_column(self, refund: Any) -> str:
        owner = refund.owner.username if refund.owner else ""
        if not refund.open_by:
            return owner
        return format_html("{}<small>{}</small>", owner, badge(f"Open: {', '.join(refund.open_by)}", "info"))
