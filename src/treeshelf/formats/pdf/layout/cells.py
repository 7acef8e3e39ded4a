"""Tells the figures in a table from its words, and gathers a row's pieces into cells."""

import re

from treeshelf.formats.pdf.model import Line, Row
from treeshelf.formats.pdf.numbering import BARE_NUMBER, BULLETS, MARKER, is_label
from treeshelf.formats.pdf.text.rows import join, touches

TICKS = "✓✔☐☒●○"  # bullets in a list, but values in a table
CURRENCIES = "$€£¥₹"
FIGURE = re.compile(
    rf"[-−–—+±<>~*({CURRENCIES}\s]*(?:\d[\d.,\s]*|\.\d+|[-−–—]|(?i:n/?[am]))"
    rf"[\s)%x{CURRENCIES}*]*(?:\(\w\)|bps|pts)?"
)
YEAR = re.compile(r"(?:19|20)\d\d(?:\s?\(\w\)|\s\d|\*)?")
LEADER = re.compile(r"(?:\s?[.·…_]){4,}\s?")
NOTE = re.compile(r"(?:\([a-z]\))+")
CLOSERS = frozenset({")", "%", ")%", "%)", ") %"})
NEXT_FIGURE = re.compile(
    rf"(?<=[\d)%—–])\s+(?=[{CURRENCIES}](?:\s*[\d(—–][\d.,()]*)?(?:\s+[{CURRENCIES}].*)?$)"
)


def is_figure(text: str) -> bool:
    return len(text) < 24 and (text in CURRENCIES or FIGURE.fullmatch(text) is not None)


def is_amount(text: str) -> bool:
    """A figure that is not a year, as years head columns."""
    return is_figure(text) and not YEAR.fullmatch(text)


def cells_of(row: Row) -> Row:
    """Signs join their figure, and a bullet or a section number joins the text after it."""
    if len(row) == 1:
        return row
    cells: Row = []
    for line in (piece for whole in row for piece in _split_figures(whole)):
        last = cells[-1] if cells else None
        if last is None:
            cells.append(line)
        elif NOTE.fullmatch(line.text) and is_figure(last.text):
            last.text = f"{last.text} {line.text}"
        elif last.text in CURRENCIES or last.text == "(" or line.text in CLOSERS:
            cells[-1] = join(last, line)
            cells[-1].text = last.text + line.text
            if last.text in CURRENCIES:
                cells[-1].left = line.left  # the sign may stand far from its figure
        elif (last.text in BULLETS and last.text not in TICKS) or _runs_on(last, line):
            cells[-1] = join(last, line)
        else:
            cells.append(line)
    if len(cells) == 2 and _is_marker(*cells):
        return [join(*cells)]
    return cells


def _runs_on(last: Line, line: Line) -> bool:
    return touches(last, line) and not (is_figure(last.text) and is_figure(line.text))


def _is_marker(first: Line, second: Line) -> bool:
    if is_figure(second.text) or second.left - first.right > 6 * second.style.size:
        return False
    text = first.text
    return bool(MARKER.fullmatch(text) or BARE_NUMBER.fullmatch(text) or is_label(text))


def _split_figures(line: Line) -> list[Line]:
    """The currency sign of one column often touches the figure of the column before."""
    found = NEXT_FIGURE.search(line.text) if len(line.text) < 60 else None
    if not found or not is_figure(line.text[: found.start()]):
        return [line]
    x = line.left + (line.right - line.left) * found.start() / len(line.text)
    first = Line(line.text[: found.start()], line.left, x, line.top, line.bottom, line.style)
    rest = Line(line.text[found.end() :], x + 2, line.right, line.top, line.bottom, line.style)
    first.order = rest.order = line.order
    first.box = rest.box = line.box
    return [first, *_split_figures(rest)]
