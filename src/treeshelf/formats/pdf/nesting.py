"""Decides which heading lies under which.

Levels that the bookmarks, tags or contents give come first, then numbering, then looks. A heading
that is known only by its look never parts a section from the subsections that are sure to be its.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from treeshelf.formats.pdf.looks import Look, look_of
from treeshelf.formats.pdf.model import Draft
from treeshelf.formats.pdf.numbering import DIVISIONS, Number, number_of
from treeshelf.formats.pdf.typography import Typography


@dataclass(slots=True, eq=False)
class Heading:
    draft: Draft
    look: Look
    number: Number | None
    given: int  # its level by the bookmarks, tags or contents; 0 for none
    usual: int = 0  # the level that headings with its look have, where they have one

    @property
    def depth(self) -> int:
        """Of a number such as "2.3" or "Chapter 2"; 0 for any other."""
        return len(self.number.parts) if self.number and self.number.scheme in DIVISIONS else 0


def nest(drafts: Sequence[Draft], typography: Typography) -> None:
    """Set every heading's `level` to its depth in the tree."""
    headings = [Heading(d, look_of(d, typography), number_of(d.text), d.level) for d in drafts]
    _learn_levels(headings)
    trail: list[Heading] = []
    for heading, upcoming in zip(headings, _next_sure(headings), strict=True):
        keep = 0 if _is_sure(heading, upcoming) else _held(trail, upcoming)
        del trail[max(keep, _ancestors(trail, heading)) :]
        trail.append(heading)
        heading.draft.level = len(trail)


def _learn_levels(headings: list[Heading]) -> None:
    by_given = any(heading.given for heading in headings)
    seen: defaultdict[tuple[object, ...], Counter[int]] = defaultdict(Counter)
    for heading in headings:
        level = heading.given if by_given else heading.depth
        if level and heading.draft.printed:
            seen[heading.look][level] += 1
            seen[_rough(heading.look)][level] += 1
    for heading in headings:
        levels = seen.get(heading.look) or (
            seen.get(_rough(heading.look)) if heading.look.size > 12.5 else None
        )
        heading.usual = heading.given or (
            max(levels, key=lambda n: (levels[n], n)) if levels else 0
        )


def _rough(look: Look) -> tuple[object, ...]:
    return look.size, look.bold, look.italic


def _next_sure(headings: list[Heading]) -> list[Heading | None]:
    """For each heading, the next one whose place is given or follows from its number."""
    nexts: list[Heading | None] = []
    upcoming = None
    for heading in reversed(headings):
        nexts.append(upcoming)
        if (
            heading.given
            or (heading.depth and not (upcoming and upcoming.given))
            or heading.depth > 1
        ):
            upcoming = heading
    return nexts[::-1]


def _is_sure(heading: Heading, upcoming: Heading | None) -> bool:
    return bool(heading.given) or (upcoming is not None and _extends(upcoming, heading))


def _extends(heading: Heading, above: Heading) -> bool:
    """Whether its number starts with that of `above`."""
    if not (heading.number and above.number and 0 < above.depth < heading.depth):
        return False
    is_prefix = heading.number.parts[: above.depth] == above.number.parts
    return is_prefix and above.look.size > 0.85 * heading.look.size


def _held(trail: list[Heading], upcoming: Heading | None) -> int:
    """How much of the trail must stay open for the next sure heading."""
    for index in range(len(trail) - 1, -1, -1) if upcoming else ():
        above = trail[index]
        if upcoming and (0 < above.given < upcoming.given or _extends(upcoming, above)):
            return index + 1
    return 0


def _ancestors(trail: list[Heading], heading: Heading) -> int:
    """How many headings of the trail lie above `heading`."""
    for index in range(len(trail) - 1, -1, -1):
        above = trail[index]
        if 0 < above.given < heading.given or (not heading.given and _extends(heading, above)):
            return index + 1
    for index, above in enumerate(trail):
        if not _contains(above, heading):
            return index
    return len(trail)


def _contains(above: Heading, heading: Heading) -> bool:
    if above.given and heading.given:
        return above.given < heading.given
    one, other = above.look, heading.look
    scheme_above, scheme = (h.number.scheme if h.number else None for h in (above, heading))
    if not above.draft.printed:
        return above.given > 0 and not heading.given and not 0 < heading.usual <= above.given
    if not heading.draft.printed or (scheme == "part" and other.size >= one.size):
        return False
    if scheme_above == "part" and not above.given and heading.number:
        return True
    if above.depth and heading.depth and (heading.depth > 1 or one.size <= other.size):
        if above.depth != heading.depth or heading.depth > 1:
            return above.depth < heading.depth
    if above.usual and heading.usual and (above.usual != heading.usual or one.size == other.size):
        return above.usual < heading.usual or (
            above.usual == heading.usual and _counts_within(above, heading)
        )
    if heading.given:
        return False
    if abs(one.size - other.size) > 0.5:
        return one.size > other.size
    if above.usual or heading.usual:
        return bool(above.usual) and (one.weight >= other.weight - 3 or bool(above.given))
    if one.weight != other.weight:
        return one.weight > other.weight
    return _counts_within(above, heading)


def _counts_within(above: Heading, heading: Heading) -> bool:
    """Under one look, "A." after "II." is a level down, and so is no number after "2.1"."""
    if not above.number or heading.given:
        return False
    if not heading.number:
        return (
            above.depth > 1
            or not above.number.scheme.isalpha()
            or above.number.scheme in ("item", "note")
        )
    schemes = (above.number.scheme, heading.number.scheme)
    return (
        schemes[0] != schemes[1]
        and not set(schemes) <= {"decimal", "chapter", "appendix"}
        and (_scheme_rank(schemes[0]) < _scheme_rank(schemes[1]))
    )


def _scheme_rank(scheme: str) -> int:
    order = (
        "part",
        "chapter",
        "appendix",
        "title",
        "article",
        "item",
        "I.",
        "、",
        "section",
        "note",
        "A.",
        "decimal",
    )
    return order.index(scheme) if scheme in order else len(order) + scheme.startswith("(")
