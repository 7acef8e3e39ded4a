"""A document's current sections, passages and pages. Callers check the owner first."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import (
    ColumnElement,
    Row,
    bindparam,
    delete,
    false,
    func,
    insert,
    or_,
    select,
    update,
)

from treeshelf.document.ids import ROOT, node_id
from treeshelf.document.markdown import render_passage
from treeshelf.document.rows import PassageRow, SectionRow, TreeRows, is_printed
from treeshelf.document.selections import TextNode
from treeshelf.document.tables import TableHeader
from treeshelf.storage.database import Transaction, as_dicts, batches, insert_rows
from treeshelf.storage.schema import documents, pages, passages, removed_passages, sections
from treeshelf.types import (
    Ancestor,
    BlockKind,
    Box,
    Location,
    Mark,
    Page,
    Part,
    Passage,
    PassageRole,
    Section,
)

_MAX_POSITION = 2**31 - 1
# If one of these changes, the passage gets a new row, so that the indexes notice.
_INDEXED_COLUMNS = ("node", "section", "digest", "excluded")
_MUTABLE_COLUMNS = (
    "position",
    "page_num",
    "page_label",
    "layout",
    "is_note",
    "source_text",
    "role",
)
_LAYOUT_FIELDS = ("locations", "parts", "marks", "table_header")

_PackedLocation = tuple[
    int,
    int | None,
    Box | None,
    str | None,
    str | None,
    tuple[int, int] | None,
    tuple[float, float] | None,
    str | None,
]
_location_fields = attrgetter("start", "page", "box", "href", "anchor", "lines", "seconds", "label")


class _Layout(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """The `layout` column. This is a stored format: add fields only at its end."""

    places: list[_PackedLocation]
    part_starts: list[tuple[BlockKind, int]]
    marks: tuple[Mark, ...] = ()
    detailed_parts: dict[int, Part] = {}  # those that have more than a kind and a start
    table_header: TableHeader | None = None

    @property
    def locations(self) -> list[Location]:
        return [Location(*place) for place in self.places]

    @property
    def parts(self) -> list[Part]:
        return [self.detailed_parts.get(n) or Part(*p) for n, p in enumerate(self.part_starts)]


_unpack_layout = msgspec.msgpack.Decoder(_Layout).decode


class StoredPassage(NamedTuple):
    """A row of `passages` as it is read back. Its `layout` is unpacked only when it is shown."""

    id: int
    doc_id: str
    node: int
    section: int
    path: list[str]
    lead: str
    text: str
    excluded: bool
    position: int
    page_num: int | None
    page_label: str | None
    layout: bytes
    token_count: int
    is_note: bool
    source_text: str | None
    role: PassageRole

    def to_public(self) -> Passage:
        layout, chunk_id = _unpack_layout(self.layout), node_id(self.doc_id, self.node)
        parts = layout.parts
        return Passage(
            chunk_id=chunk_id,
            doc_id=self.doc_id,
            doc_title=self.path[0],
            path=self.path,
            page_num=self.page_num,
            page_label=self.page_label,
            text=self.text,
            token_count=self.token_count,
            locations=layout.locations,
            edited=self.is_note or self.source_text is not None,
            section_id=None if self.section == ROOT else node_id(self.doc_id, self.section),
            parts=parts,
            is_note=self.is_note,
            excluded=self.excluded,
            source_text=self.source_text,
            marks=list(layout.marks),
            markdown=render_passage(self.text, parts, layout.marks, layout.table_header, chunk_id),
            header_rows=list(layout.table_header.rows) if layout.table_header else [],
            role=self.role,
            invisible=parts[0].kind is BlockKind.INVISIBLE,
        )


PASSAGE_COLUMNS = passages.c[("id", "document_id", *StoredPassage._fields[2:])]


def load_outline(tx: Transaction, doc_id: str) -> list[Section]:
    children: dict[int, list[Section]] = {ROOT: []}
    for row in _load_section_rows(tx, doc_id):
        children[row.node] = []
        children[row.parent].append(_build_section(row, children[row.node]))
    return children[ROOT]


def find_section(tx: Transaction, doc_id: str, node: int) -> Section | None:
    wanted, pending = node_id(doc_id, node), load_outline(tx, doc_id)
    while pending:
        if (found := pending.pop()).id == wanted:
            return found
        pending += found.children
    return None


def find_span(
    tx: Transaction, doc_id: str, node: int, *, direct: bool = False
) -> tuple[int, int] | None:
    """Return the positions of a section, or of its `direct` passages. The end is exclusive."""
    column = sections.c
    is_own = column.document_id == doc_id
    query = select(column.position, column.level).where(is_own, column.node == node)
    if (head := (-1, 0) if node == ROOT else tx.execute(query).first()) is None:
        return None
    position, level = head
    later = select(func.min(column.position)).where(is_own, column.position > position)
    end = tx.scalar(later if direct else later.where(column.level <= level))
    return max(0, position + direct), _MAX_POSITION if end is None else end


def find_passage(tx: Transaction, doc_id: str, node: int) -> Passage | None:
    rows = _load_passage_rows(tx, doc_id, passages.c.node == node)
    return rows[0].to_public() if rows else None


def find_next_passage(tx: Transaction, doc_id: str, node: int) -> Passage | None:
    """Return the passage right after this one. There is none if a heading comes first."""
    is_own = passages.c.document_id == doc_id, passages.c.node == node
    if (position := tx.scalar(select(passages.c.position).where(*is_own))) is None:
        return None
    rows = _load_passage_rows(tx, doc_id, passages.c.position == position + 1)
    return rows[0].to_public() if rows else None


def load_texts(tx: Transaction, doc_id: str) -> dict[int, str]:
    """Return each heading's title and each passage's text, by position."""
    titles = select(sections.c.position, sections.c.title).where(sections.c.document_id == doc_id)
    texts = select(passages.c.position, passages.c.text).where(passages.c.document_id == doc_id)
    return dict(map(tuple, tx.execute(titles.union_all(texts))))


def load_text_nodes(
    tx: Transaction,
    doc_id: str,
    *,
    numbers: Sequence[int] | None = None,
    pages: range | None = None,
) -> list[TextNode]:
    """Return the nodes in reading order: all, those with some numbers, or those of some pages."""
    nodes = []
    kinds = (sections, sections.c.title, false()), (passages, passages.c.text, passages.c.is_note)
    for table, text, is_note in kinds:
        query = select(table.c.node, table.c.position, text, table.c.layout, is_note)
        if numbers is not None:
            query = query.where(table.c.node.in_(numbers))
        if pages is not None:
            query = query.where(table.c.page_num.between(pages[0], pages[-1]))
        for *columns, packed, added in tx.execute(query.where(table.c.document_id == doc_id)):
            layout = _unpack_layout(packed)
            printed = table is sections or is_printed(added, layout.part_starts[0][0])
            nodes.append(TextNode._make([*columns, layout.locations, printed]))
    return sorted(nodes, key=attrgetter("position"))


def list_excluded_pages(tx: Transaction, doc_id: str) -> set[int]:
    """List the pages on which an excluded heading or passage stands."""
    layouts = (
        select(table.c.layout).where(table.c.document_id == doc_id, table.c.excluded)
        for table in (sections, passages)
    )
    packed = (data for query in layouts for data in tx.scalars(query))
    return {location.page or 0 for data in packed for location in _unpack_layout(data).locations}


def load_in_reading_order(
    tx: Transaction,
    doc_id: str,
    *,
    page: int | None = None,
    within: tuple[int, int] = (0, _MAX_POSITION),
) -> list[Section | Passage]:
    """Return headings, without their children, and passages. A page has those that start on it."""
    first, last = within[0], within[1] - 1
    headings: list[ColumnElement[bool]] = [sections.c.position.between(first, last)]
    texts: list[ColumnElement[bool]] = [passages.c.position.between(first, last)]
    if page is not None:
        headings.append(sections.c.page_num == page)
        texts.append(passages.c.page_num == page)
    nodes: dict[int, Section | Passage] = {
        row.position: _build_section(row, []) for row in _load_section_rows(tx, doc_id, *headings)
    }
    nodes.update((row.position, row.to_public()) for row in _load_passage_rows(tx, doc_id, *texts))
    return [nodes[position] for position in sorted(nodes)]


def find_sections_by_title(
    tx: Transaction, owner: str, text: str, limit: int
) -> list[tuple[str, int, int, str, int | None]]:
    """Return the document, node, parent, title and page of each section whose title has `text`."""
    column = sections.c
    # SQLite folds the case of ASCII letters only.
    spellings = {text, text.lower(), text.upper(), text.capitalize(), text.title()}
    matches = or_(*(column.title.icontains(each, autoescape=True) for each in sorted(spellings)))
    query = (
        select(column.document_id, column.node, column.parent, column.title, column.page_num)
        .join(documents)
        .where(documents.c.owner == owner, matches)
        .order_by(documents.c.library_path, column.position)
    )
    return [tuple(row) for row in tx.execute(query.limit(limit))]


class AncestorLoader:
    """Looks each section up once, however many matches lie under it."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._paths: dict[tuple[str, int], list[Ancestor]] = {}

    def load_path(self, doc_id: str, node: int) -> list[Ancestor]:
        """Return a section and those above it, top first."""
        if node != ROOT and (doc_id, node) not in self._paths:
            is_own = (sections.c.document_id == doc_id, sections.c.node == node)
            row = self._tx.execute(
                select(sections.c.parent, sections.c.title).where(*is_own)
            ).first()
            if row is not None:
                above = self.load_path(doc_id, row.parent)
                self._paths[doc_id, node] = [*above, Ancestor(node_id(doc_id, node), row.title)]
        return self._paths.get((doc_id, node), [])


