"""Finding the nodes of one edition in the text of the next.

Words are compared, not blocks, so it does not matter how either parse broke its paragraphs. Runs
of words that occur once in each edition anchor the two; the rest is placed by its neighbours.
Unchanged text is set aside first, and each stretch of it counts as one matched word.
"""

import sys
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from rapidfuzz import fuzz, process

from treeshelf.document.chunking import Span, TextFlow
from treeshelf.document.nodes import Node
from treeshelf.document.text import WORD, sentence_starts, word_runs
from treeshelf.document.unchanged import STANDALONE_KINDS, find_unchanged, stands_alone

_ANCHOR_WORDS = 4
_DISTINCTIVE_WORDS = 8  # A shorter passage that turns up far from its place is a coincidence.
_MIN_ANCHORED_SHARE = 0.15  # If less of a passage survives, anchors do not place it.
_MIN_SIMILARITY = 60  # per cent, for text with no anchor
_SNAP_WORDS = 15  # A changed passage ends at a block's edge if one is this near.
_UNCHANGED = Node(-1, "\0")  # It stands for a stretch of unchanged nodes. No text has its word.


class NodeMatch(NamedTuple):
    start: int  # offsets in the new flow; no two matches overlap
    end: int
    same_words: bool


def align(
    old: Sequence[Node], flow: TextFlow, edited: Collection[int], absent: Sequence[Node] = ()
) -> dict[int, NodeMatch]:
    """Match the old nodes in the new text, and return the matches by node number.

    `edited` nodes are also looked for far from their place. So are the `absent` ones, which an
    earlier edition lost.
    """
    unchanged = find_unchanged(old, flow)
    matches = {old[index].number: NodeMatch(*span, True) for index, span in unchanged.items()}
    aligner = _Aligner(old, flow, unchanged)
    old = aligner.old
    aligner.match_unique_headings()
    aligner.match_anchored()
    aligner.match_neighbours()
    for index, node in enumerate(old):
        if stands_alone(node) or node.number in edited:
            aligner.match_anywhere(index)
    returned = {node.number: span for node in absent if (span := aligner.claim_unique(node))}
    aligner.match_changed(sorted(range(len(old)), key=lambda n: old[n].number not in edited))
    matches |= {number: NodeMatch(*aligner.offsets(at), True) for number, at in returned.items()}
    for index, span in aligner.spans.items():
        same_words = aligner.new_words[span[0] : span[1]] == aligner.old_words[index]
        matches[old[index].number] = NodeMatch(*aligner.offsets(span), same_words)
    matches.pop(_UNCHANGED.number, None)
    return matches


