"""The durable queue of import tasks. Any process may claim a task, and holds it under a lease."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from functools import lru_cache
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Double,
    Executable,
    and_,
    bindparam,
    case,
    cast,
    delete,
    exists,
    func,
    select,
    update,
)

from treeshelf.storage import settings, throughput
from treeshelf.storage.database import Transaction, batches, insert_into
from treeshelf.storage.schema import documents, job_files, table_results, tasks
from treeshelf.storage.schema import settings as settings_table

LEASE_SECONDS = 30.0
BATCH_PASSAGES = 64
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
    first_node: int
    claimed_at: float = field(default_factory=time.time)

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


class WorkLeft(NamedTuple):
    items: int  # files, pages or passages
    size: int  # of the files, in bytes


class LeaseLostError(Exception):
    """The task was cancelled or claimed over, so its work must not be committed."""


# The first condition lets the index of workers find these few among all tasks.
_IS_HELD = (tasks.c.worker > "", tasks.c.lease_until >= bindparam("now"))
_READING = select(tasks.c.id).where(
    *_IS_HELD,
    tasks.c.worker.startswith(bindparam("prefix")),
    (tasks.c.stage + "").in_(READING_STAGES),
    tasks.c.rank + 0 < Rank.OPENED_VECTORS,
)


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


def queue_vectors(
    tx: Transaction, doc_ids: Sequence[str], *, urgent: bool = False, first_node: int = 0
) -> None:
    rank = Rank.NEW_VECTORS if urgent else Rank.VECTORS
    _queue(tx, [(doc_id, Stage.VECTORS, 0, rank, False) for doc_id in doc_ids], first_node)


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


def advance(tx: Transaction, task: Task, first_node: int, rank: int) -> None:
    """Note where a task goes on, and its next rank, unless others have changed those meanwhile."""
    rank_now = case((tasks.c.rank == task.rank, rank), else_=tasks.c.rank)
    is_same = (tasks.c.id == task.id, tasks.c.version == task.version)
    tx.execute(update(tasks).where(*is_same).values(first_node=first_node, rank=rank_now))


def list_document_ids(tx: Transaction, task_filter: TaskFilter) -> list[str]:
    return list(tx.scalars(select(tasks.c.document_id).where(*_build_conditions(task_filter))))


def has_pending(tx: Transaction, task_filter: TaskFilter) -> bool:
    return tx.scalar(select(tasks.c.id).where(*_build_conditions(task_filter)).limit(1)) is not None


def find_next(tx: Transaction, filters: Sequence[TaskFilter]) -> tuple[int, int] | None:
    """Find the rank and id of the most urgent unclaimed task that passes any of the filters."""
    queries, now = map(_build_next_query, filters), {"now": time.time()}
    return min(((r.rank, r.id) for query in queries for r in tx.execute(query, now)), default=None)


def is_reading(tx: Transaction, worker_prefix: str) -> bool:
    """Whether one of these workers is making a file searchable."""
    return tx.scalar(_READING, {"prefix": worker_prefix, "now": time.time()}) is not None


def claim(tx: Transaction, worker: str, filters: Sequence[TaskFilter]) -> list[Task]:
    """Claim the most urgent task. If it is a small one, those like it come along."""
    if (first := find_next(tx, filters)) is None:
        return []
    claimed = update(tasks).where(tasks.c.id.in_(_list_batch(tx, first[1], filters)))
    claimed = claimed.values(
        worker=worker, lease_until=time.time() + LEASE_SECONDS, attempts=tasks.c.attempts + 1
    )
    rows = sorted(tx.execute(claimed.returning(tasks)), key=attrgetter("id"))
    others = attrgetter("page_num", "fetch", "version", "attempts", "worker", "rank", "first_node")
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
        _record_reading(tx, [task])
        return True
    release(tx, task)
    return False


def finish_all(tx: Transaction, batch: Sequence[Task]) -> set[Task]:
    """Delete and return those of the tasks that are still held, and were not queued again."""
    query = select(*tasks.c["id", "worker", "version"]).where(_is_among(batch))
    states = set(map(tuple, tx.execute(query)))
    done = {task for task in batch if (task.id, task.worker, task.version) in states}
    tx.execute(delete(tasks).where(_is_among(done)))
    _record_reading(tx, list(done))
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


def list_held(tx: Transaction) -> list[tuple[str, str, Stage]]:
    """List the worker, owner and stage of the tasks whose leases last."""
    query = select(tasks.c.worker, documents.c.owner, tasks.c.stage).join_from(tasks, documents)
    rows = tx.execute(query.where(*_IS_HELD).distinct(), {"now": time.time()})
    return [(worker, owner, Stage(stage)) for worker, owner, stage in rows]


def count_left(tx: Transaction, owner: str, job_id: str | None = None) -> dict[Stage, WorkLeft]:
    """Return the stages that have tasks, in their order."""
    file, result = documents.c, table_results.c
    is_pending = (result.document_id == file.id, result.data.is_(None), result.error.is_(None))
    pages = select(func.count()).where(*is_pending).scalar_subquery()
    sums = {
        Stage.TEXT: (func.count(), func.sum(file.size)),
        Stage.OCR: (func.count(), func.count()),
        Stage.VECTORS: (func.sum(file.chunk_count - file.embedded_count), func.count()),
        Stage.TABLES: (func.sum(pages), func.count()),
    }
    left = {}
    for stage, (items, size) in sums.items():
        chosen = select(tasks.c.document_id).where(tasks.c.stage == stage)
        if job_id is not None:
            chosen = chosen.where(_is_in_job(job_id))
        own = (chosen.distinct() if stage is Stage.TABLES else chosen).subquery()
        query = select(func.count(), items, size).join_from(own, documents)
        # The `|| ''` keeps the planner from walking through all of the owner's documents.
        found, *counts = tx.execute(query.where(file.owner + "" == owner)).one()
        if found:
            left[stage] = WorkLeft(*map(int, counts))
    return left


def revoke(tx: Transaction, worker: str) -> None:
    """Free a dead worker's tasks without waiting for their leases to run out."""
    tx.execute(update(tasks).where(tasks.c.worker == worker).values(worker=None, lease_until=0.0))


