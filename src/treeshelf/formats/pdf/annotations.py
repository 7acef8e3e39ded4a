"""Reads the highlights and comments that a PDF holds, and writes annotations into a copy."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

import pymupdf

from treeshelf.document.annotations import (
    COLORS,
    DEFAULT_COLOR,
    ImportedAnnotation,
    nearest_color,
    to_rgb,
)
from treeshelf.document.selections import Selection
from treeshelf.document.text import to_storable
from treeshelf.document.words import WHOLE_PAGE
from treeshelf.errors import UnreadableError
from treeshelf.formats.pdf.forms import is_hidden
from treeshelf.formats.pdf.loader import number_annots, open_pdf
from treeshelf.formats.pdf.reader import MUPDF_ERRORS
from treeshelf.formats.pdf.words import page_words
from treeshelf.formats.request import ReadRequest
from treeshelf.types import Annotation, Box, Color, Word

_MARKS_TEXT = (
    pymupdf.PDF_ANNOT_HIGHLIGHT,
    pymupdf.PDF_ANNOT_UNDERLINE,
    pymupdf.PDF_ANNOT_SQUIGGLY,
    pymupdf.PDF_ANNOT_STRIKE_OUT,
)
_OWN_NAME = "treeshelf-"
_CONTEXT_WORDS = 12
_MIN_COVERED = 0.45  # of a word's box


class _Markup(NamedTuple):
    key: str
    xref: int
    boxes: list[Box]
    marks_text: bool
    note: str | None
    color: Color


def read_annotations(request: ReadRequest) -> list[ImportedAnnotation]:
    """A comment that marks no words is tied to the line that is nearest to it."""
    with open_pdf(request, bookmarks=False) as document:
        pages = {number: found for number, _, found in _read_pages(document)}
    imported = []
    for number, markups in pages.items():
        words: list[Word] = []
        with suppress(UnreadableError):  # The comments of a damaged page are kept as orphans.
            words = page_words(request, number, request.ocr.get(number))
        for markup in markups:
            indexes = _covered(words, markup.boxes) if markup.marks_text else []
            if indexes or markup.note:
                found = _select(words, indexes or _nearest_line(words, markup.boxes[0]), number)
                imported.append(ImportedAnnotation(markup.key, found, markup.note, markup.color))
    return imported


def write_annotations(
    request: ReadRequest,
    annotations: Sequence[Annotation],
    untouched: Mapping[str, str],
    known: Collection[str],
) -> bytes:
    """Return a copy of the file with the annotations as highlights.

    Of the file's own, `known` has the keys of those that were imported. The `untouched` ones stay
    as they are, in place of the annotations with those ids, and the others are deleted.
    """
    with open_pdf(request) as document:
        kept = set()
        for _, page, markups in _read_pages(document):
            for markup in markups:
                if markup.key in untouched:
                    kept.add(untouched[markup.key])
                elif markup.key in known:
                    page.delete_annot(page.load_annot(markup.xref))
        for annotation in annotations:
            if annotation.id not in kept:
                _write(document, annotation)
        return bytes(document.tobytes(garbage=1, encryption=pymupdf.PDF_ENCRYPT_KEEP))


def _read_pages(document: pymupdf.Document) -> Iterator[tuple[int, pymupdf.Page, list[_Markup]]]:
    for index in range(len(document)):
        try:
            if not number_annots(document, index):
                continue
            markups = _read_page(page := document[index])
        except MUPDF_ERRORS:
            continue  # The reader warns of a damaged page.
        if markups:
            yield index + 1, page, markups


def _read_page(page: pymupdf.Page) -> list[_Markup]:
    shown = {each.xref: each for each in page.annots() if not is_hidden(page.parent, each.xref)}
    comments: dict[int, list[str]] = {}
    for annot in sorted(shown.values(), key=lambda each: bool(each.irt_xref)):
        first, seen = annot.xref, set()
        while shown[first].irt_xref in shown and first not in seen:  # A reply joins its comment.
            seen.add(first)
            first = shown[first].irt_xref
        text = "\n".join(to_storable(annot.info["content"]).splitlines()).strip()
        comments.setdefault(first, []).extend([text] if text else [])
    markups: list[_Markup] = []
    for xref, texts in comments.items():
        annot, note = shown[xref], "\n\n".join(texts) or None
        if (marks_text := annot.type[0] in _MARKS_TEXT) or note:
            corners = (annot.vertices or ()) if marks_text else ()
            quads = [pymupdf.Quad(corners[n : n + 4]).rect for n in range(0, len(corners) - 3, 4)]
            boxes = [tuple(rect * _to_fractions(page)) for rect in quads or [annot.rect]]
            key = _key(page, annot, [markup.key for markup in markups])
            markups.append(_Markup(key, xref, boxes, marks_text, note, _color(annot)))
    return markups


def _key(page: pymupdf.Page, annot: pymupdf.Annot, taken: Collection[str]) -> str:
    """Other programs' names for annotations are often missing or repeated, so the place serves."""
    if (name := str(annot.info["id"])).startswith(_OWN_NAME):
        return to_storable(name.removeprefix(_OWN_NAME))
    key = f"{page.number + 1} {annot.type[1]} {[round(side) for side in annot.rect]}"
    while key in taken:
        key += "+"
    return key


