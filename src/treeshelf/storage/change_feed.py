"""The changes that the indexes read in order to catch up with the database."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Table, exists, func, select

from treeshelf.storage.database import Transaction, batches
from treeshelf.storage.documents import CHANGES
from treeshelf.storage.schema import (
    IS_LISTED,
    counters,
    documents,
    erased_documents,
    passages,
    removed_passages,
    vectors,
)
from treeshelf.storage.vectors import VECTORS_OF_PASSAGE

_BATCH_ROWS = 1_000
_KEYWORDS = ("year", "venue", "doi", "arxiv_id", "isbn", "citation_key")
_NOT_EXCLUDED = passages.c.excluded.is_(False)
_WANTS_VECTORS = documents.c.options["embed"].as_boolean()
_NEW_PASSAGES = (
    select(*passages.c["id", "document_id"], documents.c.owner, *passages.c["path", "lead", "text"])
    .join_from(passages, documents)
    .where(_NOT_EXCLUDED)
    .execution_options(yield_per=_BATCH_ROWS)
)
_WATERMARKS = select(
    *(select(func.max(t.c.id)).scalar_subquery() for t in (passages, removed_passages, vectors)),
    select(counters.c.value).where(counters.c.name == CHANGES).scalar_subquery(),
)


class Watermarks(NamedTuple):
    """The highest row ids of passages, removals and vectors, and the count of document changes.

    `passage` and `vector` fall when the newest rows are deleted.
    """

    passage: int = 0
    removal: int = 0
    vector: int = 0
    change: int = 0

    def covers(self, other: "Watermarks") -> bool:
        """Whether these include `other`'s passages and vectors, which `change` does not affect."""
        return all(ours >= theirs for ours, theirs in zip(self[:3], other[:3], strict=True))

    def advance_to(self, other: "Watermarks") -> "Watermarks":
        return Watermarks(*map(max, self, other))


class Checkpoint(NamedTuple):
    """How far an index has read, with the fingerprints of the newest passage and vector in it."""

    marks: Watermarks = Watermarks()
    passage: str | None = None
    vector: str | None = None


class NewVectors(NamedTuple):
    row_id: int
    doc_id: str
    data: bytes


class NewPassage(NamedTuple):
    id: int
    doc_id: str
    owner: str
    path: list[str]
    lead: str
    text: str


class SearchableDocument(NamedTuple):
    """The columns of a document that search needs."""

    id: str
    owner: str
    title: str
    library_path: str
    doc_format: str
    section_count: int
    chunk_count: int
    embedded_count: int
    embedded_model: str | None
    embed_error: str | None
    embed: bool
    authors: tuple[str, ...]
    year: int | None
    tags: tuple[str, ...]
    keywords: str  # Its tags, year, venue and identifiers, by which a list of documents finds it.


class DocumentChange(NamedTuple):
    """A document before and after. None stands for one that is not in its user's list."""

    old: SearchableDocument | None
    new: SearchableDocument | None


def load_watermarks(tx: Transaction) -> Watermarks:
    return Watermarks(*(watermark or 0 for watermark in tx.execute(_WATERMARKS).one()))


def load_checkpoint(tx: Transaction, marks: Watermarks) -> Checkpoint:
    """The marks are lowered to the newest rows that still exist."""
    passage, passage_print = _find_newest(tx, passages, marks.passage)
    vector, vector_print = _find_newest(tx, vectors, marks.vector)
    return Checkpoint(marks._replace(passage=passage, vector=vector), passage_print, vector_print)


def verify_checkpoint(tx: Transaction, saved: Checkpoint) -> Checkpoint | None:
    """Return the checkpoint to go on from, or None if the database never went through it.

    That happens if it was restored from a copy, or lost its last commits in a power cut.
    """
    marks, latest, now = saved.marks, load_watermarks(tx), load_checkpoint(tx, saved.marks)
    if marks.removal > latest.removal or marks.change > latest.change:
        return None
    if now.marks.vector == marks.vector and now.vector != saved.vector:
        return None
    is_there = (now.marks.passage, now.passage) == (marks.passage, saved.passage)
    if not is_there and marks.passage not in removals_after(tx, marks.removal):
        return None
    return saved._replace(marks=marks._replace(vector=now.marks.vector), vector=now.vector)


def _find_newest(tx: Transaction, table: Table, row_id: int) -> tuple[int, str | None]:
    """The fingerprint tells a row from one with the same id in a restored database."""
    query = select(table.c.id, table.c.document_id + table.c.digest).where(table.c.id <= row_id)
    found = tx.execute(query.order_by(table.c.id.desc()).limit(1)).first()
    return (found[0], found[1]) if found else (0, None)


