"""A file's text as lines that know where they stand, with its exclusions and corrections."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from treeshelf.document.source_code import SOURCE_FORMAT
from treeshelf.document.text import count_tokens, split_by_tokens
from treeshelf.types import Passage, Section

Node = Section | Passage
Span = tuple[int, int]

VERBATIM_FORMATS = frozenset({SOURCE_FORMAT, "markdown", "text", "rst", "asciidoc", "latex", "csv"})
"""The formats whose own lines are shown. The others are rendered as Markdown."""

# Only these know a passage's lines so exactly that its neighbour's can be held back.
_EXACT_FORMATS = frozenset({SOURCE_FORMAT, "markdown", "text"})
_PIECE_TOKENS = 60
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})(.*)")
_TABLE_RULE = re.compile(r"\s*\|?\s*:?-+:?\s*\|[\s|:-]*")


@dataclass(frozen=True, slots=True)
class Piece:
    """A line with its line break, or a part of a long line."""

    text: str
    lines: Span | None  # For rendered text, these are the lines of its whole passage.
    page: int | None = None
    remark: str = ""  # It says why the text is not the file's.
    opener: str = ""  # Text that starts here needs this fence or table header before it.
    closer: str = ""  # Text that ends here needs this fence after it.
    is_continued: bool = False

    @property
    def tokens(self) -> int:
        return max(count_tokens(self.text) + 1, len(self.text) // 4)


class FileText:
    """`nodes` lack what is excluded. In an edited file, `altered` has the lines to hold back."""

    def __init__(
        self,
        path: str,
        doc_format: str,
        nodes: Sequence[Node],
        lines: Sequence[str] | None,
        altered: set[int] | None,
        language: str,
    ) -> None:
        self.path, self.nodes = path, nodes
        self._format, self._language = doc_format, language
        self._lines = lines or ()
        self._altered = altered
        self._is_verbatim = lines is not None and (altered is None or doc_format in _EXACT_FORMATS)
        self._file = self._split_file() if self._is_verbatim else []

    @property
    def line_count(self) -> int:
        return len(self._lines)

    @property
    def is_edited(self) -> bool:
        return self._altered is not None

    @cached_property
    def all_pieces(self) -> list[Piece]:
        return self.pieces()

    def on_lines(self, first: int, last: int) -> list[Piece]:
        if self._is_verbatim and self._altered is None:
            return self._own_lines(first, last)
        return [
            p for p in self.all_pieces if p.lines and p.lines[0] <= last and first <= p.lines[1]
        ]

    def pieces(self, start: int = 0, end: int | None = None) -> list[Piece]:
        """The text of a run of nodes, or of the whole file."""
        nodes = self.nodes[start:end]
        if self._is_verbatim and self._altered is None:
            first, last = (1, len(self._lines)) if end is None else self.span(start, end) or (1, 0)
            return self._own_lines(first, last)
        pieces: list[Piece] = []
        shown: set[int] = set()
        for node in nodes:
            if not (own := [p for p in self._node_pieces(node) if self._is_new(p, shown)]):
                continue
            if pieces and not self._is_adjacent(pieces[-1], own[0]):
                pieces += self._gap(pieces[-1], own[0])
            pieces += own
            shown.update(p.lines[0] for p in own if p.lines and self._is_own(p))
        return pieces

    def span(self, start: int, end: int) -> Span | None:
        """The first and last line of a run of nodes."""
        spans = [span for node in self.nodes[start:end] if (span := _node_span(node))]
        if not spans:
            return None
        first, last = min(span[0] for span in spans), max(span[1] for span in spans)
        if self._is_verbatim and self._altered is None and self._format not in _EXACT_FORMATS:
            later = (span[0] for node in self.nodes[end:] if (span := _node_span(node)))
            last = max(last, next(later, len(self._lines) + 1) - 1)
            while last > first and not "".join(self._lines[last - 1 : last]).strip():
                last -= 1
        return first, last

    def section_end(self, index: int) -> int:
        section = self.nodes[index]
        assert isinstance(section, Section)
        later = enumerate(self.nodes[index + 1 :], start=index + 1)
        ends = (n for n, node in later if isinstance(node, Section) and node.level <= section.level)
        return next(ends, len(self.nodes))

    def passage_at(self, line: int) -> Passage | None:
        spans = ((node, _node_span(node)) for node in self.nodes if isinstance(node, Passage))
        return next((node for node, span in spans if span and line in _range(span)), None)

    def _node_pieces(self, node: Node) -> list[Piece]:
        span, is_section = _node_span(node), isinstance(node, Section)
        if is_section and self._format == SOURCE_FORMAT:
            return []  # The heading is a name from a line of the passage after it.
        is_note = isinstance(node, Passage) and node.is_note
        is_changed = node.source_title if isinstance(node, Section) else node.source_text
        if span and self._is_verbatim and (self._altered or set()).isdisjoint(_range(span)):
            is_added = is_section and not self._lines_hold(span, node)
            if not is_added:
                return self._own_lines(*span)
        text = (
            f"{'#' * min(node.level, 6)} {node.title}"
            if isinstance(node, Section)
            else node.markdown
        )
        remark = "a note, not in the file" if is_note else "corrected" if is_changed else ""
        remark = remark or ("reformatted" if self._lines else "")
        if is_note and not span:
            earlier = self.nodes[: self.nodes.index(node)]
            span = next(filter(None, map(_node_span, reversed(earlier))), None)
        lines = [Piece(f"{line}\n", span, node.page_num, remark) for line in text.split("\n")]
        return [part for piece in _mark_blocks(lines) for part in _split_long(piece)]

    def _lines_hold(self, span: Span, node: Node) -> bool:
        """A heading that the user added has the lines of the passage after it."""
        following = self.nodes[self.nodes.index(node) + 1 :][:1]
        return not any((other := _node_span(each)) and other[0] == span[0] for each in following)

    def _split_file(self) -> list[list[Piece]]:
        lines = [Piece(f"{line}\n", (n, n)) for n, line in enumerate(self._lines, start=1)]
        if self._format == "markdown":
            lines = _mark_blocks(lines)
        elif self._format == SOURCE_FORMAT:
            ticks = max(map(len, re.findall("`{3,}", "\n".join(self._lines))), default=2)
            fence = "`" * (ticks + 1)
            opener = f"{fence}{self._language}\n"
            lines = [Piece(p.text, p.lines, opener=opener, closer=f"{fence}\n") for p in lines]
        return list(map(_split_long, lines))

    def _own_lines(self, first: int, last: int) -> list[Piece]:
        return [piece for line in self._file[first - 1 : last] for piece in line]

    def _is_own(self, piece: Piece) -> bool:
        return self._is_verbatim and not piece.remark

    def _is_new(self, piece: Piece, shown: set[int]) -> bool:
        """Two passages may share a line."""
        return not (self._is_own(piece) and piece.lines and piece.lines[0] in shown)

    def _is_adjacent(self, before: Piece, after: Piece) -> bool:
        is_own = self._is_own(before) and self._is_own(after)
        return bool(is_own and before.lines and after.lines == (before.lines[1] + 1,) * 2)

    def _gap(self, before: Piece, after: Piece) -> list[Piece]:
        """What stands between two nodes: the file's blank lines, or one that is rendered."""
        if not self._is_own(before):
            return [replace(before, text="\n", opener="", closer="", is_continued=False)]
        assert before.lines
        between = self._own_lines(before.lines[1] + 1, after.lines[0] - 1) if after.lines else []
        return [] if any(piece.text.strip() for piece in between) else between


