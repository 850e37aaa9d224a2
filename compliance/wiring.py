"""What this package adds to the workers, `journal verify`, the home page and the case page."""

from typing import Any

from django.http import HttpRequest

from compliance import integrity
from compliance.backups import catching_up
from compliance.books import posting
from compliance.models.privacy import OPEN, PrivacyRequest
from compliance.privacy import erasure, retention
from consent import journal, verification, work
from consent.authority import Right
from refunds import accounting, cases, erased, panels
from refunds.models import Refund
from refunds.reckoning.obstacles import PAID_BEFORE_RESTORE

_PRIVACY = "/admin/compliance/privacyrequest/"


def connect(heading: str) -> None:
    verification.register(integrity.disagreements)
    cases.on_new_state.append(accounting.note_shop_refunds)

    work.register(work.Queue(PrivacyRequest, work.Lane.GENERAL, erasure.carry_out, depth=1))
    work.repeat(catching_up.ROUTINE, catching_up.regularly)
    work.repeat(retention.ROUTINE, retention.enforce)
    work.repeat(posting.ROUTINE, posting.post_regularly)

    panels.case_panels += [
        panels.Panel("admin/compliance/release_panel.html", _if_held, Right.STEER_PAYOUTS),
        panels.Panel("admin/compliance/proof_panel.html", lambda *_: {}, Right.EXPORT_REPORTS),
        panels.Panel("admin/compliance/privacy/erased.html", _if_erased),
    ]
    waiting = PrivacyRequest.objects.filter(status__in=OPEN)
    words = "Each customer is owed an answer within a month."
    panels.home_tiles.append(panels.Tile("Open erasures", words, _PRIVACY, waiting.count, Right.HANDLE_PRIVACY, "warn"))
    panels.home_links += [
        panels.Link(heading, "Export or erase a customer", f"{_PRIVACY}new/", Right.HANDLE_PRIVACY),
        panels.Link(heading, "Retention schedule", f"{_PRIVACY}retention/", Right.HANDLE_PRIVACY),
        panels.Link(heading, "Reports", "/admin/compliance/export/reports/", Right.EXPORT_REPORTS),
    ]


def _if_held(request: HttpRequest, refund: Refund) -> dict[str, Any] | None:
    return {} if refund.error_code == PAID_BEFORE_RESTORE else None


def _if_erased(request: HttpRequest, refund: Refund) -> dict[str, Any] | None:
    if not erased.is_erased(refund):
        return None
    return {"entry": journal.entries(refund.subject).filter(action="refund.erased").last()}
