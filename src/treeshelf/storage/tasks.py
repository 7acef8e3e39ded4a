"""The durable queue of import tasks. Any process may claim a task, and holds it under a lease."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import lru_cache
from itertools import accumulate
from operator import attrgetter

from sqlalchemy import (
    ColumnElement,
    Executable,
    and_,
    bindparam,
    case,
    delete,
    exists,
    func,
    select,
    update,
)

from treeshelf.storage import settings
from treeshelf.storage.database import Transaction, batches, insert_into
from treeshelf.storage.schema import documents, job_files, tasks
from treeshelf.storage.schema import settings as settings_table

LEASE_SECONDS = 30.0
_MAX_URGENT_OCR_PAGES = 10
_PAUSED = "paused"  # The setting is there only during a pause.
# A batch takes about half a second.
_BATCH_FILES = 128
_BATCH_BYTES = 256_000
_SMALL_FILE_BYTES = 64_000


class Stage(StrEnum):
    TEXT = "text"
    OCR = "ocr"
    VECTORS = "vectors"
    TABLES = "tables"


class Rank(IntEnum):
    """Lower ranks run first. Those below zero are urgent, since a person is waiting for them."""

    QUICK = -4  # a paste, a URL or a small file
    URGENT = -3  # one of a few files, or the pages of a short scan
    AWAITED_VECTORS = -2  # All batches of a document for which a call is waiting.
    NEW_VECTORS = -1  # The first batch after an edit or an urgent import.
    BULK = 0  # Pages for OCR follow, each ranked by its turn.
    OPENED_VECTORS = 2**29
    RETRIEVED_VECTORS = 2**29 + 1
    VECTORS = 2**29 + 2
    REREAD = 2**30 - 1
    TABLES = 2**30
    LAST = 2**30 + 1


READING_STAGES = (Stage.TEXT, Stage.OCR)
IMPORT_STAGES = (Stage.TEXT, Stage.OCR, Stage.VECTORS)
"""An import is done without the table stage, which may take minutes."""


@dataclass(frozen=True, slots=True)
class Task:
    id: int
    document_id: str
    stage: Stage
    page_num: int
    fetch: bool
    version: int
    attempts: int  # It counts the claims that ended in neither a finish nor a release.
    worker: str
    rank: int

    @property
    def is_urgent(self) -> bool:
        return self.rank < Rank.BULK


@dataclass(frozen=True, slots=True)
class TaskFilter:
    """Which tasks a process is willing to run. The default is those of every import."""

    job_id: str | None = None
    document_id: str | None = None
    stages: tuple[Stage, ...] = IMPORT_STAGES
    folder_id: str | None = None  # This is the source folder that the documents came from.
    ranks: range = range(Rank.QUICK, Rank.LAST + 1)
    last_rank_if_paused: int = Rank.URGENT


class LeaseLostError(Exception):
    """The task was cancelled or claimed over, so its work must not be committed."""


def set_paused(tx: Transaction, paused: bool) -> None:
    if paused:
        settings.save(tx, {_PAUSED: True})
    else:
        settings.remove(tx, _PAUSED)


def is_paused(tx: Transaction) -> bool:
    return bool(settings.load_value(tx, _PAUSED))


def queue_text(
    tx: Transaction, doc_ids: Sequence[str], *, fetch: bool, rank: int = Rank.BULK
) -> None:
    _queue(tx, [(doc_id, Stage.TEXT, 0, rank, fetch) for doc_id in doc_ids])


def queue_vectors(tx: Transaction, doc_ids: Sequence[str], *, urgent: bool = False) -> None:
    rank = Rank.NEW_VECTORS if urgent else Rank.VECTORS
    _queue(tx, [(doc_id, Stage.VECTORS, 0, rank, False) for doc_id in doc_ids])


def queue_ocr(tx: Transaction, text_task: Task, page_nums: Sequence[int]) -> None:
    """Rank pages by their order, so that scans take turns. A short scan stays urgent."""
    doc_id = text_task.document_id
    is_urgent = text_task.is_urgent and len(page_nums) <= _MAX_URGENT_OCR_PAGES
    is_own = (tasks.c.document_id == doc_id, tasks.c.stage == Stage.OCR)
    queued = set(tx.scalars(select(tasks.c.page_num).where(*is_own)))
    ranks = {p: Rank.URGENT if is_urgent else turn for turn, p in enumerate(page_nums, start=1)}
    _queue(tx, [(doc_id, Stage.OCR, p, r, False) for p, r in ranks.items() if p not in queued])


def queue_tables(tx: Transaction, doc_id: str, page_nums: Sequence[int]) -> None:
    """Page 0 applies a document's results, which goes before the pages of other documents."""
    rows = [(doc_id, Stage.TABLES, page, Rank.TABLES + bool(page), False) for page in page_nums]
    _queue(tx, rows)


