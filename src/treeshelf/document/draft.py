"""The tree that edits are applied to, and the splitting, joining and correcting of its nodes."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from difflib import SequenceMatcher
from itertools import compress
from typing import Any, Self

from msgspec.structs import replace

from treeshelf.document.blocks import block_separator
from treeshelf.document.ids import ROOT
from treeshelf.document.inline import OffsetMap, clip_marks, move_marks, shift_marks
from treeshelf.document.node_list import NodeList, find_heading, subtree_end
from treeshelf.document.nodes import Node, ParsedEdition, Successor
from treeshelf.document.text import WORD
from treeshelf.types import BlockKind, Location, Part

ONE_PARAGRAPH = (Part(BlockKind.PARAGRAPH, 0),)


def earliest(*times: float) -> float:
    """The earliest of the times that are not 0, or 0 if all are."""
    return min(filter(None, times), default=0.0)


class DraftTree:
    """A working copy of an edition's nodes, which steps change in place.

    A node's number is permanent, and its index is its present position in `nodes`. The root has the
    index -1 and the level 0. An emptied passage stays in the list, but is not shown.
    """

    def __init__(self, edition: ParsedEdition) -> None:
        self.edition = edition
        self.title = edition.title
        self.nodes = NodeList(edition)
        self.successors = dict(edition.successors)
        self.time = 0.0  # of the edit that is being applied
        self.by_model = False  # whether a model made that edit
        self.has_exclusions = False

    def copy(self) -> Self:
        other = copy(self)
        other.nodes, other.successors = self.nodes.copy(), self.successors.copy()
        return other

    def find(self, number: int) -> int | None:
        """The index of a node or of its successor, or None if its text is gone."""
        index, gone = self.trace(number)
        return None if gone else index

    def trace(self, number: int) -> tuple[int, bool]:
        """Like `find`, with whether the text is gone. If so, it indexes the node before it."""
        gone = False
        while (index := -1 if number == ROOT else self.nodes.index_of(number)) is None:
            successor = self.successors.get(number, Successor(ROOT, gone=True))
            number, gone = successor.node, gone or successor.gone
        return index, gone

    def number(self, index: int) -> int:
        return self.nodes.numbers[index] if index >= 0 else ROOT

    def text(self, index: int) -> str:
        return self.nodes.text(index) if index >= 0 else self.title

    def level(self, index: int) -> int:
        return self.nodes.levels[index] if index >= 0 else 0

    def is_passage(self, index: int) -> bool:
        return index >= 0 and not self.nodes.levels[index]

    def subtree_end(self, index: int) -> int:
        """The index after a passage, or after a section with its subsections."""
        return subtree_end(self.nodes.levels, index) if index >= 0 else len(self.nodes)

    def next_heading(self, index: int) -> int:
        """The index of the first heading after a node, or the length of `nodes`."""
        return find_heading(self.nodes.levels, index + 1)

    def open_sections(self, index: int) -> list[int]:
        """The indexes of the root and the sections open just before a node, outermost first."""
        chain, end = [-1], max(index, 0)
        while (found := self.nodes.levels.rfind(len(chain), chain[-1] + 1, end)) >= 0:
            chain.append(found)
        return chain

    def shown_before(self, index: int) -> Iterator[int]:
        """The indexes of the nodes that are shown before one, the nearest first."""
        return filter(self.nodes.is_shown, range(index - 1, -1, -1))

    def shown_from(self, index: int) -> Iterator[int]:
        return filter(self.nodes.is_shown, range(index, len(self.nodes)))

    def parent(self, index: int) -> int:
        chain = self.open_sections(index)
        return chain[-1] if self.is_passage(index) else chain[self.level(index) - 1]

    def next_passage(self, index: int) -> int | None:
        """The index of the next passage that is shown in the same section."""
        following = next(self.shown_from(index + 1), -1)
        return following if self.is_passage(following) else None

    def find_edited(self, test: Callable[[Node], object]) -> list[int]:
        """The indexes of the nodes that edits have changed or added, and that pass a test."""
        return self.nodes.indexes_of([n.number for n in self.nodes.edited.values() if test(n)])

    def list_withheld(self) -> set[int]:
        """The numbers of the invisible passages that their owner has not included."""
        edited = self.nodes.edited
        unedited = set(self.edition.index.invisible).difference(edited)
        return unedited.union(node.number for node in edited.values() if node.withheld)

    def list_pages(self) -> dict[int, int]:
        """The first page, or 0, of each node that is shown and not withheld, by number."""
        index, edited = self.edition.index, self.nodes.edited.values()
        pages = dict(zip(index.numbers, index.pages, strict=True))
        pages.update((node.number, node.first_page or 0) for node in edited)
        for number in self.list_withheld().union(n.number for n in edited if not n.text):
            del pages[number]
        return pages

    def exclude(self, index: int, time: float) -> None:
        self.has_exclusions = True
        self.change(index, excluded_at=earliest(self.nodes[index].excluded_at, time))

    def change(self, index: int, **fields: Any) -> None:
        self.nodes[index] = replace(self.nodes[index], **fields)

    def shift_levels(self, start: int, end: int, levels: int) -> None:
        for n in compress(range(start, end), self.nodes.levels[start:end] if levels else ()):
            self.change(n, level=self.level(n) + levels)


def clip_locations(locations: Sequence[Location], start: int, end: int) -> list[Location]:
    """The locations that overlap a span, with offsets from its start, which may be negative."""
    return [
        _starting_at(location, max(0, location.start - start))
        for n, location in enumerate(locations)
        if location.start < end and (n + 1 == len(locations) or locations[n + 1].start > start)
    ]


def split_node(node: Node, offset: int) -> tuple[Node, Node]:
    """Split a passage in two. If it was corrected, each half keeps its part of the source text."""
    first, second = _clip(node, 0, offset), _clip(node, offset, len(node.text))
    if (source := node.source_text) is None:
        return first, second
    boundary = _source_offset(node.text, source, offset) if second.text else len(source)
    return _with_source(first, source[:boundary]), _with_source(second, source[boundary:])


def _with_source(node: Node, source: str) -> Node:
    source = source.strip()
    return replace(node, source_text=None if source == node.text else source)


def _source_offset(text: str, source: str, offset: int) -> int:
    """Map an offset in a corrected text to the source's text, without dividing a changed word."""
    ours, theirs = list(WORD.finditer(text)), list(WORD.finditer(source))
    at = sum(word.end() <= offset for word in ours)
    matcher = SequenceMatcher(None, WORD.findall(text), WORD.findall(source), autojunk=False)
    for kind, start, end, low, high in matcher.get_opcodes():
        if start <= at < end and (index := min(low + at - start, high)) < len(theirs):
            inside = max(0, offset - ours[at].start()) if kind == "equal" else 0
            return theirs[index].start() + inside
    return len(source)


