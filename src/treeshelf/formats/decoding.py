"""Turns bytes into text, whatever their encoding and line ends."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
# Web servers send these by default whatever a file holds, so they count as no declaration.
_DEFAULT_CHARSETS = ("ascii", "iso8859-1", "utf-8")
_CONTROLS = re.compile("[\x00-\x07\x0e-\x19\x1c-\x1f]")
_MAX_CONTROL_SHARE = 0.02  # Random bytes have five times as many.
_SAMPLE_CHARS = 16_384
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_NOT_TEXT = re.compile("[\x80-\x9f\ufffd]")
_CLEAR_CONFIDENCE = 0.4  # A page of text in one language is rated higher than this.
_REMEDY = (
    "If letters look wrong, import it again with the option `encoding`, "
    "as in `treeshelf reimport DOC --encoding cp1250`."
)


class DecodedText(NamedTuple):
    text: str
    warning: str | None = None  # It says why the text may be garbled.


def decode(content: bytes, charset: str | None = None) -> str:
    """Return the text with one kind of line end. `charset` is one declared outside the content."""
    return decode_with_warning(content, charset).text


def decode_with_warning(
    content: bytes, charset: str | None, encoding: str | None = None
) -> DecodedText:
    """The user's choice of `encoding` outweighs any declaration, but not valid Unicode."""
    text, warning = _to_text(content, charset, encoding)
    return DecodedText(_clean(text), warning)


def decode_unless_binary(content: bytes, charset: str | None = None) -> str | None:
    """Like `decode`, but return None if there are too many control characters for a text."""
    text = _to_text(content, charset).text
    sample = text[:_SAMPLE_CHARS].rstrip("\x00") or text  # Some transfers pad text with NULs.
    is_binary = len(_CONTROLS.findall(sample)) > max(1, _MAX_CONTROL_SHARE * len(sample))
    return None if is_binary else _clean(text)


def _clean(text: str) -> str:
    text = _TERMINAL_COLOUR.sub("", text.lstrip("\ufeff").rstrip("\x1a\x00"))
    return re.sub(r"\r\r\n|\r\n?", "\n", text).replace("\x00", "")


def _to_text(content: bytes, charset: str | None, encoding: str | None = None) -> DecodedText:
    """A short file is decoded whole to tell its format, and that result serves its reader too."""
    return (_detect_short if len(content) <= _SAMPLE_CHARS else _detect)(content, charset, encoding)


def _detect(content: bytes, charset: str | None, encoding: str | None) -> DecodedText:
    import chardet  # It is slow to import, and reading a PDF does not need it.
    from chardet.registry import lookup_encoding

    candidates: dict[str, Any]
    chosen, declared = lookup_encoding(encoding or "auto"), lookup_encoding(charset or "ascii")
    if known := chosen or (declared not in _DEFAULT_CHARSETS and declared):
        candidates = {"include_encodings": (known, *_UNICODE), "no_match_encoding": known}
    else:
        # Text that declares ISO 8859-1 is in practice Windows-1252, with its quotes and dashes.
        era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
        candidates = {"encoding_era": era, "exclude_encodings": ("iso8859-1",)}
    best, *others = chardet.detect_all(
        content, ignore_threshold=True, max_bytes=len(content) or 1, **candidates
    )
    # chardet names no encoding for what it takes for binary, as it does any text that starts "BM".
    name = best["encoding"] or chosen or "utf-8"
    text = content.decode(name, "replace")
    has_controls = not name.lower().startswith("utf") and _NOT_TEXT.search(text)
    if has_controls or ("\ufffd" in text and text != content.decode(name, "ignore")):
        return DecodedText(
            text, f"Some bytes are no characters in {name}, as which the text was read. {_REMEDY}"
        )
    if rival := _find_rival(content, text, best["confidence"], others):
        doubt = f"The text was read as {name}, but its encoding is uncertain and may be {rival}."
        return DecodedText(text, f"{doubt} {_REMEDY}")
    return DecodedText(text)


_detect_short = lru_cache(maxsize=1)(_detect)


def _find_rival(content: bytes, text: str, confidence: float, others: Iterable[Any]) -> str | None:
    """An encoding that the detector rates nearly as high, and that gives another text."""
    # Where nearly all bytes are ASCII, a high rating says little about the rest.
    is_clear = confidence >= _CLEAR_CONFIDENCE and len(text.encode("ascii", "ignore")) < 0.99 * len(
        text
    )
    for other in others:
        if other["confidence"] < confidence * (0.9 if is_clear else 0.55):
            break
        reading = content.decode(other["encoding"] or "utf-8", "replace")
        if reading != text and not _NOT_TEXT.search(reading):
            return str(other["encoding"])
    return None
