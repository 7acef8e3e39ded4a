"""A page turned upright for OCR, and the place, type size and weight of each line on it."""

import math
import unicodedata
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np

from treeshelf.document.blocks import OcrLine, OcrPage, OcrWord, Raster
from treeshelf.imaging import GreyImage, Mask, Points, Shapes, cut_out, find_line_ink, rotation
from treeshelf.types import Box

UNREAD = "[…]"  # stands for print that could not be read

_MAX_LEVEL_DEGREES = 8
_ASCENT = 0.8  # share of the type size that stands above the baseline
_LINE_SPACING = 1.15  # times the type size

# Heights as shares of the type size, typical of text faces.
_TALL_HEIGHT = 0.7
_X_HEIGHT = 0.47
_IDEOGRAPH_HEIGHT = 0.85
_TALL_LETTERS = frozenset("bdfhklß")
_BOLD_STROKE_RATIO = 1.17  # times the stroke of regular type
_SIZE_TOLERANCE = 0.09  # Sizes this close to a more common one differ only by noise.


@dataclass(frozen=True, slots=True)
class LineBox:
    """The rectangle around a line of text, in pixels. It may be rotated."""

    x: float  # of its centre
    y: float
    length: float
    height: float
    angle: float = 0  # direction of reading, in degrees clockwise from left-to-right

    @classmethod
    def between(cls, left: float, right: float, y: float, height: float) -> Self:
        return cls((left + right) / 2, y, right - left, height)

    @property
    def left(self) -> float:
        return self.x - self.length / 2

    @property
    def right(self) -> float:
        return self.x + self.length / 2

    @property
    def is_level(self) -> bool:
        return abs(self.angle) < _MAX_LEVEL_DEGREES

    def y_at(self, x: float) -> float:
        return self.y + (x - self.x) * math.tan(math.radians(self.angle))

    def reversed(self) -> Self:
        return replace(self, angle=self.angle + 180)

    def part(self, start: float, end: float) -> Self:
        """Return the stretch between two shares of the length."""
        shift, angle = ((start + end) / 2 - 0.5) * self.length, math.radians(self.angle)
        x, y = self.x + shift * math.cos(angle), self.y + shift * math.sin(angle)
        return replace(self, x=x, y=y, length=(end - start) * self.length)

    def corners(self) -> Points:
        """Return the top left, top right, bottom right and bottom left, as the text is read."""
        signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        offsets = signs * (self.length / 2, self.height / 2) @ rotation(self.angle).T
        return np.asarray(offsets + np.array([self.x, self.y]))

    def crop(self, grey: GreyImage) -> GreyImage:
        """Return the pixels in the box, rotated to be level."""
        width, height = max(1, round(self.length)), max(1, round(self.height))
        corner = np.array([self.x, self.y]) - rotation(self.angle) @ (width / 2, height / 2)
        return cut_out(grey, corner, self.angle, (width, height))


class RecognisedWord(NamedTuple):
    text: str
    start: float  # as shares of the line's length
    end: float
    confidence: float


@dataclass(frozen=True, slots=True)
class RecognisedLine:
    text: str
    box: LineBox
    confidence: float
    legibility: float = 1  # the share of its ink that sure letters account for
    words: tuple[RecognisedWord, ...] = ()


class UprightPage:
    """A raster turned so that text which ran at `angle` runs from left to right."""

    def __init__(self, raster: Raster, angle: float = 0) -> None:
        self._raster = raster
        self._displayed_size = (raster.width, raster.height)
        self.grey: GreyImage = np.frombuffer(raster.pixels, np.uint8).reshape(raster.height, -1)
        self._angle, self._turn = angle, rotation(angle)
        turned = np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * self._displayed_size @ self._turn
        self._corner = self._turn @ turned.min(axis=0)  # this page's top left, as displayed
        width, height = self._size = tuple(round(side) for side in np.ptp(turned, axis=0))
        self._points = (72 * width / raster.dpi, 72 * height / raster.dpi)
        if angle:
            paper = round(np.median(self.grey[::8, ::8]))
            self.grey = cut_out(self.grey, self._corner, angle, (width, height), paper)

    def upside_down(self) -> "UprightPage":
        return UprightPage(self._raster, self._angle + 180)

    def from_displayed(self, box: LineBox) -> LineBox:
        """Return where a box on the displayed page lies on this one."""
        x, y = (np.array([box.x, box.y]) - self._corner) @ self._turn
        return replace(box, x=float(x), y=float(y), angle=box.angle - self._angle)

    def to_raster(self) -> Raster:
        return Raster(self.grey.tobytes(), self.grey.shape[1], self.grey.shape[0], self._points)

    def to_ocr_page(
        self, lines: list[RecognisedLine], method: str, min_confidence: float
    ) -> OcrPage:
        """Keep the legible lines. Illegible ones still lower the page's confidence."""
        lengths = [line.box.length for line in lines]
        confidence = fmean([line.confidence for line in lines], lengths) if lines else None
        unread = sum(
            line.text == UNREAD or (UNREAD in line.text and line.confidence >= min_confidence)
            for line in lines
        )
        lines = [
            line for line in lines if line.confidence >= min_confidence and line.text != UNREAD
        ]
        weights = [len(line.text) for line in lines]
        metrics = [_measure_type(line.box.crop(self.grey), line.text) for line in lines]
        sizes = _unify_sizes([each.size for each in metrics], weights)
        baselines = [each.baseline for each in metrics]
        ocr_lines = tuple(
            map(self._to_ocr_line, lines, sizes, baselines, _find_bold(metrics, weights))
        )
        return OcrPage(ocr_lines, method, confidence, 0, self._points, unread)

    def _to_ocr_line(
        self, line: RecognisedLine, size: float, baseline: float, bold: bool
    ) -> OcrLine:
        box = type_box = line.box
        if box.is_level:
            y = box.y - box.height / 2 + baseline - (_ASCENT - 0.5) * size
            upright_box = LineBox(box.x, y, box.length, size)
            type_box = replace(box, y=y, height=min(box.height, _LINE_SPACING * size))
        else:  # A note that runs up the margin is tall, but its type is no larger.
            upright_box = LineBox(box.x, box.y, float(np.ptp(box.corners()[:, 0])), size)
        words = (
            OcrWord(
                unicodedata.normalize("NFC", word.text),
                self._to_displayed_box(type_box.part(word.start, word.end)),
                round(word.confidence, 3),
            )
            for word in line.words
        )
        return OcrLine(
            unicodedata.normalize("NFC", line.text),
            self._to_displayed_box(box),
            _bounds(upright_box.corners() / self._size),
            line.confidence,
            bold,
            words=tuple(words),
        )

    def _to_displayed_box(self, box: LineBox) -> Box:
        displayed = box.corners() @ self._turn.T + self._corner
        return _bounds(displayed / self._displayed_size)


