"""Turns chosen sentences into quotes that a person can use, such as a whole list."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from treeshelf.assistant.overlap import best_piece, content_words, term_overlap
from treeshelf.assistant.scope import Scope
from treeshelf.document.blocks import TABLE_KINDS
from treeshelf.document.markdown import render_excerpt
from treeshelf.document.text import Span, sentence_spans, strip_span
from treeshelf.types import BlockKind, Passage

if TYPE_CHECKING:
    from treeshelf.search.evidence import Snippet

_MAX_ANSWER_CHARS = 1_000  # Only the best quote, as a long list, can make an answer longer.
_MAX_QUOTES = 4
_MIN_PROBABILITY = 0.01
_FOLLOWING_CHARS = 200  # A sentence often names the subject, and the next ones give the facts.
_MAX_FURTHER_LIST_CHARS = 350
_MAX_GAP_CHARS = 80  # Less than this between two sentences is quoted, and not left out.
_MAX_CHARS_BEFORE = 300  # More would push the best sentences out of sight.
_MAX_LIST_CHARS = 1_200
_FOCUS_TOKENS = 20
_INTRODUCED_KINDS = {BlockKind.LIST_ITEM, BlockKind.CODE, BlockKind.FORMULA, *TABLE_KINDS}
_WHOLE_KINDS = {BlockKind.LIST_ITEM, BlockKind.CODE}
_REFERS_BACK = re.compile(
    r"(?:this|that|these|those|it|they|he|she|such|however|but|so|then|therefore|thus|instead"
    r"|otherwise)\b",
    re.IGNORECASE,
)
_ESCAPED_REFERENCE = re.compile(r"\\\[(\d[\d\s,;–-]*)\\\]")
_ENDS_IN_BLOCK = re.compile(r"(?:^\|.*\||^`{3,}|^\$\$)\Z", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A range of a passage's text, and the sentence in it that is cited."""

    passage: Passage
    span: Span
    key_sentence: Span
    score: float
    position: int  # This is the passage's place in its document.

    @classmethod
    def of(cls, sentence: "Snippet") -> "Excerpt":
        hit, position = sentence.hit, sentence.candidate.row.position
        return cls(hit, sentence.span, sentence.span, hit.score, position)

    @property
    def text(self) -> str:
        return self.passage.text[slice(*self.span)]

    def find_focus(self, question: str) -> Span:
        """Find the part of a long key sentence that has most of what its headings do not say."""
        headings = " ".join(self.passage.path)
        asked = " ".join(w for w in content_words(question) if not term_overlap(w, headings))
        sentence = self.passage.text[slice(*self.key_sentence)]
        piece = best_piece(sentence, asked, _FOCUS_TOKENS)
        start = self.key_sentence[0] + sentence.find(piece)
        return start, start + len(piece)

    def is_near(self, other: "Excerpt") -> bool:
        gap = max(self.span[0], other.span[0]) - min(self.span[1], other.span[1])
        return self.passage.chunk_id == other.passage.chunk_id and gap <= _MAX_GAP_CHARS


class _Block(NamedTuple):
    kind: BlockKind
    start: int
    end: int


def build_quotes(scope: Scope, sentences: Sequence["Snippet"]) -> list[Excerpt]:
    """Quote the best sentence with its context, and then others while there is room.

    The quotes of the best section come first, and those of one section are in its own order.
    """
    best, *others = sentences
    quotes: list[Excerpt] = []
    for excerpt in _complete(scope, _add_neighbours(Excerpt.of(best))):
        quotes = _merge(quotes, excerpt)
    likely = [sentence for sentence in others if sentence.probability >= _MIN_PROBABILITY]
    # A long sentence must be likelier than a short one, since it takes the room of several.
    for sentence in sorted(likely, key=lambda each: -each.probability / len(each.text) ** 0.5):
        passage, (start, end) = sentence.hit, sentence.span
        blocks = _list_blocks(passage)
        block = _block_at(blocks, start)
        if block.kind in _WHOLE_KINDS and start - block.start <= _MAX_GAP_CHARS:
            start = block.start  # An item keeps its number.
        end = _find_end(passage, blocks, end, end + _MAX_FURTHER_LIST_CHARS)
        excerpt = replace(Excerpt.of(sentence), span=(start, end))
        merged = _merge(quotes, excerpt)
        fits = len(merged) <= _MAX_QUOTES and sum(len(e.text) for e in merged) <= _MAX_ANSWER_CHARS
        if fits and not excerpt.text.endswith(":"):  # An introduction alone says nothing.
            quotes = merged
    return _order_by_section(quotes)


def _order_by_section(quotes: list[Excerpt]) -> list[Excerpt]:
    sections: dict[tuple[str, str | None], list[Excerpt]] = {}
    for quote in quotes:
        sections.setdefault((quote.passage.doc_id, quote.passage.section_id), []).append(quote)
    in_order = attrgetter("position", "span")
    return [quote for section in sections.values() for quote in sorted(section, key=in_order)]


