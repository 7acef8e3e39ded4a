"""Finding the header or one row of a table that spans many passages, without reading them all."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import accumulate, count
from typing import NamedTuple

from treeshelf.document.blocks import TABLE_KINDS
from treeshelf.document.draft import DraftTree
from treeshelf.document.exclusions import list_hidden
from treeshelf.document.ids import split_item_id
from treeshelf.document.nodes import Node
from treeshelf.document.tables import (
    Line,
    TableHeader,
    TableLines,
    count_rows,
    find_table,
    find_tables,
)
from treeshelf.types import BlockKind

_MAX_HEADER_CHARS = 1_000


class _Head(NamedTuple):
    """The lines at the top of a table that are not excluded, each with its node's number."""

    captions: list[tuple[int, str]]
    rows: list[tuple[int, str]]


def find_headers(draft: DraftTree, indexes: Sequence[int]) -> dict[int, TableHeader]:
    """For those of these passages that start within a table, what they lack of it, by number."""
    if len(indexes) < len(draft.nodes):
        tables = list_table_numbers(draft.nodes[index] for index in indexes)
        indexes = sorted({*indexes, *_list_head_indexes(draft, tables)})
    hidden, headers = list_hidden(draft), {}
    for table in _find_tables_at(draft, indexes):
        head = _to_head(table, hidden)
        holders = [number for number, _ in head.rows]
        for number in {row.node.number for row in table.rows if not row.start}:
            caption = " ".join(text for holder, text in head.captions if holder != number)
            above = head.rows[: holders.index(number)] if number in holders else head.rows
            rows = tuple(text[:_MAX_HEADER_CHARS] for _, text in above)
            if caption or rows:
                headers[number] = TableHeader(caption[:_MAX_HEADER_CHARS], rows)
    return headers


def find_heads(draft: DraftTree, tables: Set[int]) -> dict[int, _Head]:
    hidden, indexes = list_hidden(draft), sorted(set(_list_head_indexes(draft, tables)))
    return {t.rows[0].part.table: _to_head(t, hidden) for t in _find_tables_at(draft, indexes)}


def find_rows_around(draft: DraftTree, table_id: str, row: int) -> tuple[int, list[Line]]:
    """Some rows of a table, and the number of the first. They hold all of each cell in `row`."""
    nodes, first = draft.nodes, draft.nodes.index_of(split_item_id(table_id, "table")[1])
    if first is None or 0 in (tables := list_table_numbers([nodes[first]])):
        return 0, find_table(table_id, nodes).rows
    heads = (nodes[index] for index in sorted(set(_list_head_indexes(draft, tables))))
    table = find_table(table_id, heads).rows[0].part.table
    edited = {number: count_rows(node)[table] for number, node in nodes.edited.items()}
    counts = draft.edition.index.table_rows.get(table, {}) | edited
    holders = list(filter(counts.get, nodes.numbers))
    starts = list(accumulate(map(counts.__getitem__, holders), initial=0))

    def rows_of(holder: int) -> list[Line]:
        found = find_tables([nodes.get(holders[holder])])
        return next(each.rows for each in found if each.rows[0].part.table == table)

    def is_edge(holder: int) -> bool:
        return holder in (0, len(holders)) or "merged_up" not in rows_of(holder)[0].part.cells

    at = max(0, bisect_right(starts, row, hi=len(holders)) - 1)
    start, end = next(filter(is_edge, count(at, -1))), next(filter(is_edge, count(at + 1)))
    return starts[start], [line for holder in range(start, end) for line in rows_of(holder)]


def list_table_numbers(nodes: Iterable[Node]) -> set[int]:
    """The tables that have a row or a caption in the nodes. 0 stands for any without a number."""
    return {p.table for node in nodes for p in node.parts if p.table or p.kind in TABLE_KINDS}


def _list_head_indexes(draft: DraftTree, tables: Set[int]) -> Iterator[int]:
    """The nodes with each table's captions, and with its rows up to the first that is no header."""
    if not tables:
        return
    nodes, index = draft.nodes, draft.edition.index
    yield from draft.find_edited(lambda node: list_table_numbers([node]) & tables)
    for table in tables:
        yield from nodes.indexes_of(index.captions.get(table, ()))
        for at in nodes.indexes_of(index.table_rows.get(table, ())):
            yield at
            is_data = (p.table == table and p.kind is BlockKind.TABLE_ROW for p in nodes[at].parts)
            if draft.number(at) not in nodes.edited and any(is_data):
                break


def _find_tables_at(draft: DraftTree, indexes: Iterable[int]) -> list[TableLines]:
    return find_tables(draft.nodes[index] for index in indexes if draft.nodes.is_shown(index))


def _to_head(table: TableLines, hidden: Set[int]) -> _Head:
    return _Head._make(
        [(line.node.number, line.text) for line in lines if line.node.number not in hidden]
        for lines in (table.captions, table.header)
    )