def list_awaiting_vectors(
    tx: Transaction, model: str, watermark: int, limit: int | None = None
) -> list[str]:
    """List the documents, changed since then, that are to be embedded and are not finished."""
    query = select(documents.c.id).where(
        documents.c.change > watermark,
        documents.c.embedded_model.is_distinct_from(model),
        documents.c.chunk_count > 0,
        documents.c.trashed_at.is_(None),
        _WANTS_VECTORS,
    )
    return list(tx.scalars(query.order_by(documents.c.change.desc()).limit(limit)))


def unembedded_after(
    tx: Transaction, model: str, doc_ids: Sequence[str], watermark: int
) -> Iterator[list[NewPassage]]:
    """Yield, in batches, those passages of the documents that have no vector of the model."""
    is_embedded = exists().where(VECTORS_OF_PASSAGE, vectors.c.model == model)
    for some in batches(doc_ids):
        query = _NEW_PASSAGES.where(passages.c.document_id.in_(some), ~is_embedded)
        for batch in tx.execute(query.where(passages.c.id > watermark)).partitions():
            yield list(map(NewPassage._make, batch))


def passages_after(tx: Transaction, watermark: int) -> Iterator[NewPassage]:
    query = _NEW_PASSAGES.where(passages.c.id > watermark).order_by(passages.c.id)
    return map(NewPassage._make, tx.execute(query))


def load_passages(tx: Transaction, row_ids: Sequence[int]) -> Iterator[NewPassage]:
    query = _NEW_PASSAGES.where(passages.c.id.in_(row_ids)).order_by(passages.c.id)
    return map(NewPassage._make, tx.execute(query))


def keep_existing_documents(tx: Transaction, doc_ids: Sequence[str]) -> set[str]:
    queries = (select(documents.c.id).where(documents.c.id.in_(ids)) for ids in batches(doc_ids))
    return {doc_id for query in queries for doc_id in tx.scalars(query)}


def removals_after(tx: Transaction, watermark: int) -> list[int]:
    query = select(removed_passages.c.passage_id).where(removed_passages.c.id > watermark)
    return list(tx.scalars(query))


def vectors_after(tx: Transaction, model: str, indexed: Watermarks) -> Iterator[list[NewVectors]]:
    """Yield, in batches, the vectors that are new or that belong to a new passage."""
    query = select(passages.c.id, passages.c.document_id, vectors.c.data)
    query = query.join_from(passages, vectors, VECTORS_OF_PASSAGE)
    query = query.where(vectors.c.model == model, _NOT_EXCLUDED)
    cases: list[ColumnElement[bool]] = [passages.c.id > indexed.passage]
    if indexed.passage:
        # The `+ 0` keeps the planner from walking through all the old rows by their key.
        cases.append((vectors.c.id > indexed.vector) & (passages.c.id + 0 <= indexed.passage))
    for case in cases:
        result = tx.execute(query.where(case).execution_options(yield_per=_BATCH_ROWS))
        for batch in result.partitions():
            yield list(map(NewVectors._make, batch))


def documents_after(
    tx: Transaction, watermark: int
) -> dict[tuple[str, str], SearchableDocument | None]:
    """The documents that changed, by owner and id. One that has left its user's list is None."""
    found: dict[tuple[str, str], SearchableDocument | None] = {}
    if watermark:
        erased = select(*erased_documents.c["owner", "document_id"])
        rows = tx.execute(erased.where(erased_documents.c.change > watermark))
        found = dict.fromkeys(map(tuple, rows))
    available = {**documents.c, "embed": _WANTS_VECTORS}
    columns = [available[name] for name in SearchableDocument._fields[:-4]]
    query = select(IS_LISTED, documents.c.facts, *columns).where(documents.c.change > watermark)
    for is_listed, facts, *values in tx.execute(query):
        authors, tags = tuple(facts.get("authors", ())), tuple(facts.get("tags", ()))
        keywords = "\n".join([*tags, *(str(facts[name]) for name in _KEYWORDS if name in facts)])
        values += authors, facts.get("year"), tags, keywords
        document = SearchableDocument._make(values)
        found[document.owner, document.id] = document if is_listed else None
    return found


def ids_after(tx: Transaction, owner: str, watermark: int) -> list[str]:
    """The ids of a user's documents that changed, also those that were removed or erased."""
    # The `+ ""` keeps the planner from walking through all of the user's rows.
    changed, erased = (
        select(doc_id).where(doc_id.table.c.change > watermark, doc_id.table.c.owner + "" == owner)
        for doc_id in (documents.c.id, erased_documents.c.document_id)
    )
    return list(tx.scalars(changed.union_all(erased)))
