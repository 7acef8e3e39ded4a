"""A document's tables and figures, with its edits applied."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from treeshelf.document.figures import find_figures, pictured_marks
from treeshelf.document.ids import split_item_id
from treeshelf.document.nodes import Node
from treeshelf.document.tables import build_cells, build_table, find_table, list_tables, text_grid
from treeshelf.errors import InvalidRequestError, NotFoundError
from treeshelf.ingest.importer import Importer
from treeshelf.storage import documents, revisions, trees
from treeshelf.storage.store import Store
from treeshelf.types import Cell, Figure, Table, TableFormat

# A spreadsheet program runs a CSV field that starts like this, unless it is a plain number.
_FORMULA_START = re.compile(r"[=@\t\r]|[+-](?![\d.,]*%?$)")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})|-?(?:0|[1-9]\d{0,7})\.\d{0,5}[1-9]")


@dataclass(frozen=True)
class TableService:
    store: Store
    importer: Importer

    def tables(self, owner: str, doc_id: str, *, wait: bool) -> list[Table]:
        if wait:
            with self.store.read() as tx:
                document = documents.get(tx, owner, doc_id)
            self.importer.finish_tables(document)
        listed = list_tables(doc_id, self._load_nodes(owner, doc_id))
        return [build_table(table_id, lines) for table_id, lines in listed.items()]

    def export(self, owner: str, table_id: str, format: TableFormat) -> bytes:
        if format not in get_args(TableFormat):
            raise InvalidRequestError(f"format is {format!r}. Give 'csv' or 'xlsx'.")
        doc_id, _, _ = split_item_id(table_id, "table")
        cells = build_cells(find_table(table_id, self._load_nodes(owner, doc_id)).rows)
        return write_csv(text_grid(cells)) if format == "csv" else _write_xlsx(cells)

    def figures(self, owner: str, doc_id: str) -> list[Figure]:
        return list(find_figures(doc_id, self._load_nodes(owner, doc_id)))

    def figure_image(self, owner: str, figure_id: str) -> bytes:
        doc_id, node, ordinal = split_item_id(figure_id, "figure")
        with self.store.read() as tx:
            document = documents.get(tx, owner, doc_id)
            if passage := trees.find_passage(tx, doc_id, node):
                marks = pictured_marks(passage.marks)
            else:  # A heading may hold a figure too, and its row has no marks.
                draft = revisions.open_draft(tx, doc_id)
                found = [draft.nodes[n] for n in draft.nodes.indexes_of([node])] if draft else []
                marks = [mark for each in found if each.text for mark in pictured_marks(each.marks)]
        if ordinal >= len(marks):
            raise NotFoundError(f"No figure has the id {figure_id!r}. List the figures again.")
        if not ((mark := marks[ordinal]).target or mark.location):
            raise NotFoundError("The file only links to this picture, and does not hold it.")
        return self.importer.read_picture(document, mark)

    def _load_nodes(self, owner: str, doc_id: str) -> list[Node]:
        with self.store.read() as tx:
            documents.get(tx, owner, doc_id)
            draft = revisions.load_draft(tx, doc_id)
        return [node for node in draft.nodes if node.text] if draft else []


def write_csv(grid: Iterable[Iterable[str]]) -> bytes:
    """A CSV file in which no field becomes a formula."""
    rows = (
        [f"'{field}" if _FORMULA_START.match(field) else field for field in row] for row in grid
    )
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read it as UTF-8.


def _write_xlsx(cells: list[Cell]) -> bytes:
    import xlsxwriter

    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        for cell in cells:
            last = (cell.row + cell.row_span - 1, cell.column + cell.column_span - 1)
            style = bold if cell.header else None
            if last != (cell.row, cell.column):
                sheet.merge_range(cell.row, cell.column, *last, "", style)
            if _PLAIN_NUMBER.fullmatch(cell.text):
                sheet.write_number(cell.row, cell.column, float(cell.text), style)
            elif cell.text:
                sheet.write_string(cell.row, cell.column, cell.text, style)
        sheet.autofit()
    return file.getvalue()
