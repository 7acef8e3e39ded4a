"""Keeping an annotation on its own words when a document's text changes.

Words in a node that kept its number and text stay where they are. Others are looked for in the
changed nodes. An occurrence there is theirs only if no other old occurrence of the same words has
as good a claim to it, by its sentence, its context and its node's successor. In doubt they are
lost, and the annotation is orphaned until they come back.
"""

import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz.distance import OSA, LCSseq, Postfix, Prefix

from treeshelf.document.chunking import Span
from treeshelf.document.draft import DraftTree, clip_locations
from treeshelf.document.ids import ROOT
from treeshelf.document.selections import (
    FoldedText,
    NodeRange,
    Selection,
    TextNode,
    find_selection,
    fold,
    pages_around,
)
from treeshelf.document.text import WORD, has_same_words, sentence_starts
from treeshelf.types import Location

_SHOWN_CONTEXT_CHARS = 80
# These count folded characters.
_COMPARED_CHARS = 1_000
_FINGERPRINT_CHARS = 40
_CHANCE_CHARS = 3  # So much context agrees by chance.
_PHRASE_CHARS = 12  # Fewer are a coincidence even in the same passage.
_DISTINCTIVE_CHARS = 40  # Fewer are a coincidence elsewhere in the document.
_SUCCESSOR_CHARS = 20  # Standing in its node's successor weighs as much as this context.
_MIN_RESPELT_CHARS = 5

NEARBY_NODES = 3
_MAX_OCCURRENCES = 200  # Of commoner words, only those in nearby nodes are considered.
_MIN_KEPT_WORDS = 0.8  # of a piece, in one change
_MIN_KEPT_SHARE = 0.5  # of the whole quote, over all changes


class Piece(Struct, frozen=True, omit_defaults=True):
    """An annotation's words in one node. A lost piece keeps its last place."""

    node: int
    start: int
    text: str
    checksum: int  # of the node's whole text
    is_lost: bool = False
    fingerprint: int | None = None  # of a lost piece's context, if no other had the same


class Anchor(Struct, frozen=True, omit_defaults=True):
    """Where an annotation stands. This is a stored format."""

    first_quote: str
    pieces: tuple[Piece, ...] = ()
    pending: Selection | None = None  # It was imported, and its words have not been found yet.
    # The rest follows from those and the tree. It is stored so that a list needs no tree.
    quote: str = ""
    ranges: tuple[tuple[int, int, int], ...] = ()  # node, start and end; an orphan has none
    node: int = ROOT  # in which it starts, or near which an orphan stood
    page: int | None = None
    before: str = ""
    after: str = ""
    blocks: tuple[Location, ...] = ()


def create_anchor(nodes: Sequence[TextNode], ranges: Sequence[NodeRange]) -> Anchor:
    indexes = {node.number: index for index, node in enumerate(nodes)}
    return _describe(Anchor(_join(ranges), tuple(map(_to_piece, ranges))), ranges, nodes, indexes)


def create_imported_anchor(nodes: Sequence[TextNode], selection: Selection) -> Anchor:
    """If its words are not found, it is an orphan that looks for them in each later tree."""
    page, quote = selection.page, selection.quote
    if page:
        pages = pages_around(page, quote)
        nodes = [node for node in nodes if (node.page_at(0) or page) in pages]
    if ranges := find_selection(nodes, selection):
        return create_anchor(nodes, ranges)
    near = next((node for node in nodes if node.page_at(len(node.text)) == page), None)
    number = near.number if near else ROOT
    return Anchor(quote, pending=selection, quote=quote, node=number, page=page)


class _Claim(NamedTuple):
    """How well an old occurrence of some words fits a new one."""

    same_sentence: bool
    before: int
    after: int
    successor: int

    @property
    def rank(self) -> tuple[bool, int]:
        return self.same_sentence, sum(self[1:])

    def beats(self, other: "_Claim") -> bool:
        if self.same_sentence != other.same_sentence:
            return self.same_sentence
        leads = [ours - theirs for ours, theirs in zip(self[1:], other[1:], strict=True)]
        return min(leads) >= -_CHANCE_CHARS and max(leads) > _CHANCE_CHARS


