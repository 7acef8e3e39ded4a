"""Tells the background work of every process on this machine that a search is running.

The signal is an empty file in the cache, whose time of change is when the search ends at the
latest. Setting and reading it take microseconds, and a process that dies leaves no lock behind.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from treeshelf.storage.files import create_file, make_folder

_MAX_SEARCH_SECONDS = 30.0
_LINGER_SECONDS = 0.03  # An agent's next search often follows at once.


class SearchSignal:
    def __init__(self, cache: Path) -> None:
        self._file = cache / "searching"
        self._lock = threading.Lock()
        self._searches = 0

    @contextmanager
    def searching(self) -> Iterator[None]:
        self._count(+1)
        try:
            yield
        finally:
            self._count(-1)

    def is_set(self) -> bool:
        try:
            return 0 < self._file.stat().st_mtime - time.time() <= _MAX_SEARCH_SECONDS
        except OSError:  # Only background work makes the file, so that a search needs no room.
            with suppress(OSError):
                make_folder(self._file.parent)
                create_file(self._file).close()
            return self._searches > 0

    def _count(self, change: int) -> None:
        with self._lock, suppress(OSError):
            self._searches += change
            until = time.time() + (_MAX_SEARCH_SECONDS if self._searches else _LINGER_SECONDS)
            os.utime(self._file, (until, until))
