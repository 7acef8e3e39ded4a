"""Decides, page by page, whether a PDF's own text can be trusted or OCR is needed."""

import re
from typing import Any

import pymupdf

FULL_PAGE_CHARS = 1_500  # This is more than any stamp has, so such a page needs no more checks.
SPARSE_CHARS = 300
PRINT_PIXELS = 300_000  # an image with fewer can't hold a legible page
HIDDEN_LAYER_CHARS = 40
SCAN_COVERAGE = 0.45  # share of the page under images, where the page also has text
TEXTLESS_COVERAGE = 0.04  # the same for a page with no text: anything larger than a logo
MARGIN = 0.1  # share of the page at each edge, where stamps and running headers stand
PROBE_PIXELS = 1_100  # the long side of the rendering in which letters are looked for
LINE_LETTERS = 40  # letter-like shapes in a line of print
WORD_LETTERS = 4
LETTER_SEGMENTS = 8  # more than a box or a circle has

WORD = re.compile(r"[^\W\d_]{3}")
NUMBER = re.compile(r"[-–\s(\[]*\d+[-–\s.)\]]*")

IMAGE_KINDS = frozenset({"fill-image", "fill-imgmask"})
DrawingLog = list[tuple[str, tuple[float, ...]]]
ImageList = list[tuple[Any, ...]]  # as `Page.get_images` gives it, which is slow

SAMPLE_CHARS = 700  # The whole page is checked only if this much from its middle looks wrong.
MIN_JUDGED_CHARS = 30
NOT_LETTERS = bytes(code for code in range(256) if not chr(code).islower())

UNMAPPED = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\U000f0000-\U0010ffff]|\\(cid:\\d+\\)"
)
LEADERS = re.compile(r"(\S)(?: ?\1){4,}")
LATIN_WORD = re.compile(r"[A-Za-z]{4,}")
UNPRONOUNCEABLE = re.compile(
    r"^[^aeiouy]+$|[^aeiouy]{5}|[aeiou]{4}|q[^uia]|[bcdfghjkmpqstvwz][qx]|[xj][bfgjqvwxz]"
    r"|[bcfgkpw]v|v[bfgpw]|[fg][cpz]|([hjqvwxy])\1"
)
SCRAMBLED = re.compile(r"[A-Za-z][!#$%&*+;<=>?@\\^`|~\"][A-Za-z]")
WRONG_CODE_PAGE = re.compile("[\xa1-\xff]{4,}|[ÃÂÐÑ][\x80-\xbf]")
PLACEHOLDER_WORD = re.compile(r"[?□■▯]{2,}")
ADDRESS = re.compile(r"://\S+")
RARE_LATIN = re.compile("[\u0100-\u036f]")  # extended Latin, phonetic signs and lone accents
IDEOGRAPH = re.compile("[\u3400-\u9fff]")
SYMBOL_PAIR = re.compile(r"[!\"#&'*+;<=>?@][!\"#$%&'*+/0-9;<=>?@]")


def needs_ocr(page: pymupdf.Page, text: str, images: ImageList | None = None) -> bool:
    """Whether the page shows words that its extracted `text` lacks.

    The cheapest checks come first, so that an ordinary page is never drawn.
    """
    if is_garbled(text):
        return True
    if len(text) >= 2 * FULL_PAGE_CHARS:
        return False
    chars = len("".join(text.split()))
    if chars >= FULL_PAGE_CHARS:
        return False
    images = page.get_images() if images is None else images
    if chars >= SPARSE_CHARS and count_pixels(images) < PRINT_PIXELS:
        return False
    if 0 < chars < SPARSE_CHARS and _lacks_unicode(page, text):
        return True
    drawn = page.get_bboxlog()
    cover = _image_coverage(page, drawn)
    if not chars and cover >= TEXTLESS_COVERAGE:
        return True
    if _has_hidden_layer(drawn, chars):
        return False
    if cover < SCAN_COVERAGE and not _may_draw_letters(page, drawn, chars):
        return False
    if not chars:
        return _count_unread_letters(page) >= WORD_LETTERS
    body = _body_chars(page)
    return _count_unread_letters(page) >= (
        max(LINE_LETTERS, 1.5 * body) if body else LINE_LETTERS / 2
    )


def _lacks_unicode(page: pymupdf.Page, text: str) -> bool:
    """Check the fonts for a map to Unicode, where the text is too short to judge by spelling."""
    if (WORD.search(text) and not text.isupper()) or NUMBER.fullmatch(text):
        return False
    fonts = page.get_fonts()
    return bool(fonts) and all(
        encoding in {"", "Identity-H", "Identity-V"}
        and kind != "Type1"  # whose glyphs have names
        and page.parent.xref_get_key(xref, "ToUnicode")[0] == "null"
        for xref, _, kind, _, _, encoding in fonts
        if xref
    )


def count_pixels(images: ImageList) -> int:
    return sum(width * height for _, _, width, height, *_ in images)


