"""Plain text as runs of numbered lines, with the furniture of printed pages set aside."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from itertools import zip_longest

from treeshelf.formats.heading_labels import division_rank
from treeshelf.formats.wording import visible

_PAGE_FOOTER = re.compile(r"\[Page [0-9ivx]+\]$")
_RUNNING_HEADER = re.compile(r"(?:RFC:? ?\d+|Internet.Draft)\b|.*\S {3,}\S.*\d{4}$", re.I)
_MIN_REPEATS = 3

SENTENCE_END = re.compile(r"""[.!?:。！？…]["'”’)」』]*$""")
MAX_WRAP_WIDTH = 130  # a longer line is a whole paragraph


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    text: str  # without its indent
    indent: int

    @property
    def width(self) -> int:
        return self.indent + len(self.text)


@dataclass(slots=True)
class Run:
    """Lines with no blank line between them."""

    lines: list[Line]
    gap: int  # blank lines before it
    furniture: list[Line] = field(default_factory=list)  # what is printed in or after it


def split_runs(text: str) -> list[Run]:
    sources = text.split("\n")
    lines = [_line(number, source) for number, source in enumerate(sources, 1)]
    lines = [line for line in lines if line.text]
    breaks = [number for number, source in enumerate(sources, 1) if "\f" in source]
    furniture = _furniture(lines, breaks)
    runs: list[Run] = []
    for line in lines:
        last = runs[-1] if runs else None
        gap = line.number - 1 - (last.lines[-1].number if last else -2)
        if last and line.number in furniture:
            last.furniture.append(line)
        elif last and (_continues(last, line) if gap == 0 else _continues_over_page(last, line)):
            last.lines.append(line)
        else:
            runs.append(Run([line], 1 if last and last.furniture else gap))
    return runs


def _line(number: int, source: str) -> Line:
    source = visible(source.replace("\f", "")).expandtabs().rstrip()
    text = source.lstrip()
    return Line(number, text, len(source) - len(text))


def _continues(run: Run, line: Line) -> bool:
    """False where a text that leaves no blank lines starts a paragraph or a chapter."""
    last = run.lines[-1]
    is_ended = SENTENCE_END.search(last.text[-8:]) is not None
    if last.width > MAX_WRAP_WIDTH and is_ended:
        return False
    is_chapter = is_ended and division_rank(line.text) is not None and line.width < 50
    return not is_chapter or division_rank(last.text) is not None


def _continues_over_page(run: Run, line: Line) -> bool:
    last = run.lines[-1]
    if not run.furniture or run.furniture[-1].number < last.number:
        return False
    is_unfinished = last.text[-1].isalpha() or last.text[-1] in ",-"
    return is_unfinished and last.indent == line.indent and len(last.text) > 40


def _furniture(lines: list[Line], breaks: list[int]) -> set[int]:
    """An RFC's footers and headers, and any line that keeps recurring beside a form feed."""
    found = set()
    for line, following in zip_longest(lines, lines[1:]):
        if _PAGE_FOOTER.search(line.text):
            found.add(line.number)
            if following and _RUNNING_HEADER.match(following.text):
                found.add(following.number)
    numbers = [line.number for line in lines]
    edges = {
        at + side for number in breaks for at in [bisect_left(numbers, number)] for side in (-1, 0)
    }
    patterns = {
        lines[at].number: re.sub(r"[\d\s]+", "", lines[at].text)
        for at in edges
        if 0 <= at < len(lines) and division_rank(lines[at].text) is None
    }
    counts = Counter(patterns.values())
    needed = max(_MIN_REPEATS, len(breaks) / 3)
    return found | {number for number, pattern in patterns.items() if counts[pattern] >= needed}