def cancel(tx: Transaction, doc_id: str, stage: Stage | None = None) -> None:
    query = delete(tasks).where(tasks.c.document_id == doc_id)
    tx.execute(query if stage is None else query.where(tasks.c.stage == stage))


def count(tx: Transaction, doc_id: str, stage: Stage) -> int:
    own = (tasks.c.document_id == doc_id, tasks.c.stage == stage)
    return tx.scalar(select(func.count()).where(*own)) or 0


def _record_reading(tx: Transaction, finished: Sequence[Task]) -> None:
    """Such a task is one file or page. The other stages count their own work."""
    if finished and (first := finished[0]).stage in READING_STAGES:
        done = {task.document_id: 1 for task in finished}
        throughput.record(tx, first.stage, done, first.claimed_at)


def _queue(
    tx: Transaction, rows: Sequence[tuple[str, Stage, int, int, bool]], first_node: int = 0
) -> None:
    """Queueing a task again raises its version, so it runs once more if it is running now."""
    if not rows:
        return
    insert = insert_into(tx, tasks).values(version=0, attempts=0, lease_until=0.0)
    insert = insert.values(first_node=first_node)
    old, new = tasks.c, insert.excluded
    upsert = insert.on_conflict_do_update(
        index_elements=["document_id", "stage", "page_num"],
        set_={
            "version": tasks.c.version + 1,
            "fetch": tasks.c.fetch | insert.excluded.fetch,
            **{n: case((new[n] < old[n], new[n]), else_=old[n]) for n in ("rank", "first_node")},
        },
    )
    names = ("document_id", "stage", "page_num", "rank", "fetch")
    tx.execute(upsert, [dict(zip(names, row, strict=True)) for row in rows])