def save(tx: Transaction, doc_id: str, rows: TreeRows) -> None:
    """Write a document's tree, touching only the rows that differ."""
    _write_sections(tx, doc_id, [_to_columns(doc_id, row) for row in rows.sections])
    _write_passages(tx, doc_id, [_to_columns(doc_id, row) for row in rows.passages])


def add(tx: Transaction, by_id: Mapping[str, TreeRows]) -> None:
    """Write the trees of documents that have none yet."""
    trees = by_id.items()
    insert_rows(tx, sections, [_to_columns(key, row) for key, t in trees for row in t.sections])
    insert_rows(tx, passages, [_to_columns(key, row) for key, t in trees for row in t.passages])


def clear(tx: Transaction, doc_id: str) -> None:
    save(tx, doc_id, TreeRows("", [], []))


def find_existing_ids(tx: Transaction, row_ids: Sequence[int]) -> set[int]:
    return set(tx.scalars(select(passages.c.id).where(passages.c.id.in_(row_ids))))


def list_passage_ids(tx: Transaction, doc_id: str, start: int, end: int) -> list[int]:
    """List the row ids of the passages from position `start` up to, but not including, `end`."""
    within = (passages.c.position >= start, passages.c.position < end)
    return list(tx.scalars(select(passages.c.id).where(passages.c.document_id == doc_id, *within)))


