"""Last steps on the headings: stacked lines, contents without page numbers, and page ranges."""

from itertools import pairwise

from treeshelf.core.blocks import CELL_SEPARATOR, BlockKind
from treeshelf.formats.pdf.looks import look_of
from treeshelf.formats.pdf.manuscript import Manuscript
from treeshelf.formats.pdf.matching import key_of
from treeshelf.formats.pdf.model import Draft
from treeshelf.formats.pdf.numbering import number_of

LEAST_ENTRIES = 4
MAX_RANGE_PAGES = 10


def label_contents(manuscript: Manuscript) -> None:
    """Label the heading above a table of contents, and contents that give no page numbers."""
    last_pages = {key_of(draft.text).bare: draft.page for draft in manuscript.headings()}
    front = max(3, manuscript.page_count // 8)
    for page, drafts in manuscript.pages.items():
        if page <= front:
            _label_echoes(drafts, last_pages)
        for index, draft in enumerate(drafts):
            if draft.kind is BlockKind.CONTENTS:
                _label_heading_above(drafts[max(0, index - 2) : index])


def _label_echoes(drafts: list[Draft], last_pages: dict[str, int]) -> None:
    """A run of lines that each say what a later heading says."""
    run: list[Draft] = []
    for draft in [*drafts, None]:
        if draft and not draft.level and len(draft.text) < 200:
            key = key_of(draft.text.replace(CELL_SEPARATOR, " ").removeprefix("| "))
            if last_pages.get(key.bare, 0) > draft.page:
                run.append(draft)
                continue
        for entry in run if len(run) >= LEAST_ENTRIES else ():
            entry.kind = BlockKind.CONTENTS
        run = []


def _label_heading_above(above: list[Draft]) -> None:
    for draft in reversed(above):
        if draft.kind is BlockKind.HEADING and not draft.level and not number_of(draft.text):
            draft.kind = BlockKind.CONTENTS
        if len(draft.text) > 12:  # more than the "Page" over the column of numbers
            return


def join_stacked(manuscript: Manuscript) -> None:
    """Lines of one look with nothing between them are one heading, broken by hand."""
    typography = manuscript.typography
    for drafts in manuscript.pages.values():
        for above, below in reversed(list(pairwise(drafts))):
            if not (above.kind is below.kind is BlockKind.HEADING) or not below.printed:
                continue
            if not above.printed or number_of(above.text) or number_of(below.text):
                continue
            gap = (below.lines[0].top - above.lines[-1].bottom) / below.style.size
            if look_of(above, typography) != look_of(below, typography) or above.level:
                continue
            if below.level:
                above.kind = BlockKind.PARAGRAPH  # such as a company's name above a listed title
            elif above.column is below.column and gap < 0.9 and len(above.text + below.text) < 200:
                manuscript.absorb(above, 1)


def mend_split_words(manuscript: Manuscript) -> None:
    """A link's anchor can leave a stray space in a heading, as in "Balance Shee t"."""
    counts = manuscript.typography.word_counts
    for draft in manuscript.headings():
        words = draft.text.split(" ")
        for index in range(len(words) - 1, 0, -1):
            head, tail = words[index - 1].lower(), words[index].lower()
            is_broken = words[index].islower() or (words[index - 1] + words[index]).isupper()
            if (
                is_broken
                and head.isalpha()
                and counts[head + tail] > 2 * min(counts[head], counts[tail]) < 7
            ):
                words[index - 1 : index + 1] = [words[index - 1] + words[index]]
        draft.text = " ".join(words)


def add_page_ranges(manuscript: Manuscript) -> None:
    """Something to find one's way by, in a document with no headings."""
    count = manuscript.page_count
    if count <= 2 or manuscript.headings():
        return
    step = min(MAX_RANGE_PAGES, max(2, round(count**0.5)))
    for first in range(1, count + 1, step):
        last = min(first + step - 1, count)
        if any(manuscript.pages.get(page) for page in range(first, last + 1)):
            title = f"Pages {first}–{last}" if last > first else f"Page {first}"
            manuscript.insert_heading(title, 1, first, 0)
