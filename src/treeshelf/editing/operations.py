"""The edits that people ask for. Each operation checks a request, and turns it into steps."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from rapidfuzz import fuzz

from treeshelf.config import Limits
from treeshelf.document import steps
from treeshelf.document.ids import ROOT, node_id
from treeshelf.document.long_tables import find_rows_around
from treeshelf.document.nodes import Node
from treeshelf.document.replay import Replay
from treeshelf.document.step_handlers import apply_step
from treeshelf.document.steps import Dismiss, Step
from treeshelf.document.tables import Line, build_cells, find_table, replace_cell
from treeshelf.document.text import collapse_spaces, has_same_words, shorten, to_storable
from treeshelf.errors import InvalidRequestError, LimitError, NotFoundError, StaleRevisionError
from treeshelf.types import Cell

Outcome = tuple[int, str]
"""What an operation returns: the node to report to the caller, and a label for the history."""

_MAX_TITLE_CHARS = 1_000
_OPENING_CHARS = 40
_MIN_SIMILARITY = 50  # per cent
_BLANK_LINES = re.compile(r"\n(?:[ \t]*\n)+")


class EditBuilder:
    """Collects the steps of one edit, and applies each to the draft as it is added."""

    def __init__(self, doc_id: str, replayed: Replay, next_node: int, limits: Limits) -> None:
        self.doc_id = doc_id
        self.draft = replayed.draft
        self.conflicts = replayed.conflicts
        self.live_times = replayed.live_times
        self.next_node = next_node
        self.steps: list[Step] = []
        self._limits = limits

    def add_step(self, step: Step) -> None:
        if not isinstance(step, Dismiss):
            apply_step(self.draft, step)
        self.steps.append(step)

    def new_node(self) -> int:
        """Allocate a node number."""
        self.next_node += 1
        return self.next_node - 1

    def index_of(self, node: int) -> int:
        """The index of a node that the caller named.

        The id of a replaced node is refused, because the caller has not seen the new text.
        """
        index, name = self.draft.find(node), node_id(self.doc_id, node)
        if index is None or (index >= 0 and not self.draft.nodes[index].text):
            raise NotFoundError(f"No passage or section has the id {name!r}. Read the tree again.")
        if (current := self.draft.number(index)) != node:
            raise StaleRevisionError(
                f"{name} has changed and is now {node_id(self.doc_id, current)}. "
                "Read that, then repeat the edit."
            )
        return index

    def quote(self, index: int) -> str:
        """The start of a node's text in quotation marks, for labels and messages."""
        return f"“{shorten(self.draft.text(index), 48)}”"

    def clean_text(self, text: str) -> str:
        if len(text) > self._limits.edit_chars:
            raise LimitError(
                f"An edit may hold {self._limits.edit_chars:,} characters. "
                "Add longer text as a document."
            )
        lines = to_storable(text).replace("\r\n", "\n").replace("\r", "\n")
        return lines.rstrip().lstrip("\n")

    def clean_title(self, text: str) -> str:
        title = collapse_spaces(self.clean_text(text))
        if not 0 < len(title) <= _MAX_TITLE_CHARS:
            raise InvalidRequestError(f"Give a title of 1 to {_MAX_TITLE_CHARS:,} characters.")
        return title


def set_fields(
    builder: EditBuilder,
    node: int,
    *,
    title: str | None = None,
    text: str | None = None,
    summary: str | None = None,
    keywords: Sequence[str] | None = None,
    excluded: bool | None = None,
) -> Outcome:
    index = builder.index_of(node)
    name, verbs = builder.quote(index), []
    if all(value is None for value in (title, text, summary, keywords, excluded)):
        raise InvalidRequestError("Say what to change: title, text, summary, keywords or excluded.")
    if title is not None:
        verbs.append(_rename(builder, index, builder.clean_title(title)))
    if text is not None:
        verbs.append(_correct(builder, index, builder.clean_text(text)))
    if summary is not None:
        builder.add_step(steps.SetSummary(node, builder.clean_text(summary).strip()))
        verbs.append("summarised")
    if keywords is not None:
        listed = keywords.split(",") if isinstance(keywords, str) else keywords
        words = (collapse_spaces(builder.clean_text(word)) for word in listed)
        builder.add_step(steps.SetKeywords(node, tuple(dict.fromkeys(filter(None, words)))))
        verbs.append("set the keywords of")
    if excluded is not None and (index < 0 or excluded != builder.draft.nodes[index].excluded):
        builder.add_step(steps.SetExcluded(node, excluded))
        verbs.append("excluded" if excluded else "included")
    done = [verb for verb in verbs if verb]
    return node, f"{done[0].capitalize() if len(done) == 1 else 'Edited'} {name}"


def _rename(builder: EditBuilder, index: int, title: str) -> str:
    draft = builder.draft
    if draft.is_passage(index):
        raise InvalidRequestError("A passage has no title. Set its text, or start a section at it.")
    if title == (before := draft.text(index)):
        return ""
    builder.add_step(steps.SetText(draft.number(index), before, title, heading=True))
    return "renamed"