def _image_coverage(page: pymupdf.Page, drawn: DrawingLog) -> float:
    """Return the share of the page under images. They are summed, as some scans come in strips."""
    area = page.rect * page.derotation_matrix
    boxes = (box for kind, box in drawn if kind in IMAGE_KINDS)
    return float(sum(abs(area & box) for box in boxes) / (abs(area) or 1))


def _has_hidden_layer(drawn: DrawingLog, chars: int) -> bool:
    kinds = {kind for kind, _ in drawn}
    return chars >= HIDDEN_LAYER_CHARS and "ignore-text" in kinds and "fill-text" not in kinds


def _may_draw_letters(page: pymupdf.Page, drawn: DrawingLog, chars: int) -> bool:
    """Whether the page may draw letters as outlines or as one small bitmap each."""
    kinds = [kind for kind, _ in drawn]
    wanted = max(LINE_LETTERS / 2, 4 * chars) if chars else WORD_LETTERS
    if kinds.count("fill-imgmask") >= wanted:
        return True
    if kinds.count("fill-path") < max(1, chars):  # one path may hold a whole line
        return False
    outlines = (len(path["items"]) for path in page.get_cdrawings() if "f" in path["type"])
    return sum(count for count in outlines if count >= LETTER_SEGMENTS) >= LETTER_SEGMENTS * wanted


def word_boxes(page: pymupdf.Page) -> list[tuple[pymupdf.Rect, str]]:
    """Return each word with its box on the page as displayed."""
    turn = page.rotation_matrix
    return [(pymupdf.Rect(word[:4]) * turn, word[4]) for word in page.get_text("words")]


def is_word_sized(box: pymupdf.Rect, page: pymupdf.Page) -> bool:
    """A larger word is a watermark, which hides nothing."""
    return bool(min(box.width, box.height) < max(page.rect.width, page.rect.height) / 12)


def _body_chars(page: pymupdf.Page) -> int:
    width, height = page.rect.width, page.rect.height
    body = pymupdf.Rect(MARGIN, MARGIN, 1 - MARGIN, 1 - MARGIN) * pymupdf.Matrix(width, height)
    return len("".join(word for box, word in word_boxes(page) if box.intersects(body)))


def _count_unread_letters(page: pymupdf.Page) -> int:
    """Count the letter-like shapes that stand in rows, outside the boxes of the extracted words."""
    import numpy as np

    from treeshelf.imaging import Shapes, darker_than_surroundings, dilate

    zoom = PROBE_PIXELS / max(page.rect.width, page.rect.height)
    matrix = pymupdf.Matrix(zoom, zoom)
    pixmap = page.get_pixmap(matrix=matrix, colorspace=pymupdf.csGRAY, annots=False)
    grey = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width)
    if np.median(grey[::8, ::8]) < 100:  # light type on a dark ground
        grey = 255 - grey
    ink = darker_than_surroundings(grey, 25)
    for rect, _ in word_boxes(page):
        if is_word_sized(rect, page):
            box = (rect * matrix).irect
            ink[max(0, box.y0) : max(0, box.y1), max(0, box.x0) : max(0, box.x1)] = False
    shapes = Shapes(ink)
    thin, long = np.minimum(shapes.width, shapes.height), np.maximum(shapes.width, shapes.height)
    is_letter = (thin >= 3) & (long >= 5) & (long <= 80) & (shapes.area < 0.85 * thin * long)
    rows, columns = Shapes(dilate(ink, 1, 13)), Shapes(dilate(ink, 13, 1))  # A page may be turned.
    count = 0
    for lines, along, across in (
        (rows, rows.width, rows.height),
        (columns, columns.height, columns.width),
    ):
        is_row = (along > 3 * across) & (across < PROBE_PIXELS / 8)
        count = max(count, int((is_row[lines.containing(shapes)] & is_letter).sum()))
    return count if count > is_letter.sum() / 3 else 0  # texture falls into rows only by chance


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
    """Whether the characters are real but come in an order that no language has."""
    chars = len(text) - text.count(" ") - text.count("\n")
    if chars < MIN_JUDGED_CHARS or _is_plain_latin(text, chars):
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
    """Check letter frequencies, which is quick and clears nearly every page."""
    letters = text.encode("ascii", "ignore").lower().translate(None, NOT_LETTERS)
    vowels = len(letters) - len(letters.translate(None, b"aeiou"))
    rare = len(letters) - len(letters.translate(None, b"jqxz"))
    return len(letters) > 0.3 * chars and vowels > 0.3 * len(letters) > 8 * rare


def _has_shuffled_letters(text: str, chars: int) -> bool:
    words = LATIN_WORD.findall(text.lower())
    distinct = set(words)
    if len(distinct) < 12 or sum(map(len, words)) < 0.4 * chars:
        return False
    odd = sum(1 for word in distinct if UNPRONOUNCEABLE.search(word))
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
    return len(RARE_LATIN.findall(text)) > 0.6 * chars
