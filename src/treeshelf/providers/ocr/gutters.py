"""Finds gutters, the spaces between columns, and tells them from the spaces between words."""

import numpy as np
from numpy.typing import NDArray

from treeshelf.imaging import GreyImage, dilate, estimate_background, open_mask
from treeshelf.providers.ocr.page import LineBox

_INK_CONTRAST = 40  # grey levels

# These are measured in heights of the line.
_MIN_GUTTER_WIDTH = 0.45
_MIN_GUTTER_HEIGHT = 5  # A gap that stays blank this far up or down is no accident.
_MIN_COLUMN_WIDTH = 4  # Anything narrower is a bullet or a number, and stays with its text.
_MAX_MARKER_GAP = 1.5
_MAX_WORD_GAP = 2.5  # Justified type can leave this much.


class GutterFinder:
    def __init__(self, grey: GreyImage) -> None:
        background = estimate_background(grey)
        ink = np.maximum(grey, background) - np.minimum(grey, background) > _INK_CONTRAST
        rules = dilate(open_mask(ink, max(1, grey.shape[0] // 20), 1), 1, 5)
        self._ink = ink & ~rules

    def find_gutters(self, box: LineBox) -> list[float]:
        """Return where gutters cross a level box, from left to right."""
        margin = _MIN_COLUMN_WIDTH * box.height
        left, right = max(0, int(box.left + margin)), int(box.right - margin)
        if not box.is_level or right <= left:
            return []
        is_blank = self._find_blank_columns(
            left, right, box.y - box.height / 3, box.y + box.height / 3, 0
        )
        return [
            left + (start + end) / 2
            for start, end in find_runs(is_blank, _MIN_GUTTER_WIDTH * box.height)
            if self._is_gutter(left + start, left + end, box)
        ]

    def arrange_lines(self, boxes: list[LineBox]) -> list[LineBox]:
        """Join and split the boxes into one for each line of each column, from top to bottom."""
        lines: list[LineBox] = []
        for box in sorted(boxes, key=lambda box: box.left):
            for index, line in enumerate(lines):
                if self._continues(line, box):
                    lines[index] = _join_boxes(line, box)
                    break
            else:
                lines.append(box)
        parts = [part for line in lines for part in _split_box(line, self.find_gutters(line))]
        return sorted(parts, key=lambda box: (box.y, box.x))

    def _continues(self, line: LineBox, piece: LineBox) -> bool:
        shorter, taller = sorted((line.height, piece.height))
        gap = piece.left - line.right
        if not (line.is_level and piece.is_level):
            return False
        if gap > _MAX_WORD_GAP * shorter or taller > 1.8 * shorter:
            return False
        if abs(line.y_at(line.right) - piece.y_at(piece.left)) > 0.3 * taller:
            return False
        if line.length < 2.5 * taller and gap < _MAX_MARKER_GAP * taller:
            return True
        return not self._is_gutter(
            int(line.right - shorter / 2), int(piece.left + shorter / 2), line
        )

    def _is_gutter(self, left: int, right: int, box: LineBox) -> bool:
        height, y = _MIN_GUTTER_HEIGHT * box.height, box.y_at(left)
        reach = int(2 * box.height)
        for top in (y - height, y - height / 2, y):
            is_blank = self._find_blank_columns(left, right, top, top + height, box.height / 10)
            if not find_runs(is_blank, _MIN_GUTTER_WIDTH * box.height):
                continue
            if right - left > box.height:
                return True
            # A narrow gap must separate other lines too, or any short paragraph would have gutters.
            rows = self._ink[max(0, int(top)) : int(top + height)]
            sides = rows[:, max(0, left - reach) : left], rows[:, right : right + reach]
            if min(side.any(axis=1).sum() for side in sides) > 0.35 * height:
                return True
        return False

    def _find_blank_columns(
        self, left: int, right: int, top: float, bottom: float, max_ink: float
    ) -> NDArray[np.bool_]:
        ink = self._ink[max(0, int(top)) : max(0, int(bottom)), max(0, left) : max(0, right)]
        return np.asarray(ink.sum(axis=0) <= max_ink)


def find_runs(is_blank: NDArray[np.bool_], min_length: float) -> list[tuple[int, int]]:
    """Return the start and end of each run of blank pixel columns that is long enough."""
    edges = np.flatnonzero(np.diff(is_blank, prepend=False, append=False)).reshape(-1, 2)
    return [(int(start), int(end)) for start, end in edges if end - start >= min_length]


def _join_boxes(first: LineBox, second: LineBox) -> LineBox:
    longer = max(first, second, key=lambda box: box.length)
    left, right = first.left, max(first.right, second.right)
    x = (left + right) / 2
    if longer.length > 0.7 * (right - left):
        return LineBox(x, longer.y_at(x), right - left, longer.height, longer.angle)
    top = min(box.y - box.height / 2 for box in (first, second))
    bottom = max(box.y + box.height / 2 for box in (first, second))
    return LineBox.between(left, right, (top + bottom) / 2, bottom - top)


def _split_box(box: LineBox, gutters: list[float]) -> list[LineBox]:
    if not gutters:
        return [box]
    ends = zip([box.left, *gutters], [*gutters, box.right], strict=True)
    return [
        LineBox((a + b) / 2, box.y_at((a + b) / 2), b - a, box.height, box.angle) for a, b in ends
    ]
