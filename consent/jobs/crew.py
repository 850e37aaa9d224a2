"""The threads in which one worker process carries many rows. Work mostly waits on the network."""

import logging
import threading
import time
from collections import defaultdict, deque

from consent.jobs import health, spare_threads, worker
from consent.jobs.queues import Queue

log = logging.getLogger(__name__)

SHIFT_SECONDS = 30.0  # then the thread leaves its crew, so that the sweep alone decides how many work on all hosts
READ_AHEAD = 4  # rows for each thread


class _Crew:
    """Those of one queue."""

    def __init__(self) -> None:
        self.lock, self.size = threading.Lock(), 0
        self.in_hand: set[str] = set()  # a turn that outlasts its lease is slow, and gets no rival from this process
        self.coming: deque[str] = deque()

    def take_on(self, queue: Queue, pk: str) -> None:
        with self.lock:
            if self.size >= queue.depth or pk in self.in_hand:
                return
            self.size += 1
            self.in_hand.add(pk)
        spare_threads.start(lambda: self._work(queue, pk))

    def _work(self, queue: Queue, pk: str) -> None:
        end, misses = time.monotonic() + SHIFT_SECONDS, 0
        try:
            while pk:
                with health.expecting_progress():
                    misses = 0 if worker.attempt(queue, pk) else misses + 1
                self.in_hand.discard(pk)
                goes_on = time.monotonic() < end and misses < READ_AHEAD and threading.main_thread().is_alive()
                pk = self._next(queue) if goes_on else ""
        except Exception:
            log.exception("Work on %s broke off; it is handed out again.", queue.name)
        finally:
            with self.lock:
                self.size -= 1
                self.in_hand.discard(pk)

    def _next(self, queue: Queue) -> str:
        """Staying for other due rows saves them the trip through the broker."""
        if not self.coming:
            oldest = queue.free().order_by("due_at").values_list("pk", flat=True)[: READ_AHEAD * queue.depth]
            found = list(map(str, oldest))
            with self.lock:
                self.coming = self.coming or deque(found)
        with self.lock:
            while self.coming:
                if (pk := self.coming.popleft()) not in self.in_hand:
                    self.in_hand.add(pk)
                    return pk
        return ""


_crews: defaultdict[str, _Crew] = defaultdict(_Crew)


def take_on(queue: Queue, pk: str) -> None:
    """Start on the row and return. If the queue has all its threads, one of them comes to it."""
    _crews[queue.name].take_on(queue, pk)