def list_searchable_ids(tx: Transaction, doc_id: str) -> list[int]:
    """List the row ids of the passages that are not excluded, in reading order."""
    is_own = (passages.c.document_id == doc_id, passages.c.excluded.is_(False))
    return list(tx.scalars(select(passages.c.id).where(*is_own).order_by(passages.c.position)))


def load_summary(tx: Transaction, doc_id: str, node: int) -> str:
    is_own = (sections.c.document_id == doc_id, sections.c.node == node)
    return tx.scalar(select(sections.c.summary).where(*is_own)) or ""


def load_pages(tx: Transaction, doc_id: str, page_num: int | None = None) -> list[Page]:
    query = select(pages).where(pages.c.document_id == doc_id).order_by(pages.c.page_num)
    if page_num is not None:
        query = query.where(pages.c.page_num == page_num)
    rows = [row | {"ocr_used": bool(row["ocr_method"])} for row in as_dicts(tx.execute(query))]
    return msgspec.convert(rows, list[Page])


def save_pages(tx: Transaction, doc_id: str, new: Sequence[Page]) -> None:
    tx.execute(delete(pages).where(pages.c.document_id == doc_id))
    add_pages(tx, {doc_id: new})


def add_pages(tx: Transaction, by_id: Mapping[str, Sequence[Page]]) -> None:
    names = [column.name for column in pages.columns if column.name != "document_id"]
    rows = [
        {"document_id": doc_id} | {name: getattr(page, name) for name in names}
        for doc_id, new in by_id.items()
        for page in new
    ]
    insert_rows(tx, pages, rows)