def _bounds(points: Points) -> Box:
    (left, top), (right, bottom) = points.min(axis=0).clip(0, 1), points.max(axis=0).clip(0, 1)
    return float(left), float(top), float(right), float(bottom)


@dataclass(frozen=True, slots=True)
class _TypeMetrics:
    """A line's type, in pixels."""

    size: float
    baseline: float  # from the top of the line's picture
    stroke: float  # mean width


def _measure_type(line: GreyImage, text: str) -> _TypeMetrics:
    """Measure the ink, since the engines' own boxes vary too much to tell headings by."""
    return _TypeMetrics(*_measure_size_and_baseline(line, text), _measure_stroke(line))


def _find_bold(metrics: list[_TypeMetrics], weights: list[int]) -> list[bool]:
    """Tell which lines have heavier strokes than the body text would have at their size."""
    if not metrics:
        return []
    size, stroke = np.quantile(
        [(each.size, each.stroke) for each in metrics],
        0.5,
        axis=0,
        weights=weights,
        method="inverted_cdf",
    )
    # Ink spreads by the same amount at every size, so strokes grow more slowly than the type.
    return [
        bool(each.stroke > _BOLD_STROKE_RATIO * stroke * max(1, each.size / size) ** 0.7)
        for each in metrics
    ]


def _measure_stroke(line: GreyImage) -> float:
    """Divide twice the ink's area by its outline. Grey levels make it finer than a pixel."""
    ink = np.abs(line - np.median(line))
    ink = (ink - 0.15 * ink.max()).clip(0)  # This removes the paper's own noise.
    outline = np.abs(np.diff(ink, axis=0)).sum() + np.abs(np.diff(ink, axis=1)).sum()
    return float(2 * ink.sum() / (outline or 1))


def _measure_size_and_baseline(line: GreyImage, text: str) -> tuple[float, float]:
    height = line.shape[0]
    ink = _find_own_ink(line)
    if ink.shape[1] > 8 * height:
        ink = ink[:, height:]  # A drop capital or a bullet is not of the line's size.
    ink = ink[:, ink.any(axis=0)]
    letters = [char for char in text if char.isalnum()]
    if not letters or not ink.size:
        return 0.7 * height, 0.7 * height
    tops, bottoms = ink.argmax(axis=0), height - ink[::-1].argmax(axis=0)
    if sum(unicodedata.east_asian_width(char) == "W" for char in letters) > len(letters) / 2:
        bottom = float(np.quantile(bottoms, 0.8))
        return max(1, bottom - float(np.quantile(tops, 0.1))) / _IDEOGRAPH_HEIGHT, bottom
    baseline = float(np.quantile(bottoms, 0.6))
    tall = sum(char in _TALL_LETTERS or not char.islower() for char in letters) / len(letters)
    # About a third of a tall letter's width reaches its full height.
    top = float(np.quantile(tops, 0.15 * tall if tall else 0.4))
    return max(1, baseline - top) / (_TALL_HEIGHT if tall else _X_HEIGHT), baseline


def _unify_sizes(sizes: list[float], weights: list[int]) -> list[float]:
    """Give lines of nearly the same size exactly the same size, the most common size first."""
    logs, unified = np.log(sizes), np.array(sizes)
    remaining = np.array(weights, float)
    while remaining.any():
        distances = np.abs(logs[:, None] - logs)
        support = (remaining > 0) * (np.clip(1 - distances / _SIZE_TOLERANCE, 0, 1) @ remaining)
        centre = support.argmax()
        group = (remaining > 0) & (distances[centre] <= _SIZE_TOLERANCE)
        unified[group] = np.average(unified[group], weights=remaining[group])
        remaining[group] = 0
    return [float(size) for size in unified]


def _find_own_ink(line: GreyImage) -> Mask:
    """Keep the shapes that cross the line's middle: no dots, underlines or parts of other lines."""
    shapes, height = Shapes(find_line_ink(line)), len(line)
    starts_above = shapes.top <= int(0.65 * height)
    return shapes.mask(starts_above & (shapes.top + shapes.height > int(0.35 * height)))
