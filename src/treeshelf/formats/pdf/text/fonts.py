"""What a font's name and flags say about how it looks."""

import re
from functools import lru_cache

from treeshelf.formats.pdf.model import Style

ITALIC_FLAG, MONO_FLAG, BOLD_FLAG = 2, 8, 16
FAKE_BOLD, FILLED_AND_STROKED = 8, 48  # flags of characters

# Many fonts declare nothing, and TeX's give their shape in a code.
BOLD = re.compile(
    r"(?i:bold|black|heavy|demi|-medi(?!um)|-bd|^(cm|ec|sf|tc)(ss)?(bx|b\d|sx|rb|bi))"
    r"|[.-]BI?(\+\w+)?$|[a-z]T?BI?$|-?W[6-9]$|SimHei"
)
ITALIC = re.compile(r"(?i:ital|obli|slant|^(cm|ec|sf)(bx)?(ti|sl|ssi|si)\d)|[.-]B?I(\+\w+)?$|It$")
MONO = re.compile(
    r"(?i)mono(?!type)|courier|consol|menlo|monaco|typewriter|code|nimbusmon|cursor"
    r"|^(cm|ec|sf|tx|t1x)(sl|i)?tt|^sf[is]t\d|lettergothic|mplus1mn"
)
# Ideographs are all one width, so their fonts call themselves monospaced.
IDEOGRAPHIC = re.compile(
    r"(?i)sun|song|hei|kai|ming|mincho|gothic|batang|gulim|dotum|cjk|glyphless"
)
PICTURES = re.compile(r"(?i)dingbat|wingding|webding|^zadb")
ZAPF_MARKS = {"3": "✓", "4": "✓", "8": "✗"}
WINGDINGS_MARKS = {"ü": "✓", "û": "✗", "þ": "☒", "ý": "☒", "x": "☒", "o": "☐", "¨": "☐"}
SUBSET = re.compile(r"^[A-Z]{6}\+|\+\w{2}$|-Identity-[HV]$")


@lru_cache(maxsize=4096)
def style_of(font: str, size: float, flags: int, char_flags: int, color: int) -> Style:
    """Cached, so that the lines of a document share a few styles between them."""
    thickened = char_flags & FAKE_BOLD or char_flags & FILLED_AND_STROKED == FILLED_AND_STROKED
    return Style(
        size=max(round(size, 1), 0.1),
        face=SUBSET.sub("", font),
        bold=bool(flags & BOLD_FLAG or thickened or BOLD.search(font)),
        italic=bool(flags & ITALIC_FLAG or ITALIC.search(font)),
        mono=bool(MONO.search(font) or (flags & MONO_FLAG and not IDEOGRAPHIC.search(font))),
        color=0 if _is_near_black(color) else color,
    )


def _is_near_black(color: int) -> bool:
    return max(color.to_bytes(3)) < 0x38


def dingbat(font: str, code: str) -> str | None:
    """What a picture font shows for a code that it passes off as a letter."""
    if not PICTURES.search(font) or "\u2000" < code < "\ue000":
        return None
    marks = ZAPF_MARKS if "zapf" in font.lower() else WINGDINGS_MARKS
    return marks.get(chr(ord(code) & 0xFF), "•")