def _clip(node: Node, start: int, end: int) -> Node:
    """The part of a passage between two offsets, without its outer white space."""
    text = node.text[start:end]
    is_last = end == len(node.text) and start < end
    marks = [m for m in node.marks if m.kind != "figure" or start <= m.start < end + is_last]
    start += len(text) - len(text.lstrip())
    text = text.strip()
    end = start + len(text)
    ends = [*(part.start for part in node.parts[1:]), len(node.text)]
    parts = tuple(
        dataclasses.replace(part, start=max(0, part.start - start))
        for part, part_end in zip(node.parts, ends, strict=False)
        if part.start < end and part_end > start
    )
    return replace(
        node,
        text=text,
        tokens=0,
        locations=tuple(clip_locations(node.locations, start, end)),
        parts=parts or ONE_PARAGRAPH,
        marks=clip_marks(marks, start, end, keep_figures=True),
    )


def join_nodes(first: Node, second: Node) -> Node:
    """Join two passages. The result is excluded if either was."""
    gap = block_separator(first.parts[-1].kind, second.parts[0].kind)
    shift = len(first.text) + len(gap)
    edited = first.source_text is not None or second.source_text is not None
    sources = (first.uncorrected_text, second.uncorrected_text)
    return replace(
        first,
        text=first.text + gap + second.text,
        tokens=0,
        locations=first.locations
        + tuple(_starting_at(x, x.start + shift) for x in second.locations),
        parts=first.parts
        + tuple(dataclasses.replace(p, start=p.start + shift) for p in second.parts),
        marks=(*first.marks, *shift_marks(second.marks, shift)),
        source_text=gap.join(filter(None, sources)) if edited else None,
        excluded_at=earliest(first.excluded_at, second.excluded_at),
        made_of=tuple(dict.fromkeys(first.origins + second.origins)),
        rearranged=True,
    )


def correct_node(node: Node, text: str) -> Node:
    """Give a node new text, and move its locations, parts and marks along with their words."""
    source, offsets = node.uncorrected_text, OffsetMap(node.text, text)
    locations = (_starting_at(at, at.start and offsets.start(at.start)) for at in node.locations)
    return replace(
        node,
        text=text,
        tokens=0,
        locations=tuple(locations),
        parts=_move_parts(node.parts, offsets),
        marks=move_marks(node.marks, offsets),
        source_text=None if node.added or source == text else source,
    )


def _move_parts(parts: Sequence[Part], offsets: OffsetMap) -> tuple[Part, ...]:
    """A part starts on the line that its first word is on, even if words were put before it."""
    by_line: dict[int, Part] = {}
    for part in parts:
        start = part.start and offsets.start(part.start)
        line = offsets.after.rfind("\n", 0, start) + 1
        # A part that was deleted gives way to the next. One that joined a line is no more.
        if (start == line or line not in by_line) and (line == 0 or start < len(offsets.after)):
            by_line[line] = dataclasses.replace(part, start=line)
    return tuple(by_line.values())


def _starting_at(at: Location, start: int) -> Location:
    if at.start == start:
        return at
    return Location(start, at.page, at.box, at.href, at.anchor, at.lines, at.seconds, at.label)
