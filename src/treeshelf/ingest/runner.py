"""The threads that run queued tasks. Other processes may work on the same queue.

A worker leases a task and renews the lease while it runs. If the worker dies, another takes over.
"""

import logging
import socket
import threading
import time
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol

import psutil

from treeshelf import retries
from treeshelf.document.ids import new_id
from treeshelf.document.text import shorten
from treeshelf.errors import StorageError, TreeshelfError
from treeshelf.ingest import yielding
from treeshelf.ingest.process_pool import ProcessPool, StoppedError
from treeshelf.storage import tasks
from treeshelf.storage.database import Transaction
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import LeaseLostError, Rank, Stage, Task, TaskFilter

log = logging.getLogger(__name__)

EVERYTHING = TaskFilter(stages=tuple(Stage))

# Each has a spare thread, which takes tasks of these ranks while the workers are busy with others.
_URGENT_RANKS = (
    range(Rank.QUICK, Rank.URGENT),
    range(Rank.QUICK, Rank.AWAITED_VECTORS),
    range(Rank.AWAITED_VECTORS, Rank.BULK),
)

_POLL_SECONDS = 0.5  # how soon work that another process queued is seen
_STOP_CHECK_SECONDS = 0.2
_MAINTENANCE_SECONDS = 3.0
_AFTER_WORK_SECONDS = 0.5  # It is short, so that little is left to index when an import ends.
_RETRY_SECONDS = 5.0
_MAX_ATTEMPTS = 20
_CLOCK_SLACK_SECONDS = 5  # A process's start time shifts when the clock is set.


class StageHandler(Protocol):
    def run(self, task: Task) -> None:
        """Do the work, and finish the task or release it."""

    def give_up(self, tx: Transaction, task: Task, error: TreeshelfError, /) -> None:
        """Finish a task whose work failed."""


class BatchResult(NamedTuple):
    finished: Set[Task] = frozenset()
    not_begun: Sequence[Task] = ()


