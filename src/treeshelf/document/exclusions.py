"""Keeping excluded text excluded, wherever a later edit or edition puts it.

A user excludes a node, but means its words. Those could come back in three ways:

- An edit moves the node out of an excluded section. `reapply` excludes it by itself.
- A new edition puts the words in another node. `carry` finds that node, and `apply_carried`
  excludes it on each replay.
- A model has repeated the words in a summary or a heading. `clear_generated` removes that.

An exclusion is identified by the time of its edit, and 0 stands for none. `live_times` holds the
times of the edits that are not undone, so undoing an exclusion also ends all that follows from it.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import repeat
from operator import attrgetter

from treeshelf.document.draft import DraftTree, earliest
from treeshelf.document.nodes import CarriedExclusions, Node
from treeshelf.document.text import CJK, split_sentences, word_runs

_TERM = re.compile(rf"[{CJK}](?<=\w)|[^\W_{CJK}]+")
_RUN_WORDS = 4
_MIN_SHARED_RUNS = 5  # If a long sentence shares fewer, they are only a common phrase.
_CLEARED_VALUES = {
    "own_summary": None,
    "own_keywords": None,
    "questions": (),
    "text": "Untitled section",
}


def by_node(draft: DraftTree) -> dict[int, float]:
    """The time at which each node or a section around it was first excluded, in reading order."""
    times: dict[int, float] = {}
    for index in draft.find_edited(attrgetter("excluded_at")) if draft.has_exclusions else ():
        node, within = draft.nodes[index], draft.nodes.numbers[index : draft.subtree_end(index)]
        times |= dict.fromkeys(within, earliest(times.get(node.number, 0), node.excluded_at))
    return times


def list_hidden(draft: DraftTree) -> set[int]:
    """The numbers of the nodes that search and agents do not see."""
    return draft.list_withheld().union(by_node(draft))


def reapply(draft: DraftTree, excluded: Mapping[int, float]) -> None:
    """Exclude each node in `excluded` that is not excluded now, by itself or by a section."""
    covered_to = 0
    for index in draft.nodes.indexes_of(excluded.keys() - by_node(draft)):
        if index >= covered_to:
            draft.exclude(index, excluded[draft.number(index)])
            covered_to = draft.subtree_end(index)


def apply_carried(draft: DraftTree, live_times: Set[float]) -> None:
    """Exclude the nodes that `carry` found, except where the excluding edit was undone."""
    carried = draft.edition.carried.nodes if draft.edition.carried else {}
    if live := {number: time for number, time in carried.items() if time in live_times}:
        times = live | {
            node.number: earliest(*(live.get(each, 0) for each in node.origins))
            for node in draft.nodes.edited.values()
        }
        reapply(draft, {number: time for number, time in times.items() if time})


def list_times(draft: DraftTree) -> list[float]:
    """The exclusion time of every node by index, or 0."""
    return list(map(by_node(draft).get, draft.nodes.numbers, repeat(0.0)))


def carry(old: DraftTree, new: DraftTree, live_times: Set[float]) -> CarriedExclusions:
    """Find the nodes that `new` would show although their text was excluded in `old`."""
    old_times, new_times = by_node(old), list_times(new)
    shown = {node.number: node for node in old.nodes if node.number not in old_times}
    finder = _ExcludedTextFinder(
        _excluded_sentences(old, live_times),
        visible=_sentences(shown.values()),
        still_excluded=_sentences(n for n, time in zip(new.nodes, new_times, strict=True) if time),
    )
    successor_times = {new.find(number): time for number, time in old_times.items()}
    nodes: dict[int, float] = {}
    for index, node in enumerate(new.nodes):
        if new_times[index]:
            continue
        was_shown = node.number in shown and shown[node.number].text == node.text
        time = successor_times.get(index) or (0 if was_shown else finder.exclusion_time(node.text))
        if time:
            nodes |= dict.fromkeys(node.origins, time)
    return CarriedExclusions(max(live_times), nodes, finder.sentences)


def build_exclusion_test(draft: DraftTree, live_times: Set[float]) -> Callable[[str], bool]:
    """The test tells whether a text repeats what is excluded, or was in an earlier edition."""
    excluded = _excluded_sentences(draft, live_times)
    finder = _ExcludedTextFinder(excluded, visible=(), still_excluded=())
    return lambda text: bool(excluded and finder.exclusion_time(text))


def clear_generated(draft: DraftTree, live_times: Set[float]) -> None:
    """Clear each field that a model wrote from text that was excluded afterwards.

    That is so if the text is in the field's section, or if the field has a word that only excluded
    text has.
    """
    indexes = draft.find_edited(attrgetter("generated"))
    if not (indexes and (excluded := _excluded_sentences(draft, live_times))):
        return
    times = list_times(draft)
    visible = (n for n, time in zip(draft.nodes, times, strict=True) if not (time or n.added))
    visible_words = {word for sentence in _sentences(visible) for word in sentence.split()}
    word_times = {
        word: time
        for sentence, time in sorted(excluded.items(), key=lambda entry: entry[1])
        for word in sentence.split()
        if word not in visible_words
    }
    for index in indexes:
        if times[index]:
            continue  # The node is excluded itself, and its fields with it.
        node, section_times = draft.nodes[index], times[index + 1 : draft.subtree_end(index)]
        for field, written_at in node.generated:
            value = getattr(node, field) or ""
            words = _terms(value if isinstance(value, str) else " ".join(value))
            # A summary may reveal any passage of its section. A heading says little, so it is
            # cleared only when all of them are excluded.
            section_time = (min if field == "text" else max)(section_times, default=0)
            if max([section_time, *(word_times.get(word, 0) for word in words)]) > written_at:
                draft.change(index, **{field: _CLEARED_VALUES[field]})


def clear_generated_above(draft: DraftTree, index: int) -> None:
    """Clear what a model wrote, except headings, on the sections that contain a node.

    This is for excluded text that stood after the node and has since left the source.
    """
    for section in draft.open_sections(index + 1)[1:]:
        fields = {field for field, _ in draft.nodes[section].generated} - {"text"}
        draft.change(section, **{field: _CLEARED_VALUES[field] for field in fields})


class _ExcludedTextFinder:
    """Recognises excluded sentences, also when they are split, joined or partly changed.

    A sentence or a run of words that also occurs in `visible` text is no evidence. `still_excluded`
    has the sentences of the nodes that are excluded already.
    """

    def __init__(
        self, excluded: Mapping[str, float], visible: Iterable[str], still_excluded: Iterable[str]
    ) -> None:
        self.sentences = dict(excluded)
        self._runs = {run: time for text, time in excluded.items() for run in _runs(text)}
        self._visible = set()  # A longer sentence is ruled out by its runs.
        for text in visible if excluded else ():
            self.sentences.pop(text, None)
            if len(words := text.split()) < _RUN_WORDS:
                self._visible.add(text)
            for run in self._runs.keys() & word_runs(words, _RUN_WORDS):
                del self._runs[run]
        # A sentence too short for a run is weak evidence. It counts only if the sentence that it
        # comes from is no longer in an excluded node.
        stayed = set(still_excluded)
        self._moved = {text: time for text, time in self.sentences.items() if text not in stayed}

    def exclusion_time(self, text: str) -> float:
        """The time of the earliest exclusion whose words the text repeats, or 0."""
        sentences = set(_normalised_sentences(text))
        return earliest(*(self._match(each) for each in sentences if each not in self._visible))

    def _match(self, sentence: str) -> float:
        if runs := _runs(sentence):
            times = [self._runs[run] for run in runs if run in self._runs]
            is_match = len(times) >= min(_MIN_SHARED_RUNS, len(runs) / 2)
            return self.sentences.get(sentence) or (earliest(*times) if is_match else 0)
        # Almost any word occurs in some long sentence, so a single word matches only short ones.
        return earliest(
            *(
                time
                for text, time in self._moved.items()
                if f" {sentence} " in f" {text} " and (" " in sentence or not _runs(text))
            )
        )


def _excluded_sentences(draft: DraftTree, live_times: Set[float]) -> dict[str, float]:
    """The sentences excluded in this edition or an earlier one, each with the time."""
    earlier = draft.edition.carried.sentences if draft.edition.carried else {}
    excluded = {text: time for text, time in earlier.items() if time in live_times}
    for number, time in by_node(draft).items():
        node = draft.nodes.get(number)
        for text in _normalised_sentences(f"{node.text}\n{node.source_text or ''}"):
            excluded[text] = time
    return excluded


def _sentences(nodes: Iterable[Node]) -> Iterator[str]:
    return (text for node in nodes for text in _normalised_sentences(node.text))


def _normalised_sentences(text: str) -> Iterator[str]:
    """Each sentence in lower case and without punctuation."""
    return filter(None, (" ".join(_terms(sentence)) for sentence in split_sentences(text)))


def _terms(text: str) -> list[str]:
    return _TERM.findall(text.casefold())


def _runs(sentence: str) -> Sequence[tuple[str, ...]]:
    return list(word_runs(sentence.split(), _RUN_WORDS))
