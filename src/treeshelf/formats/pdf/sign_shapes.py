"""Tells which sign a glyph is, by comparing its shape with the signs of MuPDF's own fonts."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pymupdf
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pymupdf import mupdf

SIGNS = (
    "−+±∓×÷=≠≡≈≃≅∼∝<>≤≥⩽⩾≪≫′″°·•∞√∂∇∑∏∫∈∩∪⊂∀∃∧∨∅⊥⊤⊕⊗→←↔↑↓⇒⇐⇔()[]{}⟨⟩⌊⌋⌈⌉/|*∗†‡§¶©®™%‰#&♀♂□■◯△▲◆✓"
)
GREEK = "αβγδεϵζηθκλμνξπρστφϕχψωΓΔΘΛΠΦΨΩ"
SAME_SIGN = {"ϵ": "ε", "ϕ": "φ", "⩽": "≤", "⩾": "≥", "∗": "*"}
TEXT_FONTS = ("tiro", "tiit", "tibo", "tibi", "helv", "heit", "hebo", "cour")

EM = 64  # pixels
GRID = 20  # pixels along each side of a shape
BLUR_REACH = 4  # pixels of the grid
MAX_DISTANCE = 0.16  # from the sign that a glyph is taken for
MIN_LEAD = 0.02  # of that sign over any other
MAX_OWN_DISTANCE = 0.3  # from the character that the file gives, for that to be believed
OWN_LEAD = 0.06  # by which a sign must beat that character


class GlyphShape(NamedTuple):
    pixels: NDArray[np.float32]  # blurred, and of length 1
    proportion: float  # the logarithm of width over height
    size: float  # the logarithm of its longer side
    middle: float  # ems above the baseline


def identify(shape: GlyphShape, claimed: str) -> str | None:
    """Return the character that is drawn, or None if that is uncertain. The file says `claimed`."""
    distances: dict[str, float] = {}
    for sign in SIGNS + GREEK:
        name = SAME_SIGN.get(sign, sign)
        distances[name] = min(_distance(shape, sign), distances.get(name, 1))
    (nearest, sign), (second, _) = sorted((d, sign) for sign, d in distances.items())[:2]
    own = min(_distance(shape, claimed), _distance(shape, claimed.upper()[0]))  # a small capital
    if own < min(MAX_OWN_DISTANCE, nearest + OWN_LEAD):
        return claimed
    return sign if nearest < min(MAX_DISTANCE, second - MIN_LEAD) else None


def draw_glyph(font: mupdf.FzFont, glyph: int) -> GlyphShape | None:
    """Return None for a blank glyph."""
    matrix, area = mupdf.fz_scale(EM, -EM), mupdf.FzIrect(-2 * EM, -3 * EM, 3 * EM, 3 * EM)
    pixmap = mupdf.fz_render_glyph_pixmap(font, glyph, matrix, area, 8)
    if not pixmap.m_internal or pixmap.n() != 1 or not pixmap.w() * pixmap.h():
        return None
    samples = np.frombuffer(mupdf.fz_pixmap_samples_memoryview(pixmap), np.uint8)
    ink = samples.reshape(pixmap.h(), pixmap.w())
    rows, columns = np.nonzero(ink > 64)
    if not rows.size:
        return None
    left, top = int(columns.min()), int(rows.min())
    width, height = int(columns.max()) + 1 - left, int(rows.max()) + 1 - top
    # The margin keeps a thin stroke thin when the shape is stretched to a square.
    margin = max(2, max(width, height) // 6)
    padded = np.pad(ink[top : top + height, left : left + width].astype(np.float32), margin)
    pixels = (_to_grid(padded.shape[0]) @ padded @ _to_grid(padded.shape[1]).T).ravel()
    pixels = pixels - pixels.mean()
    return GlyphShape(
        (pixels / np.linalg.norm(pixels)).astype(np.float32),
        float(np.log(padded.shape[1] / padded.shape[0])),
        float(np.log(max(width, height))),
        -(pixmap.y() + top + height / 2) / EM,
    )


@cache
def _to_grid(length: int) -> NDArray[np.float64]:
    """Return the matrix that scales a row of pixels to the grid, by their areas, and blurs it."""
    edges = np.linspace(0, length, GRID + 1)[:, None]
    overlaps = np.diff((edges - np.arange(length)).clip(0, 1), axis=0)
    mirrored = np.pad(overlaps, ((BLUR_REACH, BLUR_REACH), (0, 0)), "reflect")
    gaussian = np.exp(-(np.arange(-BLUR_REACH, BLUR_REACH + 1) ** 2) / 2)
    return np.asarray(sliding_window_view(mirrored, len(gaussian), axis=0) @ gaussian)


def _distance(shape: GlyphShape, character: str) -> float:
    return min(
        (
            1
            - float(shape.pixels @ other.pixels)
            + 0.3 * (shape.proportion - other.proportion) ** 2
            + 0.3 * (shape.size - other.size) ** 2
            + (shape.middle - other.middle) ** 2
            for other in _known_shapes(character)
        ),
        default=1,
    )


@cache
def _known_shapes(character: str) -> list[GlyphShape]:
    if not character.isprintable() or character == "\ufffd":
        return []
    glyphs = [(font, mupdf.fz_encode_character(font, ord(character))) for font in _fonts()]
    return [shape for font, glyph in glyphs if glyph and (shape := draw_glyph(font, glyph))]


@cache
def _fonts() -> list[mupdf.FzFont]:
    fonts = [pymupdf.Font(name).this for name in (*TEXT_FONTS, "symb", "zadb")]
    # MuPDF falls back on its font of mathematics for this sign.
    return [*fonts, mupdf.fz_encode_character_with_fallback(fonts[0], ord("∓"), 0, 0)[1]]
