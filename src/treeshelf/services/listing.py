"""A user's documents in pages: as a list, as a tree of folders, and what has changed in them."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice

from treeshelf.document.paths import list_ancestors, path_parts
from treeshelf.document.text import to_storable
from treeshelf.errors import InvalidRequestError, StorageError
from treeshelf.index.folder_tree import FolderTree
from treeshelf.index.indexes import Indexes
from treeshelf.index.snapshot import stem_name
from treeshelf.search.document_query import match_documents
from treeshelf.search.facets import FacetCounts
from treeshelf.storage import change_feed, document_lists, documents, folders, settings
from treeshelf.storage.change_feed import DocumentChange
from treeshelf.storage.store import Store
from treeshelf.types import Document, Facet, Facets

_MAX_ROWS = 1_000_000_000
_CACHED_LISTS = 16


@dataclass(frozen=True, slots=True)
class DocumentFilter:
    query: str | None = None  # It takes the filters of search.
    contains: str | None = None  # This is a part of the title or the path.
    folder: str | None = None
    doc_ids: frozenset[str] | None = None
    problems: bool = False  # It selects the documents that failed, or that have conflicts.


EVERY_DOCUMENT = DocumentFilter()


@dataclass(frozen=True, slots=True)
class FolderPage:
    version: int
    total: int  # It counts the subfolders and documents of all pages.
    folders: list[Facet]
    documents: list[Document]


@dataclass(frozen=True, slots=True)
class LibraryChanges:
    version: int  # Give it as `since` to get the next changes.
    doc_ids: list[str]
    folders: list[str] | None  # Their pages have changed. None stands for all folders.


class ListingService:
    def __init__(self, store: Store, indexes: Indexes) -> None:
        self._store, self._indexes = store, indexes
        # A filter reads every document, so its result is kept for the pages that follow.
        self._cached_ids = lru_cache(_CACHED_LISTS)(self._select_ids)
        self._cached_total = lru_cache(_CACHED_LISTS)(self._count_all)

    def prepare(self, owner: str) -> None:
        """Count the folders and facets now, so that a server's first page need not wait."""
        with suppress(StorageError):  # The request that needs them will report it.
            self.facets(owner, None, "")
            self.folder_page(owner, "", 0, 0)

    def version(self) -> int:
        """A number that rises whenever a document changes."""
        with self._store.read() as tx:
            return settings.load_counter(tx, documents.CHANGES)

    def page(
        self,
        owner: str,
        chosen: DocumentFilter = EVERY_DOCUMENT,
        sort: str = "path",
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Document]:
        _check_range(limit, offset)
        if _selects_all(chosen) and sort in document_lists.INDEXED_SORTS:
            with self._store.read() as tx:
                listed = documents.is_listed(tx, owner, None)
                doc_ids = document_lists.list_ids(tx, listed, sort, limit, offset)
        else:
            end = None if limit is None else offset + limit
            doc_ids = self._cached_ids(owner, chosen, sort, self.version())[offset:end]
        return self._load(doc_ids)

    def count(self, owner: str, chosen: DocumentFilter = EVERY_DOCUMENT, sort: str = "path") -> int:
        """With the `sort` of a page, the two share their work."""
        if not _selects_all(chosen):
            return len(self._cached_ids(owner, chosen, sort, self.version()))
        return self._cached_total(owner, self.version())

    def ids(self, owner: str, chosen: DocumentFilter) -> list[str]:
        return list(self._cached_ids(owner, chosen, "path", self.version()))

    def named(self, owner: str, name: str) -> list[Document]:
        """At least the documents that have `name` as their id, or else in their path or title."""
        with self._store.read() as tx:
            rows = document_lists.list_named(tx, owner, to_storable(name))
        return [row.to_public() for row in rows]

    def named_like(self, owner: str, text: str, among: Set[str] | None, limit: int) -> list[str]:
        """The ids of the documents whose titles, authors and paths have most of the words."""
        by_term = self._indexes.snapshot().documents_of(owner).ids_by_name_term
        found = (by_term.get(term, set()) for term in stem_name(text))
        counts = Counter(
            chain.from_iterable(ids if among is None else ids & among for ids in found)
        )
        return [doc_id for doc_id, _ in counts.most_common(limit)]

    def facets(self, owner: str, query: str | None, folder: str) -> Facets:
        folder, snapshots = "/".join(path_parts(folder)), self._indexes.snapshots
        if not (query and query.strip()):
            with self._tree(owner) as tree:
                subfolders = list(tree.subfolders(folder))
            with snapshots.follow(owner, FacetCounts) as counts:
                return counts.to_facets(subfolders)
        listed = snapshots.list_owned(owner)
        matching = match_documents(query, listed).doc_ids
        added = [DocumentChange(None, each) for each in listed if each.id in matching]
        tree, counts = FolderTree(), FacetCounts()
        tree.apply(added, 0)
        tree.set_made_folders(self._made_folders(owner))
        counts.apply(added, 0)
        return counts.to_facets(list(tree.subfolders(folder)))

    def folder_page(self, owner: str, folder: str, limit: int, offset: int) -> FolderPage:
        _check_range(limit, offset)
        with self._tree(owner) as tree:
            version, total = tree.version, tree.size(folder)
            subfolders, doc_ids = tree.page(folder, offset, limit)
        return FolderPage(version, total, subfolders, self._load(doc_ids))

    def folder_paths(self, owner: str, contains: str, limit: int) -> list[str]:
        _check_range(limit, 0)
        wanted = contains.casefold()
        with self._tree(owner) as tree:
            return list(islice((path for path in tree.walk() if wanted in path.casefold()), limit))

    def count_by_folder(self, owner: str, doc_ids: Sequence[str]) -> dict[str, int]:
        """Count some documents in each folder above them."""
        if not doc_ids:
            return {}
        with self._tree(owner):
            found = [self._indexes.snapshots.find(owner, doc_id) for doc_id in doc_ids]
        return Counter(path for each in found if each for path in list_ancestors(each.library_path))

    def locate(self, owner: str, doc_id: str) -> dict[str, int]:
        """It is empty if the document is not in the tree."""
        with self._tree(owner) as tree:
            document = self._indexes.snapshots.find(owner, doc_id)
            return tree.locate(document) if document else {}

    def changes(self, owner: str, since: int | None) -> LibraryChanges:
        version = self.version()
        if since is None or not 0 <= since <= version:
            return LibraryChanges(version, [], None)
        with self._tree(owner) as tree:
            version, changed = tree.version, tree.list_changed(since)
        with self._store.read() as tx:
            return LibraryChanges(version, change_feed.ids_after(tx, owner, since), changed)

    @contextmanager
    def _tree(self, owner: str) -> Iterator[FolderTree]:
        made = self._made_folders(owner)
        with self._indexes.snapshots.follow(owner, FolderTree) as tree:
            tree.set_made_folders(made)
            yield tree

    def _made_folders(self, owner: str) -> list[str]:
        with self._store.read() as tx:
            return folders.list_owned(tx, owner)

    def _count_all(self, owner: str, _version: int) -> int:
        with self._store.read() as tx:
            return document_lists.count(tx, documents.is_listed(tx, owner, None))

    def _select_ids(
        self, owner: str, chosen: DocumentFilter, sort: str, _version: int
    ) -> list[str]:
        among = None if chosen.doc_ids is None else frozenset(map(to_storable, chosen.doc_ids))
        if query := (chosen.query or "").strip():
            found = match_documents(query, self._indexes.snapshots.list_owned(owner)).doc_ids
            among = found if among is None else among & found
        if wanted := (chosen.contains or "").casefold():
            found = frozenset(
                each.id
                for each in self._indexes.snapshots.list_owned(owner)
                if wanted in f"{each.title}\n{each.library_path}".casefold()
            )
            among = found if among is None else among & found
        with self._store.read() as tx:
            if chosen.problems:
                found = frozenset(document_lists.list_ids_with_problems(tx, owner))
                among = found if among is None else among & found
            condition = documents.is_listed(tx, owner, among)
            if chosen.folder:
                condition &= document_lists.is_in_folder(to_storable(chosen.folder))
            return document_lists.list_ids(tx, condition, sort)

    def _load(self, doc_ids: list[str]) -> list[Document]:
        with self._store.read() as tx:
            rows = documents.list_by_ids(tx, doc_ids)
        return [row.to_public() for row in rows if not row.trashed_at]


def _selects_all(chosen: DocumentFilter) -> bool:
    has_words = (chosen.query or "").strip() or chosen.contains
    return not has_words and replace(chosen, query=None, contains=None) == EVERY_DOCUMENT


def _check_range(limit: int | None, offset: int) -> None:
    if not (0 <= offset <= _MAX_ROWS and 0 <= (limit or 0) <= _MAX_ROWS):
        raise InvalidRequestError(f"Give a limit and an offset from 0 to {_MAX_ROWS:,}.")
