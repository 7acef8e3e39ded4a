"""What each step does to a draft. A step that cannot apply raises before it changes anything."""

from collections.abc import Callable
from operator import sub
from typing import Any

from msgspec.structs import replace
from rapidfuzz import fuzz

from treeshelf.document import exclusions, steps
from treeshelf.document.draft import ONE_PARAGRAPH, DraftTree, correct_node, join_nodes, split_node
from treeshelf.document.editions import MAX_DEPTH, heading_depths
from treeshelf.document.merge import merge
from treeshelf.document.nodes import Node, Successor
from treeshelf.document.text import WORD, collapse_spaces, has_same_words
from treeshelf.errors import InvalidRequestError
from treeshelf.types import Location

_REARRANGING_STEPS = (steps.Reparent, steps.Move, steps.StartSection, steps.MergeSection)
_MIN_OPENING_CHARS = 15
_MIN_OPENING_SIMILARITY = 70  # per cent


class StepConflictError(InvalidRequestError):
    """A step cannot apply. A new step is refused, and a replayed one becomes a conflict."""


def apply_step(draft: DraftTree, step: steps.TreeStep) -> None:
    excluded = exclusions.by_node(draft) if isinstance(step, _REARRANGING_STEPS) else {}
    _HANDLERS[type(step)](draft, _require_index(draft, step.node), step)
    if excluded:
        exclusions.reapply(draft, excluded)


def _require_index(draft: DraftTree, number: int) -> int:
    if (index := draft.find(number)) is None:
        raise StepConflictError("That passage or section is gone. Read the document's tree again.")
    return index


def _require_section(draft: DraftTree, index: int) -> Node:
    if not draft.level(index):
        raise StepConflictError("This edit applies to a section. Give a section's id.")
    return draft.nodes[index]


def _require_passage(draft: DraftTree, index: int) -> Node:
    if not draft.is_passage(index) or not draft.nodes[index].text:
        raise StepConflictError("This edit applies to a passage. Give a passage's id.")
    return draft.nodes[index]


def _require_parent(draft: DraftTree, number: int) -> int:
    if draft.is_passage(index := _require_index(draft, number)):
        raise StepConflictError(
            "A passage holds nothing. Give a section or the document as the parent."
        )
    return index


def _check_depth(draft: DraftTree, index: int, shift: int) -> None:
    deepest = max(draft.nodes.levels[index : draft.subtree_end(index)])
    if deepest + shift > MAX_DEPTH:
        raise StepConflictError(f"Sections nest {MAX_DEPTH} deep at most. Choose a higher parent.")


def _set_text(draft: DraftTree, index: int, step: steps.SetText) -> None:
    if index < 0:
        draft.title = step.after
        return
    node = draft.nodes[index]
    text, applies = step.after, step.heading == bool(node.level)
    # A heading that the user added has no source that could have changed it.
    is_added = node.added and bool(node.level)
    is_known = has_same_words(node.text, step.before) or has_same_words(node.text, step.after)
    if not (is_added or is_known):
        text, is_clean = merge(step.before, step.after, node.text)
        applies = applies and is_clean and bool(text or not node.level)
    if not applies:
        raise StepConflictError("The text has changed since this edit was made. Read it again.")
    draft.nodes[index] = correct_node(node, text)
    _set_field(draft, index, "text", text)


def _set_summary(draft: DraftTree, index: int, step: steps.SetSummary) -> None:
    _require_section(draft, index)
    _set_field(draft, index, "own_summary", step.summary or None)


def _set_keywords(draft: DraftTree, index: int, step: steps.SetKeywords) -> None:
    _require_section(draft, index)
    _set_field(draft, index, "own_keywords", step.keywords or None)


def _set_questions(draft: DraftTree, index: int, step: steps.SetQuestions) -> None:
    _require_section(draft, index)
    _set_field(draft, index, "questions", step.questions)


def _set_field(draft: DraftTree, index: int, field: str, value: object) -> None:
    """Set a field, and record whether a model wrote it."""
    generated = [entry for entry in draft.nodes[index].generated if entry[0] != field]
    generated += [(field, draft.time)] if draft.by_model else []
    draft.change(index, generated=tuple(generated), **{field: value})


def _set_excluded(draft: DraftTree, index: int, step: steps.SetExcluded) -> None:
    if index < 0:
        raise StepConflictError(
            "A whole document cannot be excluded. Remove it, or exclude its sections."
        )
    if step.excluded:
        draft.exclude(index, draft.time)
    else:
        draft.change(index, excluded_at=0, included=True)


def _reparent(draft: DraftTree, index: int, step: steps.Reparent) -> None:
    node, parent = _require_section(draft, index), _require_parent(draft, step.parent)
    if parent not in draft.open_sections(index):
        raise StepConflictError(
            "That section no longer comes just before this one. Move it instead."
        )
    shift = draft.level(parent) + 1 - node.level
    _check_depth(draft, index, shift)
    draft.shift_levels(index, draft.subtree_end(index), shift)
    draft.change(index, rearranged=True)
    _normalise_levels(draft)


def _move(draft: DraftTree, index: int, step: steps.Move) -> None:
    parent, end = _require_parent(draft, step.parent), draft.subtree_end(index)
    if index <= parent < end:
        raise StepConflictError("A section cannot move into itself. Choose another parent.")
    before = None if step.before is None else draft.find(step.before)
    if before is not None and (before < 0 or draft.parent(before) != parent):
        before = None  # A later edition moved that neighbour, so only the parent counts.
    # A section's own passages come before its subsections.
    passages_end = draft.next_heading(parent)
    if draft.is_passage(index):
        target = passages_end if before is None else min(before, passages_end)
    else:
        target = draft.subtree_end(parent) if before is None else max(before, passages_end)
        shift = draft.level(parent) + 1 - draft.level(index)
        _check_depth(draft, index, shift)
        draft.shift_levels(index, end, shift)
    draft.change(index, rearranged=True)
    draft.nodes.move(index, end, target - (end - index) if target >= end else min(target, index))


