"""Decides, page by page, whether the text that a PDF gives can be trusted or OCR is needed."""

import re
import unicodedata

import pymupdf

SAMPLE_CHARS = 900
FULL_PAGE_CHARS = 1_200  # more than any stamp, so such a page is not looked at further
SPARSE_CHARS = 300
SCAN_COVER = 0.45  # share of the page under images, where the page also has text
BARE_COVER = 0.04  # the same where it has none: anything larger than a logo
LOOK_PIXELS = 1_100  # long side of the picture in which print is looked for
MIN_MARKS = 40  # letter-like shapes: about a line of print

UNMAPPED = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\U000f0000-\U0010ffff]|\\(cid:\\d+\\)"
)
LEADERS = re.compile(r"(\S)(?: ?\1){4,}")
LATIN_WORD = re.compile(r"[A-Za-z]{4,}")
UNSPEAKABLE = re.compile(r"^[^aeiouyAEIOUY]+$|[^aeiouyAEIOUY]{6}|[a-z][A-Z]{2}[a-z]|[qQ][^uUia]")
SCRAMBLED = re.compile(r"[A-Za-z][!#$%&*+;<=>?@\\^`|~\"][A-Za-z]")
WRONG_CODE_PAGE = re.compile("[\xa1-\xff]{4,}|[ÃÂÐÑ][\x80-\xbf]")
IDEOGRAPH = re.compile("[\u3400-\u9fff]")
SYMBOL_PAIR = re.compile(r"[!\"#&'*+;<=>?@][!\"#$%&'*+/0-9;<=>?@]")


def needs_ocr(page: pymupdf.Page, text: str) -> bool:
    """Whether the page shows words that `text`, its extracted text, lacks."""
    if is_garbled(text):
        return True
    if len(text) >= FULL_PAGE_CHARS:
        return False
    chars = len("".join(text.split()))
    if chars >= FULL_PAGE_CHARS / 2 and not _has_images(page):
        return False
    if 0 < chars < SPARSE_CHARS and _lacks_unicode(page, text):
        return True
    if chars >= SPARSE_CHARS and not _has_images(page):
        return False
    drawn = page.get_bboxlog()
    cover = _image_cover(page, drawn)
    if not chars and cover >= BARE_COVER:
        return True
    if cover < SCAN_COVER and not _may_be_curves(drawn, chars):
        return False
    return _unread_marks(page) >= max(MIN_MARKS if chars else 4, 1.5 * chars)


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
    if text.count("e") + text.count("a") + text.count("o") > 0.15 * len(text):
        return False  # nearly every page in a Latin script ends here
    chars = len("".join(text.split()))
    if chars < 30:
        return False
    if sum(map(len, WRONG_CODE_PAGE.findall(text))) > 0.4 * chars:
        return True
    if len(SYMBOL_PAIR.findall(LEADERS.sub("", text))) > 0.12 * chars:
        return True
    return _has_shuffled_letters(text, chars) or _has_stray_characters(text, chars)


def _has_shuffled_letters(text: str, chars: int) -> bool:
    words = LATIN_WORD.findall(text)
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
    stray = sum(1 for c in text if "\u0100" <= c <= "\u036f" or unicodedata.category(c) == "Cn")
    return stray > 0.6 * chars


def _lacks_unicode(page: pymupdf.Page, text: str) -> bool:
    """A few words are too few to judge by their spelling, so MuPDF is asked what it guessed."""
    if sum(map(str.isalpha, text)) > 0.5 * len(text) and not text.isupper():
        return False
    strict = "".join(page.get_text(flags=0).split())
    return strict.count("\ufffd") > max(1, 0.5 * len(strict))


def _has_images(page: pymupdf.Page) -> bool:
    return bool(page.get_images())


def _image_cover(page: pymupdf.Page, drawn: list[tuple[str, tuple[float, ...]]]) -> float:
    """The share of the page under images. Some scanners cut a page into strips, so they add up."""
    sheet = page.rect * page.derotation_matrix
    boxes = (box for kind, box in drawn if kind in {"fill-image", "fill-imgmask"})
    return float(sum(abs(sheet & box) for box in boxes) / (abs(sheet) or 1))


def _may_be_curves(drawn: list[tuple[str, tuple[float, ...]]], chars: int) -> bool:
    """Outlined text is a path a letter, or a path a line; bitmap fonts are a mask a letter."""
    shapes = sum(1 for kind, _ in drawn if kind in {"fill-path", "fill-imgmask"})
    return shapes >= max(MIN_MARKS, 2 * chars) if chars else shapes > 0


def _unread_marks(page: pymupdf.Page) -> int:
    """How many letter-like shapes stand in rows on the page, outside the words that it gives."""
    import cv2
    import numpy as np

    zoom = LOOK_PIXELS / max(page.rect.width, page.rect.height)
    matrix = pymupdf.Matrix(zoom, zoom)
    pixmap = page.get_pixmap(matrix=matrix, colorspace=pymupdf.csGRAY, annots=False)
    grey = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width)
    ink = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 25, 30)
    for word in page.get_text("words"):
        box = (pymupdf.Rect(word[:4]) * page.rotation_matrix * matrix).irect
        if min(box.width, box.height) < LOOK_PIXELS / 20:  # a watermark hides nothing
            ink[max(0, box.y0) : max(0, box.y1), max(0, box.x0) : max(0, box.x1)] = 0
    stats = cv2.connectedComponentsWithStats(ink)[2][1:]
    thin, long = stats[:, 2:4].min(axis=1), stats[:, 2:4].max(axis=1)
    filled = stats[:, 4] / (thin * long)
    letters = (thin >= 3) & (long >= 5) & (thin <= 40) & (long <= 80) & (filled < 0.85)
    paper = np.abs(grey.astype(np.int16) - int(np.median(grey))) < 30
    return int(letters.sum()) if paper.mean() > 0.6 else 0
