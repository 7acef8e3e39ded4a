"""Edits in a form that another library can apply: placed by headings and words, and not by ids."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct, field, structs

from treeshelf.config import Limits
from treeshelf.document import fingerprints, steps
from treeshelf.document.draft import DraftTree
from treeshelf.document.exclusions import list_times
from treeshelf.document.fingerprints import has_fingerprint, hash_words, is_hash
from treeshelf.document.ids import ROOT
from treeshelf.document.merge import merge
from treeshelf.document.nodes import Node
from treeshelf.document.replay import Replay, replay
from treeshelf.document.text import WORD, Span, has_same_words
from treeshelf.editing import operations
from treeshelf.editing.operations import EditBuilder
from treeshelf.errors import InvalidRequestError

_CONTEXT_WORDS = (4, 8, 16, 64, 1_000_000)  # More are tried until the words occur only once.
_GAP = "\n\n"


class Correction(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One line of a corrections file. Users commit these, so no field may be renamed."""

    path: str
    section: tuple[str, ...] = ()  # the headings down to it, as the file has them
    occurrence: int = 1  # It tells apart sections with the same headings.
    title: str | None = None
    summary: str | None = None
    keywords: tuple[str, ...] | None = None
    excluded: bool = False
    starts: str | None = None  # With `ends`, it narrows an exclusion to the text between them.
    ends: str | None = None
    replace: str | None = None
    replacement: str | None = field(default=None, name="with")
    note: str | None = None
    after: str | None = None  # the words that a note follows
    fingerprint: tuple[str, ...] = ()  # of excluded text. It finds it under another name.

    def __post_init__(self) -> None:
        changes = (self.title, self.summary, self.keywords, self.replace, self.note)
        if sum(each is not None for each in changes) + self.excluded != 1:
            raise ValueError("Give one of title, summary, keywords, excluded, replace and note")
        if (self.replace is None) != (self.replacement is None):
            raise ValueError("Give `replace` and `with` together")
        if (self.starts is None) != (self.ends is None) or (self.starts and not self.excluded):
            raise ValueError("Give `starts` and `ends` together, and only with `excluded`")
        if self.fingerprint and not (self.excluded and all(map(is_hash, self.fingerprint))):
            raise ValueError("Leave `fingerprint` as it was saved, or delete it")

    @property
    def target(self) -> tuple[object, ...] | None:
        """The field that it sets, if it is one that has a single value."""
        fields = (self.title is None, self.summary is None, self.keywords is None)
        return None if all(fields) else (self.path, self.section, self.occurrence, fields)


class _SourceSection(NamedTuple):
    """A section as the file has it, wherever edits have moved it."""

    titles: tuple[str, ...]
    occurrence: int
    headings: tuple[int, ...]  # the numbers of the nodes down to its own


class _Tree:
    def __init__(self, draft: DraftTree) -> None:
        self._draft = draft
        section = _SourceSection((), 1, ())
        self.sections = {ROOT: section}  # for each node of the edition
        seen = Counter[tuple[str, ...]]()
        for node in draft.edition.nodes:
            if node.level:
                titles = (*section.titles[: node.level - 1], node.text)
                seen[titles] += 1
                headings = (*section.headings[: node.level - 1], node.number)
                section = _SourceSection(titles, seen[titles], headings)
            self.sections[node.number] = section

    def find(self, correction: Correction) -> _SourceSection:
        titles = correction.section
        tops = {
            section.headings[0]: section.titles[0]
            for section in self.sections.values()
            if section.titles
        }
        if len(tops) == 1 and len(titles) > 1:  # A file's only top heading may have been reworded.
            titles = (*tops.values(), *titles[1:])
        for section in self.sections.values():
            if section[:2] == (titles, correction.occurrence):
                return section
        raise InvalidRequestError("The file has no such section.")

    def section_of(self, node: Node) -> _SourceSection | None:
        """It is None if the node has none of the file's words."""
        is_typed = node.added or not node.uncorrected_text
        return None if is_typed else self.sections.get(node.origins[0])

    def passages(self, section: _SourceSection) -> list[Node]:
        return [n for n in self._draft.nodes if not n.level and self.section_of(n) == section]

    def text(self, section: _SourceSection) -> str:
        return _GAP.join(node.uncorrected_text for node in self.passages(section))

    @cached_property
    def whole_texts(self) -> dict[_SourceSection, str]:
        """The text of each section with that of its subsections, as the file has it."""
        texts: dict[int, list[str]] = {number: [] for number in self.sections}
        for node in self._draft.edition.nodes:
            for number in () if node.level else (ROOT, *self.sections[node.number].headings):
                texts[number].append(node.text)
        unique = dict.fromkeys(self.sections.values())
        return {each: _GAP.join(texts[(ROOT, *each.headings)[-1]]) for each in unique}

    def overlaps(self, section: _SourceSection, start: int, end: int) -> list[tuple[Node, int]]:
        """The passages that hold a part of a range of the section's text, with their offsets."""
        nodes = self.passages(section)
        offsets = accumulate((len(n.uncorrected_text) + len(_GAP) for n in nodes), initial=0)
        placed = zip(nodes, offsets, strict=False)
        return [(n, at) for n, at in placed if at < end and start < at + len(n.uncorrected_text)]