def _load_section_rows(
    tx: Transaction, doc_id: str, *conditions: ColumnElement[bool]
) -> Sequence[Row[Any]]:
    query = select(sections).where(sections.c.document_id == doc_id, *conditions)
    return tx.execute(query.order_by(sections.c.position)).all()


def _load_passage_rows(
    tx: Transaction, doc_id: str, *conditions: ColumnElement[bool]
) -> list[StoredPassage]:
    query = select(*PASSAGE_COLUMNS).where(passages.c.document_id == doc_id, *conditions)
    return list(map(StoredPassage._make, tx.execute(query).all()))


def _build_section(row: Row[Any], children: list[Section]) -> Section:
    return Section(
        id=node_id(row.document_id, row.node),
        title=row.title,
        level=row.level,
        page_num=row.page_num,
        summary=row.summary,
        keywords=row.keywords,
        children=children,
        location=next(iter(_unpack_layout(row.layout).locations), None),
        edited=row.edited,
        excluded=row.excluded,
        source_title=row.source_title,
        summary_by_user=row.summary_by_user,
    )


def _to_columns(doc_id: str, row: SectionRow | PassageRow) -> dict[str, Any]:
    values = msgspec.structs.asdict(row)
    values["layout"] = _pack_layout(
        **{name: values.pop(name) for name in _LAYOUT_FIELDS if name in values}
    )
    values["document_id"] = doc_id
    return values


def _write_sections(tx: Transaction, doc_id: str, wanted: Sequence[dict[str, Any]]) -> None:
    is_own = sections.c.document_id == doc_id
    stale = {row.node: row._asdict() for row in tx.execute(select(sections).where(is_own))}
    new = []
    for values in wanted:
        if stale.get(values["node"]) == values:
            del stale[values["node"]]
        else:
            new.append(values)
    for batch in batches(list(stale)):
        tx.execute(delete(sections).where(is_own, sections.c.node.in_(batch)))
    if new:
        tx.execute(insert(sections), new)


def _write_passages(tx: Transaction, doc_id: str, wanted: Sequence[dict[str, Any]]) -> None:
    columns = [passages.c[name] for name in ("id", *_INDEXED_COLUMNS, *_MUTABLE_COLUMNS)]
    split = 1 + len(_INDEXED_COLUMNS)
    stale = {
        tuple(row[1:split]): (row.id, tuple(row[split:]))
        for row in tx.execute(select(*columns).where(passages.c.document_id == doc_id))
    }
    new, moved = [], []
    for values in wanted:
        kept = stale.pop(tuple(values[name] for name in _INDEXED_COLUMNS), None)
        if kept is None:
            new.append(values)
        elif kept[1] != tuple(values[name] for name in _MUTABLE_COLUMNS):
            moved.append({"row_id": kept[0]} | {name: values[name] for name in _MUTABLE_COLUMNS})
    for batch in batches([row_id for row_id, _ in stale.values()]):
        tx.execute(delete(passages).where(passages.c.id.in_(batch)))
        tx.execute(insert(removed_passages), [{"passage_id": row_id} for row_id in batch])
    if moved:
        tx.execute(update(passages).where(passages.c.id == bindparam("row_id")), moved)
    if new:
        tx.execute(insert(passages), new)


def _pack_layout(
    locations: Sequence[Location],
    parts: Sequence[Part] = (),
    marks: tuple[Mark, ...] = (),
    table_header: TableHeader | None = None,
) -> bytes:
    """Pack with MessagePack, since as JSON they would outweigh the text that they describe."""
    places, starts = list(map(_location_fields, locations)), [(p.kind, p.start) for p in parts]
    detailed = {
        n: p for n, p in enumerate(parts) if p.depth or p.label or p.table or p.cells or p.hidden
    }
    return msgspec.msgpack.encode(_Layout(places, starts, marks, detailed, table_header))