def _correct(builder: EditBuilder, index: int, text: str) -> str:
    if not builder.draft.is_passage(index):
        raise InvalidRequestError("Only a passage has text. Set the title, or add a note.")
    passage = builder.draft.nodes[index]
    if text == passage.text:
        return ""
    builder.add_step(steps.correction(passage, text))
    return "corrected" if text else "deleted"


def promote(builder: EditBuilder, node: int) -> Outcome:
    index = _section_index(builder, node)
    if (parent := builder.draft.parent(index)) < 0:
        raise InvalidRequestError(f"{builder.quote(index)} is already at the top level.")
    builder.add_step(steps.Reparent(node, builder.draft.number(builder.draft.parent(parent))))
    return node, f"Promoted {builder.quote(index)}"


def demote(builder: EditBuilder, node: int) -> Outcome:
    index = _section_index(builder, node)
    chain, level = builder.draft.open_sections(index), builder.draft.level(index)
    if len(chain) <= level:
        raise InvalidRequestError(
            f"No section at its level comes before {builder.quote(index)}. Move it instead."
        )
    builder.add_step(steps.Reparent(node, builder.draft.number(chain[level])))
    return node, f"Demoted {builder.quote(index)}"


def move(builder: EditBuilder, node: int, parent: int | None, before: int | None) -> Outcome:
    if node == ROOT:
        raise InvalidRequestError("To move a document, give it a new library path.")
    name = builder.quote(builder.index_of(node))
    if before is not None:
        actual_parent = builder.draft.number(builder.draft.parent(builder.index_of(before)))
        if before == ROOT or parent not in (None, actual_parent):
            raise InvalidRequestError(
                "`before` must be a child of the parent. Give one of the two."
            )
        parent = actual_parent
    if parent is None:
        raise InvalidRequestError("Say where to: give a parent, or a node to go before.")
    target = builder.quote(builder.index_of(parent))
    builder.add_step(steps.Move(node, parent, before))
    return node, f"Moved {name} in {target}"


def start_section(builder: EditBuilder, node: int, title: str | None, *, nested: bool) -> Outcome:
    index = _passage_index(builder, node)
    line = builder.draft.text(index).partition("\n")[0]
    heading, new = builder.clean_title(title or line), builder.new_node()
    lifted = has_same_words(line, heading)
    builder.add_step(steps.StartSection(node, new, heading, nested, lifted))
    return new, f"Started the section {builder.quote(index)}"


def merge_section(builder: EditBuilder, node: int) -> Outcome:
    index = _section_index(builder, node)
    name, previous = builder.quote(index), builder.draft.open_sections(index)[-1]
    builder.add_step(steps.MergeSection(node))
    return builder.draft.number(previous), f"Merged {name} into {builder.quote(previous)}"


def split_passage(builder: EditBuilder, node: int, at: int | str) -> Outcome:
    index = _passage_index(builder, node)
    text, name = builder.draft.text(index), builder.quote(index)
    offset = text.find(at, 1) if isinstance(at, str) else at
    if not 0 < offset < len(text) or not text[:offset].strip():
        raise InvalidRequestError(
            f"{at!r} is not within the passage. Give an offset from 1 to {len(text) - 1}, "
            "or the words that the second half starts with."
        )
    offset = len(text) - len(text[offset:].lstrip())
    opening = text[offset : offset + _OPENING_CHARS]
    builder.add_step(steps.SplitPassage(node, new := builder.new_node(), offset, opening))
    return new, f"Split {name}"


def join_passages(builder: EditBuilder, node: int) -> Outcome:
    index = _passage_index(builder, node)
    if (following := builder.draft.next_passage(index)) is None:
        raise InvalidRequestError("No passage follows in this section. Merge the sections first.")
    builder.add_step(steps.JoinPassages(node, builder.draft.number(following)))
    return node, f"Joined {builder.quote(index)} with the next passage"


def add_note(builder: EditBuilder, node: int, text: str) -> Outcome:
    name = builder.quote(builder.index_of(node))
    if not (note := builder.clean_text(text).strip()):
        raise InvalidRequestError("The note is empty. Give it some text.")
    builder.add_step(steps.AddNote(node, new := builder.new_node(), note))
    return new, f"Added a note to {name}"


def set_cell(builder: EditBuilder, table_id: str, row: int, column: int, text: str) -> Outcome:
    """Change one cell, by correcting each passage that shows it."""
    first, rows = find_rows_around(builder.draft, table_id, row)
    if not (cell := _find_cell(rows, row - first, column)):  # Other rows may have more columns.
        rows = find_table(table_id, builder.draft.nodes).rows
        cell = _find_cell(rows, row, column)
    if not cell:
        raise InvalidRequestError(
            f"The table has no cell in row {row} and column {column}. Both count from 0."
        )
    texts = {line.node.number: line.node.text for line in rows}
    changes = replace_cell(rows, cell, collapse_spaces(builder.clean_text(text)))
    for line, new in reversed(list(changes)):  # Later rows go first, so that offsets stay true.
        old = texts[line.node.number]
        texts[line.node.number] = old[: line.start] + new + old[line.end :]
    for node, corrected in texts.items():
        _correct(builder, builder.index_of(node), corrected)
    return rows[cell.row].node.number, f"Corrected the cell “{shorten(cell.text, 48)}”"