def move_forward(tx: Transaction, doc_ids: Sequence[str], stage: Stage, rank: Rank) -> None:
    for batch in batches(doc_ids):
        is_own = (tasks.c.document_id.in_(batch), tasks.c.stage == stage)
        tx.execute(update(tasks).where(*is_own, tasks.c.rank + 0 > rank).values(rank=rank))


def move_back(tx: Transaction, task: Task, rank: Rank) -> None:
    """Lower a task's priority, unless it was raised or asked for again while the task ran."""
    is_same = (tasks.c.id == task.id, tasks.c.rank == task.rank, tasks.c.version == task.version)
    tx.execute(update(tasks).where(*is_same).values(rank=rank))


def list_document_ids(tx: Transaction, task_filter: TaskFilter) -> list[str]:
    return list(tx.scalars(select(tasks.c.document_id).where(*_build_conditions(task_filter))))


def has_pending(tx: Transaction, task_filter: TaskFilter) -> bool:
    return tx.scalar(select(tasks.c.id).where(*_build_conditions(task_filter)).limit(1)) is not None


def find_next_id(tx: Transaction, filters: Sequence[TaskFilter]) -> int | None:
    """Find the most urgent unclaimed task that passes any of the filters."""
    queries, now = map(_build_next_query, filters), {"now": time.time()}
    first_tasks = [tuple(row) for query in queries for row in tx.execute(query, now)]
    return int(min(first_tasks)[1]) if first_tasks else None


def claim(tx: Transaction, worker: str, filters: Sequence[TaskFilter]) -> list[Task]:
    """Claim the most urgent task. If it reads a small, new file, those like it come along."""
    if (task_id := find_next_id(tx, filters)) is None:
        return []
    claimed = update(tasks).where(tasks.c.id.in_(_list_batch(tx, task_id, filters)))
    claimed = claimed.values(
        worker=worker, lease_until=time.time() + LEASE_SECONDS, attempts=tasks.c.attempts + 1
    )
    rows = sorted(tx.execute(claimed.returning(tasks)), key=attrgetter("id"))
    others = attrgetter("page_num", "fetch", "version", "attempts", "worker", "rank")
    return [Task(row.id, row.document_id, Stage(row.stage), *others(row)) for row in rows]


def check_lease(tx: Transaction, task: Task) -> None:
    """Call this first in a transaction that commits a task's work."""
    if tx.scalar(select(tasks.c.worker).where(tasks.c.id == task.id)) != task.worker:
        raise LeaseLostError


def finish(tx: Transaction, task: Task) -> bool:
    """Delete the task. Return False if it was queued again meanwhile, and so will run again."""
    check_lease(tx, task)
    done = delete(tasks).where(tasks.c.id == task.id, tasks.c.version == task.version)
    if tx.execute(done).rowcount:
        return True
    release(tx, task)
    return False


def finish_all(tx: Transaction, batch: Sequence[Task]) -> set[Task]:
    """Delete and return those of the tasks that are still held, and were not queued again."""
    query = select(*tasks.c["id", "worker", "version"]).where(_is_among(batch))
    states = set(map(tuple, tx.execute(query)))
    done = {task for task in batch if (task.id, task.worker, task.version) in states}
    tx.execute(delete(tasks).where(_is_among(done)))
    return done


def release_all(tx: Transaction, batch: Sequence[Task], *, attempts: int) -> None:
    """Give one worker's tasks back to the queue. A task with `attempts` joins no batch again."""
    if batch:
        held = update(tasks).where(_is_among(batch), tasks.c.worker == batch[0].worker)
        tx.execute(held.values(worker=None, lease_until=0.0, attempts=attempts))


def release(tx: Transaction, task: Task, *, wait_seconds: float = 0) -> None:
    """Give the task back to the queue, to be claimed again after `wait_seconds`."""
    held = update(tasks).where(tasks.c.id == task.id, tasks.c.worker == task.worker)
    free_at = time.time() + wait_seconds if wait_seconds else 0.0
    tx.execute(held.values(worker=None, lease_until=free_at, attempts=0))


def renew(tx: Transaction, task_ids: Sequence[int], worker: str) -> None:
    held = update(tasks).where(tasks.c.id.in_(task_ids), tasks.c.worker == worker)
    tx.execute(held.values(lease_until=time.time() + LEASE_SECONDS))


def list_workers(tx: Transaction) -> list[str]:
    return list(tx.scalars(select(tasks.c.worker).where(tasks.c.worker.is_not(None)).distinct()))


