"""Tells a picture of text from a photo, a chart or a drawing, without reading it."""

import numpy as np

from treeshelf.imaging import GreyImage, Mask, Shapes, darker_than_surroundings, dilate, open_mask

_PAPER_TOLERANCE = 24  # grey levels
_MIN_PAPER = 0.4  # the share of a picture that has the paper's shade
_DARK = 110  # a grey level
_MIN_TWO_TONE = 0.8  # the share that is paper or dark; photos and shaded charts have less
_MIN_LETTERS = 40  # A logo or a sign has fewer.
_MIN_PRINT = 0.85  # the share of the ink that stands in rows; a chart has curves and short labels
_PAGE_LETTERS, _MIN_PAGE_PRINT = 1_000, 0.45  # So much print is a page, even beside a drawing.
_MIN_LETTER_PIXELS, _MAX_LETTER_PIXELS = 4, 70  # in height
_RULE_PIXELS = 25  # in length


def is_picture_of_text(grey: GreyImage, min_letters: float = 0) -> bool:
    """Whether most of the ink is rows of print. The long side should be about 900 pixels."""
    levels = np.bincount(grey[::4, ::4].ravel(), minlength=256) / grey[::4, ::4].size
    near = np.convolve(levels, np.ones(2 * _PAPER_TOLERANCE + 1), "same")
    if near.max() < _MIN_PAPER:
        return False
    if near.argmax() < 100 and levels[160:].sum() < 0.3:  # The type is light.
        grey, levels, near = 255 - grey, levels[::-1], near[::-1]
    if near[_DARK + _PAPER_TOLERANCE :].max() + levels[:_DARK].sum() < _MIN_TWO_TONE:
        min_letters = max(min_letters, _PAGE_LETTERS)
    ink = _find_ink(grey)
    shapes = Shapes(ink)
    width, height = shapes.width, shapes.height
    is_letter = (height >= _MIN_LETTER_PIXELS) & (height <= _MAX_LETTER_PIXELS)
    is_letter &= width <= 12 * height  # Arabic and Devanagari join the letters of a word.
    if is_letter.sum() < 8:
        return False
    letters = shapes.mask(is_letter)
    other = ink & ~letters
    rules = open_mask(other, 1, _RULE_PIXELS) | open_mask(other, _RULE_PIXELS, 1)
    total = np.count_nonzero(ink) - np.count_nonzero(rules)
    may_be_page = is_letter.sum() > _PAGE_LETTERS / 4
    if np.count_nonzero(letters) < (_MIN_PAGE_PRINT if may_be_page else _MIN_PRINT) * total:
        return False
    size = int(np.median(height[is_letter]))
    for turned in (letters, np.ascontiguousarray(letters.T)):  # A scan may lie on its side.
        count, pixels = _measure_rows(turned, size)
        wanted = _MIN_PAGE_PRINT if count >= _PAGE_LETTERS else _MIN_PRINT
        if count >= max(_MIN_LETTERS, min_letters) and pixels >= wanted * total:
            return True
    return False


def _find_ink(grey: GreyImage) -> Mask:
    # A table's dark heading and the desk around a photographed page count for nothing.
    fills = dilate(open_mask(grey < _DARK, 4, 40), 25, 9)
    return darker_than_surroundings(grey, 20) & ~fills


def _measure_rows(letters: Mask, size: int) -> tuple[float, int]:
    """Return about how many letters stand in level rows, and how many pixels they have."""
    # Letters have upright strokes, which the stripes of a gel or a fabric lack.
    upright = np.count_nonzero(letters[:, 1:] != letters[:, :-1])
    if upright < 0.6 * np.count_nonzero(letters[1:] != letters[:-1]):
        return 0, 0
    joined = Shapes(dilate(letters, 1, size + size // 2 + 1))
    length, height, thickness = joined.width, joined.height, joined.area / joined.width
    is_row = (length > 4 * thickness) & (height < 2.5 * thickness + 0.06 * length)  # 3° of skew
    count = 1.3 * (length[is_row] / thickness[is_row]).sum()
    return float(count), int(np.count_nonzero(letters & joined.mask(is_row)))
