"""Cutting and grouping what is too long for a model or a reply, with nothing lost."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from treeshelf.core.text import count_tokens, sentence_starts

T = TypeVar("T")

_LONGEST_TOKEN_CHARS = 10  # bounds a text that is mostly blank


def halves(text: str) -> tuple[str, str]:
    """Cut near the middle: between sentences if possible, else between words."""
    middle = len(text) // 2
    for places in (sentence_starts(text), [space.end() for space in re.finditer(r"\s+", text)]):
        cut = min(places, key=lambda place: abs(place - middle), default=0)
        if abs(cut - middle) <= middle // 2:
            return text[:cut], text[cut:]
    return text[:middle], text[middle:]


def pieces(text: str, most_tokens: int) -> list[str]:
    """Joined, they are the text again."""
    fits = len(text) <= most_tokens * _LONGEST_TOKEN_CHARS and count_tokens(text) <= most_tokens
    if fits or len(text) < 2:
        return [text]
    return [piece for half in halves(text) for piece in pieces(half, most_tokens)]


def batches(
    items: Iterable[T], size: Callable[[T], int], room: float, most_items: int | None = None
) -> Iterator[list[T]]:
    """Runs of items whose sizes sum to `room` at most. A larger item stands alone."""
    batch: list[T] = []
    used = 0
    for item in items:
        needed = size(item)
        if batch and (used + needed > room or len(batch) == most_items):
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += needed
    if batch:
        yield batch


def first_batch(items: Iterable[T], size: Callable[[T], int], room: float) -> list[T]:
    return next(batches(items, size, room), [])
