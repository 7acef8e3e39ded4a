"""A user's folders and documents in the order of a tree, kept up to date change by change."""

import re
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from treeshelf.document.facts import sort_key
from treeshelf.document.paths import file_name, list_ancestors
from treeshelf.storage.change_feed import DocumentChange, SearchableDocument
from treeshelf.types import Facet

_NUMBER = re.compile(r"\d+")
_NUMBER_DIGITS = 20


class _Entry(NamedTuple):
    """Folders sort before documents."""

    is_document: bool
    name: str
    id: str  # A folder's is its path.


class FolderTree:
    """A folder exists while it holds a document, or if the user made it or a folder in it."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()  # These include the documents of subfolders.
        self._made: set[str] = set()
        self._made_parents: set[str] = set()
        self._entries: defaultdict[str, set[_Entry]] = defaultdict(set)
        self._sorted: dict[str, list[_Entry]] = {}  # A folder is sorted when it is first opened.
        self._changed: dict[str, int] = {}  # Each folder's last change, the oldest first.
        self._first_version: int | None = None
        self.version = 0

    def apply(self, changes: Sequence[DocumentChange], version: int) -> None:
        self.version = version
        if self._first_version is None:
            self._first_version = version
        counts: Counter[str] = Counter()
        for old, new in changes:
            for document, step in ((old, -1), (new, 1)):
                if document:
                    folder = _parent(document.library_path)
                    counts[folder] += step
                    self._set_entry(folder, _document_entry(document), is_present=step > 0)
        for folder, step in counts.items():
            self._mark_changed(folder, version)
            for path in list_ancestors(f"{folder}/") if folder and step else ():
                self._counts[path] += step
                self._update_folder(path, version)

    def set_made_folders(self, paths: Collection[str]) -> None:
        if (made := set(paths)) != self._made:
            before, self._made = self._made_parents, made
            self._made_parents = {each for path in made for each in list_ancestors(f"{path}/")}
            for path in before ^ self._made_parents:
                # No document has changed, so a client that is up to date must be told too.
                self._update_folder(path, self.version + 1)

    def size(self, folder: str) -> int:
        return len(self._entries.get(folder, ()))

    def page(self, folder: str, offset: int, limit: int) -> tuple[list[Facet], list[str]]:
        """The subfolders, and the ids of the documents, that are on a page of the folder."""
        entries = self._list_entries(folder)[offset : offset + limit]
        folders = [Facet(e.id, self._counts[e.id]) for e in entries if not e.is_document]
        return folders, [entry.id for entry in entries if entry.is_document]

    def subfolders(self, folder: str) -> Iterator[Facet]:
        entries = self._sorted.get(folder) or sorted(
            (each for each in self._entries.get(folder, ()) if not each.is_document), key=_order
        )
        for entry in takewhile(lambda each: not each.is_document, entries):
            yield Facet(entry.id, self._counts[entry.id])

    def walk(self) -> Iterator[str]:
        """Yield the path of every folder, each right before its subfolders."""
        pending = [""]
        while pending:
            if folder := pending.pop():
                yield folder
            pending += reversed([each.value for each in self.subfolders(folder)])

    def locate(self, document: SearchableDocument) -> dict[str, int]:
        """For each folder from the top down, the position in it that leads to the document."""
        folders = list_ancestors(document.library_path)
        entries = [*map(_folder_entry, folders), _document_entry(document)]
        return {
            folder: bisect_left(self._list_entries(folder), _order(entry), key=_order)
            for folder, entry in zip(["", *folders], entries, strict=True)
        }

    def list_changed(self, since: int) -> list[str] | None:
        """The folders whose pages changed after a version, or None if that is not known."""
        if since < (self._first_version or 0):
            return None
        return list(takewhile(lambda path: self._changed[path] > since, reversed(self._changed)))

    def _list_entries(self, folder: str) -> list[_Entry]:
        if folder not in self._sorted and self.size(folder):
            self._sorted[folder] = sorted(self._entries[folder], key=_order)
        return self._sorted.get(folder, [])

    def _update_folder(self, path: str, version: int) -> None:
        is_present = self._counts[path] > 0 or path in self._made_parents
        self._set_entry(_parent(path), _folder_entry(path), is_present=is_present)
        self._mark_changed(_parent(path), version)

    def _set_entry(self, folder: str, entry: _Entry, *, is_present: bool) -> None:
        entries, in_order = self._entries[folder], self._sorted.get(folder)
        if is_present == (entry in entries):
            return
        entries ^= {entry}
        if in_order is not None and is_present:
            insort(in_order, entry, key=_order)
        elif in_order is not None:
            del in_order[bisect_left(in_order, _order(entry), key=_order)]

    def _mark_changed(self, folder: str, version: int) -> None:
        self._changed.pop(folder, None)
        self._changed[folder] = version


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _folder_entry(path: str) -> _Entry:
    return _Entry(False, file_name(path), path)


def _document_entry(document: SearchableDocument) -> _Entry:
    return _Entry(True, document.title, document.id)


def _order(entry: _Entry) -> tuple[bool, str, str]:
    """Numbers sort by their value, so that "Part 2" comes before "Part 10"."""
    name = _NUMBER.sub(lambda number: number[0].zfill(_NUMBER_DIGITS), sort_key(entry.name))
    return entry.is_document, name, entry.id