def render(path: str, pieces: Iterable[Piece], title: str = "") -> str:
    """Put each unbroken run of pieces under its place in the file."""
    runs: list[list[Piece]] = []
    for piece in pieces:
        if runs and _follows(runs[-1][-1], piece):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    texts = []
    for run in filter(None, map(trim, runs)):
        first, last = run[0], run[-1]
        spans = [piece.lines for piece in run if piece.lines]
        span = (min(s[0] for s in spans), max(s[1] for s in spans)) if spans else None
        label = [locate(path, span, first.page), title, first.remark and f"({first.remark})"]
        text = "…" * first.is_continued + "".join(piece.text for piece in run)
        text += "" if text.endswith("\n") else "…\n"
        texts.append(f"{' '.join(filter(None, label))}\n{first.opener}{text}{last.closer}")
    return "\n".join(texts).rstrip("\n")


def locate(path: str, span: Span | None, page: int | None) -> str:
    return f"{path}#page={page}" if page else f"{path}:{span[0]}-{span[1]}" if span else path


def trim(pieces: Sequence[Piece]) -> Sequence[Piece]:
    filled = [n for n, piece in enumerate(pieces) if piece.text.strip()]
    return pieces[filled[0] : filled[-1] + 1] if filled else ()


def _follows(before: Piece, after: Piece) -> bool:
    if (before.page, before.remark) != (after.page, after.remark):
        return False
    if before.lines and after.lines and before.lines[0] == before.lines[1]:
        return 0 <= after.lines[0] - before.lines[1] <= 1
    return True


def _range(span: Span) -> range:
    return range(span[0], span[1] + 1)


def _node_span(node: Node) -> Span | None:
    locations = [node.location] if isinstance(node, Section) else node.locations
    spans = [at.lines for at in locations if at and at.lines]
    return (min(span[0] for span in spans), max(span[1] for span in spans)) if spans else None


def _split_long(piece: Piece) -> list[Piece]:
    if len(piece.text) < 4 * _PIECE_TOKENS or piece.text.lstrip().startswith("|"):
        parts = split_by_tokens(piece.text, 10 * _PIECE_TOKENS)
    else:
        parts = split_by_tokens(piece.text, _PIECE_TOKENS)
    if len(parts) == 1:
        return [piece]
    return [replace(piece, text=part, is_continued=n > 0) for n, part in enumerate(parts)]


def _mark_blocks(lines: Sequence[Piece]) -> list[Piece]:
    """Give the lines within Markdown's code blocks and tables what they need to stand alone."""
    return [*_mark_tables(list(_mark_fences(lines)))]


def _mark_fences(lines: Iterable[Piece]) -> Iterator[Piece]:
    opener = closer = ""
    for line in lines:
        fence = _FENCE.match(line.text)
        if not opener and fence:
            opener, closer = line.text, line.text[: fence.end(1)] + "\n"
            yield replace(line, closer=closer)
        elif opener and fence and fence[1].startswith(closer.strip()) and not fence[2].strip():
            yield replace(line, opener=opener)
            opener = closer = ""
        else:
            yield replace(line, opener=opener, closer=closer) if opener else line


def _mark_tables(lines: Iterable[Piece]) -> Iterator[Piece]:
    for _, group in groupby(lines, lambda line: "|" in line.text and not line.closer):
        rows = list(group)
        if len(rows) > 2 and _TABLE_RULE.fullmatch(rows[1].text) and not rows[1].closer:
            header = rows[0].text + rows[1].text
            rows[1:] = [
                replace(rows[1], opener=rows[0].text),
                *(replace(row, opener=header) for row in rows[2:]),
            ]
        yield from rows