def _start_section(draft: DraftTree, index: int, step: steps.StartSection) -> None:
    passage = _require_passage(draft, index)
    level = max(1, draft.level(draft.parent(index)) + step.nested)
    line = passage.text.partition("\n")[0]
    lifted = has_same_words(line, step.title)
    if step.lifted and not lifted:
        raise StepConflictError(
            "The line that became this heading has changed. Read the passage again."
        )
    heading = Node(
        step.new,
        step.title,
        level=min(level, MAX_DEPTH),
        locations=passage.locations[:1],
        added=True,
        rearranged=True,
        generated=(("text", draft.time),) if draft.by_model and not lifted else (),
    )
    excluded_at = exclusions.by_node(draft).get(passage.number, 0)
    if lifted and passage.withheld:
        raise StepConflictError("Invisible text cannot become a heading. Include it first.")
    if lifted:
        first, passage = split_node(passage, len(line))
        source = first.source_text and collapse_spaces(first.source_text)
        heading = replace(
            heading, added=passage.added, lifted=True, source_text=source, made_of=passage.origins
        )
    draft.nodes.splice(index, index + 1, [heading, passage])
    # The new section must not bring excluded text back, in its heading or in its passages.
    if excluded_at and (lifted or not passage.excluded_at):
        draft.exclude(index, excluded_at)


def _merge_section(draft: DraftTree, index: int, _step: steps.MergeSection) -> None:
    heading = _require_section(draft, index)
    previous = draft.open_sections(index)[-1]
    draft.shift_levels(index + 1, draft.subtree_end(index), draft.level(previous) - heading.level)
    text = "" if heading.added and not heading.lifted else heading.text
    draft.change(index, text=text, level=0, parts=ONE_PARAGRAPH, rearranged=True, generated=())
    _normalise_levels(draft)


def _normalise_levels(draft: DraftTree) -> None:
    """Keep each heading one level below its parent, and within the depth limit."""
    depths = draft.nodes.levels.replace(b"\0", b"")
    if not depths or (max(map(sub, depths, b"\0" + depths)) == 1 and max(depths) <= MAX_DEPTH):
        return
    levels = {index: level for index, level in enumerate(draft.nodes.levels) if level}
    for index, depth in heading_depths(levels):
        if depth != levels[index]:
            draft.change(index, level=depth)


def _split_passage(draft: DraftTree, index: int, step: steps.SplitPassage) -> None:
    passage = _require_passage(draft, index)
    flat = passage.text.replace("\n", " ")
    opening = step.opening.replace("\n", " ")
    offsets = [n for n in range(1, len(flat)) if flat.startswith(opening, n) and flat[:n].strip()]
    if not offsets and len(opening) >= _MIN_OPENING_CHARS:  # The source changed those words.
        similar = fuzz.partial_ratio_alignment(opening, flat, score_cutoff=_MIN_OPENING_SIMILARITY)
        starts = [word.start() for word in WORD.finditer(flat)][1:]
        if similar and starts:
            offsets = [min(starts, key=lambda start: abs(start - similar.dest_start))]
    if not offsets or not opening.strip():
        raise StepConflictError(
            "There is no text on one side of that place. Split within the passage."
        )
    offset = min(offsets, key=lambda each: abs(each - step.offset))
    first, second = (replace(half, rearranged=True) for half in split_node(passage, offset))
    second = replace(second, number=step.new, made_of=passage.origins)
    draft.nodes.splice(index, index + 1, [first, second])


def _join_passages(draft: DraftTree, index: int, step: steps.JoinPassages) -> None:
    first, following = _require_passage(draft, index), _require_index(draft, step.following)
    if following != draft.next_passage(index):
        raise StepConflictError(
            "Only neighbours in one section can be joined. Move one of them first."
        )
    second = draft.nodes[following]
    if first.added != second.added:
        raise StepConflictError(
            "A note cannot be joined with the source's text. Edit the text instead."
        )
    if first.invisible or second.invisible:
        raise StepConflictError("Invisible text stays a passage of its own. Edit the text instead.")
    draft.nodes[index] = join_nodes(first, second)
    draft.successors[second.number] = Successor(first.number, gone=False)
    draft.nodes.splice(following, following + 1)


def _add_note(draft: DraftTree, index: int, step: steps.AddNote) -> None:
    page = step.page or (draft.nodes[index].first_page if index >= 0 else None)
    locations = (Location(page=page),) if page else ()
    note = Node(step.new, step.text, locations=locations, parts=ONE_PARAGRAPH, added=True)
    draft.nodes.splice(index + 1, index + 1, [note])


_HANDLERS: dict[type, Callable[[DraftTree, int, Any], None]] = {
    steps.SetText: _set_text,
    steps.SetSummary: _set_summary,
    steps.SetKeywords: _set_keywords,
    steps.SetQuestions: _set_questions,
    steps.SetExcluded: _set_excluded,
    steps.Reparent: _reparent,
    steps.Move: _move,
    steps.StartSection: _start_section,
    steps.MergeSection: _merge_section,
    steps.SplitPassage: _split_passage,
    steps.JoinPassages: _join_passages,
    steps.AddNote: _add_note,
}
