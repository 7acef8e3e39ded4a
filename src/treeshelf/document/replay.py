"""Replaying a document's edits over its edition.

The edition may be newer than the edits. A step that no longer applies is skipped and reported as a
conflict, which stays open until the user settles it or a later step resolves it.
"""

import time
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass

from msgspec.structs import replace

from treeshelf.document import exclusions, steps
from treeshelf.document.draft import DraftTree
from treeshelf.document.merge import merge
from treeshelf.document.nodes import Node, ParsedEdition, Successor
from treeshelf.document.step_handlers import StepConflictError, apply_step
from treeshelf.document.steps import Edit, TreeStep
from treeshelf.document.text import has_same_words
from treeshelf.types import ConflictKind

StepKey = tuple[int, int]  # an edit's number, and a step's index within it

_CONFLICT_KINDS: dict[type, ConflictKind] = {
    steps.SetSummary: "summary",
    steps.SetKeywords: "keywords",
    steps.SetExcluded: "exclusion",
    steps.AddNote: "note",
    steps.StartSection: "title",
}


@dataclass(frozen=True, slots=True)
class StepConflict:
    """The steps that failed on one aspect of one node, such as its text or its summary.

    The first step has the text that the user started from, and the last has what they want.
    """

    kind: ConflictKind
    subject: int  # the number of the node that the steps change or add
    keys: tuple[StepKey, ...]
    first: TreeStep
    last: TreeStep
    label: str
    target: Node | None  # the node as the last step found it; None if it is gone

    @property
    def base(self) -> str | None:
        """The text that the user started from, if the steps are corrections."""
        return self.first.before if isinstance(self.first, steps.SetText) else None


@dataclass(frozen=True, slots=True)
class Replay:
    draft: DraftTree
    conflicts: list[StepConflict]
    live_times: frozenset[float]  # of the edits that are not undone


class Replayer:
    """Replays edits once, and then gives the tree both without and with one edit more."""

    def __init__(self, edition: ParsedEdition, edits: Sequence[Edit]) -> None:
        self._edition, self._edits = edition, edits
        self._draft, self._carried = DraftTree(edition), edition.carried
        self._conflicts: dict[object, StepConflict] = {}
        self._apply(edits)

    def result(self, *further: Edit) -> Replay:
        """Unless a further edit `rewrites_log`, all results are copies of one draft."""
        edits = [*self._edits, *further]
        if any(map(rewrites_log, further)):
            return replay(self._edition, edits)
        fork = copy(self)
        fork._edits, fork._draft, fork._conflicts = edits, self._draft.copy(), {**self._conflicts}
        fork._apply(further)
        return fork._finish()

    def _apply(self, edits: Sequence[Edit]) -> None:
        for edit, key, step in _live_steps(edits):
            if self._carried and edit.created_at > self._carried.after:
                # Carried exclusions apply after the edits that are older than the edition, so that
                # only a later edit can include that text again.
                exclusions.apply_carried(self._draft, _live_times(self._edits))
                self._carried = None
            self._draft.time, self._draft.by_model = edit.created_at, edit.by_model
            _replay_step(self._draft, self._conflicts, edit.label, key, step)

    def _finish(self) -> Replay:
        draft, live_times = self._draft, _live_times(self._edits)
        if self._carried:
            exclusions.apply_carried(draft, live_times)
        exclusions.clear_generated(draft, live_times)
        draft.time, draft.by_model = time.time(), False
        still_open = [each for each in self._conflicts.values() if not _was_reverted(each)]
        return Replay(draft, still_open, live_times)


def replay(edition: ParsedEdition, edits: Sequence[Edit]) -> Replay:
    return Replayer(edition, edits).result()


def rewrites_log(edit: Edit) -> bool:
    """Whether it settles a conflict, and so changes what earlier edits do."""
    return any(isinstance(step, steps.Dismiss) for step in edit.steps)


def find_excluded_nodes(edition: ParsedEdition, edits: Sequence[Edit]) -> frozenset[int]:
    """The edition's nodes that hold excluded text."""
    if not _has_exclusion(edits):
        return frozenset()
    draft = replay(edition, edits).draft
    excluded = exclusions.by_node(draft)
    origins = {each for number in excluded for each in draft.nodes.get(number).origins}
    return frozenset(origins.intersection(edition.index.numbers))


def find_edited_nodes(edits: Sequence[Edit]) -> frozenset[int]:
    """The nodes that steps refer to, undone steps too, since they may be redone."""
    undone = (step for edit in edits if edit.undone for step in edit.steps)
    all_steps = (*(step for _, _, step in _live_steps(edits)), *undone)
    fields = ("node", "parent", "before", "following")
    numbers = (getattr(step, field, None) for step in all_steps for field in fields)
    return frozenset(number for number in numbers if isinstance(number, int))


