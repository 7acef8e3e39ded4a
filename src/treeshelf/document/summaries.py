"""A short summary and keywords for each section, extracted from its own text and headings."""

import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress, islice
from typing import NamedTuple

from msgspec.structs import replace

from treeshelf.document.key_sentences import (
    PROSE_KINDS,
    WHOLE_SENTENCE_WEIGHT,
    block_spans,
    count_subject_words,
    prose_sentences,
    sentence_weight,
    states_subject,
)
from treeshelf.document.languages import detect_language, is_stopword, stem
from treeshelf.document.node_list import subtree_end
from treeshelf.document.nodes import Node
from treeshelf.document.section_kinds import section_kind, without_number
from treeshelf.document.text import shorten, take_within_budget
from treeshelf.types import PassageRole

_NOT_BODY, _LEFT_OUT = 254, b"\xff"  # These stand in place of a node's level.
_MAX_SUBTITLES = 100
_SAMPLE_PASSAGES = 6
_OPENING_PASSAGES = 2
_OPENING_SENTENCES = 8
_SUMMARY_CHARS = 240
_MAX_KEYWORDS = 6
_HEADING_WORD_COUNT = 2  # A word of the text counts this much more if a heading has it too.
_MAX_COVERED = 3  # A sentence scores 1, and half as much again for each keyword, up to this.
_POSITION_PENALTY = 0.3  # Early sentences score more, since they tend to state the subject.
_MIN_SCORE_OVER_HEADINGS = 1.2  # Below this, the subsections' headings tell more than a sentence.
_ROLE_SUMMARIES: dict[PassageRole, str] = {
    "references": "A list of references.",
    "index": "An index.",
    "contents": "A list of contents.",
    "boilerplate": "A copyright or licence notice.",
}


class _Source(NamedTuple):
    """All that a section's summary and keywords are made of."""

    title: str
    subtitles: list[str]
    opening: list[Node]  # its first passages, or those of its introduction
    sample: list[Node]  # passages from all over it
    role: PassageRole  # `body` unless none of its passages is

    @property
    def checksum(self) -> int:
        texts = (node.text for node in (*self.opening, *self.sample))
        return zlib.crc32("\0".join([self.title, self.role, *self.subtitles, *texts]).encode()) + 1


def summarise(nodes: Sequence[Node]) -> list[Node]:
    """Return the nodes with a new summary and keywords on each section whose text has changed."""
    levels = bytes(node.level for node in nodes)
    left_out = [index for index, node in enumerate(nodes) if node.excluded]
    summariser = Summariser(nodes, levels, lambda index: nodes[index].text, left_out, {})
    return [summariser.update(index) if node.level else node for index, node in enumerate(nodes)]


