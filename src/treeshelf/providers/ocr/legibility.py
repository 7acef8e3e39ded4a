"""Checks recognised letters against the ink, to find print that the recogniser cannot read.

Its confidence does not show this: it passes over the letters of an unknown script, and is sure of
the commas between them. So each stroke of ink is asked for a sure letter that accounts for it.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treeshelf.imaging import GreyImage, Shapes, find_line_ink
from treeshelf.providers.ocr.gutters import find_runs
from treeshelf.providers.ocr.page import UNREAD, RecognisedLine

MIN_CONFIDENCE = 0.5  # A line with less is dirt or a part of a drawing.
_SURE_LETTER = 0.9  # Letters that only resemble those of another script stay below it.
_CLEAR_LETTER = 0.98

# These are measured in heights of the line.
_LETTER_REACH, _IDEOGRAPH_REACH = 0.36, 0.6  # to each side of where it was recognised
_MIN_LETTER_HEIGHT = 0.2  # Dots, dashes and rules are lower.
_MIN_WORD_EDGES = 3.2  # the length of the upright edges in two or three letters
_MIN_WORD_ROOM = 1.1  # between the letters on each side of it
_MIN_LINE_LENGTH = 3  # A shorter mark may be a stain or a part of a drawing.

# Legibility is the share of ink with a sure letter. Print in a known script has 0.9 or more, worn
# blackletter 0.5 to 0.9, and an unknown script mostly under 0.4.
MIN_LEGIBILITY = 0.5
_CLEAR_LEGIBILITY = 0.8
_MIN_WORD_LEGIBILITY = 0.3
_MIN_WORD_CONFIDENCE, _MIN_CLEAR_WORD_CONFIDENCE = 0.6, 0.8
_MIXED_PAGE, _FOREIGN_PAGE = 0.25, 0.9  # shares of a page's print that is illegible

# The recogniser has the Greek letters of formulas, and drops those with accents from words.
_GREEK_LETTER = re.compile("[Α-ω]")
_GREEK_WORD = re.compile(r"(?=.*[α-ω].*[α-ω]).*\w{4}")
_TWINS = "\u03bc\xb5\u03a9\u2126\u0394\u2206"  # Two codes share each of these signs' confidence.
_MIN_GREEK_LINE = 8  # letters
# It drops Vietnamese vowels one at a time, which the ink hardly shows. These signs are left.
_VIETNAMESE = re.compile("[ươƯƠ]|[Kk]hông|đ.*[àâêôìòù]|[àâêôìòù].*đ")
# Bars beside an unread word are strokes of its letters.
_UNREAD_WORDS = re.compile(
    rf"(?:(?<!\S)\|+ )*{re.escape(UNREAD)}(?:\W*?{re.escape(UNREAD)})*(?: \|+(?!\S))*"
)


class Letter(NamedTuple):
    text: str  # one character, which a space may follow, or a space
    x: float
    confidence: float


def check_letters(
    line: GreyImage, letters: Sequence[Letter], width_scale: float
) -> tuple[str, float]:
    """Return the line's text, with `UNREAD` for each word that was not read, and its legibility."""
    letters = [each._replace(confidence=1) if each.text[0] in _TWINS else each for each in letters]
    plain = "".join([letter.text for letter in letters])
    greek = len(_GREEK_LETTER.findall(plain))
    if greek >= max(_MIN_GREEK_LINE, len(letters) / 2):
        return UNREAD, 0
    if not greek and _is_plainly_read(letters, line.shape[1], line.shape[0] * width_scale):
        return " ".join(plain.split()), 1
    edges = _count_edges(line)
    confidences = _spread_confidence(letters, len(edges), line.shape[0] * width_scale)
    min_edges = _MIN_WORD_EDGES * line.shape[0]
    skipped = [
        Letter(f" {UNREAD} ", (start + end) / 2, 0)
        for start, end in find_runs(confidences == 0, 1)
        if edges[start:end].sum() >= min_edges
    ]
    words = []
    for text, span in _split_words(sorted([*letters, *skipped], key=lambda each: each.x)):
        is_checked = UNREAD not in text and edges[span].sum() >= min_edges
        is_guess = is_checked and _is_guess(text, span, edges, confidences)
        words += [UNREAD] if is_guess else text.split()
    return _UNREAD_WORDS.sub(UNREAD, " ".join(words)), _legibility(edges, confidences)