def list_corrections(
    path: str, draft: DraftTree, known: Iterable[Correction], next_node: int, limits: Limits
) -> list[Correction]:
    """The `known` corrections that still hold, and new ones for the document's other edits.

    Libraries cut passages differently, so describing all edits anew would change others' lines.
    """

    def is_needed(tree: DraftTree, correction: Correction) -> bool:
        """Apply it to the tree, and tell whether that changed anything."""
        number = max(next_node, *(node.number + 1 for node in tree.nodes), 0)
        builder = EditBuilder("", Replay(tree, [], frozenset()), number, limits)
        apply_correction(builder, correction)
        return bool(builder.steps)

    described, kept = list(_describe_edits(path, draft)), []
    for correction in known:
        with suppress(InvalidRequestError):
            kept += [] if is_needed(draft.copy(), correction) else [correction]
    shared = replay(draft.edition, []).draft
    try:
        listed = [each for each in (*kept, *described) if is_needed(shared, each) or each in kept]
    except InvalidRequestError:  # An edit builds on a known correction, and must replace it.
        listed = described
    tree = _Tree(draft)
    return [_add_fingerprint(tree, each) if each.excluded else each for each in listed]


def _add_fingerprint(tree: _Tree, exclusion: Correction) -> Correction:
    section = tree.find(exclusion)
    if exclusion.starts is None:
        text = tree.whole_texts[section]
    else:
        text = tree.text(section)
        text = text[slice(*_find_ranges(text, exclusion)[0])]
    return structs.replace(exclusion, fingerprint=fingerprints.build_fingerprint(text))


def locate_exclusion(draft: DraftTree, exclusion: Correction) -> list[Correction]:
    """The exclusion for the section that it names, and for any that its text has moved to."""
    tree, found = _Tree(draft), []
    with suppress(InvalidRequestError):
        check_correction(draft, exclusion)
        found.append(exclusion)
        if exclusion.starts or _opens_section(tree.whole_texts[tree.find(exclusion)], exclusion):
            return found
    if exclusion.starts:
        holders = (each for each, text in tree.whole_texts.items() if _has_range(text, exclusion))
        sections = [each for each in holders if _has_range(tree.text(each), exclusion)]
    else:
        texts = tree.whole_texts.items()
        sections = [each for each, text in texts if each.titles and _opens_section(text, exclusion)]
        # A section without text of its own opens as its first subsection does.
        same_depth = [each for each in sections if len(each.titles) == len(exclusion.section)]
        sections = same_depth or sections
    places = ({"section": each.titles, "occurrence": each.occurrence} for each in sections)
    return [*found, *(structs.replace(exclusion, **place) for place in places)]


def has_headings(draft: DraftTree, exclusion: Correction) -> bool:
    titles = (each.titles for each in _Tree(draft).sections.values())
    return bool(exclusion.section) and exclusion.section in titles


def has_text(draft: DraftTree, exclusion: Correction) -> bool:
    """Whether the text that an exclusion is about is anywhere in the file."""
    text = _GAP.join(node.text for node in draft.edition.nodes if not node.level)
    if fingerprint := exclusion.fingerprint:
        return fingerprints.is_distinctive(fingerprint) and has_fingerprint(text, fingerprint)
    return _has_range(text, exclusion)


def _opens_section(text: str, exclusion: Correction) -> bool:
    hashes = exclusion.fingerprint
    return bool(hashes) and fingerprints.opens_with(text, hashes) and has_fingerprint(text, hashes)


def _has_range(text: str, exclusion: Correction) -> bool:
    with suppress(InvalidRequestError):
        return bool(_find_ranges(text, exclusion))
    return False