class Runner:
    """Runs only the tasks that it was asked to `serve`, and starts no thread before that."""

    def __init__(
        self,
        store: Store,
        stages: Mapping[Stage, StageHandler],
        batch_stages: Mapping[Stage, Callable[[Sequence[Task]], BatchResult]],
        pool: ProcessPool,
        threads: int,
        after_work: Callable[[], None],
    ) -> None:
        self._store = store
        self._stages = stages
        self._batch_stages = batch_stages
        self._throttle = yielding.SearchThrottle(store.searches)
        self._pool = pool
        self._after_work = after_work
        self._name = _new_worker_name()
        self._machine = f"{socket.gethostname()}/"  # The names of its workers begin so.
        self._filters: dict[TaskFilter, object] = {}  # Each request gets a new token.
        self._workers = threads
        self._running: dict[int, Sequence[Task]] = {}  # by thread
        self._urgent = [threading.Event() for _ in _URGENT_RANKS]  # They wake the spare threads.
        self._changed = threading.Condition()
        self._changes = 0
        self._finished = self._reported = 0  # tasks run, and how many `after_work` has seen
        self._stopping = threading.Event()
        self._error: Exception | None = None
        self._started = False
        # Indexing has its own thread: it may take minutes, and leases must be renewed meanwhile.
        targets: list[Callable[[], None]] = [self._work] * threads
        for ranks, woken in zip(_URGENT_RANKS, self._urgent, strict=True):
            targets.append(partial(self._work_spare, ranks, woken))
        targets.append(partial(self._repeat, self._maintain, _MAINTENANCE_SECONDS))
        targets.append(partial(self._repeat, self._call_after_work, _AFTER_WORK_SECONDS))
        self._threads = [
            threading.Thread(target=target, name="treeshelf-import", daemon=True)
            for target in targets
        ]

    @property
    def serves_everything(self) -> bool:
        return EVERYTHING in self._filters

    @property
    def is_working(self) -> bool:
        return self.serves_everything or bool(self._running)

    def serve(self, task_filter: TaskFilter) -> None:
        """Work on these tasks in the background, until none is left."""
        with self._changed:
            # A caller who waits for a running job must get the error that it has already met.
            job_id = task_filter.job_id
            if not (job_id and any(each.job_id == job_id for each in self._filters)):
                self._error = None
            self._filters[task_filter] = object()
            if not self._started:
                self._started = True
                for thread in self._threads:
                    thread.start()
        self.wake()

    def wake(self) -> None:
        """Look at the queue now, and not only at the next poll."""
        self._notify()
        for event in self._urgent:
            event.set()

    def wait(self, task_filter: TaskFilter, tick: Callable[[], None] = lambda: None) -> None:
        """Return when no such task is left but those that a pause holds.

        `tick` is called whenever there may be progress.
        """
        self.serve(task_filter)
        while not self._stopping.is_set():
            seen = self._changes
            with self._store.read() as tx:
                if not tasks.has_pending(tx, task_filter):
                    return
            if self._error:
                raise self._error
            tick()
            self._wait_for_change(seen, _POLL_SECONDS)
        raise StorageError("The library was closed. Open it and add the files again to resume.")

    def close(self) -> None:
        self._stopping.set()
        self._pool.close()
        self.wake()
        for thread in self._threads if self._started else ():
            thread.join()

    def _notify(self) -> None:
        with self._changed:
            self._changes += 1
            self._changed.notify_all()

    def _wait_for_change(self, seen: int, seconds: float | None) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._changes != seen, seconds)

    def _sleep_unless_closed(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise StoppedError

    def _work(self) -> None:
        while True:
            seen = self._changes
            if self._stopping.is_set():
                return
            if not self._run_next(self._list_filters()):
                self._wait_for_change(seen, _POLL_SECONDS if self._filters else None)

    def _work_spare(self, ranks: range, woken: threading.Event) -> None:
        while True:
            woken.clear()
            if self._stopping.is_set():
                return
            running = [batch[0].rank for batch in list(self._running.values())]
            is_needed = len(running) >= self._workers and any(r not in ranks for r in running)
            filters = [replace(each, ranks=ranks) for each in self._list_filters()]
            if not (is_needed and self._run_next(filters)):
                woken.wait(_POLL_SECONDS if self._filters else None)

    def _list_filters(self) -> list[TaskFilter]:
        filters = list(self._filters)
        if not self.serves_everything:
            return filters
        return [EVERYTHING, *(each for each in filters if each.last_rank_if_paused >= Rank.BULK)]

    def _run_next(self, filters: list[TaskFilter]) -> bool:
        """Return False if there is no task to run."""
        retries.sleeper.set(self._sleep_unless_closed)
        try:
            if not (claimed := self._claim(filters)):
                return False
            self._running[threading.get_ident()], first = claimed, claimed[0]
            is_reading_urgently = first.is_urgent and first.stage is not Stage.VECTORS
            yielding.must_wait.set(None if is_reading_urgently else self._throttle.must_wait)
            yielding.must_stop.set(self._build_stop_check(first))
            try:
                if len(claimed) > 1:
                    self._run_batch(claimed)
                else:
                    self._run(first)
            finally:
                del self._running[threading.get_ident()]
            self._finished += 1
            (self.wake if first.is_urgent else self._notify)()
        except Exception as error:  # Waiting callers get the error, and the thread goes on.
            log.error(
                "Imports are held up. %s", error, exc_info=not isinstance(error, StorageError)
            )
            self._error = error
            self._notify()
            self._stopping.wait(_RETRY_SECONDS)
            self._error = None
        return True

    def _claim(self, filters: list[TaskFilter]) -> list[Task]:
        with self._store.read() as tx:  # Polling must not take the write lock.
            if not self._has_task(tx, filters):
                return []
        with self._store.write(durable=False) as tx:
            return tasks.claim(tx, self._name, filters) if self._has_task(tx, filters) else []

    def _has_task(self, tx: Transaction, filters: list[TaskFilter]) -> bool:
        """Work that only improves documents waits while this machine is still reading files."""
        if (first := tasks.find_next(tx, filters)) is None:
            return False
        return first[0] < Rank.OPENED_VECTORS or not tasks.is_reading(tx, self._machine)

    def _build_stop_check(self, task: Task) -> Callable[[], bool]:
        due, is_displaced = time.monotonic() + _STOP_CHECK_SECONDS, False

        def must_stop() -> bool:
            nonlocal due, is_displaced
            if not is_displaced and time.monotonic() >= due:
                due, is_displaced = time.monotonic() + _STOP_CHECK_SECONDS, self._is_displaced(task)
            return is_displaced or self._stopping.is_set()

        return must_stop

    def _is_displaced(self, task: Task) -> bool:
        """Whether a pause has begun, or files have arrived that must be read before this task."""
        ranks = range(Rank.QUICK, Rank.OPENED_VECTORS)
        before = [replace(each, ranks=ranks) for each in self._list_filters()]
        with self._store.read() as tx:
            if tasks.is_paused(tx):
                return True
            return not task.is_urgent and bool(
                tasks.is_reading(tx, self._machine) or tasks.find_next(tx, before)
            )

    def _run(self, task: Task) -> None:
        started = time.perf_counter()
        try:
            with suppress(LeaseLostError):
                if failure := self._attempt(task):
                    with self._store.write() as tx:
                        self._stages[task.stage].give_up(tx, task, failure)
                _log_task(task, time.perf_counter() - started, failure)
        except (StoppedError, StorageError) as error:
            with suppress(StorageError), self._store.write(durable=False) as tx:
                tasks.release(tx, task)
            if isinstance(error, StorageError):
                raise

    def _run_batch(self, batch: Sequence[Task]) -> None:
        """The tasks that the batch began and did not finish will each be run alone."""
        started, result = time.perf_counter(), BatchResult()
        try:
            result = self._batch_stages[batch[0].stage](batch)
        except StoppedError:
            result = BatchResult(not_begun=batch)
        except StorageError:
            raise
        except Exception:
            log.exception("A batch of tasks failed, so each will be run alone")
        finally:
            if len(result.finished) < len(batch):
                with suppress(StorageError), self._store.write(durable=False) as tx:
                    tasks.release_all(tx, result.not_begun, attempts=0)
                    tasks.release_all(tx, batch, attempts=1)
        for task in result.finished:
            _log_task(task, (time.perf_counter() - started) / len(result.finished), None)

    def _attempt(self, task: Task) -> TreeshelfError | None:
        """Returns the error for the user if the work failed."""
        if task.attempts > _MAX_ATTEMPTS:
            return TreeshelfError(
                "Treeshelf stopped again and again on this file. Check it, then try again."
            )
        try:
            self._stages[task.stage].run(task)
        except (LeaseLostError, StoppedError, StorageError):
            raise
        except TreeshelfError as error:
            return error
        except Exception as error:
            log.exception("The %s stage failed on document %s", task.stage, task.document_id)
            cause = f"{type(error).__name__}: {shorten(str(error), 200)}"
            return TreeshelfError(
                f"Treeshelf failed on this file ({cause}). Try again, or report the fault."
            )
        return None

    def _repeat(self, action: Callable[[], None], pause: float) -> None:
        while True:
            seconds = _MAINTENANCE_SECONDS  # after a failure
            try:
                action()
                seconds = pause
            except TreeshelfError as error:
                log.warning("%s", error)
            except Exception:
                log.exception("The upkeep of imports failed")
            if self._stopping.wait(seconds):
                return

    def _maintain(self) -> None:
        self._update_leases()
        self._drop_finished_filters()
        self._pool.release_idle()

    def _call_after_work(self) -> None:
        if self._reported != (finished := self._finished):
            self._after_work()
            self._reported = finished

    def _update_leases(self) -> None:
        """Renew the leases of running tasks, and revoke those of dead workers."""
        with self._store.read() as tx:
            workers = tasks.list_workers(tx) if self._filters else []
        dead = [name for name in workers if is_dead(name)]
        running = [task.id for batch in list(self._running.values()) for task in batch]
        if running or dead:
            with self._store.write(durable=False) as tx:
                tasks.renew(tx, running, self._name)
                for name in dead:
                    tasks.revoke(tx, name)
        if dead:
            self._notify()

    def _drop_finished_filters(self) -> None:
        for task_filter, token in list(self._filters.items()):
            even_if_paused = replace(task_filter, last_rank_if_paused=Rank.LAST)
            with self._store.read() as tx:
                if task_filter == EVERYTHING or tasks.has_pending(tx, even_if_paused):
                    continue
            with self._changed:
                if self._filters[task_filter] is token:  # Otherwise it was just requested again.
                    del self._filters[task_filter]


def _log_task(task: Task, seconds: float, failure: TreeshelfError | None) -> None:
    fields = {"stage": task.stage, "document": task.document_id, "ms": round(1000 * seconds, 1)}
    log.info("task", extra={"fields": fields | {"error": failure and str(failure)}})


def _new_worker_name() -> str:
    """Make a name from which another process on this machine can tell whether this one lives."""
    process = psutil.Process()
    return f"{socket.gethostname()}/{process.pid}/{process.create_time():.0f}/{new_id()}"


def is_dead(name: str) -> bool:
    """Whether a worker's process has ended. On another machine, its lease has to run out."""
    host, pid, started, _ = name.rsplit("/", 3)
    if host != socket.gethostname():
        return False
    try:
        process = psutil.Process(int(pid))
        reused = abs(process.create_time() - float(started)) > _CLOCK_SLACK_SECONDS
        return reused or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.Error:
        return False
