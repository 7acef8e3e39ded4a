"""A document's tree, with its edits applied, as the rows that are stored, shown and indexed."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from msgspec import Struct

from treeshelf.document.draft import DraftTree
from treeshelf.document.exclusions import list_hidden
from treeshelf.document.ids import ROOT
from treeshelf.document.long_tables import find_headers
from treeshelf.document.nodes import Node
from treeshelf.document.roles import detect_roles
from treeshelf.document.selections import TextNode
from treeshelf.document.summaries import Summariser
from treeshelf.document.tables import TableHeader
from treeshelf.document.text import WORD, count_tokens
from treeshelf.types import BlockKind, Location, Mark, Part, PassageRole

_GAP = 1_024  # between positions, so that a node can be put in without renumbering the later ones
_MAX_POSITION = 2**31 - 2


class SectionRow(Struct, frozen=True, gc=False):
    node: int
    position: int  # It rises in reading order, over sections and passages together.
    parent: int
    level: int
    title: str
    source_title: str | None
    page_num: int | None
    summary: str
    summary_by_user: bool
    keywords: list[str]
    edited: bool
    excluded: bool
    locations: tuple[Location, ...]


class PassageRow(Struct, frozen=True, gc=False):
    node: int
    position: int
    previous: int | None  # the passage right before it in its section
    section: int
    path: list[str]
    lead: str  # indexed with the text but not shown: a description, overlap, table header
    text: str
    digest: str  # a hash of all that is embedded, so that a vector can be reused
    excluded: bool
    page_num: int | None
    last_page: int | None  # It is None if its pages are out of order.
    page_label: str | None
    token_count: int
    is_note: bool
    source_text: str | None
    role: PassageRole
    locations: tuple[Location, ...]
    parts: tuple[Part, ...]
    marks: tuple[Mark, ...]
    table_header: TableHeader | None


class RowCounts(NamedTuple):
    sections: int = 0
    passages: int = 0
    edited: int = 0


class TreeRows(Struct, frozen=True):
    title: str
    sections: list[SectionRow]
    passages: list[PassageRow]

    @property
    def counts(self) -> RowCounts:
        edited = sum(section.edited for section in self.sections) + sum(
            row.is_note or row.excluded or row.source_text is not None for row in self.passages
        )
        return RowCounts(len(self.sections), len(self.passages), edited)


@dataclass(slots=True)
class _OpenSection:
    """A section whose passages are being read."""

    number: int
    path: list[str]
    excluded: bool
    description: str = ""  # what a person or a model wrote about it, indexed with its first passage
    last_text: str = ""
    last_passage: int | None = None


@dataclass(slots=True)
class _Run:
    """Nodes that are shown one after another, and their neighbours, all by index."""

    before: int | None
    indexes: list[int]
    after: int | None = None


def build_rows(draft: DraftTree) -> TreeRows:
    shown, gap = list(draft.shown_from(0)), min(_GAP, _MAX_POSITION // (len(draft.nodes) + 1))
    return _build(draft, range(len(draft.nodes)), dict(zip(shown, count(gap, gap))), {})


def rebuild_rows(
    draft: DraftTree,
    changed: Set[int],
    placed: Set[int],
    load_positions: Callable[[Sequence[int]], Mapping[int, int]],
    load_roles: Callable[[], Mapping[int, PassageRole]],
) -> TreeRows | None:
    """The rows of the `changed` nodes and of the sections above them, to fit the stored tree.

    The callables give the stored positions of some nodes, and the roles other than `body`. Returns
    None if they cannot fit, as when no positions are free for the nodes that were `placed`.
    """
    runs = _list_runs(draft, draft.nodes.indexes_of(changed))
    above = {n for run in runs for n in draft.open_sections(run.indexes[0])[1:]}
    beside = {n for run in runs for n in (run.before, run.after) if n is not None}
    others = set(map(draft.number, above | beside)).difference(changed)
    if not others <= (stored := load_positions([*changed, *others])).keys():  # A row is lost.
        return None
    if (positions := _assign_positions(draft, runs, stored, placed)) is None:
        return None
    positions = {n: stored[draft.number(n)] for n in above.difference(positions)} | positions
    hidden = list_hidden(draft)
    context = {n for run in runs for n in _list_context(draft, run.indexes[0], hidden)}
    roles = load_roles() if any(map(draft.level, positions)) else {}
    return _build(draft, sorted(context.union(positions)), positions, roles)


def _build(
    draft: DraftTree,
    indexes: Sequence[int],
    positions: Mapping[int, int],
    stored_roles: Mapping[int, PassageRole],
) -> TreeRows:
    """Read the nodes at `indexes` in order, and build the rows of those that have a position."""
    rows = TreeRows(draft.title, [], [])
    open_sections = [_OpenSection(ROOT, [draft.title], excluded=False)]
    headers = find_headers(draft, indexes)
    nodes = {index: draft.nodes[index] for index in indexes if draft.nodes.is_shown(index)}
    found = detect_roles(draft, list(nodes.values()))
    roles = {**stored_roles, **dict(zip(map(draft.number, nodes), found, strict=True))}
    summariser = _create_summariser(draft, roles)
    for index, node in nodes.items():
        position = positions.get(index)
        if node.level:
            del open_sections[node.level :]
            parent = open_sections[-1]
            excluded = parent.excluded or node.excluded
            if position is not None:
                heading = summariser.update(index)
                rows.sections.append(_section_row(heading, position, parent.number, excluded))
            # A section that opens with a subsection passes its description on.
            description = _join_lines(parent.description, _description(node))
            parent.description = ""
            path = [*parent.path, node.text]
            open_sections.append(_OpenSection(node.number, path, excluded, description))
        else:
            section, header, role = open_sections[-1], headers.get(node.number), roles[node.number]
            row = _passage_row(draft, node, position or 0, section, header, role)
            if position is not None:
                rows.passages.append(row)
    return rows


def _create_summariser(draft: DraftTree, roles: Mapping[int, PassageRole]) -> Summariser:
    nodes = draft.nodes
    left_out = draft.find_edited(lambda n: n.excluded or not n.text or (n.added and not n.level))
    left_out = sorted(left_out + nodes.indexes_of(draft.list_withheld()))
    listed = nodes.indexes_of([number for number, role in roles.items() if role != "body"])
    by_index = {index: roles[nodes.numbers[index]] for index in listed}
    return Summariser(nodes, nodes.levels, nodes.text, left_out, by_index)


def _list_context(draft: DraftTree, start: int, hidden: Set[int]) -> list[int]:
    """The nodes to read before one: all from the last searchable passage on, and those above it.

    Nothing that comes earlier is passed on beyond that passage.
    """
    earlier = draft.shown_before(start)
    first = next((n for n in earlier if draft.is_passage(n) and draft.number(n) not in hidden), 0)
    return [*draft.open_sections(first)[1:], *range(first, start)]


def _list_runs(draft: DraftTree, indexes: Iterable[int]) -> list[_Run]:
    runs: list[_Run] = []
    for index in filter(draft.nodes.is_shown, indexes):
        if not runs or runs[-1].after != index:
            runs.append(_Run(next(draft.shown_before(index), None), []))
        runs[-1].indexes.append(index)
        runs[-1].after = next(draft.shown_from(index + 1), None)
    return runs


def _assign_positions(
    draft: DraftTree, runs: Iterable[_Run], stored: Mapping[int, int], placed: Set[int]
) -> dict[int, int] | None:
    """By index. A run with a new or moved node is spread evenly between its neighbours."""
    positions: dict[int, int] = {}
    for run in runs:
        numbers = list(map(draft.number, run.indexes))
        if all(number in stored and number not in placed for number in numbers):
            positions.update(zip(run.indexes, map(stored.__getitem__, numbers), strict=True))
            continue
        low = 0 if run.before is None else stored[draft.number(run.before)]
        high = _MAX_POSITION if run.after is None else stored[draft.number(run.after)]
        if not (gap := min(_GAP, (high - low) // (len(numbers) + 1))):
            return None
        positions.update(zip(run.indexes, count(low + gap, gap)))
    return positions


def to_text_nodes(tree: TreeRows) -> list[TextNode]:
    headings = (TextNode(s.node, s.position, s.title, s.locations, True) for s in tree.sections)
    passages = (
        TextNode(p.node, p.position, p.text, p.locations, is_printed(p.is_note, p.parts[0].kind))
        for p in tree.passages
    )
    return sorted([*headings, *passages], key=lambda node: node.position)


def is_printed(is_note: bool, kind: BlockKind) -> bool:
    return not is_note and kind is not BlockKind.INVISIBLE


def _digest(path: Sequence[str], lead: str, text: str) -> str:
    return hashlib.blake2b("\0".join([*path, lead, text]).encode(), digest_size=12).hexdigest()


def _section_row(node: Node, position: int, parent: int, excluded: bool) -> SectionRow:
    changes = (node.source_text, node.added, node.rearranged, node.excluded, _description(node))
    return SectionRow(
        node=node.number,
        position=position,
        parent=parent,
        level=node.level,
        title=node.text,
        source_title=node.source_text or None,
        page_num=node.first_page,
        summary=node.own_summary or node.summary,
        summary_by_user=bool(node.own_summary) and "own_summary" not in dict(node.generated),
        keywords=list(node.own_keywords or node.keywords),
        edited=any(changes),
        excluded=excluded,
        locations=node.locations,
    )


def _passage_row(
    draft: DraftTree,
    node: Node,
    position: int,
    section: _OpenSection,
    header: TableHeader | None,
    role: PassageRole,
) -> PassageRow:
    excluded = section.excluded or node.excluded
    lead = ""
    if not excluded:
        overlap = _last_words(section.last_text, draft.edition.overlap_tokens)
        repeated = (header.caption, *header.rows) if header else ()
        lead = _join_lines(section.description, overlap, *repeated)
        section.description = ""
    section.last_text = "" if excluded else node.text
    previous, section.last_passage = section.last_passage, node.number
    page = node.first_page
    pages = {page or 1, *(at.page for at in node.locations if at.page)}
    own_label = node.locations[0].label if node.locations else None
    return PassageRow(
        node=node.number,
        position=position,
        previous=previous,
        section=section.number,
        path=section.path,
        lead=lead,
        text=node.text,
        digest=_digest(section.path, lead, node.text),
        excluded=excluded,
        page_num=page,
        last_page=max(pages) if min(pages) == (page or 1) else None,
        page_label=own_label or draft.edition.page_labels.get(page or 0),
        token_count=node.tokens or count_tokens(node.text),
        is_note=node.added,
        source_text=node.source_text,
        locations=_label_later_pages(node, draft.edition.page_labels),
        parts=node.parts,
        marks=node.marks,
        role=role,
        table_header=header,
    )


def _label_later_pages(node: Node, labels: dict[int, str]) -> tuple[Location, ...]:
    """A passage's own label is that of its first page, and a quote may be from a later one."""
    if not labels:
        return node.locations
    first_page = node.first_page
    return tuple(
        replace(at, label=labels[at.page]) if at.page in labels and at.page != first_page else at
        for at in node.locations
    )


def _description(node: Node) -> str:
    return _join_lines(node.own_summary or "", ", ".join(node.own_keywords or ()), *node.questions)


def _join_lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def _last_words(text: str, tokens: int) -> str:
    start = len(text)
    for word in reversed(list(WORD.finditer(text))) if tokens else ():
        if (tokens := tokens - count_tokens(word[0])) < 0:
            break
        start = word.start()
    return text[start:]