class Summariser:
    """Finds what to draw on from the nodes' levels, so it reads few nodes of a long section.

    `left_out` has the indexes of notes and exclusions, in order, and `roles` those of the passages
    that are not of the body.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        levels: bytes | bytearray,
        title_at: Callable[[int], str],
        left_out: Sequence[int],
        roles: Mapping[int, PassageRole],
    ) -> None:
        self._nodes, self._levels, self._title_at = nodes, levels, title_at
        self._left_out, self._roles = left_out, roles
        self._kinds = bytearray(levels)
        for index in roles:
            self._kinds[index] = _NOT_BODY

    def update(self, index: int) -> Node:
        """Return a heading, with a new summary and keywords if its section's text has changed."""
        node, source = self._nodes[index], self._gather(index)
        if (checksum := source.checksum) == node.summarised:
            return node
        keywords = _keywords(source)
        summary = shorten(_summary(source, keywords), _SUMMARY_CHARS)
        return replace(node, summary=summary, keywords=keywords, summarised=checksum)

    def _gather(self, index: int) -> _Source:
        section, start, end = self._nodes[index], index + 1, subtree_end(self._levels, index)
        kinds, left_out = self._kinds[start:end], self._left_out
        for first in left_out[bisect_left(left_out, start) : bisect_left(left_out, end)]:
            size = subtree_end(self._levels, first) - first
            kinds[first - start : first - start + size] = _LEFT_OUT * size

        def find(kind: int) -> Iterator[int]:
            is_kind = bytes(kind) + b"\1" + bytes(255 - kind)
            return compress(range(start, end), kinds.translate(is_kind))

        passages, children = list(find(0)), list(islice(find(section.level + 1), _MAX_SUBTITLES))
        subtitles = list(map(self._title_at, children))
        introduces = bool(subtitles) and section_kind(subtitles[0]) in ("introduction", "abstract")
        is_abstract = bool(subtitles) and section_kind(section.text) == "abstract"
        opening_end = end if is_abstract else [*children, end][introduces]
        opening = [self._nodes[n] for n in passages[:_OPENING_PASSAGES] if n < opening_end]
        sample = [self._nodes[n] for n in passages[:: -(-len(passages) // _SAMPLE_PASSAGES) or 1]]
        other = -1 if passages else kinds.rfind(_NOT_BODY)
        role = "body" if other < 0 else self._roles[start + other]
        return _Source(section.text, subtitles, opening, sample, role)


def _summary(source: _Source, keywords: Sequence[str]) -> str:
    """The opening's best sentence or, if it has none that will do, the subsections' headings."""
    if source.role != "body":
        return _ROLE_SUMMARIES[source.role]
    subjects = [
        subject
        for title in dict.fromkeys(source.subtitles)
        if section_kind(title) == "main" and (subject := without_number(title))
    ]
    words = {*keywords, *count_subject_words(source.title)}
    score, sentence = _best_sentence(source.opening or source.sample[:1], words)
    # An introduction's first words speak for all of it. Other first subsections' words do not.
    is_apt = source.opening or section_kind(source.title) == "introduction"
    needed = _MIN_SCORE_OVER_HEADINGS if len(subjects) > 2 else WHOLE_SENTENCE_WEIGHT
    if len(subjects) > 1 and (not is_apt or score < needed):
        return _join_subjects(subjects)
    if score < WHOLE_SENTENCE_WEIGHT and source.sample:
        # A list or a table has no whole sentence, and its start says more than its best line.
        return sentence if sentence.endswith(".") else _first_lines(source.sample[0])
    return sentence or source.title


def _join_subjects(subjects: Sequence[str]) -> str:
    shown = take_within_budget(subjects, lambda subject: len(subject) + 2, _SUMMARY_CHARS - 2)
    return "; ".join(shown) + ("; …" if len(shown) < len(subjects) else "")


def _first_lines(passage: Node) -> str:
    lines = passage.text[: 2 * _SUMMARY_CHARS].split("\n")
    return " ".join(line.strip() for line in lines if line)


def _best_sentence(passages: Sequence[Node], words: set[str]) -> tuple[float, str]:
    """The best early sentence with its score. One that introduces a list runs on into it."""
    spans = ((p.text, span) for p in passages for span in prose_sentences(p.text, p.parts))
    best, position = (0.0, ""), 0
    for text, (start, end) in islice(spans, _OPENING_SENTENCES):
        sentence = text[start:end]
        earliness = 1 / (1 + _POSITION_PENALTY * position)
        if best[0] > _MAX_COVERED * earliness and not states_subject(sentence):
            continue  # It cannot score higher, and weighing it takes time.
        weight = sentence_weight(sentence)
        covered = min(_MAX_COVERED, 1 + sum(map(sentence.lower().__contains__, words)) / 2)
        if (score := weight * covered * earliness) > best[0]:
            best = score, text[start:] if sentence.endswith(":") else sentence
        position += weight >= WHOLE_SENTENCE_WEIGHT
    return best


def _keywords(source: _Source) -> tuple[str, ...]:
    """The most frequent subject words of its prose, else of its other text, else of its title."""
    prose = " ".join(
        passage.text[start:end]
        for passage in source.sample
        for start, end in block_spans(passage.text, passage.parts, PROSE_KINDS)
    )
    text = prose
    if len(counts := count_subject_words(prose)) < _MAX_KEYWORDS:
        text = " ".join(passage.text for passage in source.sample) or source.title
        counts = count_subject_words(text)
    for word in count_subject_words(" ".join([source.title, *source.subtitles])):
        if word in counts:
            counts[word] += _HEADING_WORD_COUNT
    language = detect_language(text)
    chosen: dict[str, str] = {}
    for word, _ in counts.most_common():
        if not is_stopword(word, language):
            chosen.setdefault(stem(word, language), word)
            if len(chosen) == _MAX_KEYWORDS:
                break
    return tuple(chosen.values())
