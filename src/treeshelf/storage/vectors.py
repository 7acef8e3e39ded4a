"""The stored vectors of passages, each under the name of the model that made it."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Boolean, ColumnElement, Text, bindparam, delete, exists, func, select

from treeshelf.document.ids import node_id
from treeshelf.document.paths import model_heading
from treeshelf.document.rows import PassageRow
from treeshelf.storage.database import Database, RowLookup, Transaction, insert_into
from treeshelf.storage.schema import documents, passages, tasks, vectors
from treeshelf.storage.tasks import Stage
from treeshelf.storage.trees import PASSAGE_COLUMNS, StoredPassage, select_nodes

VECTORS_OF_PASSAGE = (vectors.c.document_id == passages.c.document_id) & (
    vectors.c.digest == passages.c.digest
)
"""The join condition. Vectors are keyed by the content of their passage, not by its id."""

_OLDEST_MODEL = select(vectors.c.model).order_by(vectors.c.id).limit(1)
_PASSAGES_WITH_VECTORS = RowLookup(
    select(*PASSAGE_COLUMNS, vectors.c.data).outerjoin_from(
        passages, vectors, VECTORS_OF_PASSAGE & (vectors.c.model == bindparam("model"))
    ),
    passages.c.id,
)


class UnembeddedPassage(NamedTuple):
    node: int
    digest: str
    path: list[str]
    lead: str
    text: str
    token_count: int


def list_unembedded(
    tx: Transaction, doc_id: str, model: str, first_node: int, limit: int
) -> Sequence[UnembeddedPassage]:
    """Excluded passages are left out, so that their text is never sent to a hosted model."""
    query = select(*passages.c[UnembeddedPassage._fields]).where(passages.c.node >= first_node)
    query = query.where(passages.c.document_id == doc_id, ~_is_done(model))
    rows = tx.execute(query.order_by(passages.c.node).limit(limit))
    return list(map(UnembeddedPassage._make, rows))


def count_embedded_or_excluded(
    tx: Transaction, doc_id: str, model: str, numbers: Collection[int] | None = None
) -> int:
    """An excluded passage counts too, since it needs no vector."""
    parts, is_done = select_nodes(passages, doc_id, numbers), _is_done(model)
    return sum(tx.scalar(select(func.count()).where(part, is_done)) or 0 for part in parts)


def load_packed(tx: Transaction, doc_id: str, model: str) -> dict[str, bytes]:
    """Return a document's vectors in their stored form, by chunk id."""
    query = select(passages.c.node, vectors.c.data).join_from(passages, vectors, VECTORS_OF_PASSAGE)
    query = query.where(vectors.c.model == model, ~vectors.c.is_outdated)
    rows = tx.execute(query.where(passages.c.document_id == doc_id))
    return {node_id(doc_id, node): data for node, data in rows}


def load_with_passages(
    database: Database, row_ids: Sequence[int], model: str | None
) -> list[tuple[StoredPassage, bytes | None]]:
    """Return each passage that still exists, with its vectors if it has any."""
    rows = _PASSAGES_WITH_VECTORS.load(database, row_ids, model=model or "")
    return [(StoredPassage._make(row[:-1]), row[-1]) for row in rows]


def add(tx: Transaction, doc_id: str, model: str, by_digest: Mapping[str, bytes]) -> int:
    """Return how many passages were waiting for these. An outdated vector gets a new row."""
    if not by_digest:
        return 0
    is_served = (passages.c.document_id == doc_id, passages.c.digest.in_(by_digest))
    count = tx.scalar(select(func.count()).where(*is_served, ~_is_done(model))) or 0
    is_same = (vectors.c.document_id == doc_id, vectors.c.digest.in_(by_digest))
    tx.execute(delete(vectors).where(*is_same, vectors.c.model == model, vectors.c.is_outdated))
    rows = [{"digest": digest, "data": data} for digest, data in by_digest.items()]
    insert = insert_into(tx, vectors).values(document_id=doc_id, model=model)
    tx.execute(insert.on_conflict_do_nothing(), rows)
    return count


def carry(
    tx: Transaction, doc_id: str, rows: Sequence[PassageRow], numbers: Collection[int] | None
) -> None:
    """Give the vectors of stored passages to the rows that will replace them with the same text.

    A copy is outdated if the model's input has changed. None is made if the lead has lost words,
    since those may be excluded now.
    """
    new = {row.node: row for row in rows if not row.excluded}
    query = select(passages.c.node, passages.c.digest)
    query = query.where(~passages.c.excluded, exists().where(VECTORS_OF_PASSAGE))
    changed = [
        node
        for part in select_nodes(passages, doc_id, numbers)
        for node, digest in tx.execute(query.where(part))
        if node in new and new[node].digest != digest
    ]
    for part in select_nodes(passages, doc_id, changed):
        stored = select(*passages.c["node", "digest", "path", "lead", "text"]).where(part)
        copies = [
            {
                "old": old.digest,
                "new": row.digest,
                "differs": (old.lead, model_heading(old.path))
                != (row.lead, model_heading(row.path)),
            }
            for old in tx.execute(stored)
            if old.text == (row := new[old.node]).text and old.lead in row.lead
        ]
        if copies:
            is_outdated = vectors.c.is_outdated | bindparam("differs", type_=Boolean)
            kept = vectors.c["document_id", "model", "data"]
            source = select(*kept, bindparam("new", type_=Text), is_outdated)
            source = source.where(
                vectors.c.document_id == doc_id, vectors.c.digest == bindparam("old")
            )
            insert = insert_into(tx, vectors).from_select([*kept, "digest", "is_outdated"], source)
            tx.execute(insert.on_conflict_do_nothing(), copies)


def find_first_unembedded(
    tx: Transaction, doc_id: str, model: str, numbers: Collection[int]
) -> int | None:
    query = select(passages.c.node).where(~_is_done(model))
    parts = select_nodes(passages, doc_id, numbers)
    return min((node for part in parts for node in tx.scalars(query.where(part))), default=None)


def find_oldest_model(tx: Transaction) -> str | None:
    """It differs from the library's setting only while one model is replacing another."""
    model: str | None = tx.scalar(_OLDEST_MODEL)
    return model


def delete_unused(tx: Transaction, doc_id: str) -> None:
    is_used = exists().where(VECTORS_OF_PASSAGE)
    tx.execute(delete(vectors).where(vectors.c.document_id == doc_id, ~is_used))


def delete_replaced(tx: Transaction, model: str) -> None:
    """Delete other models' vectors once `model` has finished, if most documents succeeded."""
    if find_oldest_model(tx) in (None, model):
        return
    if tx.scalar(select(tasks.c.id).where(tasks.c.stage == Stage.VECTORS).limit(1)):
        return
    counts = select(
        func.count().filter(documents.c.embedded_model == model),
        func.count().filter(documents.c.embed_error.is_not(None)),
    )
    succeeded, failed = tx.execute(counts).one()
    if succeeded > failed:
        tx.execute(delete(vectors).where(vectors.c.model != model))


def _is_done(model: str) -> ColumnElement[bool]:
    is_current = (vectors.c.model == model, ~vectors.c.is_outdated)
    return exists().where(VECTORS_OF_PASSAGE, *is_current) | passages.c.excluded