def _find_ranges(text: str, exclusion: Correction) -> Sequence[Span]:
    """Words that are given whole are excluded wherever the text repeats them."""
    starts, ends = exclusion.starts or "", exclusion.ends or ""
    if starts == ends and (found := _find_all(starts, text)):
        return found
    start = _find_once(starts, text)[0]
    if (end := _find_once(ends, text)[1]) <= start:
        raise InvalidRequestError("Its last words now come before its first.")
    return [(start, end)]


def _describe_edits(path: str, draft: DraftTree) -> Iterator[Correction]:
    """Yield a document's summaries, keywords, exclusions, titles, corrections and notes.

    None quotes an excluded passage.
    """
    tree, excluded = _Tree(draft), {n.number for n in draft.nodes if n.level and n.excluded_at}
    if draft.title != draft.edition.title:
        yield Correction(path, title=draft.title)
    section, passage = tree.sections[ROOT], None
    for node, excluded_at in zip(draft.nodes, list_times(draft), strict=True):
        if (own := tree.section_of(node)) is not None:
            section, passage = own, None if node.level else node
        place = (path, section.titles, section.occurrence)
        if own is None:
            if node.text and not (node.level or excluded_at):
                after = None
                if passage:
                    after = _bounds(tree.text(section), passage, as_hash=passage.excluded)[1]
                yield Correction(*place, note=node.text, after=after)
        elif node.level and node.number in tree.sections:
            yield from _describe_heading(place, node)
        elif passage:
            for old, new in () if excluded_at else _changes(tree, section, node):
                yield Correction(*place, replace=old, replacement=new)
            if excluded_at and excluded.isdisjoint(section.headings):
                starts, ends = _bounds(tree.text(section), node, as_hash=True)
                yield Correction(*place, excluded=True, starts=starts, ends=ends)


def _describe_heading(place: tuple[str, tuple[str, ...], int], node: Node) -> Iterator[Correction]:
    if node.source_text is not None:
        yield Correction(*place, title=node.text)
    if node.own_summary:
        yield Correction(*place, summary=node.own_summary)
    if node.own_keywords:
        yield Correction(*place, keywords=node.own_keywords)
    if node.excluded_at:
        yield Correction(*place, excluded=True)


def _bounds(section_text: str, passage: Node, *, as_hash: bool) -> tuple[str, str]:
    """The first and the last words of a passage, as few as find it in its section, or else all."""
    text, write = passage.uncorrected_text, hash_words if as_hash else str
    words = list(WORD.finditer(text))
    starts = (write(text[words[0].start() : words[:n][-1].end()]) for n in _CONTEXT_WORDS)
    ends = (write(text[words[-n:][0].start() : words[-1].end()]) for n in _CONTEXT_WORDS)
    first, last = (
        next((each for each in options if len(_find_all(each, section_text)) == 1), write(text))
        for options in (starts, ends)
    )
    return first, last


def _changes(tree: _Tree, section: _SourceSection, node: Node) -> list[tuple[str, str]]:
    """Each changed part of a passage with the words around it, before and after."""
    if (source := node.source_text) is None:
        return []
    old, new = list(WORD.finditer(source)), list(WORD.finditer(node.text))
    matcher = SequenceMatcher(None, [w[0] for w in old], [w[0] for w in new], autojunk=False)
    section_text = tree.text(section)
    for count in _CONTEXT_WORDS if new else ():
        # Grouping shortens the matcher's own list, so each size needs it made anew.
        matcher.set_seq1([word[0] for word in old])
        changes = [
            (
                source[old[group[0][1]].start() : old[group[-1][2] - 1].end()],
                node.text[new[group[0][3]].start() : new[group[-1][4] - 1].end()],
            )
            for group in matcher.get_grouped_opcodes(count)
        ]
        if changes and all(len(_find_all(words, section_text)) == 1 for words, _ in changes):
            return changes
    return [(source, node.text)]


def apply_correction(builder: EditBuilder, correction: Correction, *, undo: bool = False) -> None:
    """Add the steps that make a correction hold or, with `undo`, that take it back.

    Raises `InvalidRequestError` if the document no longer has what it is about.
    """
    tree = _Tree(builder.draft)
    section = tree.find(correction)
    if correction.replace is not None:
        _replace_words(builder, tree, section, correction, undo)
    elif correction.starts is not None:
        _exclude_text(builder, tree, section, correction, undo)
    elif correction.note is not None:
        _add_note(builder, tree, section, correction, undo)
    else:
        _change_heading(builder, (ROOT, *section.headings)[-1], correction, undo)


