"""Tables. A row is a line of text with one slot for each column, so it can be edited as text.

A cell that is merged across columns fills its first slot. One that is merged down rows is repeated
in each, because a row must make sense when it is found alone.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from treeshelf.document.blocks import CELL_SEPARATOR, TABLE_KINDS
from treeshelf.document.draft import clip_locations
from treeshelf.document.ids import node_id, split_item_id
from treeshelf.document.inline import MarkedText, clip_marks, shift_marks
from treeshelf.document.nodes import Node
from treeshelf.document.text import shorten
from treeshelf.errors import NotFoundError
from treeshelf.types import BlockKind, Cell, CellKind, Mark, Part, Table

ROW_LINE = re.compile(r"[^\n]*\S")
"""Each line of a row's part is a row, since a person may have typed further ones."""

_MAX_REPEATED_CHARS = 200
_BAR = re.compile(r"(?<![^ ])\|(?![^ ])")
_NO_BREAK_SPACE = "\u00a0"


def build_row(cells: Iterable[MarkedText]) -> MarkedText:
    """Join the one-line texts of a row's slots."""
    cells = list(cells)
    while cells and not any(cells[-1]):
        cells.pop()
    text = CELL_SEPARATOR.join([_escape_bars(c.text) if "|" in c.text else c.text for c in cells])
    marks: list[Mark] = []
    offset = len(text.lstrip()) - len(text)
    for cell in cells:
        if cell.marks:
            marks += shift_marks(cell.marks, offset)
        offset += len(cell.text) + len(CELL_SEPARATOR)
    text = text.strip()
    return MarkedText(text, clip_marks(marks, 0, len(text), keep_figures=True) if marks else ())


def _escape_bars(text: str) -> str:
    """A bar within a cell gets no-break spaces, which look the same and move no offset."""
    return "│" if text == "|" else re.sub(r" (?=\|)|(?<=\|) ", _NO_BREAK_SPACE, text)


def slot_spans(row: str) -> list[tuple[int, int]]:
    """Where the text of each slot starts and ends."""
    bars = [-1, *(bar.start() for bar in _BAR.finditer(row)), len(row)]
    spans = []
    for before, after in pairwise(bars):
        slot = row[before + 1 : after]
        start = after - len(slot.lstrip(" "))
        spans.append((start, start + len(slot.strip(" "))))
    return spans


def split_row(row: str) -> list[str]:
    return [row[start:end].replace(_NO_BREAK_SPACE, " ") for start, end in slot_spans(row)]


def repeated_text(text: str) -> str:
    """What a cell that is merged down rows shows in each further row."""
    return text if len(text) <= _MAX_REPEATED_CHARS else shorten(text, _MAX_REPEATED_CHARS)


class Line(NamedTuple):
    """A row or a caption, within a passage."""

    node: Node
    part: Part
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.node.text[self.start : self.end]

    def cell_kind(self, column: int) -> CellKind:
        if column < len(self.part.cells):
            return self.part.cells[column]
        return "header" if self.part.kind is BlockKind.TABLE_HEADER else "data"


class TableHeader(NamedTuple):
    """What a passage from within a long table needs to be understood."""

    caption: str
    rows: tuple[str, ...]


@dataclass(slots=True)
class TableLines:
    captions: list[Line] = field(default_factory=list)
    rows: list[Line] = field(default_factory=list)

    @property
    def header(self) -> list[Line]:
        """The header rows at its top."""
        kinds = [row.part.kind for row in self.rows]
        return self.rows[: kinds.index(BlockKind.TABLE_ROW) if BlockKind.TABLE_ROW in kinds else 0]


def find_tables(nodes: Iterable[Node]) -> list[TableLines]:
    """Gather rows and captions into tables, however many passages and pages each one spans."""
    tables: dict[int, TableLines] = {}
    unnumbered, previous = 0, BlockKind.PARAGRAPH
    for node in nodes:
        if not any(part.table or part.kind in TABLE_KINDS for part in node.parts):
            previous = BlockKind.PARAGRAPH
            continue
        for part, end in node.part_spans():
            if part.kind in TABLE_KINDS:
                # Where a parse has not numbered its tables, each unbroken run of rows is one.
                if previous not in (part.kind, BlockKind.TABLE_HEADER):
                    unnumbered -= 1
                table = tables.setdefault(part.table or unnumbered, TableLines())
                lines = ROW_LINE.finditer(node.text, part.start, end)
                table.rows += [Line(node, part, *line.span()) for line in lines]
            elif part.table:
                caption = Line(node, part, part.start, end)
                tables.setdefault(part.table, TableLines()).captions.append(caption)
            previous = part.kind
    return [table for table in tables.values() if table.rows]