class _Aligner:
    """Matches old nodes one by one. Positions count words; `offsets` converts to characters."""

    def __init__(self, old: Sequence[Node], flow: TextFlow, unchanged: Mapping[int, Span]) -> None:
        self.flow, self.unchanged = flow, [old[index] for index in unchanged]
        self.old: list[Node] = []
        self.new_words: list[str] = []
        self.word_offsets = array("q")
        stretches: dict[int, int] = {}  # the position of each, by its index in `self.old`
        offset = 0
        for index, node in enumerate(old):
            if index not in unchanged:
                self.old.append(node)
                continue
            if index - 1 not in unchanged:
                self._read_words(offset, unchanged[index][0])
                stretches[len(self.old)] = len(self.new_words)
                self.old.append(_UNCHANGED)
                self.new_words.append(_UNCHANGED.text)
                self.word_offsets.append(unchanged[index][0])
            offset = unchanged[index][1]
        self._read_words(offset, len(flow.text))
        self.old_words = [list(map(sys.intern, WORD.findall(node.text))) for node in self.old]
        self.old_starts = [0, *accumulate(map(len, self.old_words))]
        self.block_starts = array("q", (bisect_left(self.word_offsets, at) for at in flow.starts))
        self.block_starts.append(len(self.new_words))
        self.claimed = bytearray(len(self.new_words))
        self.blocked = bytearray(len(self.new_words))  # claimed, or part of a heading
        self.spans: dict[int, Span] = {}  # the matches so far, by index in `self.old`
        self.placed: list[int] = []  # the keys of `spans`, in order
        for index, position in stretches.items():
            self._place(index, position, position + 1)
        self.headings = {
            start: end
            for block, (start, end) in zip(flow.blocks, pairwise(self.block_starts), strict=True)
            if start < end and block.kind in STANDALONE_KINDS and not self.claimed[start]
        }
        self.heading_starts = list(self.headings)
        self.starts_by_title: dict[tuple[str, ...], list[int]] = {}
        for start, end in self.headings.items():
            self.blocked[start:end] = b"\1" * (end - start)
            self.starts_by_title.setdefault(tuple(self.new_words[start:end]), []).append(start)
        self.anchors = self._find_anchors(stretches)

    def _read_words(self, start: int, end: int) -> None:
        for word in WORD.finditer(self.flow.text, start, end):
            self.new_words.append(sys.intern(word[0]))
            self.word_offsets.append(word.start())

    def _find_anchors(self, stretches: Mapping[int, int]) -> list[Span]:
        """An anchor is the old and the new position of a run of words that is unique in both.

        One that has crossed unchanged text may be only a common phrase, so it must not occur there.
        """
        after = _unique_runs(self.new_words)
        before = _unique_runs(list(chain.from_iterable(self.old_words)), among=after)
        old_cuts, new_cuts = [self.old_starts[n] for n in stretches], list(stretches.values())
        crossed = {
            run
            for run, at in before.items()
            if bisect_left(old_cuts, at) != bisect_left(new_cuts, after[run])
        }
        for node in self.unchanged if crossed else ():
            for run in crossed.intersection(_hash_runs(WORD.findall(node.text))):
                before.pop(run, None)
        return [(at, after[run]) for run, at in before.items()]

    def offsets(self, span: Span) -> Span:
        last = span[1] - 1
        return self.word_offsets[span[0]], self.word_offsets[last] + len(self.new_words[last])

    def match_unique_headings(self) -> None:
        titles = {
            n: tuple(self.old_words[n]) for n, node in enumerate(self.old) if stands_alone(node)
        }
        counts = Counter(titles.values())
        counts.update(tuple(WORD.findall(n.text)) for n in self.unchanged if stands_alone(n))
        for index, title in titles.items():
            if counts[title] == 1 == len(starts := self.starts_by_title.get(title, [])):
                self._try_exact(index, starts[0])

    def match_anchored(self) -> None:
        """Match unchanged nodes at the positions that their anchors point to."""
        for index in range(len(self.old)):
            shifts = Counter(new - old for old, new in self._anchors_in(index))
            for shift, _ in shifts.most_common(3):
                self._try_exact(index, self.old_starts[index] + shift)

    def match_neighbours(self) -> None:
        """Match short or repeated text beside a match, or at its old distance from an anchor."""
        for index in range(len(self.old)):
            if index == 0 or index - 1 in self.spans:
                self._try_exact(index, self.spans[index - 1][1] if index else 0)
        for index in reversed(range(len(self.old))):
            last = index + 1 == len(self.old)
            if last or index + 1 in self.spans:
                end = len(self.new_words) if last else self.spans[index + 1][0]
                self._try_exact(index, end - len(self.old_words[index]))
        for index, start in enumerate(self.old_starts[:-1]):
            nearest = bisect_left(self.anchors, (start, 0))
            for old, new in self.anchors[max(0, nearest - 1) : nearest + 1]:
                self._try_exact(index, start + new - old)

    def match_anywhere(self, index: int) -> None:
        """Match a node between its matched neighbours or, if it is distinctive, anywhere."""
        if index in self.spans:
            return
        node = self.old[index]
        starts = self._free_occurrences(node)
        near = [start for start in starts for low, high in self._gaps(index) if low <= start < high]
        distinctive = not stands_alone(node) and len(self.old_words[index]) >= _DISTINCTIVE_WORDS
        if near or (distinctive and len(starts) == 1):
            self._try_exact(index, (near or starts)[0])

    def claim_unique(self, node: Node) -> Span | None:
        if len(starts := self._free_occurrences(node)) != 1:
            return None
        return self._claim(starts[0], starts[0] + len(WORD.findall(node.text)))

    def match_changed(self, order: Sequence[int]) -> None:
        """Match nodes whose text has changed. Those early in `order` choose first."""
        passages = [index for index in order if not stands_alone(self.old[index])]
        headings = [index for index in order if stands_alone(self.old[index])]
        for find, indexes in (
            (self._find_by_anchors, passages),
            (self._find_similar_heading, headings),
            (self._find_similar_text, passages),
        ):
            for index in indexes:
                if index not in self.spans and (span := find(index)):
                    self._place(index, *span)

    def _find_by_anchors(self, index: int) -> Span | None:
        start, end = self.old_starts[index : index + 2]
        anchors = [(old, new) for old, new in self._anchors_in(index) if not self.blocked[new]]
        if not anchors:
            return None
        middle = sorted(new for _, new in anchors)[len(anchors) // 2]
        low = self.blocked.rfind(1, 0, middle) + 1
        high = _next_flagged(self.blocked, middle)
        reach = 2 * (end - start)
        anchors = [
            a for a in anchors if max(low, middle - reach) <= a[1] < min(high, middle + reach)
        ]
        covered = {old + n for old, _ in anchors for n in range(_ANCHOR_WORDS)}
        if len(covered) < _MIN_ANCHORED_SHARE * (end - start):
            return None
        first, last = min(anchors, key=lambda a: a[1]), max(anchors, key=lambda a: a[1])
        return (
            self._snap_to_boundary(first[1] - (first[0] - start), low, middle),
            self._snap_to_boundary(last[1] + (end - last[0]), middle + 1, high),
        )

    def _find_similar_heading(self, index: int) -> Span | None:
        titles = {
            start: " ".join(self.new_words[start : self.headings[start]])
            for low, high in self._gaps(index)
            for start in self.heading_starts[
                bisect_left(self.heading_starts, low) : bisect_left(self.heading_starts, high)
            ]
        }
        title = " ".join(self.old_words[index])
        if best := process.extractOne(
            title, titles, scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY
        ):
            return best[2], self.headings[best[2]]
        body = self.spans.get(index + 1)  # The title may be new, over the same text.
        return next(
            ((s, self.headings[s]) for s in titles if body and self.headings[s] == body[0]), None
        )

    def _find_similar_text(self, index: int) -> Span | None:
        words = self.old_words[index]
        for low, high in self._gaps(index):
            if (start := self.blocked.find(0, low, high)) < 0:
                continue
            free_end = _next_flagged(self.blocked, start)
            end = self._snap_to_boundary(start + len(words), start + 1, free_end)
            before, after = self.spans.get(index - 1), self.spans.get(index + 1)
            if before and after and (before[1], after[0]) == (start, free_end):
                return start, end  # It was rewritten between the same neighbours.
            if fuzz.ratio(" ".join(words), " ".join(self.new_words[start:end])) >= _MIN_SIMILARITY:
                return start, end
        return None

    def _snap_to_boundary(self, wanted: int, low: int, high: int) -> int:
        """A block boundary near `wanted`, or else the nearest sentence boundary."""
        wanted = min(max(wanted, low), high)
        block = min(bisect_right(self.block_starts, wanted), len(self.flow.blocks)) - 1
        edges = [at for at in self.block_starts[block : block + 2] if low <= at <= high]
        if close := [at for at in edges if abs(at - wanted) <= _SNAP_WORDS]:
            return min(close, key=lambda at: abs(at - wanted))
        offset = self.flow.starts[block]
        starts = sentence_starts(self.flow.blocks[block].text)
        sentences = [bisect_left(self.word_offsets, offset + start) for start in starts]
        inside = [*edges, *(at for at in sentences if low <= at <= high)]
        return min(inside, key=lambda at: abs(at - wanted), default=wanted)

    def _gaps(self, index: int) -> Iterator[Span]:
        """The unclaimed words after the last match before a node, and before the next one."""
        slot = bisect_left(self.placed, index)
        low = self.spans[self.placed[slot - 1]][1] if slot else 0
        yield low, _next_flagged(self.claimed, low)
        high = self.spans[self.placed[slot]][0] if slot < len(self.placed) else len(self.new_words)
        yield self.claimed.rfind(1, 0, high) + 1, high

    def _anchors_in(self, index: int) -> list[Span]:
        start, end = self.old_starts[index : index + 2]
        first = bisect_left(self.anchors, (start, 0))
        return self.anchors[first : bisect_left(self.anchors, (end - _ANCHOR_WORDS + 1, 0))]

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, word in enumerate(self.new_words):
            positions.setdefault(word, []).append(position)
        return positions

    def _free_occurrences(self, node: Node) -> list[int]:
        words = WORD.findall(node.text)
        if stands_alone(node):
            starts = self.starts_by_title.get(tuple(words), [])
        else:
            starts = self._positions.get(words[0], [])
        return [start for start in starts if self._is_exact_match(node, words, start)]

    def _is_exact_match(self, node: Node, words: list[str], start: int) -> bool:
        end = start + len(words)
        if start < 0 or self.new_words[start:end] != words:
            return False
        if stands_alone(node):
            return self.headings.get(start) == end and not self.claimed[start]
        return self.blocked.find(1, start, end) < 0

    def _try_exact(self, index: int, start: int) -> None:
        words = self.old_words[index]
        if index not in self.spans and self._is_exact_match(self.old[index], words, start):
            self._place(index, start, start + len(words))

    def _place(self, index: int, start: int, end: int) -> None:
        self.spans[index] = self._claim(start, end)
        self.placed.insert(bisect_left(self.placed, index), index)

    def _claim(self, start: int, end: int) -> Span:
        self.claimed[start:end] = self.blocked[start:end] = b"\1" * (end - start)
        return start, end


def _hash_runs(words: Sequence[str]) -> Iterator[int]:
    return map(hash, word_runs(words, _ANCHOR_WORDS))


def _unique_runs(words: Sequence[str], among: Container[int] | None = None) -> dict[int, int]:
    """The position of each run of words that occurs once, by the run's hash, in order."""
    positions: dict[int, int] = {}
    repeated = set()
    for position, run in enumerate(_hash_runs(words)):
        if (among is None or run in among) and positions.setdefault(run, position) != position:
            repeated.add(run)
    for run in repeated:
        del positions[run]
    return positions


def _next_flagged(flags: bytearray, start: int) -> int:
    found = flags.find(1, start)
    return len(flags) if found < 0 else found
