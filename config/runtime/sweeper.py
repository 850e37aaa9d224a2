"""The process that hands due rows to the lanes, and writes down that they are alive."""

import logging
import time
from collections.abc import Sequence
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from config.runtime.child import Line
from consent import breakdowns
from consent.jobs import clock, dispatch, health, parking, queues, write_queue
from consent.jobs.health import Heartbeat
from consent.jobs.queues import Lane
from consent.models import Pulse

log = logging.getLogger(__name__)

SWEEP_SECONDS = 0.25
PULSE_SECONDS = 1.0
PINGS_PER_PATIENCE = 4


class Sweeper:
    def __init__(self, heartbeat: Heartbeat, lines: Sequence[Line]) -> None:
        self._heartbeat, self._lines = heartbeat, {line.lane: line for line in lines}
        self._recorded, self._pinged = dict.fromkeys(Lane, 0.0), dict.fromkeys(Lane, float("-inf"))
        self._has_started, self._next_pulse = False, 0.0

    def run(self) -> None:
        write_queue.take_own_line("sweeper")
        while True:
            try:
                self._make_a_round()
                self._heartbeat.beat()
            except Exception as error:
                self._report(error)
                connection.close()
                time.sleep(PULSE_SECONDS)
            time.sleep(SWEEP_SECONDS)

    def _make_a_round(self) -> None:
        if not self._has_started:
            clock.mend_if_set_back()
            queues.start_routines()
            parking.try_again_after_a_restart()
            self._has_started = True
        if time.monotonic() >= self._next_pulse:
            self._take_pulses()
            self._next_pulse = time.monotonic() + PULSE_SECONDS
        for lane in dispatch.sweep():
            self._lines[lane].doorbell.ring()

    def _take_pulses(self) -> None:
        clock.mend_if_set_back()
        for lane, line in self._lines.items():
            if (beat := line.heartbeat.at) != self._recorded[lane]:
                at = timezone.now() - timedelta(seconds=time.monotonic() - beat)
                if not Pulse.objects.filter(lane=lane, at__lt=at).update(at=at):
                    Pulse.objects.get_or_create(lane=lane, defaults={"at": at})
                self._recorded[lane] = beat
            quiet_for = time.monotonic() - max(beat or float("-inf"), self._pinged[lane])
            if quiet_for > health.patience().total_seconds() / PINGS_PER_PATIENCE:
                dispatch.ping(lane)
                line.doorbell.ring()
                self._pinged[lane] = time.monotonic()

    def _report(self, error: Exception) -> None:
        cause = breakdowns.cause_of(error)
        if cause == breakdowns.DISK_FULL:
            self._heartbeat.beat()  # a restart would not help, and the web server can still say what is wrong
        if cause:
            log.error("Due work could not be handed out. %s (%s)", cause, " ".join(str(error).split()))
        else:
            log.exception("Due work could not be handed out.")
