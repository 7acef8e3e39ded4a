"""Tells text from what a font gives when its map to Unicode is missing or wrong."""

import re

SAMPLE_CHARS = 700  # a page is judged whole only if this much from its middle looks wrong
MIN_CHARS = 30
NOT_LETTERS = bytes(code for code in range(256) if not chr(code).islower())

UNMAPPED = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\U000f0000-\U0010ffff]|\\(cid:\\d+\\)"
)
LEADERS = re.compile(r"(\S)(?: ?\1){4,}")
LATIN_WORD = re.compile(r"[A-Za-z]{4,}")
UNSPEAKABLE = re.compile(
    r"^[^aeiouy]+$|[^aeiouy]{5}|[aeiou]{4}|q[^uia]|[bcdfghjkmpqstvwz][qx]|[xj][bfgjqvwxz]"
    r"|[bcfgkpw]v|v[bfgpw]|[fg][cpz]|([hjqvwxy])\1"
)
SCRAMBLED = re.compile(r"[A-Za-z][!#$%&*+;<=>?@\\^`|~\"][A-Za-z]")
WRONG_CODE_PAGE = re.compile("[\xa1-\xff]{4,}|[ÃÂÐÑ][\x80-\xbf]")
PLACEHOLDER_WORD = re.compile(r"[?□■▯]{2,}")
ADDRESS = re.compile(r"://\S+")
STRAY = re.compile("[\u0100-\u036f]")  # extended Latin, phonetic signs and lone accents
IDEOGRAPH = re.compile("[\u3400-\u9fff]")
SYMBOL_PAIR = re.compile(r"[!\"#&'*+;<=>?@][!\"#$%&'*+/0-9;<=>?@]")


def is_garbled(text: str) -> bool:
    """Whether text came through a font whose map to Unicode is missing or wrong."""
    middle = max(0, (len(text) - SAMPLE_CHARS) // 2)
    sample = text[middle : middle + SAMPLE_CHARS]
    if _is_unmapped(sample):
        return _is_unmapped(text)
    return _is_nonsense(sample) and _is_nonsense(text)


def _is_unmapped(text: str) -> bool:
    if not UNMAPPED.search(text):
        return False
    rest, unmapped = UNMAPPED.subn("", LEADERS.sub(r"\1\1", text))
    mapped = len("".join(rest.split()))
    if not mapped:
        return unmapped > 1
    return unmapped >= 8 and unmapped > 0.25 * (unmapped + mapped)


def _is_nonsense(text: str) -> bool:
    """Real characters in an order that no language has."""
    chars = len(text) - text.count(" ") - text.count("\n")
    if chars < MIN_CHARS or _is_plain_latin(text, chars):
        return False
    if sum(map(len, WRONG_CODE_PAGE.findall(text))) > 0.4 * chars:
        return True
    if sum(map(len, PLACEHOLDER_WORD.findall(text))) > 0.6 * chars:
        return True
    text = ADDRESS.sub("", text)
    if len(SYMBOL_PAIR.findall(LEADERS.sub("", text))) > 0.12 * chars:
        return True
    return _has_shuffled_letters(text, chars) or _has_stray_characters(text, chars)


def _is_plain_latin(text: str, chars: int) -> bool:
    """A quick look at letter frequencies, which settles nearly every page."""
    letters = text.encode("ascii", "ignore").lower().translate(None, NOT_LETTERS)
    vowels = len(letters) - len(letters.translate(None, b"aeiou"))
    rare = len(letters) - len(letters.translate(None, b"jqxz"))
    return len(letters) > 0.3 * chars and vowels > 0.3 * len(letters) > 8 * rare


def _has_shuffled_letters(text: str, chars: int) -> bool:
    words = LATIN_WORD.findall(text.lower())
    distinct = set(words)
    if len(distinct) < 12 or sum(map(len, words)) < 0.4 * chars:
        return False
    odd = sum(1 for word in distinct if UNSPEAKABLE.search(word))
    return odd + len(SCRAMBLED.findall(text)) > 0.4 * len(distinct)


def _has_stray_characters(text: str, chars: int) -> bool:
    """Glyph numbers read as Unicode land on rare ideographs, or on letters that few words use."""
    if text.isascii():
        return False
    ideographs = "".join(IDEOGRAPH.findall(text))
    if len(ideographs) > 0.5 * chars:
        rare = set(ideographs)
        distinct = len(rare)
        for common in ("gb2312", "shift_jis", "big5"):
            encoded = {char: char.encode(common, "ignore") for char in rare}
            # Big5 holds its less common characters from this code up.
            rare = {c for c, b in encoded.items() if not b or (common == "big5" and b >= b"\xc9")}
        return len(rare) > 0.35 * distinct
    return len(STRAY.findall(text)) > 0.6 * chars