class AnchorMover:
    """Moves anchors from one tree to the next. The old nodes are loaded only if they are needed."""

    def __init__(
        self, load_old: Callable[[], Iterable[TextNode]], new: Sequence[TextNode], draft: DraftTree
    ) -> None:
        self._load_old, self._nodes, self._draft = load_old, new, draft
        self._indexes = {node.number: index for index, node in enumerate(new)}

    def move(self, anchor: Anchor) -> Anchor:
        if anchor.pending:
            return create_imported_anchor(self._nodes, anchor.pending)
        pieces = tuple(moved for piece in anchor.pieces for moved in self._move_piece(piece))
        ranges = _merge(
            NodeRange(self._nodes[self._indexes[p.node]], p.start, p.start + len(p.text))
            for p in pieces
            if not p.is_lost
        )
        first, left = fold(anchor.first_quote), fold(_join(ranges))
        if LCSseq.similarity(first, left) >= _MIN_KEPT_SHARE * len(first):
            return _describe(replace(anchor, pieces=pieces), ranges, self._nodes, self._indexes)
        near = self._nodes[self._near(anchor.node)] if self._nodes else None
        return Anchor(
            anchor.first_quote,
            pieces,
            quote=anchor.first_quote,
            node=near.number if near else ROOT,
            page=anchor.page,
        )

    @cached_property
    def _old(self) -> FoldedText:
        # An unchanged text is taken from the new node, so that it is in memory only once.
        texts = {node.text: node.text for node in self._nodes}
        old = (node._replace(text=texts.get(node.text, node.text)) for node in self._load_old())
        return FoldedText(sorted(old, key=lambda node: node.position))

    @cached_property
    def _new(self) -> FoldedText:
        return FoldedText(self._nodes)

    @cached_property
    def _unchanged(self) -> set[int]:
        old = {node.number: node.text for node in self._old.nodes}
        return {node.number for node in self._nodes if old.get(node.number) == node.text}

    def _move_piece(self, piece: Piece) -> list[Piece]:
        index = self._indexes.get(piece.node)
        if index is not None and _checksum(self._nodes[index].text) == piece.checksum:
            return [replace(piece, is_lost=False, fingerprint=None)]
        words = fold(piece.text)
        if piece.is_lost or piece.node not in self._old.indexes:
            span = self._find_returned(piece, words)
        else:
            start = self._old.to_folded(piece.node, piece.start)
            old = (start, start + len(words))
            if not (span := self._find_same(old) or self._find_changed(old, piece.text)):
                fingerprint = _fingerprint(self._old, old)
                is_unique = len(_find_fingerprint(self._old, words, fingerprint)) == 1
                piece = replace(piece, fingerprint=fingerprint if is_unique else None)
        if span is None:
            return [replace(piece, is_lost=True)]
        return list(map(_to_piece, self._new.ranges(span, piece.text)))

    def _find_returned(self, piece: Piece, words: str) -> Span | None:
        if piece.fingerprint is None:
            return None
        found = _find_fingerprint(self._new, words, piece.fingerprint)
        is_new = len(found) == 1 and not _find_fingerprint(self._old, words, piece.fingerprint)
        return found[0] if is_new else None

    def _find_same(self, old: Span) -> Span | None:
        words, new = self._old.text[slice(*old)], self._new
        edges = [self._old.is_word_edge(at) for at in old]
        claims = {
            span: self._claim(old, span)
            for span in self._find_in_changed(new, words, self._near_span(old))
            if [new.is_word_edge(at) for at in span] == edges
        }
        ranked = sorted(claims, key=lambda span: claims[span].rank, reverse=True)
        if not ranked or (ranked[1:] and claims[ranked[0]].rank == claims[ranked[1]].rank):
            return None
        return ranked[0] if self._is_heir(old, ranked[0]) else None

    def _find_changed(self, old: Span, text: str) -> Span | None:
        before, after = (side.strip() for side in self._old.context(old, _FINGERPRINT_CHARS))
        span = self._new.find_similar(before, fold(text), after, self._near_span(old))
        if span is None or self._new.node_at(span[0]).number in self._unchanged:
            return None
        is_similar = _is_similar(text, _join(self._new.ranges(span, text)))
        return span if is_similar and self._is_heir(old, span) else None

    def _is_heir(self, old: Span, new: Span) -> bool:
        """Whether the words at `new` are those that stood at `old`, and no others."""
        claim, words = self._claim(old, new), self._new.text[slice(*new)]
        is_unique = self._old.text.count(self._old.text[slice(*old)]) == 1
        # A phrase that the document repeats is no evidence by itself.
        is_telling = is_unique or (
            claim.successor and (claim.same_sentence or len(words) >= _DISTINCTIVE_CHARS)
        )
        evidence = claim.before + claim.after + (len(words) if is_telling else 0)
        if evidence < (_PHRASE_CHARS if claim.successor else _DISTINCTIVE_CHARS):
            return False
        around = _around(self._old, self._old.index_at(old[0]))
        others = self._find_in_changed(self._new, words, self._near_span(old))
        for rival in self._find_in_changed(self._old, words, around):
            if (rival[0] - old[0]) * (rival[1] - old[1]) <= 0:  # One lies within the other.
                continue
            theirs = self._claim(rival, new)
            has_better = (self._claim(rival, each).rank > theirs.rank for each in others)
            if not (claim.beats(theirs) or any(has_better)):
                return False
        return True

    def _find_in_changed(self, text: FoldedText, words: str, nearby: Span) -> list[Span]:
        found = [
            span
            for span in text.occurrences(words)
            if not {text.node_at(at).number for at in (span[0], span[1] - 1)} <= self._unchanged
        ]
        if len(found) <= _MAX_OCCURRENCES:
            return found
        return [span for span in found if nearby[0] <= span[0] < nearby[1]]

    def _claim(self, old: Span, new: Span) -> _Claim:
        was, now = self._old.context(old, _COMPARED_CHARS), self._new.context(new, _COMPARED_CHARS)
        before, after = Postfix.similarity(was[0], now[0]), Prefix.similarity(was[1], now[1])
        index = self._draft.find(self._old.node_at(old[0]).number)
        successor = None if index is None else self._draft.number(index)
        is_successor = successor == self._new.node_at(new[0]).number
        same_sentence = _sentence(self._old, old) == _sentence(self._new, new)
        return _Claim(same_sentence, before, after, _SUCCESSOR_CHARS * is_successor)

    def _near(self, number: int) -> int:
        """The index of a node's successor or, if it has none, of the node before its place."""
        index, _ = self._draft.trace(number)
        numbers = (self._draft.number(n) for n in range(index, -1, -1))
        return next((self._indexes[n] for n in numbers if n in self._indexes), 0)

    def _near_span(self, old: Span) -> Span:
        return _around(self._new, self._near(self._old.node_at(old[0]).number))