def carry_exclusions(
    edition: ParsedEdition, previous: ParsedEdition | None, edits: Sequence[Edit]
) -> ParsedEdition:
    """Add to a new edition what it needs to keep excluding all that the previous one did."""
    if previous is None or not _has_exclusion(edits):
        return edition
    old, new = replay(previous, edits).draft, replay(edition, edits).draft
    return replace(edition, carried=exclusions.carry(old, new, _live_times(edits)))


def _replay_step(
    draft: DraftTree,
    conflicts: dict[object, StepConflict],
    label: str,
    key: StepKey,
    step: TreeStep,
) -> None:
    subject = step.new if isinstance(step, steps.AddNote | steps.StartSection) else step.node
    kind = _conflict_kind(step)
    conflict_key = (subject, _aspect(kind, key))
    conflict = conflicts.get(conflict_key)
    resolves = conflict is not None and _resolves(draft, step, conflict)
    correction = _net_correction(conflict) if conflict else None
    if correction and isinstance(step, steps.SetText) and _contains_change(step.before, correction):
        # This step builds on the failed correction, so the two are tried as one.
        step, resolves = replace(step, before=correction.before), True
    try:
        apply_step(draft, step)
    except StepConflictError:
        index, gone = draft.trace(step.node)
        if new_node := getattr(step, "new", None):
            draft.successors[new_node] = Successor(step.node, gone=True)
        if isinstance(step, steps.SetExcluded) and step.excluded:
            exclusions.clear_generated_above(draft, index)
        if isinstance(step, steps.SetQuestions):
            return  # A model's questions about text that is gone are not worth a user's decision.
        target = None if gone or index < 0 else draft.nodes[index]
        conflict = conflict or StepConflict(kind, subject, (), step, step, label, target)
        conflicts[conflict_key] = StepConflict(
            conflict.kind, subject, (*conflict.keys, key), conflict.first, step, label, target
        )
    else:
        if resolves:
            del conflicts[conflict_key]


def _live_steps(edits: Sequence[Edit]) -> Iterator[tuple[Edit, StepKey, TreeStep]]:
    """Yield the steps to replay: none that is undone or dismissed, and replacements in place."""
    done = [edit for edit in edits if not edit.undone]
    all_steps = [
        (edit, (edit.number, n), step) for edit in done for n, step in enumerate(edit.steps)
    ]
    dismissals = [(key, step) for _, key, step in all_steps if isinstance(step, steps.Dismiss)]
    dismissed = {key for _, step in dismissals for key in step.steps}
    replacements = {s.steps[-1]: (key, s.replacement) for key, s in dismissals if s.replacement}
    for edit, key, step in all_steps:
        if not isinstance(step, steps.Dismiss):
            live_key, live_step = key, step
            while live_key in replacements:
                live_key, live_step = replacements[live_key]
            if live_key not in dismissed:
                yield edit, live_key, live_step


def _has_exclusion(edits: Sequence[Edit]) -> bool:
    return any(isinstance(s, steps.SetExcluded) for e in edits if not e.undone for s in e.steps)


def _live_times(edits: Sequence[Edit]) -> frozenset[float]:
    return frozenset(edit.created_at for edit in edits if not edit.undone)


def _conflict_kind(step: TreeStep) -> ConflictKind:
    if isinstance(step, steps.SetText):
        return "title" if step.heading else "text"
    return _CONFLICT_KINDS.get(type(step), "structure")


def _aspect(kind: ConflictKind, key: StepKey) -> object:
    """Failed steps on one node with the same aspect form one conflict."""
    if kind == "structure":
        return key
    return "text" if kind in ("text", "title", "note") else kind


def _resolves(draft: DraftTree, step: TreeStep, conflict: StepConflict) -> bool:
    """Whether a step, if it applies, resolves an open conflict.

    A correction does so only if it accepts the source's text or repeats the failed correction.
    """
    if not isinstance(step, steps.SetText):
        return True
    index = draft.find(step.node)
    source_agrees = index is not None and has_same_words(draft.nodes[index].text, step.after)
    last = conflict.last
    retyped = isinstance(last, steps.SetText) and has_same_words(last.after, step.after)
    correction = _net_correction(conflict)
    return source_agrees or retyped or bool(correction and _contains_change(step.after, correction))


def _net_correction(conflict: StepConflict) -> steps.SetText | None:
    """A conflict's steps as one correction, or None if they correct no text."""
    first, last = conflict.first, conflict.last
    if isinstance(first, steps.SetText) and isinstance(last, steps.SetText):
        return None if _was_reverted(conflict) else replace(last, before=first.before)
    return None


def _contains_change(text: str, change: steps.SetText) -> bool:
    """Whether a text already has a correction, so that merging it in changes nothing."""
    merged = merge(change.before, change.after, text)
    return merged.is_clean and has_same_words(merged.text, text)


def _was_reverted(conflict: StepConflict) -> bool:
    """Whether the last failed step takes the earlier ones back, leaving nothing to decide."""
    last = conflict.last
    if isinstance(last, steps.SetExcluded):
        return not last.excluded
    return isinstance(last, steps.SetText) and has_same_words(conflict.base or "", last.after)
