"""What documents are compared by: their identifiers, the sketches of their text and references."""

from collections.abc import Mapping, Sequence

from sqlalchemy import delete, select

from treeshelf.bibliography.duplicates import Work
from treeshelf.storage.database import Transaction, batches, insert_rows
from treeshelf.storage.documents import is_listed
from treeshelf.storage.schema import documents, passages, sketches
from treeshelf.storage.trees import PASSAGE_COLUMNS, StoredPassage
from treeshelf.types import Passage


def save_sketch(tx: Transaction, doc_id: str, data: bytes) -> None:
    tx.execute(delete(sketches).where(sketches.c.document_id == doc_id))
    add_sketches(tx, {doc_id: data})


def add_sketches(tx: Transaction, by_id: Mapping[str, bytes]) -> None:
    insert_rows(tx, sketches, [{"document_id": key, "data": data} for key, data in by_id.items()])


def load_sketches(tx: Transaction, owner: str) -> dict[str, bytes]:
    query = select(sketches).join(documents).where(is_listed(tx, owner, None))
    return dict(map(tuple, tx.execute(query)))


def list_works(tx: Transaction, owner: str, among: Sequence[str] | None = None) -> list[Work]:
    """The oldest come first."""
    query = select(*documents.c["id", "title", "content_hash", "facts"])
    query = query.where(is_listed(tx, owner, among))
    return [
        Work(doc_id, title, content, facts.get("authors", ()), *map(facts.get, Work._fields[-3:]))
        for doc_id, title, content, facts in tx.execute(
            query.order_by(documents.c.created_at, documents.c.path_key)
        )
    ]


def list_body_ids(tx: Transaction, doc_id: str) -> list[int]:
    """The row ids of the searchable passages, without references, an index or a licence."""
    is_body = passages.c.excluded.is_(False), passages.c.role == "body"
    query = select(passages.c.id).where(passages.c.document_id == doc_id, *is_body)
    return list(tx.scalars(query.order_by(passages.c.position)))


def list_documents_of(tx: Transaction, row_ids: Sequence[int]) -> list[str]:
    """The passages' documents, in the order of their first passage among `row_ids`."""
    query = select(passages.c.id, passages.c.document_id).where(passages.c.id.in_(row_ids))
    doc_ids: dict[int, str] = dict(map(tuple, tx.execute(query)))
    return list(dict.fromkeys(doc_ids[row_id] for row_id in row_ids if row_id in doc_ids))


def load_passages(tx: Transaction, row_ids: Sequence[int]) -> list[Passage]:
    """In reading order within each document."""
    queries = (select(*PASSAGE_COLUMNS).where(passages.c.id.in_(ids)) for ids in batches(row_ids))
    rows = [StoredPassage._make(row) for query in queries for row in tx.execute(query)]
    return [row.to_public() for row in sorted(rows, key=lambda row: (row.doc_id, row.position))]
