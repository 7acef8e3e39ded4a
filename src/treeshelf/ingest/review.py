"""Recognising a download that is a sign-in or an error page, and not the wanted document."""

import re
from pathlib import Path

from treeshelf.document.comparison import shingles
from treeshelf.document.nodes import ParsedEdition
from treeshelf.document.text import count_words, shorten

_MIN_ARTICLE_WORDS = 40
_MAX_NOTICE_WORDS = 300  # Sign-in and error pages have less main text than this.
_MIN_KEPT_LENGTH = 0.2
_MIN_KEPT_SHINGLES = 0.3
_HEAD_BYTES = 2 << 20

_PASSWORD_FIELD = re.compile(rb"""<input\b[^<>]*\btype\s*=\s*["']?password""", re.IGNORECASE)
_TITLE_PARTS = re.compile(r"\s+[-|·–—]\s+|:\s+")
_NOTICE = re.compile(
    r"(?:please )?(?:(?:sign|log)[ -]?(?:in|on)|subscribe)(?: required| to (?:continue|read).*)?"
    r"|(?:error )?[45]\d\d(?: error)?|(?:404 )?(?:page |file )?not found"
    r"|(?:403 )?forbidden|(?:401 )?unauthori[sz]ed|access denied|error|something went wrong"
    r"|(?:50\d )?(?:internal server error|bad gateway|service (?:temporarily )?unavailable)"
    r"|just a moment|attention required|are you a (?:robot|human)|(?:down for|under) maintenance",
    re.IGNORECASE,
)


def find_reason_to_hold(
    new: ParsedEdition, previous: ParsedEdition | None, original: Path, *, became_html: bool
) -> str | None:
    """Say what is suspicious about a download, in words that follow "The download".

    Titles such as "Sign in" are evidence only in English, so a page that replaces an edition is
    judged mainly by how little of that edition it keeps.
    """
    length = count_words(node.text for node in new.nodes)
    is_short = length < _MAX_NOTICE_WORDS
    with original.open("rb") as file:
        asks_password = bool(_PASSWORD_FIELD.search(file.read(_HEAD_BYTES)))
    headings = [new.title, *(node.text for node in new.nodes[:1] if node.level)]
    parts = (part for heading in headings for part in _TITLE_PARTS.split(heading))
    is_notice = any(_NOTICE.fullmatch(part.strip(" .!?…")) for part in parts)
    notice_reason = f"looks like a sign-in or error page (“{shorten(new.title, 60)}”)"
    if previous is None:
        if length < _MIN_ARTICLE_WORDS:
            return notice_reason if asks_password or is_notice else None
        return notice_reason if is_short and asks_password and is_notice else None
    old_length = count_words(node.text for node in previous.nodes)
    may_be_notice = is_notice or (is_short and (asks_password or became_html))
    if may_be_notice and _is_different(new, previous):
        return notice_reason
    shrunk = f"has {length:,} word{'s' * (length != 1)} where the saved one has {old_length:,}"
    if old_length >= _MIN_ARTICLE_WORDS and length < _MIN_KEPT_LENGTH * old_length:
        return shrunk
    if new.title != previous.title and 2 * length < old_length and _is_different(new, previous):
        return f"has another title, and {shrunk}"
    return None


def _is_different(new: ParsedEdition, previous: ParsedEdition) -> bool:
    """It is slow for a long text, so it is asked last."""
    old = shingles(previous.text)
    return len(old & shingles(new.text)) < _MIN_KEPT_SHINGLES * len(old)
