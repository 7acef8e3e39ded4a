"""The RapidOCR engine."""

from dataclasses import replace

import numpy as np

from treeshelf.core.blocks import OcrPage
from treeshelf.core.raster import Raster
from treeshelf.inference.ocr.gutters import Gutters
from treeshelf.inference.ocr.networks import find_lines, read_line
from treeshelf.inference.ocr.orientation import text_angle
from treeshelf.inference.ocr.sheet import Grey, Line, Sheet, Strip

METHOD = "rapidocr"
FIRST_LOOK = 1_024  # pixels along the page's long side
CLOSEST_LOOK = 2_400
MIN_LINE_PIXELS = 12  # in a look; thinner lines run together or are missed
SQUEEZE = 0.7
SURE = 0.97  # a squeezed line read with less confidence is read again at its true width
MIN_CONFIDENCE = 0.5


class RapidOcr:
    def read(self, raster: Raster, timeout: float) -> OcrPage:
        sheet = Sheet(raster)
        strips = find_lines(sheet.grey, FIRST_LOOK)
        angle = text_angle(sheet.grey, strips)
        look = _look_needed(sheet.grey, strips)
        if angle or look > FIRST_LOOK:
            sheet = Sheet(raster, angle)
            strips = find_lines(sheet.grey, look)
        strips = Gutters(sheet.grey).arrange([_levelled(strip) for strip in strips])
        lines = [_read(sheet.grey, strip) for strip in strips]
        return sheet.page([line for line in lines if line.confidence >= MIN_CONFIDENCE], METHOD)


def _look_needed(grey: Grey, strips: list[Strip]) -> int:
    """The long side at which the page's small print is large enough to be found."""
    if not strips:
        return FIRST_LOOK
    small_print = float(np.quantile([strip.height for strip in strips], 0.25))
    look = MIN_LINE_PIXELS * max(grey.shape) / small_print
    return FIRST_LOOK if look <= FIRST_LOOK else min(round(1.3 * look), CLOSEST_LOOK)


def _levelled(strip: Strip) -> Strip:
    """A letter or two has no direction of its own, so it takes the page's."""
    if strip.length > (3 if strip.is_level else 2) * strip.height:
        return strip
    width, height = np.ptp(strip.corners(), axis=0)
    return replace(strip, length=float(width), height=float(height), angle=0)


def _read(grey: Grey, strip: Strip) -> Line:
    pixels = strip.cut(grey)
    readings = [read_line(pixels, SQUEEZE)]
    if readings[0][1] < SURE:
        readings.append(read_line(pixels))
        if not strip.is_level:
            readings.append(read_line(strip.reversed().cut(grey)))
    text, confidence = max(readings, key=lambda reading: reading[1])
    return Line(text, strip, confidence)
