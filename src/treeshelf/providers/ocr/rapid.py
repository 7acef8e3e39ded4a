"""The RapidOCR engine."""

from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from treeshelf.document.blocks import OcrPage, Raster
from treeshelf.imaging import GreyImage
from treeshelf.providers.ocr.gutters import GutterFinder
from treeshelf.providers.ocr.legibility import MIN_CONFIDENCE, mark_unread_lines
from treeshelf.providers.ocr.networks import (
    STEPS_PER_HEIGHT,
    Recognition,
    find_lines,
    find_text_angle,
    read_line,
)
from treeshelf.providers.ocr.page import LineBox, RecognisedLine, UprightPage
from treeshelf.providers.ocr.scripts import read_other_script

_METHOD = "rapidocr"
_FIRST_DETECTION_PIXELS = 1_024  # along the page's long side
_MAX_DETECTION_PIXELS = 2_400
_MIN_LINE_PIXELS = 12  # The detector merges or misses thinner lines.
_SLIGHT_SKEW_DEGREES = 3  # Up to this, lines need not be found again after straightening.
_SURE_LINE = 0.9  # A line with less confidence is read again at its true width.
_SURE_LETTER = 0.6  # So is one with a letter under this, which the mean would hide.

# The recogniser gives at most one character a step, and its time grows with the steps. So lines
# are narrowed to a set number of characters a step. Much above it, letters drop out unnoticed.
_CHARS_PER_STEP = 0.58
_MAX_CHARS_PER_STEP = 0.65
_FIRST_WIDTH_SCALE = 0.85
_MIN_WIDTH_SCALE = 0.65
_SHORT_LINE_CHARS = 20  # Such a line is too short to judge the page's type by.


@dataclass(frozen=True, slots=True)
class RapidOcr:
    uses_tesseract: bool  # for the lines in other scripts, if it has a language for them

    def read(self, raster: Raster, timeout: float) -> OcrPage:
        upright, boxes = _find_upright_lines(raster)
        boxes = GutterFinder(upright.grey).arrange_lines([_level_short_box(box) for box in boxes])
        lines = []
        width_scales = [_FIRST_WIDTH_SCALE]
        for box in boxes:
            result, box = _read_box(upright.grey, box, median(width_scales[-5:]))
            scores = result.confidence, result.legibility
            lines.append(RecognisedLine(result.checked_text, box, *scores, result.words))
            if result.confidence >= _SURE_LINE and len(result.text) > _SHORT_LINE_CHARS:
                width_scales.append(_best_width_scale(result.text, box))
        lines = mark_unread_lines(lines)
        page = upright.to_ocr_page(lines, _METHOD, MIN_CONFIDENCE)
        if not (page.unread_lines and self.uses_tesseract):
            return page
        return read_other_script(upright, lines, timeout) or page


def _find_upright_lines(raster: Raster) -> tuple[UprightPage, list[LineBox]]:
    displayed = UprightPage(raster).grey
    boxes = find_lines(displayed, _FIRST_DETECTION_PIXELS)
    angle = find_text_angle(displayed, boxes)
    long_side = _detection_size(displayed, boxes)
    upright = UprightPage(raster, angle)
    if abs(angle) > _SLIGHT_SKEW_DEGREES or long_side > _FIRST_DETECTION_PIXELS:
        return upright, find_lines(upright.grey, long_side)
    return upright, [upright.from_displayed(box) for box in boxes]


def _detection_size(grey: GreyImage, boxes: list[LineBox]) -> int:
    """Return the long side at which the page's small print is large enough to be found."""
    if not boxes:
        return _FIRST_DETECTION_PIXELS
    small_print = float(np.quantile([box.height for box in boxes], 0.25))
    long_side = _MIN_LINE_PIXELS * max(grey.shape) / small_print
    if long_side <= _FIRST_DETECTION_PIXELS:
        return _FIRST_DETECTION_PIXELS
    return min(round(1.3 * long_side), _MAX_DETECTION_PIXELS)


def _level_short_box(box: LineBox) -> LineBox:
    """A letter or two has no direction of its own, so it takes the page's."""
    if box.length > (3 if box.is_level else 2) * box.height:
        return box
    width, height = np.ptp(box.corners(), axis=0)
    return replace(box, length=float(width), height=float(height), angle=0)


def _best_width_scale(text: str, box: LineBox) -> float:
    steps = STEPS_PER_HEIGHT * box.length / box.height
    return max(_MIN_WIDTH_SCALE, len(text) / steps / _CHARS_PER_STEP)


def _read_box(grey: GreyImage, box: LineBox, width_scale: float) -> tuple[Recognition, LineBox]:
    if box.length < 6 * box.height:  # Narrowing would save little, and could lose digits.
        width_scale = max(1, width_scale)
    if not box.is_level:
        results = [(read_line(turned.crop(grey)), turned) for turned in (box, box.reversed())]
        return max(results, key=lambda each: each[0].confidence)
    pixels = box.crop(grey)
    result = read_line(pixels, width_scale)
    best_scale = _best_width_scale(result.text, box)
    is_unsure = result.confidence < _SURE_LINE or result.min_confidence < _SURE_LETTER
    if best_scale * _CHARS_PER_STEP > width_scale * _MAX_CHARS_PER_STEP:
        result = read_line(pixels, 1.05 * best_scale)
    elif is_unsure and width_scale < 0.95:
        result = max(result, read_line(pixels), key=lambda each: each.confidence)
    return result, box