def _find_cell(rows: Sequence[Line], row: int, column: int) -> Cell | None:
    for cell in build_cells(rows):
        if 0 <= row - cell.row < cell.row_span and 0 <= column - cell.column < cell.column_span:
            return cell
    return None


def _section_index(builder: EditBuilder, node: int) -> int:
    if not builder.draft.level(index := builder.index_of(node)):
        raise InvalidRequestError(f"{builder.quote(index)} is not a section. Give a section's id.")
    return index


def _passage_index(builder: EditBuilder, node: int) -> int:
    if not builder.draft.is_passage(index := builder.index_of(node)):
        raise InvalidRequestError(f"{builder.quote(index)} is not a passage. Give a passage's id.")
    return index


def correct_page(builder: EditBuilder, page: int, text: str) -> Outcome:
    """Replace a page's text, by correcting the headings and passages on it.

    Text that has no passage to go into, as on a blank page, becomes a note.
    """
    nodes, pages = builder.draft.nodes, builder.draft.list_pages()
    shown = list(filter(pages.__contains__, nodes.numbers))
    has_pages = any(pages.values())
    on_page = [nodes.get(number) for number in shown if not has_pages or pages[number] == page]
    anchor = next((number for number in reversed(shown) if 0 < pages[number] < page), ROOT)
    assigned, unassigned = _assign_paragraphs(on_page, _paragraphs(builder.clean_text(text)))
    for node in (None, *on_page):
        if node is not None:
            anchor = node.number
            _set_paragraphs(builder, node, assigned[node.number])
        if extra := unassigned.get(node.number if node else None):
            builder.add_step(steps.AddNote(anchor, builder.new_node(), "\n\n".join(extra), page))
    return ROOT, f"Corrected page {page}"


def _set_paragraphs(builder: EditBuilder, node: Node, paragraphs: list[str]) -> None:
    if paragraphs == _paragraphs(node.text):
        return
    if node.level and paragraphs:
        builder.add_step(steps.correction(node, builder.clean_title(paragraphs[0])))
        return
    if node.level:  # A deleted heading first becomes a passage, which is then emptied.
        builder.add_step(steps.MergeSection(node.number))
    builder.add_step(steps.SetText(node.number, node.text, "\n\n".join(paragraphs)))


def _paragraphs(text: str) -> list[str]:
    return [paragraph.rstrip() for paragraph in _BLANK_LINES.split(text) if paragraph.strip()]


def _assign_paragraphs(
    nodes: Sequence[Node], new: Sequence[str]
) -> tuple[dict[int, list[str]], dict[int | None, list[str]]]:
    """Give each new paragraph to the node that held its old version, or to a passage beside it.

    Returns the paragraphs of each node, and the remaining ones by the node that they follow.
    """
    old = [(index, part) for index, node in enumerate(nodes) for part in _paragraphs(node.text)]
    assigned: dict[int, list[str]] = {node.number: [] for node in nodes}
    unassigned: dict[int | None, list[str]] = {}
    index = -1
    origins = _match_paragraphs([part for _, part in old], new)
    for paragraph, origin in zip(new, origins, strict=True):
        if origin is not None:
            index = old[origin][0]
            assigned[nodes[index].number].append(paragraph)
        elif beside := [node for node in nodes[max(0, index) : index + 2] if not node.level]:
            assigned[beside[0].number].append(paragraph)
        else:
            unassigned.setdefault(nodes[index].number if index >= 0 else None, []).append(paragraph)
    return assigned, unassigned


def _match_paragraphs(old: Sequence[str], new: Sequence[str]) -> Iterator[int | None]:
    """For each new paragraph, yield the index of its old version, or None. The order is kept."""
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    for kind, low, high, start, end in matcher.get_opcodes():
        if kind == "equal":
            yield from range(low, high)
        else:
            yield from _match_changed(old, range(low, high), new[start:end])


def _match_changed(old: Sequence[str], among: range, new: Sequence[str]) -> list[int | None]:
    """Match the most similar pair, and then the paragraphs before it and after it.

    If no pair is similar, the paragraphs are matched in order, provided that their numbers agree.
    """
    pairs = ((fuzz.ratio(old[n], text), n, at) for n in among for at, text in enumerate(new))
    similarity, origin, at = max(pairs, default=(0, 0, 0))
    if similarity < _MIN_SIMILARITY:
        return list(among) if len(among) == len(new) else [None] * len(new)
    before = _match_changed(old, range(among.start, origin), new[:at])
    return [*before, origin, *_match_changed(old, range(origin + 1, among.stop), new[at + 1 :])]
