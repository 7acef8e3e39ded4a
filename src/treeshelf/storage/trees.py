"""A document's current sections, passages and pages. Callers check the owner first."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import (
    ColumnElement,
    Row,
    Table,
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
from treeshelf.document.rows import PassageRow, RowCounts, SectionRow, TreeRows, is_printed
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
_READ_ROWS = 32
_WRITTEN_ROWS = 1_000
# If one of these changes, the passage gets a new row, so that the indexes notice.
_INDEXED_COLUMNS = ("node", "section", "digest", "excluded")
_MUTABLE_COLUMNS = (
    "position",
    "previous",
    "page_num",
    "last_page",
    "page_label",
    "layout",
    "is_note",
    "source_text",
    "role",
)
_mutable_values = itemgetter(*_MUTABLE_COLUMNS)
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
    previous: int | None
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


def load_outline(
    tx: Transaction, doc_id: str, within: tuple[int, int] = (0, _MAX_POSITION)
) -> list[Section]:
    top: list[Section] = []
    children: dict[int, list[Section]] = {}
    for row in _load_section_rows(tx, doc_id, _is_within(sections, within)):
        children[row.node] = []
        children.get(row.parent, top).append(_build_section(row, children[row.node]))
    return top


def find_section(tx: Transaction, doc_id: str, node: int) -> Section | None:
    span = None if node == ROOT else find_span(tx, doc_id, node)
    return load_outline(tx, doc_id, span)[0] if span else None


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
    rows = _load_passage_rows(tx, doc_id, passages.c.position > position, limit=1)
    return rows[0].to_public() if rows and rows[0].previous == node else None


def load_texts(tx: Transaction, doc_id: str) -> list[str]:
    """Return each heading's title and each passage's text, in reading order."""
    titles = select(sections.c.position, sections.c.title).where(sections.c.document_id == doc_id)
    texts = select(passages.c.position, passages.c.text).where(passages.c.document_id == doc_id)
    return [text for _, text in sorted(tx.execute(titles.union_all(texts)))]


def load_positions(tx: Transaction, doc_id: str, numbers: Collection[int]) -> dict[int, int]:
    queries = (
        select(table.c.node, table.c.position).where(part)
        for table in (sections, passages)
        for part in select_nodes(table, doc_id, numbers)
    )
    return {node: position for query in queries for node, position in tx.execute(query)}


def load_roles(tx: Transaction, doc_id: str) -> dict[int, PassageRole]:
    """Return the role of each passage that is not of the body."""
    wanted = passages.c.document_id == doc_id, passages.c.role != "body"
    return dict(map(tuple, tx.execute(select(passages.c.node, passages.c.role).where(*wanted))))


def count_rows(tx: Transaction, doc_id: str, numbers: Collection[int]) -> RowCounts:
    """Count the stored rows of some nodes."""
    is_edited = passages.c.is_note | passages.c.excluded | passages.c.source_text.is_not(None)
    headings, texts = (
        [
            flag
            for part in select_nodes(table, doc_id, numbers)
            for flag in tx.scalars(select(edited).where(part))
        ]
        for table, edited in ((sections, sections.c.edited), (passages, is_edited))
    )
    return RowCounts(len(headings), len(texts), sum(headings) + sum(texts))


def select_nodes(
    table: Table, doc_id: str, numbers: Collection[int] | None
) -> list[ColumnElement[bool]]:
    """Return conditions, one for each statement, that choose some of a document's nodes or all."""
    is_own = table.c.document_id == doc_id
    if numbers is None:
        return [is_own]
    return [is_own & table.c.node.in_(batch) for batch in batches(list(numbers))]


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
        if pages is not None:
            query = query.where(table.c.page_num.between(pages[0], pages[-1]))
        results = (tx.execute(query.where(part)) for part in select_nodes(table, doc_id, numbers))
        for *columns, packed, added in chain.from_iterable(results):
            layout = _unpack_layout(packed)
            printed = table is sections or is_printed(added, layout.part_starts[0][0])
            nodes.append(TextNode._make([*columns, layout.locations, printed]))
    return sorted(nodes, key=attrgetter("position"))


def read_bare_nodes(
    tx: Transaction, doc_id: str, numbers: Sequence[int] | None
) -> Iterator[TextNode]:
    """Yield all nodes, or those with some numbers, in no order and without their layout."""
    for table, text in (sections, sections.c.title), (passages, passages.c.text):
        for part in select_nodes(table, doc_id, numbers):
            for row in tx.execute(select(table.c.node, table.c.position, text).where(part)):
                yield TextNode._make([*row, (), True])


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
    headings = _load_section_rows(tx, doc_id, *_choose(sections, within, page))
    texts = _load_passage_rows(tx, doc_id, *_choose(passages, within, page))
    return list(_interleave(headings, texts))


