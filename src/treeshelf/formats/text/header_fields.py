"""Title and author from the "Name: value" lines that open Gutenberg books, PEPs and the like."""

import re

from treeshelf.formats.wording import one_line

_HEADER_CHARS = 3_000


def header_field(text: str, name: str) -> str | None:
    field = re.search(rf"^{name}s?: +(\S.*(?:\n[ \t]+\S.*)*)", text[:_HEADER_CHARS], re.M)
    return one_line(re.sub(r"\s*<[^<>]*>", "", field[1])) if field else None
