"""The rules that every format's text goes through, so that the same words read the same."""

import re
import unicodedata

BULLET = "•"

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Controls, soft hyphens, zero-width spaces and stray byte-order marks. Joiners carry meaning.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff\ufffe\uffff\ud800-\udfff]"
)
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # scripts written without spaces
_WRAP_IN_UNSPACED = re.compile(f"(?<=[{_UNSPACED}])[ \t]*\n[ \t]*(?=[{_UNSPACED}])")
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc")),
    *((50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_LARGEST_ROMAN = 3999


def storable(text: str) -> str:
    """Replace what databases refuse, keeping every offset."""
    return _UNSTORABLE.sub("\ufffd", text)


def visible(text: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def join_unspaced(text: str) -> str:
    """Undo line wraps within Chinese and Japanese, where they stand for no space."""
    return _WRAP_IN_UNSPACED.sub("", text) if "\n" in text else text


def unwrapped(text: str) -> str:
    return one_line(join_unspaced(text))


def verse(text: str) -> str:
    """Keep the line breaks and nothing else of the spacing."""
    return "\n".join(filter(None, map(one_line, text.splitlines())))


def code(text: str) -> str:
    """Keep lines and indentation."""
    return "\n".join(line.rstrip() for line in visible(text).splitlines()).strip("\n")


def numeral(number: int, style: str) -> str:
    """Write a list's counter in the style `a`, `A`, `i` or `I`, or else in digits."""
    if style not in {"a", "A", "i", "I"} or not 0 < number <= _LARGEST_ROMAN:
        return str(number)
    if style in "aA":
        repeats, letter = divmod(number - 1, 26)
        return chr(ord(style) + letter) * (repeats + 1)
    letters = ""
    for value, symbol in _ROMAN:
        count, number = divmod(number, value)
        letters += symbol * count
    return letters.upper() if style == "I" else letters


def whole_number(text: str | None, default: int = 0) -> int:
    """Read a number from an attribute, where producers also write rubbish."""
    match = re.match(r"\s*-?[0-9]{1,9}", text or "")
    return int(match[0]) if match else default
