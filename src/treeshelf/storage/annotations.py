"""The rows of highlights and notes."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import and_, delete, func, insert, select, update

from treeshelf.document.anchors import Anchor
from treeshelf.document.annotations import ImportedAnnotation
from treeshelf.document.text import to_storable
from treeshelf.errors import NotFoundError
from treeshelf.storage.database import Transaction, as_dicts, batches
from treeshelf.storage.schema import annotations, documents, pages, passages, sections
from treeshelf.storage.trees import AncestorLoader
from treeshelf.types import Color, Location

_NODE = annotations.c.anchor["node"].as_integer()
_PAGE = annotations.c.anchor["page"].as_integer()
_NOTES = (
    select(*annotations.c["id", "document_id", "note"])
    .where(annotations.c.note.is_not(None), ~annotations.c.removed)
    .order_by(annotations.c.updated_at.desc(), annotations.c.id)
)


class AnnotationRow(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    document_id: str
    anchor: Anchor
    locations: list[Location] | None = None
    note: str | None
    color: Color
    origin: str | None = None
    imported: ImportedAnnotation | None = None
    removed: bool = False
    created_at: float
    updated_at: float


class ListedAnnotation(NamedTuple):
    row: AnnotationRow
    doc_title: str
    doc_format: str
    path: list[str]
    page_label: str | None


def list_in_document(tx: Transaction, doc_id: str) -> list[AnnotationRow]:
    """The removed ones are included."""
    query = select(annotations).where(annotations.c.document_id == doc_id)
    rows = tx.execute(query.order_by(annotations.c.created_at, annotations.c.id))
    return msgspec.convert(as_dicts(rows), list[AnnotationRow])


def list_owned(
    tx: Transaction, owner: str, doc_id: str | None = None, annotation_id: str | None = None
) -> list[ListedAnnotation]:
    """List by document, in reading order, with each document's orphans last."""
    column = annotations.c
    query = (
        select(
            annotations,
            *documents.c["title", "doc_format", "library_path"],
            *passages.c["path", "page_label"],
            pages.c.label,
            func.coalesce(passages.c.position, sections.c.position, 0).label("position"),
        )
        .join_from(annotations, documents)
        .outerjoin(
            passages, and_(passages.c.document_id == documents.c.id, passages.c.node == _NODE)
        )
        .outerjoin(
            sections, and_(sections.c.document_id == documents.c.id, sections.c.node == _NODE)
        )
        .outerjoin(pages, and_(pages.c.document_id == documents.c.id, pages.c.page_num == _PAGE))
        .where(documents.c.owner == owner, documents.c.trashed_at.is_(None), ~column.removed)
    )
    if doc_id is not None:
        query = query.where(column.document_id == doc_id)
    if annotation_id is not None:
        query = query.where(column.id == to_storable(annotation_id))
    listed, ancestors = [], AncestorLoader(tx)
    for each in as_dicts(tx.execute(query)):
        row = msgspec.convert(each, AnnotationRow)
        anchor = row.anchor
        start = anchor.ranges[0][1] if anchor.ranges else 0
        order = (each["library_path"], row.document_id, not anchor.ranges, each["position"], start)
        label = each["label"] or (each["page_label"] if anchor.ranges else None)
        path = each["path"] or [
            each["title"],
            *(section.title for section in ancestors.load_path(row.document_id, anchor.node)),
        ]
        entry = ListedAnnotation(row, each["title"], each["doc_format"], path, label)
        listed.append(((*order, row.created_at), entry))
    return [entry for _, entry in sorted(listed, key=lambda pair: pair[0])]


def list_notes(tx: Transaction, doc_ids: Container[str]) -> list[tuple[str, str]]:
    """The id and note of each of these documents' annotations that has one, newest first."""
    return [(key, note) for key, doc_id, note in tx.execute(_NOTES) if doc_id in doc_ids]


def find_passage_id(tx: Transaction, annotation_id: str) -> int | None:
    """The row id of the passage in which an annotation starts, or of the one after its heading.

    An orphan has none, and nor has one on excluded text.
    """
    query = select(*annotations.c["document_id", "anchor"]).where(annotations.c.id == annotation_id)
    row = tx.execute(query).first()
    if not (row and (ranges := msgspec.convert(row.anchor, Anchor).ranges)):
        return None
    node, is_own = ranges[0][0], passages.c.document_id == row.document_id
    found = select(passages.c.id, passages.c.excluded).where(is_own)
    heading = select(sections.c.position).where(
        sections.c.document_id == row.document_id, sections.c.node == node, ~sections.c.excluded
    )
    after = found.where(passages.c.position > heading.scalar_subquery())
    passage = (
        tx.execute(found.where(passages.c.node == node)).first()
        or tx.execute(after.order_by(passages.c.position).limit(1)).first()
    )
    return passage.id if passage and not passage.excluded else None


def get(tx: Transaction, owner: str, annotation_id: str) -> ListedAnnotation:
    if not (found := list_owned(tx, owner, annotation_id=annotation_id)):
        raise NotFoundError(f"No annotation has the id {annotation_id!r}. List them again.")
    return found[0]


def save(tx: Transaction, rows: Sequence[AnnotationRow]) -> None:
    erase(tx, [row.id for row in rows])
    if rows:
        tx.execute(insert(annotations), list(map(msgspec.structs.asdict, rows)))


def save_locations(tx: Transaction, rows: Sequence[AnnotationRow]) -> None:
    """Skip the rows that have moved or gone since they were read."""
    for row in rows:
        is_own = annotations.c.id == row.id
        stored = tx.scalar(select(annotations.c.anchor).where(is_own))
        if stored and msgspec.convert(stored, Anchor) == row.anchor:
            tx.execute(update(annotations).where(is_own), {"locations": row.locations})


def erase(tx: Transaction, ids: Sequence[str]) -> None:
    for batch in batches(ids):
        tx.execute(delete(annotations).where(annotations.c.id.in_(batch)))
