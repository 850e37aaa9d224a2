import os
import re
import signal
from contextlib import suppress

import psutil
import pytest

from tests.support.installation import POSTGRES, alive, eventually
from tests.support.shop import sell

pytestmark = pytest.mark.processes

CREATE = ("POST", "/v1/refunds$")


def cluster(supervisor, lane):
    """The lane's first process, and its workers."""

    def find():
        with suppress(psutil.NoSuchProcess):
            first = [each for each in alive(supervisor.children()) if title(each).startswith(f"qcluster {lane} ")]
            forks = first[0].children(recursive=True) if len(first) == 1 else []
            workers = [each for each in alive(forks) if re.search(" (idle|processing)", title(each))]
            return len(forks) == 4 and len(workers) == 1 and (first[0], workers)

    return eventually(find)


def title(process):
    return " ".join(process.cmdline()).strip()


class Shop:
    def __init__(self, installation):
        self.sandbox, self.api, self.senior = installation.sandbox, installation.client(), installation.staff("senior")

    def approve(self):
        sale = sell(self.sandbox)
        case = self.api.submit(sale.request(amount="10.00", currency="USD"))
        eventually(lambda: self.api.get(case)["state"] == "validated")
        self.senior.approve(case)
        return sale, case

    def leave_in_flight(self):
        self.sandbox.fail(*CREATE, "hang_after", seconds=5)
        sale, case = self.approve()
        eventually(sale.refunds)
        return sale, case

    def expect_paid_once(self, sale, case):
        eventually(lambda: self.api.get(case)["complete"])
        assert sale.paid() == [1000]


def test_killing_or_freezing_workers_loses_nothing(installation):
    shop, serve = Shop(installation), installation.serve()

    for worker in cluster(serve, "payouts")[1]:  # idle, and one of them holds the task queue's lock
        worker.kill()
    shop.expect_paid_once(*shop.approve())

    workers = cluster(serve, "payouts")[1]
    in_flight = shop.leave_in_flight()
    for worker in workers:
        worker.kill()
    shop.expect_paid_once(*in_flight)

    first = cluster(serve, "general")[0]
    orphans = first.children(recursive=True)
    first.kill()
    shop.expect_paid_once(*shop.approve())
    eventually(lambda: not alive(orphans))

    frozen = cluster(serve, "payouts")[1]
    for worker in frozen:  # alive, and doing nothing
        worker.suspend()
    shop.expect_paid_once(*shop.approve())
    eventually(lambda: not alive(frozen))
    assert "Restarting payouts: it runs no tasks" in installation.log.read_text()


def test_killing_everything_loses_nothing_and_a_missing_worker_shows(installation):
    shop, serve = Shop(installation), installation.serve()
    in_flight = shop.leave_in_flight()
    os.killpg(serve.pid, signal.SIGKILL)
    serve.wait()

    installation.env["REFUND_DESK_SECRET_KEY"] = "another key, which makes django-q2 drop every queued message"
    installation.serve("web")
    eventually(lambda: installation.health() == 503)
    assert "No work is being done" in shop.senior.open("/admin/").text
    worker = installation.start("worker")
    shop.expect_paid_once(*in_flight)
    eventually(lambda: installation.health() == 200)
    assert "No work is being done" not in shop.senior.open("/admin/").text

    family = worker.children(recursive=True)
    worker.kill()  # the supervisor alone
    eventually(lambda: not alive(family))
    assert "whole" in installation.output("journal", "verify")


def test_two_clusters_racing_on_the_same_orders_pay_each_approval_once(installation):
    shop = Shop(installation)
    installation.start("worker")
    installation.serve()
    sales = [sell(shop.sandbox) for _ in range(8)]
    cases = [shop.api.submit(sale.request(amount="20.00", currency="USD")) for sale in sales for _ in range(3)]
    eventually(lambda: all(shop.api.get(case)["state"] == "validated" for case in cases))
    shop.senior.post("/admin/payouts/")
    for case in cases:
        if (page := shop.senior.case(case, "approve")).form:  # the third of each order no longer fits
            page.submit(note="Checked.")
    for effect in ("drop_after", "drop", "stored_500_after"):
        shop.sandbox.fail(*CREATE, effect, times=3, skip=1)
    shop.sandbox.latency = 0.02
    shop.senior.post("/admin/payouts/", resume="1")
    eventually(lambda: sum(shop.api.get(case)["complete"] for case in cases) == 16)
    assert [sale.paid() for sale in sales] == [[2000, 2000]] * 8
    assert "whole" in installation.output("journal", "verify")
    assert "Traceback" not in installation.log.read_text()


@pytest.mark.skipif(not POSTGRES, reason="The setting is for PostgreSQL")
def test_a_refund_is_paid_once_without_prepared_statements(installation):
    installation.env["REFUND_DESK_PREPARED_STATEMENTS"] = "false"
    shop = Shop(installation)
    installation.serve()
    shop.expect_paid_once(*shop.approve())
