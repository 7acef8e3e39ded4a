"""Cutting the text between two headings into passages.

Passages cover the text without overlap, start and end between words, keep a paragraph whole if it
fits, and stay on one page where sentences allow.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from math import ceil
from typing import NamedTuple

from treeshelf.core.text import WORD, count_tokens, sentence_starts
from treeshelf.structure.flow import Flow

# A sentence that runs on for longer than this after a page turn is cut at the turn.
_MOST_SPILL_CHARS = 400


class Piece(NamedTuple):
    start: int
    end: int
    tokens: int
    page: int | None


def cut(flow: Flow, start: int, end: int, size: int) -> Iterator[Piece]:
    """Passages of at most `size` tokens."""
    pieces = (
        piece
        for index in flow.indexes(start, end)
        for whole in _by_page(flow, index, start, end)
        for piece in _fitted(flow, whole, size)
    )
    for _, on_one_page in groupby(pieces, key=lambda piece: piece.page):
        yield from _packed(list(on_one_page), size)


def _by_page(flow: Flow, index: int, start: int, end: int) -> Iterator[Piece]:
    start, end = max(start, flow.starts[index]), min(end, flow.ends[index])
    page, first = None, start
    for location in flow.locations(start, end):
        turn = first + location.start
        if turn > start and location.page != page:
            turn = _cut_after(flow.text[start:end], turn - start) + start
            yield from _pieces(flow, (start, turn), page)
            start = turn
        page = location.page
    yield from _pieces(flow, (start, end), page)


def _cut_after(text: str, turn: int) -> int:
    """The end of the sentence that crosses a page turn."""
    end = next((offset for offset in sentence_starts(text) if offset >= turn), len(text))
    if end - turn <= _MOST_SPILL_CHARS:
        return end
    return next((word.start() for word in WORD.finditer(text) if word.start() >= turn), end)


def _fitted(flow: Flow, piece: Piece, size: int) -> Iterator[Piece]:
    if piece.tokens <= size:
        yield piece
        return
    text = flow.text[piece.start : piece.end]
    cuts = [piece.start + offset for offset in (0, *sentence_starts(text), len(text))]
    units: list[Piece] = []
    for sentence in _pieces(flow, cuts, piece.page):
        if sentence.tokens <= size:
            units.append(sentence)
        else:
            words = WORD.finditer(flow.text, sentence.start, sentence.end)
            units += _pieces(flow, [*(word.start() for word in words), sentence.end], piece.page)
    yield from _packed(units, size)


def _pieces(flow: Flow, cuts: Sequence[int], page: int | None) -> Iterator[Piece]:
    for start, end in pairwise(cuts):
        if tokens := count_tokens(flow.text[start:end]):
            yield Piece(*flow.trim(start, end), tokens, page)


def _packed(pieces: Sequence[Piece], size: int) -> Iterator[Piece]:
    """Runs of about equal length, so that the last is not a scrap."""
    left = sum(piece.tokens for piece in pieces)
    run = pieces[0]
    for piece in pieces[1:]:
        even = left / ceil(left / size)
        if run.tokens + piece.tokens > size or run.tokens + piece.tokens / 2 > even:
            yield run
            left -= run.tokens
            run = piece
        else:
            run = Piece(run.start, piece.end, run.tokens + piece.tokens, run.page)
    yield run
