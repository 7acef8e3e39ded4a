"""How running background work gives way to searches and to more urgent tasks."""

import threading
import time
from collections.abc import Callable
from contextvars import ContextVar

from treeshelf.storage.search_signal import SearchSignal

CHECK_SECONDS = 0.02

_MAX_WAIT_SECONDS = 2.0
_TURN_SECONDS = 1.0

must_wait: ContextVar[Callable[[], bool] | None] = ContextVar("must_wait", default=None)
"""Whether this thread's work should leave the processor alone right now. Urgent work has none."""

must_stop: ContextVar[Callable[[], bool]] = ContextVar("must_stop", default=lambda: False)
"""Whether this thread should store what it has done, and give the rest back to the queue."""


class SearchThrottle:
    """Holds background work during searches. If they never end, it gets a third of the time."""

    def __init__(self, signal: SearchSignal) -> None:
        self._signal = signal
        self._lock = threading.Lock()
        self._waited = 0.0
        self._was_waiting = False
        self._checked_at = self._turn_ends_at = 0.0

    def must_wait(self) -> bool:
        with self._lock:
            now = time.monotonic()
            elapsed, self._checked_at = now - self._checked_at, now
            if self._was_waiting:
                self._waited += elapsed
            else:  # Work between two searches counts towards its share.
                self._waited = max(0, self._waited - elapsed * _MAX_WAIT_SECONDS / _TURN_SECONDS)
            if self._waited > _MAX_WAIT_SECONDS:
                self._waited, self._turn_ends_at = 0.0, now + _TURN_SECONDS
            self._was_waiting = now >= self._turn_ends_at and self._signal.is_set()
            return self._was_waiting


def wait_for_searches() -> None:
    while (check := must_wait.get()) and check() and not must_stop.get()():
        time.sleep(CHECK_SECONDS)