def check_correction(draft: DraftTree, correction: Correction) -> None:
    """Raise `InvalidRequestError` if the document no longer has what a correction is about."""
    tree = _Tree(draft)
    text = tree.text(tree.find(correction))
    for words in filter(None, (correction.replace, correction.after)):
        _find_once(words, text)
    if correction.starts:
        _find_ranges(text, correction)


def _change_heading(builder: EditBuilder, number: int, correction: Correction, undo: bool) -> None:
    draft, index = builder.draft, builder.index_of(number)
    node = (
        draft.nodes[index]
        if index >= 0
        else Node(ROOT, draft.title, source_text=draft.edition.title)
    )
    if correction.title is not None and (node.text == correction.title) == undo:
        title = node.uncorrected_text if undo else correction.title
        operations.set_fields(builder, number, title=title)
    elif correction.summary is not None and (node.own_summary == correction.summary) == undo:
        operations.set_fields(builder, number, summary="" if undo else correction.summary)
    elif correction.keywords is not None and (node.own_keywords == correction.keywords) == undo:
        operations.set_fields(builder, number, keywords=() if undo else correction.keywords)
    elif correction.excluded:
        operations.set_fields(builder, number, excluded=not undo)


def _replace_words(
    builder: EditBuilder, tree: _Tree, section: _SourceSection, correction: Correction, undo: bool
) -> None:
    start, end = _find_once(correction.replace or "", tree.text(section))
    replacement = correction.replacement or ""
    for node, offset in tree.overlaps(section, start, end):  # The first gets all the new words.
        source = node.uncorrected_text
        corrected = source[: max(0, start - offset)] + replacement + source[end - offset :]
        before, after = (corrected, source) if undo else (source, corrected)
        text, is_clean = (after, True) if node.text == before else merge(before, after, node.text)
        if not is_clean:
            raise InvalidRequestError("You have corrected the same words in another way.")
        text = builder.clean_text(text)
        if text != node.text and (node.text == before or not has_same_words(text, node.text)):
            builder.add_step(steps.correction(node, text))
        replacement = ""


def _exclude_text(
    builder: EditBuilder, tree: _Tree, section: _SourceSection, correction: Correction, undo: bool
) -> None:
    def locate() -> Sequence[Span]:
        return _find_ranges(tree.text(section), correction)

    # Passages may have other bounds in this library. Each split shifts the offsets after it.
    for at in () if undo else sorted({at for span in locate() for at in span}, reverse=True):
        for node, offset in tree.overlaps(section, at, at):
            if node.source_text is None and node.text[: at - offset].strip():
                operations.split_passage(builder, node.number, at - offset)
    for span in locate():
        for node, _ in tree.overlaps(section, *span):
            if node.text and bool(node.excluded_at) == undo:
                builder.add_step(steps.SetExcluded(node.number, not undo))


def _add_note(
    builder: EditBuilder, tree: _Tree, section: _SourceSection, correction: Correction, undo: bool
) -> None:
    nodes, anchor = builder.draft.nodes, (ROOT, *section.headings)[-1]
    if correction.after:
        span = _find_once(correction.after, tree.text(section))
        anchor = tree.overlaps(section, *span)[-1][0].number
    index, _ = builder.draft.trace(anchor)
    following = nodes[index + 1 :]
    notes = following[: next((n for n, node in enumerate(following) if not node.added), None)]
    same = [node for node in notes if node.text == correction.note]
    if undo and same:
        builder.add_step(steps.correction(same[0], ""))
    elif not (undo or same):
        builder.add_step(
            steps.AddNote(anchor, builder.new_node(), builder.clean_text(correction.note or ""))
        )


def _find_all(words: str, text: str) -> Sequence[Span]:
    """Line breaks and indentation may differ. The words may be given by their hash."""
    if is_hash(words):
        return fingerprints.find_hash(words, text)
    pattern = r"\s*".join(map(re.escape, words.split()))
    return [found.span() for found in re.finditer(pattern, text)] if pattern else []


def _find_once(words: str, text: str) -> Span:
    if len(found := _find_all(words, text)) != 1:
        cause = "has its words more than once" if found else "no longer has its words"
        raise InvalidRequestError(f"The section {cause}.")
    return found[0]