def _color(annot: pymupdf.Annot) -> Color:
    match [min(max(value, 0), 1) for value in annot.colors["stroke"] or ()]:
        case [_, _, _] as rgb:
            return nearest_color(rgb)
        case [cyan, magenta, yellow, _]:
            return nearest_color([1 - cyan, 1 - magenta, 1 - yellow])
        case _:
            return DEFAULT_COLOR


def _to_fractions(page: pymupdf.Page) -> pymupdf.Matrix:
    scale = pymupdf.Matrix(1 / page.rect.width, 1 / page.rect.height)
    return pymupdf.Matrix(page.rotation_matrix * scale)


def _covered(words: Sequence[Word], boxes: Sequence[Box]) -> list[int]:
    def is_covered(word: Word) -> bool:
        left, top, right, bottom = word.box
        overlaps = (
            max(0, min(right, box[2]) - max(left, box[0]))
            * max(0, min(bottom, box[3]) - max(top, box[1]))
            for box in boxes
        )
        return max(overlaps) > _MIN_COVERED * (right - left) * (bottom - top)

    return [index for index, word in enumerate(words) if is_covered(word)]


def _nearest_line(words: Sequence[Word], box: Box) -> list[int]:
    def distance(word: Word) -> float:
        across = max(0, word.box[0] - box[2], box[0] - word.box[2])
        down = (word.box[1] + word.box[3] - box[1] - box[3]) / 2
        return math.hypot(across / 4, down)  # A comment in the margin is about the line beside it.

    nearest = min(words, key=distance, default=None)
    return [index for index, word in enumerate(words) if nearest and word.line == nearest.line]


def _select(words: Sequence[Word], indexes: Sequence[int], page: int) -> Selection:
    if not indexes:
        return Selection("", page=page)
    before = words[max(0, indexes[0] - _CONTEXT_WORDS) : indexes[0]]
    after = words[indexes[-1] + 1 :][:_CONTEXT_WORDS]
    parts = ([words[index] for index in indexes], before, after)
    quote, earlier, later = (" ".join(word.text for word in part) for part in parts)
    return Selection(quote, earlier, later, page)


def _write(document: pymupdf.Document, annotation: Annotation) -> None:
    """One without boxes, such as an orphan, becomes a comment in the margin of its page."""
    boxed = [at for at in annotation.locations if at.page and at.box not in (None, WHOLE_PAGE)]
    note = annotation.note or ""
    for number, lines in groupby(boxed, lambda at: at.page or 1):
        page = document[number - 1]
        shown = pymupdf.Matrix(page.rect.width, page.rect.height)
        quads = [(pymupdf.Rect(at.box) * shown).quad * page.derotation_matrix for at in lines]
        _finish(page, page.add_highlight_annot(quads), annotation, note)
        note = ""
    if not boxed:
        page = document[min(annotation.page_num or 1, len(document)) - 1]
        corner = pymupdf.Point(8, 8 + 24 * len(page.annot_xrefs()) % (page.rect.height - 32))
        text = "\n\n".join(filter(None, [annotation.quote and f"“{annotation.quote}”", note]))
        _finish(page, page.add_text_annot(corner * page.derotation_matrix, text), annotation, text)


def _finish(page: pymupdf.Page, annot: pymupdf.Annot, annotation: Annotation, text: str) -> None:
    annot.set_colors(stroke=to_rgb(COLORS[annotation.color]))
    annot.set_info(content=text)
    annot.update()
    page.parent.xref_set_key(annot.xref, "NM", f"({_OWN_NAME}{annotation.id})")
