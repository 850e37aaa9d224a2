"""The admin site: its home page, its warnings and its second factor."""

import zoneinfo
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, wraps
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.template.response import SimpleTemplateResponse, TemplateResponse
from django.urls import path, reverse
from django.utils import timezone
from django.utils.http import urlencode

from config.site import invitation, second_factor
from consent import database_limits
from consent.actors import Actor
from consent.admin.base import demand, person_of
from consent.errors import Refusal
from consent.gate import steering
from consent.gate.authority import Right, may
from consent.jobs import health, incidents
from consent.models import Installation, Parked
from refunds.models import Alert, Pile, Refund

_zones = cache(zoneinfo.available_timezones)


def _in_viewers_zone(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """The browser names its zone in a cookie. Only drawing the page uses it; every rule keeps the company's zone."""
    name = request.COOKIES.get("zone", "")
    if isinstance(response, SimpleTemplateResponse):
        with timezone.override(name if name in _zones() else None):
            response.render()
    return response


class Site(admin.AdminSite):
    site_header = site_title = "Refund Desk"
    index_title = "Today"
    site_url = None
    enable_nav_sidebar = False

    def __init__(self, name: str = "admin") -> None:
        super().__init__(name)
        self.disable_action("delete_selected")

    def get_urls(self) -> list[Any]:
        logged_in = super().admin_view
        return [
            path("second-factor/", logged_in(second_factor.page), name="second_factor"),
            path("payouts/", self.admin_view(self.switch_payouts), name="switch_payouts"),
            path("reports/", self.admin_view(self.directory_page), {"of_settings": False}, name="reports"),
            path("settings/", self.admin_view(self.directory_page), {"of_settings": True}, name="settings"),
            path("invitation/<int:pk>/<str:token>/", invitation.page, name="invitation"),
            *super().get_urls(),
        ]

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        @wraps(view)
        def with_second_factor(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            if not self._is_verified(request) and request.path != reverse("admin:logout"):
                return redirect(f"{reverse('admin:second_factor')}?{urlencode({'next': request.get_full_path()})}")
            with database_limits.planned_afresh() if request.method == "GET" else nullcontext():
                return _in_viewers_zone(request, view(request, *args, **kwargs))

        return super().admin_view(with_second_factor, cacheable)

    def _is_verified(self, request: Any) -> bool:
        return not settings.REQUIRE_2FA or request.user.is_verified()

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        if may(request.user, Right.VIEW_CASES) and self._is_verified(request):
            context |= {
                "at_work": True,
                "silent_lanes": health.silent_lanes(),
                "incidents": incidents.current(),
                "parked_count": Parked.objects.count(),
                "payouts_paused": Installation.is_paused(),
                "alert_count": Alert.objects.filter(seen_by="")[:1000].count(),
                "stuck_count": Refund.objects.filter(desk=Pile.STUCK).values("desk")[:1000].count(),
            }
        return context

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        from config.site import directory, home

        at_work = may(request.user, Right.VIEW_CASES)
        if not at_work and may(request.user, Right.RECEIVE_GOODS):
            return redirect("admin:refunds_return_scan")
        person = person_of(request)
        context = home.context(person) if at_work else {}
        if at_work and not any(may(person, right) for right in (Right.PREPARE, Right.ANSWER_DISPUTES)):
            is_an_auditor = may(person, Right.EXPORT_REPORTS) and not may(person, Right.ADMINISTER)
            context["sections"] = directory.sections(person, self.get_app_list(request), of_settings=not is_an_auditor)
        return super().index(request, context)

    def directory_page(self, request: HttpRequest, *, of_settings: bool) -> HttpResponse:
        from config.site import directory

        person = demand(request, Right.VIEW_CASES)
        context = {
            "title": "Settings" if of_settings else "Reports",
            "sections": directory.sections(person, self.get_app_list(request), of_settings=of_settings),
            **(directory.workers() if of_settings else {}),
        }
        return TemplateResponse(request, "admin/directory.html", self.each_context(request) | context)

    def switch_payouts(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        demand(request, Right.APPROVE)
        try:
            steering.set_paused(paused="resume" not in request.POST, by=Actor.person(person_of(request)))
        except Refusal as refusal:
            messages.error(request, refusal.message)
        return redirect("admin:index")