def revoke(tx: Transaction, worker: str) -> None:
    """Free a dead worker's tasks without waiting for their leases to run out."""
    tx.execute(update(tasks).where(tasks.c.worker == worker).values(worker=None, lease_until=0.0))


def cancel(tx: Transaction, doc_id: str, stage: Stage | None = None) -> None:
    query = delete(tasks).where(tasks.c.document_id == doc_id)
    tx.execute(query if stage is None else query.where(tasks.c.stage == stage))


def count(tx: Transaction, doc_id: str, stage: Stage) -> int:
    own = (tasks.c.document_id == doc_id, tasks.c.stage == stage)
    return tx.scalar(select(func.count()).where(*own)) or 0


def _queue(tx: Transaction, rows: Sequence[tuple[str, Stage, int, int, bool]]) -> None:
    """Queueing a task again raises its version, so it runs once more if it is running now."""
    if not rows:
        return
    insert = insert_into(tx, tasks).values(version=0, attempts=0, lease_until=0.0)
    new_rank = insert.excluded.rank
    upsert = insert.on_conflict_do_update(
        index_elements=["document_id", "stage", "page_num"],
        set_={
            "version": tasks.c.version + 1,
            "fetch": tasks.c.fetch | insert.excluded.fetch,
            "rank": case((new_rank < tasks.c.rank, new_rank), else_=tasks.c.rank),
        },
    )
    names = ("document_id", "stage", "page_num", "rank", "fetch")
    tx.execute(upsert, [dict(zip(names, row, strict=True)) for row in rows])


def _is_among(batch: Iterable[Task]) -> ColumnElement[bool]:
    return tasks.c.id.in_([task.id for task in batch])


def _list_batch(tx: Transaction, first_id: int, filters: Sequence[TaskFilter]) -> list[int]:
    """List the ids of a task and of those that are run with it."""
    values = {"first": first_id, "now": time.time()}
    found = {tuple(row) for each in filters for row in tx.execute(_build_batch_query(each), values)}
    small = sorted((task_id, size) for task_id, size, is_small in found if is_small)[:_BATCH_FILES]
    if not small or small[0][0] != first_id:
        return [first_id]
    totals = accumulate(size for _, size in small)
    return [each for (each, _), total in zip(small, totals, strict=True) if total <= _BATCH_BYTES]


@lru_cache
def _build_batch_query(task_filter: TaskFilter) -> Executable:
    """The tasks from `first` on that are as urgent, and whether each reads a small, new file."""
    first, file = tasks.alias(), documents.alias()
    rank = select(first.c.rank).where(first.c.id == bindparam("first")).scalar_subquery()
    is_small = and_(
        tasks.c.stage == Stage.TEXT,
        tasks.c.attempts == 0,
        file.c.content_hash.is_(None),
        file.c.size.between(1, _SMALL_FILE_BYTES),
        file.c.doc_format != "pdf",
        ~tasks.c.fetch | (file.c.source_type == "local"),
    )
    query = select(tasks.c.id, file.c.size, is_small).join_from(tasks, file)
    query = query.where(tasks.c.rank == rank, tasks.c.id >= bindparam("first"))
    query = query.where(tasks.c.lease_until < bindparam("now"), *_build_conditions(task_filter))
    return query.order_by(tasks.c.id).limit(_BATCH_FILES)


@lru_cache  # Each thread asks after every task, and building the query is slower than running it.
def _build_next_query(task_filter: TaskFilter) -> Executable:
    order = tasks.c.rank, tasks.c.id
    free = select(*order).where(tasks.c.lease_until < bindparam("now")).order_by(*order).limit(1)
    return free.where(*_build_conditions(task_filter))


def _build_conditions(task_filter: TaskFilter) -> list[ColumnElement[bool]]:
    paused = exists().where(settings_table.c.name == _PAUSED)
    first, last = task_filter.ranks[0], task_filter.ranks[-1]
    if_paused = min(last, task_filter.last_rank_if_paused)
    limit = select(case((paused, if_paused), else_=last)).scalar_subquery()
    conditions: list[ColumnElement[bool]] = [tasks.c.rank.between(first, limit)]
    if set(task_filter.stages) != set(Stage):
        conditions.append(tasks.c.stage.in_(task_filter.stages))
    if task_filter.document_id is not None:
        conditions.append(tasks.c.document_id == task_filter.document_id)
    if task_filter.job_id is not None:
        same = job_files.c.document_id == tasks.c.document_id
        conditions.append(exists().where(job_files.c.job_id == task_filter.job_id, same))
    if task_filter.folder_id is not None:
        same = documents.c.id == tasks.c.document_id
        conditions.append(exists().where(documents.c.origin_id == task_filter.folder_id, same))
    return conditions
