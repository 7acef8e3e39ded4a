"""Splits Rich Text Format into groups, control words and text."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|\\[\\{}]|[^\\{}])++)|\\(.)|([{}])",
    re.S,
)
_ESCAPE = re.compile(rb"\\'([0-9a-fA-F]{2})|\\([\\{}])|[\r\n]")

Token = tuple[str, int | None] | bytes
"""A control word or brace with its number, or text in the code page of the moment."""


def tokens(content: bytes) -> Iterator[Token]:
    position = 0
    while found := _TOKEN.search(content, position):
        position = found.end()
        word, number, text, symbol, brace = found.groups()
        if word == b"bin":
            position += max(0, int(number or 0))
        elif word:
            yield word.decode(), int(number) if number else None
        elif text:
            if unescaped := _ESCAPE.sub(_unescape, text):
                yield unescaped
        else:
            yield "par" if symbol in {b"\r", b"\n"} else (symbol or brace).decode("latin-1"), None


def _unescape(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 16)]) if escape[1] else escape[2] or b""
