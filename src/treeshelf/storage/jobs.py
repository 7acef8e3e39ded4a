"""Jobs: the documents that one request imports. Their progress is derived from their tasks."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import delete, func, insert, select, update

from treeshelf.document.ids import new_id
from treeshelf.document.text import to_storable
from treeshelf.errors import NotFoundError
from treeshelf.storage import documents
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.schema import documents as document_table
from treeshelf.storage.schema import job_files, jobs, ocr_results, tasks
from treeshelf.storage.tasks import IMPORT_STAGES, Stage
from treeshelf.types import SkippedFile

_RETENTION_SECONDS = 7 * 86_400


@dataclass(frozen=True, slots=True)
class JobState:
    skipped: list[SkippedFile]
    notices: list[str]
    files: Sequence[Any]  # These are the columns of each document that show its progress.
    pending: dict[tuple[str, Stage], int]  # It counts the tasks by document and stage.


def create(
    tx: Transaction,
    owner: str,
    rows: Sequence[DocumentRow],
    skipped: Sequence[SkippedFile] = (),
    notices: Sequence[str] = (),
) -> str:
    job_id, now = new_id(), time.time()
    tx.execute(delete(jobs).where(jobs.c.created_at < now - _RETENTION_SECONDS))
    job = {"id": job_id, "owner": owner, "created_at": now, "skipped": list(skipped)}
    tx.execute(insert(jobs), job | {"notices": [to_storable(notice) for notice in notices]})
    add_files(tx, job_id, rows)
    return job_id


def add_to_jobs_of(tx: Transaction, doc_id: str, rows: Sequence[DocumentRow]) -> list[str]:
    """Add documents to every job that `doc_id` is in, and return the ids of those jobs."""
    column = job_files.c
    job_ids = list(tx.scalars(select(column.job_id).where(column.document_id == doc_id)))
    for job_id in job_ids:
        add_files(tx, job_id, rows)
    return job_ids


def add_notice(tx: Transaction, job_id: str, notice: str) -> None:
    notices = tx.scalar(select(jobs.c.notices).where(jobs.c.id == job_id)) or []
    tx.execute(update(jobs).where(jobs.c.id == job_id).values(notices=[*notices, notice]))


def load_state(tx: Transaction, owner: str, job_id: str) -> JobState:
    job = tx.execute(select(jobs).where(jobs.c.id == to_storable(job_id))).first()
    if job is None or job.owner != owner:
        raise NotFoundError(f"No job has the id {job_id!r}. Jobs are kept for a week.")
    column, in_job = document_table.c, job_files.c.job_id == job_id
    names = ("id", "filename", "library_path", "status", "error", "error_code", "embed_error")
    files = select(
        *(column[name] for name in (*names, "size", "chunk_count", "embedded_count")),
        (column.revision == job_files.c.revision).label("unchanged"),
    ).join_from(job_files, document_table)
    queued = (
        select(tasks.c.document_id, tasks.c.stage, func.count())
        .join(job_files, job_files.c.document_id == tasks.c.document_id)
        .where(in_job)
        .group_by(tasks.c.document_id, tasks.c.stage)
    )
    return JobState(
        msgspec.convert(job.skipped, list[SkippedFile]),
        job.notices,
        tx.execute(files.where(in_job, column.owner == owner).order_by(job_files.c.position)).all(),
        {(doc_id, Stage(stage)): count for doc_id, stage, count in tx.execute(queued)},
    )


def count_ocr_results(tx: Transaction, job_id: str) -> int:
    """Count the pages that OCR has read of the documents that the job is reading or has changed."""
    column = document_table.c
    is_touched = column.syncing | (column.revision != job_files.c.revision)
    query = select(func.count()).join_from(job_files, document_table).join(ocr_results)
    return tx.scalar(query.where(job_files.c.job_id == job_id, is_touched)) or 0


def list_unfinished(tx: Transaction, owner: str) -> list[str]:
    """If a document with tasks left is in several jobs, only the latest is listed."""
    busy = select(tasks.c.document_id).where(tasks.c.stage.in_(IMPORT_STAGES))
    has_tasks = job_files.c.document_id.in_(busy)
    pairs = select(job_files.c.document_id, jobs.c.id).join_from(job_files, jobs)
    rows = tx.execute(
        pairs.where(has_tasks, jobs.c.owner == owner).order_by(jobs.c.created_at)
    ).all()
    latest = set(dict(map(tuple, rows)).values())
    return list(dict.fromkeys(job_id for _, job_id in rows if job_id in latest))


def list_documents(tx: Transaction, job_id: str) -> list[DocumentRow]:
    members = select(job_files.c.document_id).where(job_files.c.job_id == job_id)
    rows = {row.id: row for row in documents.list_where(tx, document_table.c.id.in_(members))}
    return [rows[doc_id] for doc_id in tx.scalars(members.order_by(job_files.c.position))]


def add_files(tx: Transaction, job_id: str, rows: Sequence[DocumentRow]) -> None:
    """Append the documents that the job does not have yet."""
    query = select(*job_files.c["document_id", "position"]).where(job_files.c.job_id == job_id)
    positions = dict(map(tuple, tx.execute(query)))
    new = {row.id: row.revision for row in rows if row.id not in positions}
    files = [
        {"job_id": job_id, "document_id": doc_id, "position": position, "revision": new[doc_id]}
        for position, doc_id in enumerate(new, start=max(positions.values(), default=-1) + 1)
    ]
    if files:
        tx.execute(insert(job_files), files)
