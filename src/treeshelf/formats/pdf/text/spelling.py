"""Spells a line from the places of its characters, where their order or spacing misleads."""

import re
import unicodedata
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from treeshelf.formats.pdf.characters import RIGHT_TO_LEFT, is_right_to_left

LETTER_SPACED = re.compile(r"[^\W\d_]{1,2} (?=(?:\S+ )*?\w \w \w )(?:\S{1,3} ){3,}\S{1,3}")
# Stretches that keep their direction within a line that runs the other way.
LEFT_TO_RIGHT_RUN = re.compile(r"L(?:[LDNS]*[LD])?|D(?:S?D)*")
RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[RDNS]*R)?")
DIRECTIONS = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": "S", "ES": "S"}
OPENING, CLOSING = "([{", ")]}"
MIRRORED = str.maketrans(OPENING + CLOSING, CLOSING + OPENING)


class Glyph(NamedTuple):
    text: str
    left: float
    right: float


def needs_respelling(text: str) -> bool:
    if not text.isascii() and RIGHT_TO_LEFT.search(text):
        return True
    if " " not in text[1:3] or not LETTER_SPACED.fullmatch(text):
        return False
    return text.isupper() or (text[1:].islower() and text.replace(" ", "").isalpha())


def respell(glyphs: list[Glyph], size: float, *, on_mirrored_page: bool) -> str:
    """Empty where the places say nothing."""
    if any(RIGHT_TO_LEFT.match(glyph.text) for glyph in glyphs):
        unplaced = sum(g.right == g.left and not unicodedata.combining(g.text) for g in glyphs)
        if unplaced > 0.3 * len(glyphs):  # whole words stand for single glyphs
            return ""
        return _in_reading_order(_clusters(glyphs, size), on_mirrored_page)
    inked = [glyph for glyph in glyphs if not glyph.text.isspace()]
    gaps = [after.left - before.right for before, after in pairwise(inked)]
    if not gaps or median(gaps) > 0.9 * size:
        return ""
    word_gap = median(gaps) + 0.17 * size
    return inked[0].text + "".join(
        " " * (gap > word_gap) + glyph.text for gap, glyph in zip(gaps, inked[1:], strict=True)
    )


def _clusters(glyphs: list[Glyph], size: float) -> list[str]:
    """Characters from left to right, each with its vowel marks or the rest of its ligature."""
    bases: list[Glyph] = []
    marks: list[Glyph] = []
    for glyph in glyphs:
        if unicodedata.combining(glyph.text) or (glyph.right - glyph.left < 0.01 * size and bases):
            marks.append(glyph)
        elif not glyph.text.isspace():
            bases.append(glyph)
    bases.sort(key=lambda glyph: glyph.left + glyph.right)
    texts = [glyph.text for glyph in bases]
    for mark in marks if bases else ():
        x = (mark.left + mark.right) / 2 + (
            0.1 if unicodedata.combining(mark.text) else -0.1
        ) * size
        index = min(range(len(bases)), key=lambda i: max(bases[i].left - x, x - bases[i].right))
        texts[index] += mark.text.strip()
    clusters = texts[:1]
    for (before, after), text in zip(pairwise(bases), texts[1:], strict=True):
        clusters += [" ", text] if after.left - before.right > 0.14 * size else [text]
    return clusters


def _in_reading_order(clusters: list[str], on_mirrored_page: bool) -> str:
    """Undoes the layout of mixed directions, from which a PDF keeps only the result."""
    runs = RIGHT_TO_LEFT_RUN
    is_short = len(clusters) < 24  # too short to have a direction of its own
    if on_mirrored_page if is_short else is_right_to_left("".join(clusters)):
        clusters, runs = clusters[::-1], LEFT_TO_RIGHT_RUN
    kinds = "".join(DIRECTIONS.get(unicodedata.bidirectional(text[0]), "N") for text in clusters)
    if runs is LEFT_TO_RIGHT_RUN:
        spans = [
            (len(kinds) - run.end(), len(kinds) - run.start()) for run in runs.finditer(kinds[::-1])
        ]
    else:
        spans = [run.span() for run in runs.finditer(kinds)]
    for start, end in spans:
        clusters[start:end] = clusters[start:end][::-1]
    text = "".join(clusters)
    brackets = [char for char in text if char in OPENING + CLOSING]
    is_backward = len(brackets) > 1 and brackets[0] in CLOSING and brackets[-1] in OPENING
    return text.translate(MIRRORED) if is_backward else text