def stream_included(
    tx: Transaction, doc_id: str, within: tuple[int, int], page: int | None, pages: range | None
) -> Iterator[Section | Passage]:
    """Like `load_in_reading_order`, without what is excluded, and a few rows at a time.

    `pages` keeps the nodes that stand on any of them.
    """

    def stream(table: Table, load: Callable[..., Sequence[Any]]) -> Iterator[Any]:
        start, conditions = within[0], [~table.c.excluded]
        if pages:
            first = func.coalesce(table.c.page_num, 1)
            last = passages.c.last_page if table is passages else first
            conditions.append(last.is_(None) | ((first <= pages[-1]) & (last >= pages[0])))
        while True:
            chosen = _choose(table, (start, within[1]), page)
            yield from (rows := load(tx, doc_id, *chosen, *conditions, limit=_READ_ROWS))
            if len(rows) < _READ_ROWS:
                return
            start = rows[-1].position + 1

    headings, texts = stream(sections, _load_section_rows), stream(passages, _load_passage_rows)
    for node in _interleave(headings, texts):
        later = (at.page for at in node.locations) if isinstance(node, Passage) else ()
        if not pages or any(each and each in pages for each in (node.page_num or 1, *later)):
            yield node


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


def save(
    tx: Transaction, doc_id: str, rows: TreeRows, numbers: Collection[int] | None = None
) -> None:
    """Write a document's tree, or that of some of its nodes, touching only the rows that differ."""
    _write_sections(tx, doc_id, rows.sections, numbers)
    _write_passages(tx, doc_id, rows.passages, numbers)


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


def _is_within(table: Table, span: tuple[int, int]) -> ColumnElement[bool]:
    return table.c.position.between(span[0], span[1] - 1)


def _choose(table: Table, span: tuple[int, int], page: int | None) -> list[ColumnElement[bool]]:
    return [_is_within(table, span), *([] if page is None else [table.c.page_num == page])]


def _load_section_rows(
    tx: Transaction, doc_id: str, *conditions: ColumnElement[bool], limit: int | None = None
) -> Sequence[Row[Any]]:
    query = select(sections).where(sections.c.document_id == doc_id, *conditions)
    return tx.execute(query.order_by(sections.c.position).limit(limit)).all()


def _load_passage_rows(
    tx: Transaction, doc_id: str, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[StoredPassage]:
    query = select(*PASSAGE_COLUMNS).where(passages.c.document_id == doc_id, *conditions)
    rows = tx.execute(query.order_by(passages.c.position).limit(limit))
    return list(map(StoredPassage._make, rows.all()))


def _interleave(
    headings: Iterable[Row[Any]], texts: Iterable[StoredPassage]
) -> Iterator[Section | Passage]:
    rows: Iterable[Any] = heapq.merge(headings, texts, key=attrgetter("position"))
    for row in rows:
        yield row.to_public() if isinstance(row, StoredPassage) else _build_section(row, [])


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


def _write_sections(
    tx: Transaction, doc_id: str, rows: Sequence[SectionRow], numbers: Collection[int] | None
) -> None:
    new, stale = {row.node: row for row in rows}, []
    for part in select_nodes(sections, doc_id, numbers):
        for stored in tx.execute(select(sections).where(part)):
            if (row := new.get(stored.node)) and stored._asdict() == _to_columns(doc_id, row):
                del new[row.node]
            else:
                stale.append(stored.node)
    for part in select_nodes(sections, doc_id, stale):
        tx.execute(delete(sections).where(part))
    for batch in _in_batches(doc_id, new.values()):
        tx.execute(insert(sections), batch)


def _write_passages(
    tx: Transaction, doc_id: str, rows: Sequence[PassageRow], numbers: Collection[int] | None
) -> None:
    """Rows are packed and compared one by one, so that a long tree is not held twice."""
    query = select(*passages.c[("id", *_INDEXED_COLUMNS, *_MUTABLE_COLUMNS)])
    split, indexed = 1 + len(_INDEXED_COLUMNS), attrgetter(*_INDEXED_COLUMNS)
    new, stale, moved = {row.node: row for row in rows}, [], {}
    for part in select_nodes(passages, doc_id, numbers):
        for stored in tx.execute(query.where(part)):
            if not (row := new.get(stored.node)) or stored[1:split] != indexed(row):
                stale.append(stored.id)
            elif stored[split:] != _mutable_values(_to_columns(doc_id, new.pop(row.node))):
                moved[stored.id] = row
    for ids in batches(stale):
        tx.execute(delete(passages).where(passages.c.id.in_(ids)))
        tx.execute(insert(removed_passages), [{"passage_id": row_id} for row_id in ids])
    row_ids = iter(moved)
    for batch in _in_batches(doc_id, moved.values()):
        changes = [
            {"row_id": next(row_ids)} | {n: row[n] for n in _MUTABLE_COLUMNS} for row in batch
        ]
        tx.execute(update(passages).where(passages.c.id == bindparam("row_id")), changes)
    for batch in _in_batches(doc_id, new.values()):
        tx.execute(insert(passages), batch)


def _in_batches(
    doc_id: str, rows: Iterable[SectionRow | PassageRow]
) -> Iterator[list[dict[str, Any]]]:
    columns = (_to_columns(doc_id, row) for row in rows)
    return iter(lambda: list(islice(columns, _WRITTEN_ROWS)), [])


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