def count_rows(node: Node) -> Counter[int]:
    """How many rows a node has of each table, by the table's number."""
    counts = Counter[int]()
    if any(part.kind in TABLE_KINDS for part in node.parts):
        for part, end in node.part_spans():
            if part.kind in TABLE_KINDS:
                counts[part.table] += len(ROW_LINE.findall(node.text, part.start, end))
    return counts


def list_captioned(node: Node) -> set[int]:
    """The numbers of the tables that have a caption in a node."""
    return {part.table for part in node.parts if part.table and part.kind not in TABLE_KINDS}


def list_tables(doc_id: str, nodes: Iterable[Node]) -> dict[str, TableLines]:
    """The tables in reading order, by id."""
    tables, counts = {}, Counter[int]()
    for table in find_tables(nodes):
        first = table.rows[0].node.number
        tables[f"{node_id(doc_id, first)}-t{counts[first]}"] = table
        counts[first] += 1
    return tables


def find_table(table_id: str, nodes: Iterable[Node]) -> TableLines:
    if table := list_tables(split_item_id(table_id, "table")[0], nodes).get(table_id):
        return table
    raise NotFoundError(f"No table has the id {table_id!r}. List the tables again.")


def build_table(table_id: str, lines: TableLines) -> Table:
    spots = (clip_locations(row.node.locations, row.start, row.end) for row in lines.rows)
    locations = list(dict.fromkeys(replace(at, start=0) for each in spots for at in each))
    caption = " ".join(line.text for line in lines.captions) or None
    page = next((at.page for at in locations if at.page), None)
    return Table(table_id, page, caption, locations, build_cells(lines.rows))


def build_cells(rows: Sequence[Line]) -> list[Cell]:
    """The cells of a table, row by row. A merged slot that an edit has changed is its own cell."""
    texts = [split_row(row.text) for row in rows]
    width = max(*map(len, texts), *(len(row.part.cells) for row in rows))
    cells: list[Cell] = []
    above: list[int] = []  # for each column, the index of the cell that covers it
    for number, (row, slots) in enumerate(zip(rows, texts, strict=True)):
        covering: list[int] = []
        for column, text in enumerate(slots + [""] * (width - len(slots))):
            kind = row.cell_kind(column)
            upper = cells[above[column]] if above and kind == "merged_up" else None
            if upper and upper.column == column and text == repeated_text(upper.text):
                cells[index := above[column]] = replace(upper, row_span=number - upper.row + 1)
            elif upper and upper.column < column and not text and covering[-1] == above[column]:
                index = above[column]
            elif (
                kind == "merged_left"
                and column
                and not text
                and cells[-1].row == number
                and covering[-1] == len(cells) - 1
            ):
                index = covering[-1]
                cells[index] = replace(cells[index], column_span=cells[index].column_span + 1)
            else:
                index = len(cells)
                cells.append(Cell(number, column, 1, 1, text, kind == "header", row.part.hidden))
            covering.append(index)
        above = covering
    return cells


def text_grid(cells: Sequence[Cell]) -> list[list[str]]:
    """The cells' texts by row and column. One that is merged down rows is written in each."""
    width = max(cell.column + cell.column_span for cell in cells)
    grid = [[""] * width for _ in range(max(cell.row + cell.row_span for cell in cells))]
    for cell in cells:
        for row in grid[cell.row : cell.row + cell.row_span]:
            row[cell.column] = cell.text
    return grid


def replace_cell(rows: Sequence[Line], cell: Cell, text: str) -> Iterator[tuple[Line, str]]:
    """Yield each row that shows a cell, with its text once the cell is changed."""
    for number in range(cell.row, cell.row + cell.row_span):
        slots = split_row(rows[number].text)
        slots += [""] * (cell.column + 1 - len(slots))
        slots[cell.column] = text if number == cell.row else repeated_text(text)
        yield rows[number], build_row(map(MarkedText, slots)).text or "|"