def _is_among(batch: Iterable[Task]) -> ColumnElement[bool]:
    return tasks.c.id.in_([task.id for task in batch])


def _is_in_job(job_id: str) -> ColumnElement[bool]:
    same = job_files.c.document_id == tasks.c.document_id
    return exists().where(job_files.c.job_id == job_id, same)


def _list_batch(tx: Transaction, first_id: int, filters: Sequence[TaskFilter]) -> list[int]:
    """List the ids of a task and of those that are run with it."""
    values = {"first": first_id, "now": time.time()}
    found = {tuple(row) for each in filters for row in tx.execute(_build_batch_query(each), values)}
    small = sorted((task_id, share) for task_id, share in found if share is not None)[:_BATCH_FILES]
    if not small or small[0][0] != first_id:
        return [first_id]
    totals = accumulate(share for _, share in small)
    return [each for (each, _), total in zip(small, totals, strict=True) if total <= 1]


@lru_cache
def _build_batch_query(task_filter: TaskFilter) -> Executable:
    """The tasks from `first` on that are as urgent, and the share of a batch that each would fill.

    It is NULL unless the task reads a small, new file or embeds a few passages.
    """
    first, file = tasks.alias(), documents.alias()
    rank = select(first.c.rank).where(first.c.id == bindparam("first")).scalar_subquery()
    is_small = and_(
        tasks.c.stage == Stage.TEXT,
        file.c.content_hash.is_(None),
        file.c.size.between(1, _SMALL_FILE_BYTES),
        file.c.doc_format != "pdf",
        ~tasks.c.fetch | (file.c.source_type == "local"),
    )
    missing = file.c.chunk_count - file.c.embedded_count
    is_short = and_(tasks.c.stage == Stage.VECTORS, missing.between(1, BATCH_PASSAGES // 2))
    share = case(
        (tasks.c.attempts > 0, None),
        (is_small, cast(file.c.size, Double) / _BATCH_BYTES),
        (is_short, cast(missing, Double) / BATCH_PASSAGES),
    )
    query = select(tasks.c.id, share).join_from(tasks, file)
    query = query.where(tasks.c.rank == rank, tasks.c.id >= bindparam("first"))
    query = query.where(tasks.c.lease_until < bindparam("now"), *_build_conditions(task_filter))
    return query.order_by(tasks.c.id).limit(_BATCH_FILES)


@lru_cache  # Each thread asks after every task, and building the query is slower than running it.
def _build_next_query(task_filter: TaskFilter) -> Executable:
    order = tasks.c.rank, tasks.c.id
    free = select(*order).where(tasks.c.lease_until < bindparam("now")).order_by(*order).limit(1)
    # The `+ ""` keeps the planner on the index of ranks. By that of stages it would sort them all.
    return free.where(*_build_conditions(task_filter, tasks.c.stage + ""))


def _build_conditions(
    task_filter: TaskFilter, stage: ColumnElement[str] = tasks.c.stage
) -> list[ColumnElement[bool]]:
    paused = exists().where(settings_table.c.name == _PAUSED)
    first, last = task_filter.ranks[0], task_filter.ranks[-1]
    if_paused = min(last, task_filter.last_rank_if_paused)
    limit = select(case((paused, if_paused), else_=last)).scalar_subquery()
    conditions: list[ColumnElement[bool]] = [tasks.c.rank.between(first, limit)]
    if set(task_filter.stages) != set(Stage):
        conditions.append(stage.in_(task_filter.stages))
    if task_filter.document_id is not None:
        conditions.append(tasks.c.document_id == task_filter.document_id)
    if task_filter.job_id is not None:
        conditions.append(_is_in_job(task_filter.job_id))
    if task_filter.folder_id is not None:
        same = documents.c.id == tasks.c.document_id
        conditions.append(exists().where(documents.c.origin_id == task_filter.folder_id, same))
    return conditions
