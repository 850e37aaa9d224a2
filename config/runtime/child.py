"""What the supervisor's forks run: the web server, or one lane's django-q2 cluster."""

import gc
import signal
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django_q.cluster import Cluster
from django_q.conf import Conf
from gunicorn.app.base import BaseApplication

from config.monitoring import traffic
from config.runtime.doorbell import Broker, Doorbell
from consent.jobs import health, pace, write_queue
from consent.jobs.queues import Lane
from gateways import crowding, pacing


class WebServer(BaseApplication):
    def __init__(self, listener: int) -> None:
        self.listener = listener
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.listener}", "workers": settings.WEB_WORKERS, "worker_class": "gthread",
            "threads": crowding.WEB_THREADS, "preload_app": True, "loglevel": "warning", "graceful_timeout": 3,
            "timeout": 180,  # on a busy host, restarting a slow process only makes it start again
            "proc_name": "refund-desk", "control_socket_disable": True,
            "post_worker_init": lambda worker: traffic.save_regularly(),
        }  # fmt: skip
        for name in options.keys() & self.cfg.settings.keys():
            self.cfg.set(name, options[name])

    def load(self) -> Any:
        from config.wsgi import application

        gc.freeze()  # or each fork's collector would write to, and so copy, every page
        return application


@dataclass(frozen=True)
class Line:
    """What joins a lane to the sweeper and the supervisor of its host. It outlives the lane's processes."""

    lane: Lane
    heartbeat: health.Heartbeat = field(default_factory=health.Heartbeat)
    doorbell: Doorbell = field(default_factory=Doorbell)

    @property
    def processes(self) -> int:
        return int(settings.Q_CLUSTER["ALT_CLUSTERS"][self.lane]["workers"])  # type: ignore[index]


def run_cluster(line: Line) -> None:
    health.report_to(line.heartbeat)
    pacing.begin(pace.book)
    if line.lane == Lane.PAYOUTS:
        write_queue.take_own_line(line.lane)
    Conf.WORKERS = line.processes  # django-q2 read its settings before this process had a lane
    broker = Broker(line.lane.value)
    broker.doorbell = line.doorbell
    cluster = Cluster(broker)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the supervisor, which stops us in order
    cluster.start()
    cluster.sentinel.join()
