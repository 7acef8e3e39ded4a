"""Counting, splitting, shortening and batching text, without a model."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
Span = tuple[int, int]

CJK = "\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef"
"""The Chinese, Japanese and Korean characters, for use in a pattern's character class."""

WORD = re.compile(f"[{CJK}]|[^\\s{CJK}]{{1,64}}")
"""The unit of chunking, alignment and merging. Each CJK character counts as one word."""

_MAX_CHARS_PER_TOKEN = 10  # White space counts as no token, so length needs its own limit.
_TOKEN = re.compile(r"[A-Za-z]{1,9}|[0-9]{1,3}|[\u00c0-\u06ff]{1,3}|\S")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_SENTENCE_END = re.compile(r"""[.!?…؟।]["'”’»)\]]*\s+|[。！？][」』”’）]*\s*|\n\s*""")
_ABBREVIATION = re.compile(
    r"(?:^|[\s(.])(?:[^\W\d_]|al|approx|bzw|ca|cf|Co|Corp|Dr|Eq|Fig|Inc|Jr|Ltd|Mr|Mrs|Ms|No|Nr|pp"
    r"|Prof|Sec|St|Vol|vs)$|^\s*\d{1,2}$"
)


def count_tokens(text: str) -> int:
    """An estimate of the tokens that a subword model makes of `text`."""
    return _TOKEN.subn("", text)[1]


def count_words(texts: Iterable[str]) -> int:
    return sum(WORD.subn("", text)[1] for text in texts)


def sentence_starts(text: str) -> list[int]:
    """The offsets at which the second and later sentences or lines start."""
    starts = []
    for end in _SENTENCE_END.finditer(text):
        if end.end() == len(text):
            break
        if text[end.start()] in ".!?…" and "\n" not in end[0]:
            if text[end.end()].islower():
                continue
            before = text[max(0, end.start() - 8) : end.start()]
            if text[end.start()] == "." and _ABBREVIATION.search(before):
                continue
        starts.append(end.end())
    return starts


def sentence_spans(text: str) -> list[Span]:
    starts = [0, *sentence_starts(text)]
    spans = (strip_span(text, a, b) for a, b in zip(starts, [*starts[1:], len(text)], strict=True))
    return [(start, end) for start, end in spans if start < end]


def strip_span(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def split_sentences(text: str) -> list[str]:
    starts = [0, *sentence_starts(text)]
    pieces = (text[a:b].strip() for a, b in zip(starts, [*starts[1:], len(text)], strict=True))
    return [piece for piece in pieces if piece]


def word_runs(words: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    """Every run of `length` neighbouring words, in order."""
    return zip(*(words[offset:] for offset in range(length)), strict=False)


def has_same_words(one: str, other: str) -> bool:
    """Whether two texts differ in white space at most."""
    return one == other or WORD.findall(one) == WORD.findall(other)


def collapse_spaces(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, max_chars: int) -> str:
    """Put `text` on one line. If it is too long, end it after a word, with an ellipsis."""
    line = collapse_spaces(text)
    return line if len(line) <= max_chars else line[: max_chars - 1].rsplit(" ", 1)[0] + "…"


def to_storable(text: str) -> str:
    """Replace NUL, which PostgreSQL rejects, and lone surrogates, which UTF-8 cannot hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def split_in_half(text: str) -> tuple[str, str]:
    """Split near the middle: between sentences if possible, or else between words."""
    middle = len(text) // 2
    for offsets in (sentence_starts(text), [space.end() for space in re.finditer(r"\s+", text)]):
        offset = min(offsets, key=lambda each: abs(each - middle), default=0)
        if abs(offset - middle) <= middle // 2:
            return text[:offset], text[offset:]
    return text[:middle], text[middle:]


def split_by_tokens(text: str, max_tokens: int) -> list[str]:
    """Split into pieces of at most `max_tokens`. Joined, they give the text again."""
    fits = len(text) <= max_tokens * _MAX_CHARS_PER_TOKEN and count_tokens(text) <= max_tokens
    if fits or len(text) < 2:
        return [text]
    return [piece for half in split_in_half(text) for piece in split_by_tokens(half, max_tokens)]


def batch_by_size(
    items: Iterable[T], size: Callable[[T], int], max_size: float, max_items: int | None = None
) -> Iterator[list[T]]:
    """Group items in order, up to `max_size` in a batch. A larger item is a batch by itself."""
    batch: list[T] = []
    used = 0
    for item in items:
        needed = size(item)
        if batch and (used + needed > max_size or len(batch) == max_items):
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += needed
    if batch:
        yield batch


def take_within_budget(items: Iterable[T], size: Callable[[T], int], max_size: float) -> list[T]:
    return next(batch_by_size(items, size, max_size), [])
