from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from config.site.request_limits import View
from consent import breakdowns
from consent.jobs import health
from consent.models import Installation


def answer_probes(view: View) -> View:
    """Middleware. A load balancer asks each host by its own address and without TLS, which the rest would refuse."""
    return lambda request: healthz(request) if request.path == "/healthz" else view(request)


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """200 only while the database can be used and every lane runs tasks. `?web` leaves the lanes out."""
    try:
        silent, paused = health.silent_lanes(), Installation.is_paused()
    except Error as error:
        return _down(breakdowns.cause_of(error) or "The database does not answer.")
    if breakdowns.is_disk_full():
        return _down(breakdowns.DISK_FULL)
    if silent and "web" not in request.META.get("QUERY_STRING", "").split("&"):
        return _down(f"No work is being done by the {' and '.join(silent)} workers.")
    return JsonResponse({"status": "ok", "payouts_paused": paused})


def _down(message: str) -> JsonResponse:
    response = JsonResponse({"status": "down", "message": message}, status=503)
    response._has_been_logged = True  # type: ignore[attr-defined]  # a monitor's every probe is not a new error
    return response
