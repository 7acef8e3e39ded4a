"""The stage that makes full vectors, a batch at a time so that other tasks get a turn.

A batch holds the next passages of one document, or all those of many short ones.
"""

import threading
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field
from itertools import accumulate

from treeshelf.document.text import to_storable
from treeshelf.errors import ModelError, TreeshelfError
from treeshelf.ingest import yielding
from treeshelf.ingest.runner import BatchResult
from treeshelf.ingest.text_stage import load_task_document
from treeshelf.providers.base import TitledText
from treeshelf.providers.models import Models
from treeshelf.storage import documents, settings, tasks, throughput, vectors
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import BATCH_PASSAGES, LeaseLostError, Rank, Stage, Task
from treeshelf.storage.vectors import UnembeddedPassage

_BATCH_TOKENS = 12_000  # This takes one core a few seconds.
_BATCH_SECONDS = 4.0  # On a busy machine a batch ends early, so that progress is stored.
_QUICK_PASSAGES = 4  # So few of an urgent task are embedded even during a search.

_Embedded = list[tuple[UnembeddedPassage, bytes]]


@dataclass(frozen=True)
class VectorStage:
    store: Store
    models: Models
    # One batch keeps every core busy. More at once would only delay urgent passages.
    _feeding: threading.Lock = field(default_factory=threading.Lock)

    def run(self, task: Task) -> None:
        try:
            if not self._run([task]):
                with self.store.write(durable=False) as tx:
                    tasks.release(tx, task)
        except ModelError as error:
            with self.store.write(durable=False) as tx:
                self.give_up(tx, task, error)

    def run_batch(self, batch: Sequence[Task]) -> BatchResult:
        with suppress(ModelError):  # Each then runs alone, so that it gets its own error.
            return BatchResult(self._run(batch), not_begun=batch)
        return BatchResult()

    def give_up(self, tx: Transaction, task: Task, error: TreeshelfError) -> None:
        document, model = load_task_document(tx, task), settings.load(tx).embedding_model
        tasks.finish(tx, task)
        count = vectors.count_embedded_or_excluded(tx, task.document_id, model)
        _save_count(tx, document, model, count, to_storable(str(error)))
        throughput.record(tx, Stage.VECTORS, {task.document_id: 0}, task.claimed_at)
        vectors.delete_replaced(tx, model)

    def _run(self, batch: Sequence[Task]) -> set[Task]:
        """Return the tasks that are finished."""
        with self.store.read() as tx:
            model = settings.load(tx).embedding_model
            missing = [(task, each) for task in batch for each in _list_next(tx, task, model)]
        totals = accumulate((passage.token_count for _, passage in missing), initial=0)
        chosen = [
            passage for (_, passage), n in zip(missing, totals, strict=False) if n < _BATCH_TOKENS
        ]
        packed = self._embed(model, chosen, is_urgent=batch[0].is_urgent) if chosen else []
        begun: dict[Task, _Embedded] = {task: [] for task in batch}
        for (task, passage), data in zip(missing, packed, strict=False):
            begun[task].append((passage, data))
        for task, _ in missing[len(packed) :]:
            if not begun.get(task):
                begun.pop(task, None)
        with self.store.write(durable=False) as tx:
            is_current = settings.load(tx).embedding_model == model
            return _save_all(tx, model, begun) if is_current else set()

    def _embed(
        self, model: str, passages: Sequence[UnembeddedPassage], *, is_urgent: bool
    ) -> list[bytes]:
        """The list ends early if other work must go first."""
        from treeshelf.index.vectors import pack

        with closing(self._feed(passages, is_urgent=is_urgent)) as inputs:
            return list(map(pack, self.models.embedder(model).embed_passages(inputs)))

    def _feed(
        self, passages: Sequence[UnembeddedPassage], *, is_urgent: bool
    ) -> Generator[TitledText, None, None]:
        """A local model takes each passage when a core is free, so holding one back stops it."""
        from treeshelf.index.terms import build_model_input

        with nullcontext() if is_urgent else self._feeding:
            deadline = time.monotonic() + _BATCH_SECONDS
            for number, passage in enumerate(passages):
                if not (is_urgent and number < _QUICK_PASSAGES):
                    yielding.wait_for_searches()
                if yielding.must_stop.get()() or (number and time.monotonic() > deadline):
                    return
                yield build_model_input(passage.path, passage.lead, passage.text)


def _list_next(tx: Transaction, task: Task, model: str) -> Sequence[UnembeddedPassage]:
    """The search ends at the last missing passage, if it is known how many there are."""
    limit = BATCH_PASSAGES
    if task.first_node and (document := documents.find(tx, task.document_id)):
        limit = max(0, min(limit, document.chunk_count - document.embedded_count))
    return vectors.list_unembedded(tx, task.document_id, model, task.first_node, limit)


def _save_all(tx: Transaction, model: str, begun: Mapping[Task, _Embedded]) -> set[Task]:
    finished, done = set(), {}
    for task, embedded in begun.items():
        with suppress(LeaseLostError):
            if _save(tx, task, model, embedded):
                finished.add(task)
            done[task.document_id] = len(embedded)
    if done:
        throughput.record(tx, Stage.VECTORS, done, next(iter(begun)).claimed_at)
    if finished:
        vectors.delete_replaced(tx, model)
    return finished


def _save(tx: Transaction, task: Task, model: str, embedded: _Embedded) -> bool:
    """Store a document's new vectors, and return whether its task is finished."""
    document = load_task_document(tx, task)
    added = vectors.add(tx, document.id, model, {p.digest: data for p, data in embedded})
    if task.first_node and embedded:
        count = document.embedded_count + added
    else:  # The stored count may be that of another model.
        count = vectors.count_embedded_or_excluded(tx, document.id, model)
    _save_count(tx, document, model, count, None)
    if count == document.chunk_count:
        return bool(tasks.finish_all(tx, [task]))
    rank = Rank.OPENED_VECTORS if task.rank == Rank.NEW_VECTORS else task.rank
    tasks.advance(tx, task, embedded[-1][0].node + 1 if embedded else 0, rank)
    return False


def _save_count(
    tx: Transaction, document: DocumentRow, model: str, count: int, error: str | None
) -> None:
    documents.change(
        tx,
        document.id,
        embedded_count=count,
        embedded_model=model if count == document.chunk_count else None,
        embed_error=error,
        updated_at=document.updated_at,
    )