def _is_plainly_read(letters: Sequence[Letter], width: int, unit: float) -> bool:
    """Whether sure letters leave no room for an unread word, so that the ink needs no check."""
    printed = [letter for letter in letters if letter.text != " "]
    sure = [letter.x for letter in printed if letter.confidence > _SURE_LETTER]
    widest = max(after - before for before, after in pairwise([0, *sure, width]))
    return widest < _MIN_WORD_ROOM * unit and len(printed) - len(sure) <= min(2, len(printed) // 10)


def _split_words(letters: list[Letter]) -> Iterator[tuple[str, slice]]:
    """Yield each word with its pixel columns."""
    text, start = "", 0
    for letter, following in pairwise(letters):
        text += letter.text
        if letter.text.endswith(" "):
            end = int(letter.x if letter.text == " " else (letter.x + following.x) / 2)
            yield text, slice(start, end)
            text, start = "", end
    yield text + (letters[-1].text if letters else ""), slice(start, None)


def _count_edges(line: GreyImage) -> NDArray[np.int64]:
    """Count the edges of letters in each pixel column. Unlike its area, a blot's edges are few."""
    shapes = Shapes(find_line_ink(line))
    top, height = shapes.top / len(line), shapes.height / len(line)
    # What misses the middle belongs to another line, and what spans the height is a table's rule.
    is_letter = (height >= _MIN_LETTER_HEIGHT) & (height < 1) & (top < 0.65) & (top + height > 0.35)
    return np.asarray(np.diff(shapes.mask(is_letter), prepend=False).sum(axis=0))


def _spread_confidence(letters: Sequence[Letter], width: int, unit: float) -> NDArray[np.float64]:
    """Give each pixel column the confidence of the nearest letter, or 0 if none is near."""
    confidences, distances = np.zeros(width), np.ones(width)
    for letter in letters:
        if letter.text.isspace():
            continue
        is_wide = unicodedata.east_asian_width(letter.text[0]) in "WF"
        reach = unit * (_IDEOGRAPH_REACH if is_wide else _LETTER_REACH)
        near = np.arange(max(0, int(letter.x - reach)), min(width, int(letter.x + reach) + 1))
        distance = np.abs(near - letter.x) / reach
        confidences[near[distance < distances[near]]] = letter.confidence
        distances[near] = np.minimum(distance, distances[near])
    return confidences


def _legibility(edges: NDArray[np.int64], confidences: NDArray[np.float64]) -> float:
    return float(edges[confidences > _SURE_LETTER].sum() / edges.sum()) if edges.any() else 1


def _is_guess(
    word: str, span: slice, edges: NDArray[np.int64], confidences: NDArray[np.float64]
) -> bool:
    """Whether a word's letters only resemble its ink. Worn print is given more leeway."""
    legibility = _legibility(edges[span], confidences[span])
    if _GREEK_WORD.match(word):
        return legibility < _CLEAR_LEGIBILITY or len(_GREEK_LETTER.findall(word)) > 2
    confidence = float(np.average(confidences[span], weights=edges[span]))
    is_clear_print = np.median(confidences[edges > 0]) > _CLEAR_LETTER
    if is_clear_print:
        return legibility < MIN_LEGIBILITY and confidence < _MIN_CLEAR_WORD_CONFIDENCE
    return legibility < _MIN_WORD_LEGIBILITY and confidence < _MIN_WORD_CONFIDENCE


def mark_unread_lines(lines: list[RecognisedLine]) -> list[RecognisedLine]:
    """Replace each illegible line with `UNREAD`. With many of them, the rest is trusted less."""
    vietnamese = [line for line in lines if _VIETNAMESE.search(line.text)]
    if len(vietnamese) > 0.2 * len(lines):
        lines = [line if line.text.isascii() else replace(line, text=UNREAD) for line in lines]
    long = [line for line in lines if line.box.length >= _MIN_LINE_LENGTH * line.box.height]
    illegible = sum(line.box.length for line in long if line.legibility < MIN_LEGIBILITY)
    share = illegible / (sum(line.box.length for line in lines) or 1)

    def is_unread(line: RecognisedLine) -> bool:
        if line.text == UNREAD:
            return True
        is_long = line.box.length >= _MIN_LINE_LENGTH * line.box.height
        if share < _MIXED_PAGE:
            return is_long and line.legibility < MIN_LEGIBILITY
        # With no long line to go by, the page may be upside down, and 1986 would read as 9861.
        is_lone = share > _FOREIGN_PAGE and not is_long
        return is_lone or line.legibility < _CLEAR_LEGIBILITY

    return [replace(line, text=UNREAD, confidence=0) if is_unread(line) else line for line in lines]