def _merge(quotes: list[Excerpt], new: Excerpt) -> list[Excerpt]:
    """Add an excerpt to better ones, and join it with those that it is near."""
    near = [quote for quote in quotes if quote.is_near(new)]
    if not near:
        return [*quotes, new]
    span = min(e.span[0] for e in (*near, new)), max(e.span[1] for e in (*near, new))
    joined = replace(near[0], span=span)
    return [joined if quote is near[0] else quote for quote in quotes if quote not in near[1:]]


def _add_neighbours(excerpt: Excerpt) -> Excerpt:
    """Add what follows in the paragraph, and the sentence before if this one refers to it."""
    passage, (start, end) = excerpt.passage, excerpt.span
    block = _block_at(_list_blocks(passage), start)
    spans = [s for s in sentence_spans(passage.text) if block.start <= s[0] and s[1] <= block.end]
    if _REFERS_BACK.match(excerpt.text):
        start = max((s for s, _ in spans if 0 < start - s <= _MAX_CHARS_BEFORE), default=start)
    end = max((e for _, e in spans if 0 < e - end <= _FOLLOWING_CHARS), default=end)
    return replace(excerpt, span=(start, end))


def _complete(scope: Scope, excerpt: Excerpt) -> list[Excerpt]:
    """Widen an excerpt to its whole list or code, and to what its last sentence introduces.

    If that goes on in the next passage, its start is a second excerpt.
    """
    passage, (start, end) = excerpt.passage, excerpt.span
    blocks, limit = _list_blocks(passage), end + _MAX_LIST_CHARS
    start, end = _find_start(passage, blocks, start), _find_end(passage, blocks, end, limit)
    completed = [replace(excerpt, span=strip_span(passage.text, start, end))]
    is_open = blocks[-1].kind in _WHOLE_KINDS or passage.text.endswith(":")
    if end == len(passage.text) and is_open and (following := scope.next_passage(passage)):
        rest = _list_blocks(following)
        if _continues(passage.text, blocks[-1], rest[0]):
            span = 0, _find_end(following, rest, rest[0].end, limit - end)
            first_sentence = sentence_spans(following.text)[0]
            position = excerpt.position + 1  # It is no later than that passage's own position.
            completed.append(Excerpt(following, span, first_sentence, excerpt.score, position))
    return completed


def _list_blocks(passage: Passage) -> list[_Block]:
    ends = [*(part.start for part in passage.parts[1:]), len(passage.text)]
    return [
        _Block(part.kind, part.start, part.start + len(passage.text[part.start : end].rstrip()))
        for part, end in zip(passage.parts, ends, strict=True)
    ]


def _block_at(blocks: Sequence[_Block], offset: int) -> _Block:
    return next(block for block in reversed(blocks) if block.start <= offset)


def _find_start(passage: Passage, blocks: Sequence[_Block], start: int) -> int:
    """Go back to the start of the list or code, and to the sentence that introduces it."""
    limit = start - _MAX_CHARS_BEFORE
    number = max(n for n, block in enumerate(blocks) if block.start <= start)
    kind = blocks[number].kind
    while kind in _WHOLE_KINDS and number >= 0 and blocks[number].kind is kind:
        if blocks[number].start < limit:
            return start
        start, number = blocks[number].start, number - 1
    if kind in _WHOLE_KINDS and number >= 0 and blocks[number].kind is BlockKind.PARAGRAPH:
        introduction = sentence_spans(passage.text[: blocks[number].end])[-1][0]
        return introduction if introduction >= limit else start
    return start


def _find_end(passage: Passage, blocks: Sequence[_Block], end: int, limit: int) -> int:
    number = max(n for n, block in enumerate(blocks) if block.start < end)
    last = blocks[number]
    if last.kind in _WHOLE_KINDS and last.end <= limit:
        end = last.end
    for block in blocks[number + 1 :]:
        if end < last.end or block.end > limit or not _continues(passage.text, last, block):
            break
        last, end = block, block.end
    return end


def _continues(text: str, last: _Block, block: _Block) -> bool:
    """Whether a reader of the last block needs the next one too."""
    if text[: last.end].endswith(":") or last.kind is BlockKind.TABLE_HEADER:
        return True
    if last.kind is BlockKind.PARAGRAPH:
        return block.kind in _INTRODUCED_KINDS - set(TABLE_KINDS)
    return last.kind is BlockKind.LIST_ITEM and block.kind in _WHOLE_KINDS


def render_quote(excerpt: Excerpt, number: int) -> str:
    """Render an excerpt as Markdown, followed by the number of its citation."""
    quote = render_excerpt(excerpt.passage, *excerpt.span)
    # The document's own reference numbers must not pass for citations.
    quote = _ESCAPED_REFERENCE.sub(r"(\1)", quote)
    return quote + ("\n\n" if _ENDS_IN_BLOCK.search(quote) else " ") + f"[{number}]"
