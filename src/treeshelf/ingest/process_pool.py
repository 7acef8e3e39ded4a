"""Child processes with a time and a memory limit.

They are plain subprocesses, since `multiprocessing` would need a `__main__` guard in the caller.
"""

import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import NamedTuple, TypeVar

import msgspec
import psutil

from treeshelf.config import Limits
from treeshelf.errors import LimitError, LockedError, UnreadableError
from treeshelf.ingest import yielding
from treeshelf.ingest.child import Work, receive_message, send_message

T = TypeVar("T")

_CHECK_SECONDS = 0.1
_IDLE_SECONDS = 20
_LIST_SECONDS = 1.0  # Finding descendants is slow: it reads the machine's whole list of processes.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "ORT_INTRA_OP_NUM_THREADS": "1"}


class StoppedError(Exception):
    """The library is closing; the work will be taken up again."""


class _ResourceUsage(NamedTuple):
    cpu_seconds: float
    resident_bytes: int


class _ProcessTree:
    """A process and its descendants, which are measured and killed together.

    The work may not be in the process that was started: in a virtual environment on Windows that is
    only a launcher, and a parser may run a program such as Tesseract.
    """

    def __init__(self, pid: int) -> None:
        self._root = psutil.Process(pid)
        self._members = [self._root]
        self._listed_at = time.monotonic()
        self._cpu_seconds: dict[psutil.Process, float] = {}  # Those that have ended still count.

    def usage(self) -> _ResourceUsage:
        if time.monotonic() - self._listed_at > _LIST_SECONDS:
            self._members, self._listed_at = self._list(), time.monotonic()
        resident = 0
        for member in self._members:
            with suppress(psutil.Error), member.oneshot():
                times = member.cpu_times()
                self._cpu_seconds[member] = times.user + times.system
                resident += member.memory_info().rss
        return _ResourceUsage(sum(self._cpu_seconds.values()), resident)

    def kill(self) -> None:
        for member in self._list():
            with suppress(psutil.Error):
                member.kill()

    @contextmanager
    def suspended(self) -> Iterator[None]:
        members = self._members
        for member in members:
            with suppress(psutil.Error):
                member.suspend()
        try:
            yield
        finally:
            for member in members:
                with suppress(psutil.Error):
                    member.resume()

    def _list(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [self._root, *self._root.children(recursive=True)]
        return []


class _Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "treeshelf.ingest.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            # If this process dies while the child is suspended, POSIX then ends the child too.
            process_group=0,
        )
        self.idle_since = 0.0
        self._tree = _ProcessTree(self.process.pid)
        self._limit_error: LimitError | None = None

    def call(self, request: bytes, limits: Limits, timeout: float) -> tuple[bool, bytes]:
        """Raises `EOFError` if the process died by itself."""
        assert self.process.stdin
        assert self.process.stdout
        done = threading.Event()
        cpu_used = self._tree.usage().cpu_seconds
        arguments = (self._watch, done, limits, timeout, cpu_used)
        watcher = threading.Thread(target=copy_context().run, args=arguments, daemon=True)
        watcher.start()
        try:
            send_message(self.process.stdin, request)
            return receive_message(self.process.stdout)
        except (EOFError, OSError):
            raise self._limit_error or EOFError() from None
        finally:
            done.set()
            watcher.join()

    def kill(self) -> None:
        self._tree.kill()
        self.process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self.process:
            pass  # Leaving the block closes the pipes and reaps the process.

    def _watch(
        self, done: threading.Event, limits: Limits, timeout: float, cpu_used: float
    ) -> None:
        """Suspend the process during searches, and kill it if it passes a limit.

        `cpu_used` is what earlier files took.
        """
        deadline = time.monotonic() + limits.hang_seconds
        cpu_seen, moved_at = cpu_used, time.monotonic()
        must_wait, checked_at = yielding.must_wait.get(), moved_at
        while not self._limit_error and not done.wait(yielding.CHECK_SECONDS):
            if must_wait and must_wait():
                began = time.monotonic()
                with self._tree.suspended():
                    while must_wait() and not done.wait(yielding.CHECK_SECONDS):
                        pass
                moved_at = time.monotonic()
                deadline += moved_at - began
            if time.monotonic() - checked_at < _CHECK_SECONDS:
                continue
            checked_at, usage = time.monotonic(), self._tree.usage()
            if usage.cpu_seconds != cpu_seen:
                cpu_seen, moved_at = usage.cpu_seconds, time.monotonic()
            if max(cpu_seen - cpu_used, time.monotonic() - moved_at) > timeout:
                self._limit_error = LimitError(f"The work was stopped after {timeout} seconds.")
            elif usage.cpu_seconds - cpu_used > limits.parse_seconds:
                self._limit_error = LimitError(
                    f"Reading the file took more than {limits.parse_seconds:,} seconds of "
                    "processor time. It may be damaged; if it is only large, raise "
                    "`limits.parse_seconds` and add it again."
                )
            elif usage.resident_bytes >> 20 > limits.parse_memory_mb:
                self._limit_error = LimitError(
                    f"Reading the file took more than {limits.parse_memory_mb:,} MB of memory. "
                    "Split it, or raise `limits.parse_memory_mb` and add it again."
                )
            elif time.monotonic() > deadline:
                self._limit_error = LimitError(
                    f"Reading the file did not finish in {limits.hang_seconds:,} seconds. The "
                    "parser hung, or the machine is overloaded. Try again when it is less busy."
                )
        if self._limit_error:
            self.kill()


class ProcessPool:
    """Runs work in child processes. It starts one for each caller that finds none idle."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._lock = threading.Lock()
        self._idle: list[_Child] = []
        self._busy: set[_Child] = set()
        self._closed = False

    def run(self, work: Work, result_type: type[T], timeout: float = math.inf) -> T:
        """The work is stopped once it has computed, or has stood still, for `timeout` seconds."""
        request = msgspec.msgpack.encode(work)
        try:
            failed, reply = self._call(request, timeout, fresh=False)
        except EOFError:  # It may have been killed from outside, or harmed by an earlier file.
            try:
                failed, reply = self._call(request, timeout, fresh=True)
            except EOFError:
                raise UnreadableError(
                    "The parser crashed on this file, twice. The file is probably damaged: "
                    "save or export it again, and add the new copy."
                ) from None
        if failed:
            code, message = msgspec.msgpack.decode(reply, type=tuple[str, str])
            raise (LockedError if code == LockedError.code else UnreadableError)(message)
        return msgspec.msgpack.decode(reply, type=result_type)

    def check_open(self) -> None:
        """Raise `StoppedError` if the pool is closed. Long work in this process calls it."""
        if self._closed:
            raise StoppedError

    def release_idle(self, seconds: float = _IDLE_SECONDS) -> None:
        with self._lock:
            expired = [c for c in self._idle if time.monotonic() - c.idle_since >= seconds]
            self._idle = [child for child in self._idle if child not in expired]
        for child in expired:
            child.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._busy:
                child.kill()
        self.release_idle(0)

    def _call(self, request: bytes, timeout: float, *, fresh: bool) -> tuple[bool, bytes]:
        with self._lock:
            if self._closed:
                raise StoppedError
            child = self._idle.pop() if self._idle and not fresh else _Child()
            self._busy.add(child)
        reusable = False
        try:
            reply = child.call(request, self._limits, timeout)
            reusable = True
            return reply
        except EOFError:
            if self._closed:
                raise StoppedError from None
            raise
        finally:
            with self._lock:
                self._busy.discard(child)
                child.idle_since = time.monotonic()
                if reusable and not self._closed:
                    self._idle.append(child)
                else:
                    child.close()
