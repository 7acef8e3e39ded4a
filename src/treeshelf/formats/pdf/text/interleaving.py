"""Mends lines that were drawn with holes, into which the missing letters were drawn later.

Flattening a page for print can cut its text up like that.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from operator import attrgetter

from treeshelf.formats.pdf.characters import RIGHT_TO_LEFT, mend
from treeshelf.formats.pdf.model import Line
from treeshelf.formats.pdf.text.rows import LOOSE_GAP, WORD_GAP
from treeshelf.formats.pdf.text.spelling import Glyph

KERNING = 0.15  # ems by which neighbouring letters may overlap
SAME_BASELINE = 0.3  # points
MAX_PIECES = 40  # on one baseline


def interleave(lines: list[Line], glyphs_of: Callable[[Line], list[Glyph]]) -> list[Line]:
    """The lines, with each piece that fits into another's holes put there."""
    gone: set[Line] = set()
    for pieces in filter(_is_tangled, _touching(lines)):
        host = max(pieces, key=lambda line: len(line.text))
        glyphs = [glyph for line in pieces for glyph in glyphs_of(line) if glyph.text.strip()]
        if text := _spelled(sorted(glyphs, key=attrgetter("left")), host.style.size):
            host.text, host.lead = text, 0
            host.left, host.right = pieces[0].left, max(line.right for line in pieces)
            gone.update(line for line in pieces if line is not host)
    return [line for line in lines if line not in gone] if gone else lines


def _touching(lines: list[Line]) -> Iterator[list[Line]]:
    """Runs of pieces of one size on one baseline, no more than a space apart."""
    by_baseline: defaultdict[tuple[float, float], list[Line]] = defaultdict(list)
    baseline = float("-inf")
    for line in sorted(lines, key=attrgetter("bottom")):
        if line.bottom > baseline + SAME_BASELINE:
            baseline = line.bottom
        by_baseline[baseline, line.style.size].append(line)
    for (_, size), row in by_baseline.items():
        if not 1 < len(row) <= MAX_PIECES:
            continue
        runs: list[list[Line]] = []
        right = float("-inf")
        for line in sorted(row, key=attrgetter("left")):
            if line.left > right + LOOSE_GAP * size:
                runs.append([])
            runs[-1].append(line)
            right = max(right, line.right)
        yield from (run for run in runs if len(run) > 1)


def _is_tangled(run: list[Line]) -> bool:
    """Whether a piece lies within another, or between two that were drawn one after the other."""
    reach = 0.5 * run[0].style.size
    return any(after.left < before.right - reach for before, after in pairwise(run)) or any(
        after.order == before.order + 1 for before, after in zip(run, run[2:], strict=False)
    )


def _spelled(glyphs: list[Glyph], size: float) -> str:
    """Empty if letters are printed over one another, as a value is over a form's blank."""
    gaps = [(after.left - before.right) / size for before, after in pairwise(glyphs)]
    if not gaps or min(gaps) < -KERNING:
        return ""
    text = glyphs[0].text + "".join(
        " " * (gap > WORD_GAP) + glyph.text for gap, glyph in zip(gaps, glyphs[1:], strict=True)
    )
    return "" if RIGHT_TO_LEFT.search(text) else mend(text)
