"""Decides, page by page, whether the text that a PDF gives can be trusted or OCR is needed.

The cheapest evidence comes first, so that an ordinary page is never drawn.
"""

import re

import pymupdf

from treeshelf.formats.pdf.garbled import is_garbled

__all__ = ["is_garbled", "needs_ocr"]

FULL_PAGE_CHARS = 1_500  # more than any stamp, so such a page is not looked at further
SPARSE_CHARS = 300
PRINT_PIXELS = 300_000  # an image with fewer can't hold a legible page
HIDDEN_LAYER_CHARS = 40
SCAN_COVER = 0.45  # share of the page under images, where the page also has text
BARE_COVER = 0.04  # the same where it has none: anything larger than a logo
MARGIN = 0.1  # share of the page at each edge, where stamps and running headers stand
LOOK_PIXELS = 1_100  # long side of the picture in which print is looked for
LINE_MARKS = 40  # letter-like shapes in a line of print
WORD_MARKS = 4
LETTER_SEGMENTS = 8  # more than a box or a circle has

WORD = re.compile(r"[^\W\d_]{3}")
NUMBER = re.compile(r"[-–\s(\[]*\d+[-–\s.)\]]*")

Drawn = list[tuple[str, tuple[float, ...]]]


def needs_ocr(page: pymupdf.Page, text: str) -> bool:
    """Whether the page shows words that `text`, its extracted text, lacks."""
    if is_garbled(text):
        return True
    if len(text) >= 2 * FULL_PAGE_CHARS:
        return False
    chars = len("".join(text.split()))
    if chars >= FULL_PAGE_CHARS or (chars >= SPARSE_CHARS and _pixels(page) < PRINT_PIXELS):
        return False
    if 0 < chars < SPARSE_CHARS and _lacks_unicode(page, text):
        return True
    drawn = page.get_bboxlog()
    cover = _image_cover(page, drawn)
    if not chars and cover >= BARE_COVER:
        return True
    if _has_hidden_layer(drawn, chars):
        return False
    if cover < SCAN_COVER and not _may_draw_letters(page, drawn, chars):
        return False
    if not chars:
        return _unread_marks(page) >= WORD_MARKS
    body = _body_chars(page)
    return _unread_marks(page) >= (max(LINE_MARKS, 1.5 * body) if body else LINE_MARKS / 2)


def _lacks_unicode(page: pymupdf.Page, text: str) -> bool:
    """A few characters are too few to judge by their spelling, so their font is asked."""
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


def _pixels(page: pymupdf.Page) -> int:
    return sum(width * height for _, _, width, height, *_ in page.get_images())


def _image_cover(page: pymupdf.Page, drawn: Drawn) -> float:
    """The share of the page under images. Some scanners cut a page into strips, so they add up."""
    sheet = page.rect * page.derotation_matrix
    boxes = (box for kind, box in drawn if kind in {"fill-image", "fill-imgmask"})
    return float(sum(abs(sheet & box) for box in boxes) / (abs(sheet) or 1))


def _has_hidden_layer(drawn: Drawn, chars: int) -> bool:
    kinds = {kind for kind, _ in drawn}
    return chars >= HIDDEN_LAYER_CHARS and "ignore-text" in kinds and "fill-text" not in kinds


def _may_draw_letters(page: pymupdf.Page, drawn: Drawn, chars: int) -> bool:
    """Outlined text is filled paths of many segments, and bitmap type is a mask a letter."""
    kinds = [kind for kind, _ in drawn]
    wanted = max(LINE_MARKS / 2, 4 * chars) if chars else WORD_MARKS
    if kinds.count("fill-imgmask") >= wanted:
        return True
    if kinds.count("fill-path") < max(1, chars):  # one path may hold a whole line
        return False
    outlines = (len(path["items"]) for path in page.get_cdrawings() if "f" in path["type"])
    return sum(count for count in outlines if count >= LETTER_SEGMENTS) >= LETTER_SEGMENTS * wanted


def _words(page: pymupdf.Page) -> list[tuple[pymupdf.Rect, str]]:
    """Each word with its box on the page as displayed."""
    turn = page.rotation_matrix
    return [(pymupdf.Rect(word[:4]) * turn, word[4]) for word in page.get_text("words")]


def _body_chars(page: pymupdf.Page) -> int:
    width, height = page.rect.width, page.rect.height
    body = pymupdf.Rect(MARGIN, MARGIN, 1 - MARGIN, 1 - MARGIN) * pymupdf.Matrix(width, height)
    return len("".join(word for box, word in _words(page) if box.intersects(body)))


def _unread_marks(page: pymupdf.Page) -> int:
    """How many letter-like shapes stand in rows on the page, outside the words that it gives."""
    import cv2
    import numpy as np

    zoom = LOOK_PIXELS / max(page.rect.width, page.rect.height)
    matrix = pymupdf.Matrix(zoom, zoom)
    pixmap = page.get_pixmap(matrix=matrix, colorspace=pymupdf.csGRAY, annots=False)
    grey = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width)
    if np.median(grey[::8, ::8]) < 100:  # light type on a dark ground
        grey = 255 - grey
    ink = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 25, 25)
    for rect, _ in _words(page):
        box = (rect * matrix).irect
        if min(box.width, box.height) < LOOK_PIXELS / 12:  # a watermark hides nothing
            ink[max(0, box.y0) : max(0, box.y1), max(0, box.x0) : max(0, box.x1)] = 0
    _, _, stats, centres = cv2.connectedComponentsWithStats(ink)
    thin, long = stats[:, 2:4].min(axis=1), stats[:, 2:4].max(axis=1)
    letters = (thin >= 3) & (long >= 5) & (long <= 80) & (stats[:, 4] < 0.85 * thin * long)
    x, y = centres[letters].astype(int).T
    counts = []
    for along, across, reach in ((2, 3, (1, 13)), (3, 2, (13, 1))):  # rows, then a turned page's
        _, labels, runs, _ = cv2.connectedComponentsWithStats(
            cv2.dilate(ink, np.ones(reach, np.uint8))
        )
        is_row = (runs[:, along] > 3 * runs[:, across]) & (runs[:, across] < LOOK_PIXELS / 8)
        counts.append(int(is_row[labels[y, x]].sum()))
    return max(counts) if max(counts) > len(x) / 3 else 0  # texture falls into rows only by chance