def _around(text: FoldedText, index: int) -> Span:
    last = min(index + NEARBY_NODES + 1, len(text.nodes))
    return text.starts[max(0, index - NEARBY_NODES)], text.starts[last]


def _sentence(text: FoldedText, span: Span) -> tuple[str, str]:
    """The rest of the sentences in which a span starts and ends."""

    def edges(at: int) -> Span:
        node = text.node_at(at)
        starts = [0, *sentence_starts(node.text), len(node.text)]
        index = bisect_right(starts, text.offset_at(at))
        start, end = (text.to_folded(node.number, each) for each in starts[index - 1 : index + 1])
        return start, end

    return text.text[edges(span[0])[0] : span[0]], text.text[span[1] : edges(span[1] - 1)[1]]


def _is_similar(old: str, new: str) -> bool:
    """Whether words were only respelt, as by OCR, or a long quote kept most of its words."""
    was, now = fold(old), fold(new)
    if len(was) >= _MIN_RESPELT_CHARS and OSA.distance(was, now) <= 1 + len(was) // 10:
        return True
    words, others = (list(filter(None, map(fold, WORD.findall(text)))) for text in (old, new))
    kept = LCSseq.similarity(words, others)
    return len(words) > 1 and kept > _MIN_KEPT_WORDS * len(words) and len(others) <= 2 * kept


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def _fingerprint(text: FoldedText, span: Span) -> int:
    return _checksum("\n".join(text.context(span, _FINGERPRINT_CHARS)))


def _find_fingerprint(text: FoldedText, words: str, fingerprint: int) -> list[Span]:
    return [span for span in text.occurrences(words) if _fingerprint(text, span) == fingerprint]


def _to_piece(part: NodeRange) -> Piece:
    return Piece(part.node.number, part.start, part.text, _checksum(part.node.text))


def _join(ranges: Sequence[NodeRange]) -> str:
    return "\n\n".join(part.text for part in ranges)


def _merge(ranges: Iterable[NodeRange]) -> list[NodeRange]:
    """Join the pieces that have come to stand side by side in one node."""
    merged: list[NodeRange] = []
    for part in ranges:
        last = merged[-1] if merged and merged[-1].node is part.node else None
        if last and last.start <= part.start and not fold(part.node.text[last.end : part.start]):
            merged[-1] = last._replace(end=max(last.end, part.end))
        else:
            merged.append(part)
    return merged


def _describe(
    anchor: Anchor, ranges: Sequence[NodeRange], nodes: Sequence[TextNode], indexes: dict[int, int]
) -> Anchor:
    first, last, quote = ranges[0], ranges[-1], _join(ranges)
    head, tail = indexes[first.node.number], indexes[last.node.number]
    earlier, later = nodes[max(0, head - NEARBY_NODES) : head], nodes[tail + 1 :][:NEARBY_NODES]
    before = "\n".join([*(n.text for n in earlier if n.is_printed), first.node.text[: first.start]])
    after = "\n".join([last.node.text[last.end :], *(n.text for n in later if n.is_printed)])
    # A break between passages that has come to fall within the words does not change the quote.
    is_same = len(ranges) > 1 and has_same_words(quote, anchor.first_quote)
    return replace(
        anchor,
        quote=anchor.first_quote if is_same else quote,
        ranges=tuple((part.node.number, part.start, part.end) for part in ranges),
        node=first.node.number,
        page=first.node.page_at(first.start),
        before=before[-_SHOWN_CONTEXT_CHARS:],
        after=after[:_SHOWN_CONTEXT_CHARS],
        blocks=tuple(at for p in ranges for at in clip_locations(p.node.locations, p.start, p.end)),
    )
