"""The nodes of a draft in reading order. Those of its edition are read only when asked for."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import count
from typing import Self, overload

from treeshelf.document.nodes import Node, ParsedEdition

_MAX_SCANS = 8  # So many scans of the numbers cost as much as making a dictionary of them.


class NodeList(Sequence[Node]):
    """`numbers` and `levels` give the shape of the tree, and `edited` has what edits have made."""

    def __init__(self, edition: ParsedEdition) -> None:
        self.numbers, self.levels = list(edition.index.numbers), bytearray(edition.index.levels)
        self.edited: dict[int, Node] = {}
        self.placed: set[int] = set()  # those added, moved or removed since the list was copied
        self._edition = edition
        self._in_edition = dict(zip(self.numbers, count()))
        self._indexes: dict[int, int] | None = self._in_edition
        self._scans = 0

    def copy(self) -> Self:
        other = copy(self)
        other.numbers, other.levels = self.numbers.copy(), self.levels.copy()
        other.edited, other.placed = self.edited.copy(), set()
        return other

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Node]:
        return map(self.get, self.numbers)

    @overload
    def __getitem__(self, index: int) -> Node: ...
    @overload
    def __getitem__(self, index: slice) -> list[Node]: ...
    def __getitem__(self, index: int | slice) -> Node | list[Node]:
        if isinstance(index, slice):
            return list(map(self.get, self.numbers[index]))
        return self.get(self.numbers[index])

    def __setitem__(self, index: int, node: Node) -> None:
        """The node must keep its number."""
        self.edited[node.number], self.levels[index] = node, node.level

    def get(self, number: int) -> Node:
        return self.edited.get(number) or self._edition.nodes[self._in_edition[number]]

    def text(self, index: int) -> str:
        """A heading's text is known without reading its node."""
        number = self.numbers[index]
        title = None if number in self.edited else self._edition.index.titles.get(number)
        return title or self.get(number).text

    def is_shown(self, index: int) -> bool:
        """Only an edit empties a node."""
        node = self.edited.get(self.numbers[index])
        return node is None or bool(node.text)

    def index_of(self, number: int) -> int | None:
        if self._indexes is not None or self._scans == _MAX_SCANS:
            return self._load_indexes().get(number)
        self._scans += 1
        with suppress(ValueError):
            return self.numbers.index(number)
        return None

    def indexes_of(self, numbers: Collection[int]) -> list[int]:
        """The indexes of those numbers that the list has, in order."""
        indexes = self._load_indexes() if numbers else {}
        return sorted(map(indexes.__getitem__, filter(indexes.__contains__, numbers)))

    def splice(self, start: int, end: int, nodes: Sequence[Node] = ()) -> None:
        for number in self.numbers[start:end]:
            self.edited.pop(number, None)
        self.edited.update((node.number, node) for node in nodes)
        self._place(start, end, [node.number for node in nodes], bytes(n.level for n in nodes))

    def move(self, start: int, end: int, target: int) -> None:
        """`target` counts the nodes that are left once these are taken out."""
        numbers, levels = self.numbers[start:end], bytes(self.levels[start:end])
        self._place(start, end, [], b"")
        self._place(target, target, numbers, levels)

    def _place(self, start: int, end: int, numbers: list[int], levels: bytes) -> None:
        self.placed.update(self.numbers[start:end], numbers)
        self.numbers[start:end], self.levels[start:end] = numbers, levels
        self._indexes, self._scans = None, 0

    def _load_indexes(self) -> dict[int, int]:
        if self._indexes is None:
            self._indexes = dict(zip(self.numbers, count()))
        return self._indexes


def find_heading(levels: bytes | bytearray, start: int, max_level: int = 255) -> int:
    """The first index from `start` on of a heading that is no deeper, or else the length."""
    found = re.compile(rb"[\x01-\x%02x]" % max_level).search(levels, start)
    return found.start() if found else len(levels)


def subtree_end(levels: bytes | bytearray, index: int) -> int:
    """The index after a passage, or after a section with its subsections."""
    return find_heading(levels, index + 1, levels[index]) if levels[index] else index + 1
