"""Finding the long runs of nodes that a new edition repeats exactly, by comparing whole texts.

This is far cheaper than aligning words, which is then needed only around the changes.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from treeshelf.document.chunking import Span, TextFlow
from treeshelf.document.nodes import Node
from treeshelf.document.text import CJK
from treeshelf.types import BlockKind

STANDALONE_KINDS = (BlockKind.HEADING, BlockKind.INVISIBLE)

_FIRST_WINDOW_CHARS = 4_096
_SPACE = re.compile(r"\s*")
_WITHIN_WORD = re.compile(rf"(?<=[^\s{CJK}])[^\s{CJK}]")

_Run = list[tuple[int, Span]]
"""The indexes of neighbouring old nodes, each with its span in the new text."""


def find_unchanged(old: Sequence[Node], flow: TextFlow) -> dict[int, Span]:
    """The new span of each old node that is unchanged and clear of all changes, by its index.

    Changed text may hold a copy of what stands beside it, and only alignment can tell which is the
    original. So a run loses as much at each end as has changed there.
    """
    old_starts = [0, *accumulate(len(node.text) for node in old)]
    end: _Run = [(len(old), (len(flow.text), len(flow.text)))]
    kept: list[tuple[_Run, int]] = []  # each with the number of changed characters before it
    index = offset = 0
    for run in (*_Scanner(old, flow).find_runs(), end):
        first, (start, _) = run[0]
        changed = max(old_starts[first] - old_starts[index], start - offset)
        while kept and _length(kept[-1][0]) <= kept[-1][1] + changed:
            changed += kept.pop()[1]
        kept.append((run, changed))
        index, offset = run[-1][0] + 1, run[-1][1][1]
    return {
        index: (start, stop)
        for (run, before), (_, after) in pairwise(kept)
        for index, (start, stop) in run
        if run[0][1][0] + before <= start and stop <= run[-1][1][1] - after
    }


def stands_alone(node: Node) -> bool:
    """Invisible text is matched as a heading is: as a whole block, which no passage runs across."""
    return bool(node.level) or node.invisible


def _length(run: _Run) -> int:
    return run[-1][1][1] - run[0][1][0]


class _Scanner:
    """Reads the old nodes and the new text side by side."""

    def __init__(self, old: Sequence[Node], flow: TextFlow) -> None:
        self._old, self._text = old, flow.text
        self._standalone = [
            flow.trim(flow.starts[n], flow.ends[n])
            for n, block in enumerate(flow.blocks)
            if block.kind in STANDALONE_KINDS
        ]
        self._standalone_ends = [end for _, end in self._standalone]

    def find_runs(self) -> Iterator[_Run]:
        index = offset = 0
        while found := self._find_next(index, offset):
            run = [*reversed(list(self._read_back(*found, index, offset))), *self._read_on(*found)]
            yield run
            index, offset = run[-1][0] + 1, run[-1][1][1]

    def _find_next(self, index: int, offset: int) -> tuple[int, int] | None:
        """A near node and its start. Ever further nodes are tried, in an ever longer window."""
        left, steps, window = len(self._old) - index, [0, 1], _FIRST_WINDOW_CHARS
        while True:
            for later in (index + step for step in steps if step < left):
                text = self._old[later].text.strip()
                start = self._text.find(text, offset, offset + window + len(text))
                if start >= 0 and self._match(later, start):
                    return later, start
            if steps[-1] >= left and offset + window >= len(self._text):
                return None
            steps, window = [*steps, 2 * steps[-1]], 2 * window

    def _read_on(self, first: int, offset: int) -> Iterator[tuple[int, Span]]:
        for index in range(first, len(self._old)):
            space = _SPACE.match(self._text, offset)
            if not (space and (span := self._match(index, space.end()))):
                return
            yield index, span
            offset = span[1]

    def _read_back(
        self, after: int, offset: int, min_index: int, min_offset: int
    ) -> Iterator[tuple[int, Span]]:
        for index in reversed(range(min_index, after)):
            while offset > min_offset and self._text[offset - 1].isspace():
                offset -= 1
            offset -= len(self._old[index].text.strip())
            if offset < min_offset or not (span := self._match(index, offset)):
                return
            yield index, span

    def _match(self, index: int, start: int) -> Span | None:
        node = self._old[index]
        text = node.text.strip()
        span = start, start + len(text)
        if not self._text.startswith(text, start):
            return None
        if any(_WITHIN_WORD.match(self._text, edge) for edge in span):
            return None
        slot = bisect_right(self._standalone_ends, start)
        block = self._standalone[slot] if slot < len(self._standalone) else (span[1], span[1])
        return span if (block == span if stands_alone(node) else span[1] <= block[0]) else None
