from django.core.management import call_command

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
