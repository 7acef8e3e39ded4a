"""The title and the author, as printed on a document's first page."""

import re
from dataclasses import dataclass
from itertools import islice

from treeshelf.core.blocks import BlockKind
from treeshelf.formats.pdf.characters import LETTER, letters
from treeshelf.formats.pdf.looks import DISPLAY, main_style
from treeshelf.formats.pdf.manuscript import Manuscript
from treeshelf.formats.pdf.model import Draft, same_size
from treeshelf.formats.pdf.numbering import DIVISIONS, number_of

MAX_TITLE_CHARS = 300
FRONT_DRAFTS = 80
BYLINE = re.compile(
    r"(?:[Bb]y|BY|Authors?:) ((?:[A-ZÀ-Þ][\w.'’-]*,?(?: and| &| van| von| de)? ?){2,12}?)[ \d]*"
)


@dataclass(frozen=True, slots=True)
class Cover:
    title: str | None
    author: str | None
    drafts: list[Draft]  # of the title
    text: str  # the letters of the first pages


def read_cover(manuscript: Manuscript) -> Cover:
    drafts = _title_drafts(manuscript)
    front = list(islice(manuscript, FRONT_DRAFTS))
    bylines = (BYLINE.fullmatch(draft.text) for draft in front if draft.page <= 2)
    return Cover(
        " ".join(draft.text for draft in drafts).rstrip("∗*†‡ ") or None,
        next((found[1] for found in bylines if found), None),
        drafts,
        letters(" ".join(draft.text[:MAX_TITLE_CHARS] for draft in front)),
    )


def _title_drafts(manuscript: Manuscript) -> list[Draft]:
    """The largest text near the start, if it is larger than the body."""
    pages = [page for page in sorted(manuscript.pages) if manuscript.pages[page]][:3]
    for page in pages:
        drafts = manuscript.pages[page]
        worded = [draft for draft in drafts if _could_be_title(draft)]
        if not worded:
            continue
        first = max(worded, key=lambda draft: round(main_style(draft).size))
        size, body = main_style(first).size, manuscript.typography.body.size
        if size > DISPLAY * body or (
            first.style.bold and size > 1.05 * body and first in drafts[:4]
        ):
            return _with_further_lines(first, manuscript)
        if sum(len(draft.text) for draft in drafts) > 600:
            break
    return []


def _could_be_title(draft: Draft) -> bool:
    return (
        draft.kind in (BlockKind.PARAGRAPH, BlockKind.LIST_ITEM, BlockKind.HEADING)
        and not ((number := number_of(draft.text)) and number.scheme in DIVISIONS)
        and not draft.column.sheet.aside
        and len(draft.text) <= MAX_TITLE_CHARS
        and len(LETTER.findall(draft.text)) > 2
    )


def _with_further_lines(first: Draft, manuscript: Manuscript) -> list[Draft]:
    title = [first]
    for draft in manuscript.following(first, 3):
        size = title[-1].lines[-1].style.size
        gap = draft.lines[0].top - title[-1].lines[-1].bottom
        if not (
            same_size(size, draft.style.size) and 0 < gap < 1.2 * size and _could_be_title(draft)
        ):
            break
        title.append(draft)
    return title
