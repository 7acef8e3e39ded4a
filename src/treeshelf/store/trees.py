"""Reading a document's current sections and passages. Callers check the owner first."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, bindparam, func, select

from treeshelf.core.documents import Passage, Section
from treeshelf.core.ids import ROOT, node_id
from treeshelf.store import layout
from treeshelf.store.database import Transaction, batches
from treeshelf.store.schema import passages, sections, vectors

_END = 2**31 - 1
_BY_ROW_ID = select(passages).where(passages.c.id.in_(bindparam("ids", expanding=True)))


def outline(tx: Transaction, doc_id: str) -> list[Section]:
    children: dict[int, list[Section]] = {ROOT: []}
    for row in _section_rows(tx, doc_id):
        children[row.node] = []
        children[row.parent].append(_section(row, children[row.node]))
    return children[ROOT]


def section(tx: Transaction, doc_id: str, node: int) -> Section | None:
    wanted, pending = node_id(doc_id, node), outline(tx, doc_id)
    while pending:
        if (found := pending.pop()).id == wanted:
            return found
        pending += found.children
    return None


def span(
    tx: Transaction, doc_id: str, node: int, *, direct: bool = False
) -> tuple[int, int] | None:
    """The positions that a section covers, or its `direct` passages do. The end is exclusive."""
    column = sections.c
    own = column.document_id == doc_id
    query = select(column.position, column.level).where(own, column.node == node)
    if (head := (-1, 0) if node == ROOT else tx.execute(query).first()) is None:
        return None
    position, level = head
    later = select(func.min(column.position)).where(own, column.position > position)
    end = tx.scalar(later if direct else later.where(column.level <= level))
    return max(0, position + direct), _END if end is None else end


def passage(tx: Transaction, doc_id: str, node: int) -> Passage | None:
    rows = _passage_rows(tx, doc_id, passages.c.node == node)
    return _passage(rows[0]) if rows else None


def passages_by_row_id(tx: Transaction, row_ids: Sequence[int]) -> dict[int, Passage]:
    """Rows that were deleted meanwhile are left out."""
    results = (tx.execute(_BY_ROW_ID, {"ids": batch}) for batch in batches(row_ids))
    return {row.id: _passage(row) for rows in results for row in rows}


def wording(tx: Transaction, doc_id: str) -> dict[int, str]:
    """Each title and text, by its position."""
    titles = select(sections.c.position, sections.c.title).where(sections.c.document_id == doc_id)
    texts = select(passages.c.position, passages.c.text).where(passages.c.document_id == doc_id)
    return dict(map(tuple, tx.execute(titles.union_all(texts))))


def packed_vectors(tx: Transaction, doc_id: str, model: str) -> dict[str, bytes]:
    """By chunk id."""
    same = (vectors.c.document_id == doc_id) & (vectors.c.digest == passages.c.digest)
    query = select(passages.c.node, vectors.c.data).join_from(passages, vectors, same)
    rows = tx.execute(query.where(passages.c.document_id == doc_id, vectors.c.model == model))
    return {node_id(doc_id, node): data for node, data in rows}


def reading_order(
    tx: Transaction, doc_id: str, *, page: int | None = None, within: tuple[int, int] = (0, _END)
) -> list[Section | Passage]:
    """Headings, without their children, and passages. A page has those that start on it."""
    first, last = within[0], within[1] - 1
    headings: list[ColumnElement[bool]] = [sections.c.position.between(first, last)]
    texts: list[ColumnElement[bool]] = [passages.c.position.between(first, last)]
    if page is not None:
        headings.append(sections.c.page_num == page)
        texts.append(passages.c.page_num == page)
    nodes: dict[int, Section | Passage] = {
        row.position: _section(row, []) for row in _section_rows(tx, doc_id, *headings)
    }
    nodes.update((row.position, _passage(row)) for row in _passage_rows(tx, doc_id, *texts))
    return [nodes[position] for position in sorted(nodes)]


def _section_rows(tx: Transaction, doc_id: str, *more: ColumnElement[bool]) -> Sequence[Row[Any]]:
    query = select(sections).where(sections.c.document_id == doc_id, *more)
    return tx.execute(query.order_by(sections.c.position)).all()


def _passage_rows(tx: Transaction, doc_id: str, *more: ColumnElement[bool]) -> Sequence[Row[Any]]:
    return tx.execute(select(passages).where(passages.c.document_id == doc_id, *more)).all()


def _section(row: Row[Any], children: list[Section]) -> Section:
    return Section(
        id=node_id(row.document_id, row.node),
        title=row.title,
        level=row.level,
        page_num=row.page_num,
        summary=row.summary,
        keywords=row.keywords,
        children=children,
        location=next(iter(layout.unpack(row.layout)[0]), None),
        edited=row.edited,
        excluded=row.excluded,
        source_title=row.source_title,
    )


def _passage(row: Row[Any]) -> Passage:
    locations, parts = layout.unpack(row.layout)
    return Passage(
        chunk_id=node_id(row.document_id, row.node),
        doc_id=row.document_id,
        doc_title=row.path[0],
        path=row.path,
        page_num=row.page_num,
        page_label=row.page_label,
        text=row.text,
        token_count=row.token_count,
        locations=locations,
        edited=row.is_note or row.source_text is not None,
        section_id=None if row.section == ROOT else node_id(row.document_id, row.section),
        parts=parts,
        is_note=row.is_note,
        excluded=row.excluded,
        source_text=row.source_text,
    )
