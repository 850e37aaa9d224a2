from io import StringIO

from django.core.management import call_command

from compliance.models.privacy import PrivacyRequest
from consent import append_only, verification
from refunds.models import Refund


def test_cases_and_their_keys_come_through_the_migrations(desk):
    sale, other = desk.sell(), desk.client("other")
    cases = [api.post(sale.request(), key="shared").json()["id"] for api in (desk.api, other)]
    desk.work()
    rows = list(Refund.objects.order_by("pk").values())
    call_command("migrate", "refunds", "0001", verbosity=0)
    call_command("migrate", verbosity=0)
    assert list(Refund.objects.order_by("pk").values()) == rows
    assert [api.post(sale.request(), key="shared").json()["id"] for api in (desk.api, other)] == cases
    assert len(set(cases)) == 2
    assert append_only.unguarded() == []
    assert verification.first_break() is None


def test_an_erasure_on_hold_comes_through_the_migrations_and_ends(desk):
    sale = desk.sell()
    desk.approved(sale)
    call_command("privacy", "erase", sale.order["customer"]["email"], "--yes", stdout=StringIO())
    (row,) = PrivacyRequest.objects.filter(status="held").values()
    call_command("migrate", "compliance", "0001", verbosity=0)
    call_command("migrate", verbosity=0)
    assert list(PrivacyRequest.objects.values()) == [row]
    desk.work(600)
    assert (PrivacyRequest.objects.get().status, Refund.objects.get().customer_email) == ("done", "")
