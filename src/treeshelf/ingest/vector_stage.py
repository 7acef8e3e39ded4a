"""The last stage of an import: embedding passages, a batch at a time so other tasks get a turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from treeshelf.document.text import to_storable
from treeshelf.errors import ModelError, TreeshelfError
from treeshelf.providers.models import Models
from treeshelf.storage import documents, settings, tasks, vectors
from treeshelf.storage.database import Transaction
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import Rank, Task
from treeshelf.storage.vectors import UnembeddedPassage

_BATCH_PASSAGES = 64
_BATCH_TOKENS = 12_000  # This takes one core a few seconds.


@dataclass(frozen=True)
class VectorStage:
    store: Store
    models: Models

    def run(self, task: Task) -> None:
        with self.store.read() as tx:
            model = settings.load(tx).embedding_model
            missing = vectors.list_unembedded(tx, task.document_id, model, _BATCH_PASSAGES)
        totals = accumulate((passage.token_count for passage in missing), initial=0)
        batch = [p for p, before in zip(missing, totals, strict=False) if before < _BATCH_TOKENS]
        try:
            embedded, error = self._embed(model, batch), None
        except ModelError as failure:
            embedded, error = {}, str(failure)
        with self.store.write(durable=False) as tx:
            tasks.check_lease(tx, task)
            if settings.load(tx).embedding_model == model:
                _save_vectors(tx, task, model, embedded, error)
            else:
                tasks.release(tx, task)

    def give_up(self, tx: Transaction, task: Task, error: TreeshelfError) -> None:
        tasks.check_lease(tx, task)
        _save_vectors(tx, task, settings.load(tx).embedding_model, {}, to_storable(str(error)))

    def _embed(self, model: str, batch: Sequence[UnembeddedPassage]) -> dict[str, bytes]:
        if not batch:
            return {}
        from treeshelf.index.terms import build_model_input
        from treeshelf.index.vectors import pack

        texts = {p.digest: build_model_input(p.path, p.lead, p.text) for p in batch}
        embedded = self.models.embedder(model).embed_passages(list(texts.values()))
        return dict(zip(texts, map(pack, embedded), strict=True))


def _save_vectors(
    tx: Transaction, task: Task, model: str, embedded: dict[str, bytes], error: str | None
) -> None:
    doc_id = task.document_id
    vectors.add(tx, doc_id, model, embedded)
    complete = not vectors.list_unembedded(tx, doc_id, model, 1)
    if document := documents.find(tx, doc_id):
        documents.change(
            tx,
            doc_id,
            embedded_count=vectors.count_embedded_or_excluded(tx, doc_id, model),
            embedded_model=model if complete else None,
            embed_error=error,
            updated_at=document.updated_at,
        )
    if not (complete or error):
        tasks.release(tx, task)
        if task.rank == Rank.NEW_VECTORS:
            tasks.move_back(tx, task, Rank.OPENED_VECTORS)
    elif tasks.finish(tx, task):
        vectors.delete_replaced(tx, model)
