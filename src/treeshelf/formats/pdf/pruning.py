"""Drops what is printed like a heading but opens no section: covers, bylines and stock labels."""

import re
from collections import Counter, defaultdict
from statistics import median

from treeshelf.core.blocks import BlockKind
from treeshelf.formats.pdf.candidates import Candidate
from treeshelf.formats.pdf.characters import letters
from treeshelf.formats.pdf.cover import Cover
from treeshelf.formats.pdf.looks import LARGER, Look, look_of
from treeshelf.formats.pdf.manuscript import Manuscript
from treeshelf.formats.pdf.model import Draft

STOCK_REPEATS = 5
COUNTED_LABEL = re.compile(r"([^\W\d]+(?: [^\W\d]+){0,2}) \d+(?:\.\d+)*(?:[.:]?$| \()")
LEAST_SECTION_CHARS = 450
PROSE_CHARS = 150


def prune(candidates: list[Candidate], manuscript: Manuscript, cover: Cover) -> list[Candidate]:
    known = {look_of(d, manuscript.typography) for d in manuscript.headings() if d.printed}
    candidates = _without_front(candidates, known, manuscript, cover)
    candidates = _without_stock_labels(candidates, known, manuscript)
    candidates = _without_list_items(candidates, manuscript)
    return _without_fine_grain(candidates, manuscript) if known else candidates


def _without_front(
    candidates: list[Candidate], known: set[Look], manuscript: Manuscript, cover: Cover
) -> list[Candidate]:
    """The title, and what stands around it in looks that the text never uses."""
    title = letters(cover.title or "")
    rest = [c for c in candidates if c.draft not in cover.drafts and letters(c.draft.text) != title]
    if not rest and not known:
        return candidates
    start = _first_prose(manuscript)
    places = {c: manuscript.position(c.draft) for c in rest if c.draft.page <= start[0] + 1}
    used = known | {c.look for c in rest if c not in places or places[c] > start}

    def is_kept(candidate: Candidate) -> bool:
        draft, place = candidate.draft, places.get(candidate)
        if draft in cover.drafts or letters(draft.text) == title:
            return (
                candidate.look in used
                and len(cover.drafts) == 1
                and place is None
                and draft.page >= start[0]
            )
        if place is None or place > start:
            return True
        leads_prose = place == (start[0], start[1] - 1) and len(draft.text.split()) <= 4
        return leads_prose or (candidate.look in used and place[0] == start[0])

    return [candidate for candidate in candidates if is_kept(candidate)]


def _first_prose(manuscript: Manuscript) -> tuple[int, int]:
    """Where the cover and the bylines end."""
    for draft in manuscript:
        if draft.page > 4:
            break
        is_sentence = draft.text.rstrip('0123456789 ”")')[-1:] in ".。:?!" and len(draft.text) > 30
        is_prose = is_sentence or (len(draft.text) > 2 * PROSE_CHARS and len(draft.lines) > 3)
        if is_prose and (
            manuscript.page_count <= 2
            or len(draft.text) > PROSE_CHARS
            or draft.page > 2
            or _is_full(draft, manuscript)
        ):
            return manuscript.position(draft)
        if draft.kind is BlockKind.CONTENTS or (
            draft.kind is BlockKind.TABLE_ROW and manuscript.page_count <= 2
        ):
            return manuscript.position(draft)
    return (2, -1) if manuscript.page_count > 2 else (1, -1)


def _is_full(draft: Draft, manuscript: Manuscript) -> bool:
    is_body = draft.style == manuscript.typography.body
    return is_body and draft.lines[0].left < draft.column.left + draft.style.size


def _without_stock_labels(
    candidates: list[Candidate], known: set[Look], manuscript: Manuscript
) -> list[Candidate]:
    """ "Note", "Returns" and "Definition 12" come back again and again, at the size of the text."""
    names = {c: _stock_name(c) for c in candidates}
    repeats = Counter(names.values())
    stock = {
        c
        for c in candidates
        if repeats[names[c]] >= STOCK_REPEATS
        and c.look.size < LARGER * manuscript.typography.body.size
    }
    totals, stocked = Counter(c.look for c in candidates), Counter(c.look for c in stock)
    return [
        c
        for c in candidates
        if c not in stock
        and (c.number or c.look in known or stocked[c.look] < 0.6 * totals[c.look])
    ]


def _stock_name(candidate: Candidate) -> str:
    counted = None if candidate.number else COUNTED_LABEL.match(candidate.draft.text)
    return counted[1] if counted else candidate.draft.text


def _without_list_items(candidates: list[Candidate], manuscript: Manuscript) -> list[Candidate]:
    """Where sections are numbered "2.1" or listed, a small "1." or "(a)" only counts items."""
    deep = sum(bool(c.number and len(c.number.parts) > 1) for c in candidates)
    listed = sum(bool(draft.level) for draft in manuscript.headings())
    if listed < 5 and deep < 5:
        return candidates
    seen = Counter((c.look, c.number.parts) for c in candidates if c.number)
    restarting = {look for (look, _), count in seen.items() if count > 1}
    size = LARGER * manuscript.typography.body.size
    return [
        c
        for c in candidates
        if c.draft.kind is not BlockKind.LIST_ITEM
        or c.look.size > size
        or (listed < 5 and c.look not in restarting)
    ]


def _without_fine_grain(candidates: list[Candidate], manuscript: Manuscript) -> list[Candidate]:
    """Below the levels that the author lists, a look that heads only a line or two is a label."""
    by_draft = {candidate.draft: candidate for candidate in candidates}
    lengths: defaultdict[Look, list[int]] = defaultdict(list)
    current: list[int] | None = None
    for draft in manuscript:
        if draft in by_draft:
            current = lengths[by_draft[draft].look]
            current.append(0)
        elif draft.kind is BlockKind.HEADING:
            current = None
        elif current:
            current[-1] += len(draft.text)
    many = max(20, 0.4 * manuscript.page_count)
    fine = {
        look
        for look, chars in lengths.items()
        if len(chars) > many and median(chars) < LEAST_SECTION_CHARS
    }
    return [candidate for candidate in candidates if candidate.look not in fine]
