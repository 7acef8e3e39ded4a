"""Folds table rows whose cells are several lines each into single rows.

A file draws such a row cell by cell, so its drawing order climbs back up the page at each cell.
"""

from dataclasses import replace
from operator import attrgetter

from treeshelf.formats.pdf.layout.cells import is_amount
from treeshelf.formats.pdf.layout.paragraphs import joined_text
from treeshelf.formats.pdf.model import Line, Row, bounds
from treeshelf.formats.pdf.text.typography import Typography

MAX_ROWS = 40  # of lines, in one row of a table


def fold_cells(rows: list[Row], typography: Typography) -> list[Row]:
    drawn = [line.order for row in rows for line in row]
    if drawn == sorted(drawn):
        return rows
    orders = [[line.order for line in row] for row in rows]
    firsts, lasts = list(map(min, orders)), list(map(max, orders))
    folded: list[Row] = []
    start = 0
    while start < len(rows):
        end, latest = start + 1, lasts[start]
        reach = min(len(rows), start + MAX_ROWS)
        while end < reach and min(firsts[end : end + 6]) < latest:
            latest = max(latest, lasts[end])
            end += 1
        cells = _cells([line for row in rows[start:end] for line in row]) if end > start + 1 else []
        if len(cells) > 1:
            folded.append(_fold(cells, typography))
            start = end
        else:
            folded.append(rows[start])
            start += 1
    return folded


def _cells(lines: list[Line]) -> list[list[Line]]:
    """The lines by cell; nothing unless they are drawn cell by cell from left to right."""
    lines.sort(key=attrgetter("order"))
    cells = [lines[:1]]
    floor, right = float("-inf"), lines[0].right
    for line in lines[1:]:
        last, size = cells[-1][-1], line.style.size
        if line.left < floor - size:
            return []
        if line.left > right - 0.1 * size and line.top < last.bottom + 3 * size:
            floor = right
            cells.append([line])
        elif line.top < last.top - size or line.top > last.bottom + 2.5 * size:
            return []
        elif is_amount(line.text) and is_amount(last.text):
            return []  # a table drawn column by column
        else:
            cells[-1].append(line)
        right = max(right, line.right)
    return cells


def _fold(cells: list[list[Line]], typography: Typography) -> Row:
    _, top, _, bottom = bounds([line for cell in cells for line in cell])
    row = []
    for cell in cells:
        left, _, right, _ = bounds(cell)
        text = joined_text(cell, typography)
        row.append(replace(cell[0], text=text, left=left, right=right, top=top, bottom=bottom))
    return row
