"""Cuts tools' results into pages that fit in an agent's context."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, dropwhile
from typing import TypeVar

import pydantic_core

from treeshelf.document.ids import is_node_id
from treeshelf.document.markdown import prompt_text
from treeshelf.document.text import count_tokens, shorten, split_by_tokens, take_within_budget
from treeshelf.errors import InvalidRequestError
from treeshelf.types import Passage, Section

T = TypeVar("T")

MAX_RESULT_TOKENS = 4_800
"""MCP sends a result twice, as data and as text. Both together stay under 10,000 tokens."""
RESULT_PAGE_TOKENS = 4_000  # This is for a result's list or text. The rest is for its other fields.
MAX_NAME_CHARS = 160

_PIECE_TOKENS = 400
_FETCHED_ITEMS = 64


def count_json_tokens(value: object) -> int:
    """Estimate a value's size as JSON. Rare characters take a token for every few bytes."""
    encoded = pydantic_core.to_json(value)
    return max(count_tokens(encoded.decode()), len(encoded) // 4)


def shorten_name(text: str) -> str:
    return shorten(text, MAX_NAME_CHARS)


def paginate_list(items: Sequence[T], cursor: str | None) -> tuple[list[T], str | None]:
    """The items that fit from `cursor` on, and the cursor of the rest."""
    return paginate_fetched(
        len(items), lambda limit, offset: items[offset : offset + limit], cursor
    )


def paginate_fetched(
    count: int, fetch: Callable[[int, int], Iterable[T]], cursor: str | None
) -> tuple[list[T], str | None]:
    """Like `paginate_list`, for `count` items that `fetch(limit, offset)` gives as needed."""
    if not re.fullmatch("[0-9]{0,9}", cursor or "") or (start := int(cursor or 0)) > count:
        raise _bad_cursor_error()
    batches = (fetch(_FETCHED_ITEMS, offset) for offset in range(start, count, _FETCHED_ITEMS))
    page = take_within_budget(chain.from_iterable(batches), count_json_tokens, RESULT_PAGE_TOKENS)
    return page, str(end) if (end := start + len(page)) < count else None


def find_cursor_node(cursor: str | None) -> str | None:
    """The id of the node in which a cursor of `paginate_text` stands."""
    if cursor and not is_node_id(cursor.partition(".")[0]):
        raise _bad_cursor_error()
    return cursor.partition(".")[0] if cursor else None


def paginate_text(
    nodes: Iterable[Section | Passage],
    cursor: str | None,
    *,
    mark_pages: bool = True,
    max_tokens: int = RESULT_PAGE_TOKENS,
) -> tuple[str, str | None]:
    """The text that fits from `cursor` on, with Markdown headings, and the cursor of the rest.

    A cursor names a passage, so edits elsewhere in the document do not shift it.
    """
    following = dropwhile(
        lambda piece: cursor and piece[0] != cursor, _text_pieces(nodes, mark_pages)
    )
    texts, used = list[str](), 0
    for piece_cursor, text in following:
        if (used := used + count_json_tokens(text)) > max_tokens and texts:
            return "".join(texts).lstrip("\n"), piece_cursor
        texts.append(text)
    if cursor and not texts:
        raise _bad_cursor_error()
    return "".join(texts).lstrip("\n"), None


def _text_pieces(nodes: Iterable[Section | Passage], mark_pages: bool) -> Iterator[tuple[str, str]]:
    """Yield each piece of text with the cursor that names it."""
    page = None
    for node in nodes:
        prefix = "\n\n"
        if mark_pages and node.page_num not in (page, None):
            page = node.page_num
            prefix += f"[page {page}]\n"
        if isinstance(node, Section):
            node_id, text = node.id, f"{'#' * min(node.level, 6)} {node.title}"
        else:
            node_id, text = node.chunk_id, prompt_text(node)
        for number, piece in enumerate(split_by_tokens(text, _PIECE_TOKENS)):
            yield f"{node_id}.{number}", piece if number else prefix + piece


def _bad_cursor_error() -> InvalidRequestError:
    return InvalidRequestError(
        "The cursor is not one of this listing, or the content has changed. Start again without it."
    )
