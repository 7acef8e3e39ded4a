"""The documents that can be searched, kept in memory so that a search need not list them."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from treeshelf.document.languages import ENGLISH, ENGLISH_STOPWORDS, stem
from treeshelf.index.terms import split_compounds
from treeshelf.settings import Settings
from treeshelf.storage import change_feed, settings, vectors
from treeshelf.storage.change_feed import SearchableDocument, Watermarks
from treeshelf.storage.database import Transaction
from treeshelf.storage.store import Store

LONG_DOCUMENT_PASSAGES = 8

_MAX_NAMED_AUTHORS = 6
_MAX_NAME_WORDS = 16  # A longer title is a sentence, which nobody types as a name.


@dataclass(frozen=True, slots=True)
class SearchScope:
    """The passages of `doc_ids`, or only the `row_ids` among them.

    `owner` is set if these are all of that user's documents, and `is_whole_library` if no other
    user has any. Both only let an index use a cheaper filter.
    """

    doc_ids: frozenset[str]
    row_ids: frozenset[int] | None = None
    owner: str | None = None
    is_whole_library: bool = False


WHOLE_LIBRARY = SearchScope(frozenset(), is_whole_library=True)


class VectorCoverage(NamedTuple):
    """How many passages in a scope have full vectors or wait for them, and why any failed."""

    passages: int
    embedded: int
    waiting: int
    error: str | None


class UserDocuments:
    """One user's searchable documents at one moment."""

    def __init__(
        self, owner: str, by_id: Mapping[str, SearchableDocument], *, is_whole_library: bool
    ) -> None:
        self.by_id = by_id
        self.scope = SearchScope(frozenset(by_id), owner=owner, is_whole_library=is_whole_library)

    def coverage(self, scope: SearchScope) -> VectorCoverage:
        if scope is self.scope:
            return self._total_coverage
        return _sum_coverage([self.by_id[doc_id] for doc_id in scope.doc_ids])

    @cached_property
    def _total_coverage(self) -> VectorCoverage:
        return _sum_coverage(self.by_id.values())

    @cached_property
    def ids_by_name(self) -> dict[str, set[str]]:
        """The ids of the long documents, by each word of their titles, authors and paths.

        Short documents are left out, since the title in their breadcrumbs finds all of them.
        """
        ids = defaultdict(set)
        for document in self.by_id.values():
            if document.chunk_count >= LONG_DOCUMENT_PASSAGES:
                path = document.library_path.rpartition(".")[0] or document.library_path
                for name in (
                    document.title,
                    *document.authors[:_MAX_NAMED_AUTHORS],
                    *path.split("/"),
                ):
                    for word in _split_name(name):
                        ids[word].add(document.id)
        return dict(ids)

    @cached_property
    def ids_by_name_term(self) -> dict[str, set[str]]:
        """The ids of all documents, by each stemmed word of their titles, authors and paths."""
        ids = defaultdict(set)
        for document in self.by_id.values():
            for term in stem_name(
                f"{document.title} {' '.join(document.authors)} {document.library_path}"
            ):
                ids[term].add(document.id)
        return dict(ids)


class LibrarySnapshot(NamedTuple):
    """All that a search must know of the library before it turns to the indexes."""

    watermarks: Watermarks
    settings: Settings
    oldest_model: str | None
    by_owner: Mapping[str, UserDocuments]

    def documents_of(self, owner: str) -> UserDocuments:
        return self.by_owner.get(owner) or UserDocuments(owner, {}, is_whole_library=False)


class SnapshotCache:
    """Keeps the latest snapshot, and reads only the document rows that have changed since."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._change = 0
        self._documents: dict[str, SearchableDocument] = {}
        self._by_owner: dict[str, UserDocuments] = {}
        self._latest: tuple[object, LibrarySnapshot] | None = None

    def load(self) -> LibrarySnapshot:
        # The version is taken first, so that a commit during the reading is noticed next time.
        version, latest = self._store.database.version(), self._latest
        if latest and latest[0] == version:
            return latest[1]
        with self._store.read() as tx:
            watermarks = change_feed.load_watermarks(tx)
            current_settings, oldest_model = settings.load(tx), vectors.find_oldest_model(tx)
            with self._lock:
                if watermarks.change > self._change:
                    self._catch_up(tx)
                    self._change = watermarks.change
                by_owner = self._by_owner
        snapshot = LibrarySnapshot(watermarks, current_settings, oldest_model, by_owner)
        self._latest = version, snapshot
        return snapshot

    def list_owned(self, owner: str) -> list[SearchableDocument]:
        """A user's documents outside the trash, also those that have no text."""
        self.load()
        with self._lock:
            return [d for d in self._documents.values() if d.owner == owner and not d.trashed_at]

    def _catch_up(self, tx: Transaction) -> None:
        self._documents |= change_feed.documents_after(tx, self._change)
        if len(self._documents) != change_feed.count_documents(tx):  # Some were erased.
            self._documents = change_feed.documents_after(tx, 0)
        owned: defaultdict[str, dict[str, SearchableDocument]] = defaultdict(dict)
        for document in self._documents.values():
            if document.chunk_count and not document.trashed_at:
                owned[document.owner][document.id] = document
        self._by_owner = {
            owner: UserDocuments(owner, by_id, is_whole_library=len(owned) == 1)
            for owner, by_id in owned.items()
        }


def list_name_words(parts: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Yield each part, and each pair joined as file names join them, with its range in `parts`."""
    for index, part in enumerate(parts):
        if len(part) > 1 and part not in ENGLISH_STOPWORDS:
            yield index, index + 1, part
    for index, pair in enumerate(pairwise(parts)):
        if not any(len(part) > 1 and part in ENGLISH_STOPWORDS for part in pair):
            yield index, index + 2, "".join(pair)


@lru_cache(maxsize=32_768)
def stem_name(name: str) -> frozenset[str]:
    parts = (part for compound in split_compounds(name) for part in compound.parts)
    return frozenset(stem(part, ENGLISH) for part in parts if part not in ENGLISH_STOPWORDS)


@lru_cache(maxsize=32_768)
def _split_name(name: str) -> tuple[str, ...]:
    compounds = split_compounds(name)
    parts = [part for compound in compounds if not compound.unspaced for part in compound.parts]
    if len(parts) > _MAX_NAME_WORDS:
        return ()
    return tuple(word for _, _, word in list_name_words(parts))


def _sum_coverage(documents: Collection[SearchableDocument]) -> VectorCoverage:
    return VectorCoverage(
        sum(document.chunk_count for document in documents),
        sum(document.embedded_count for document in documents),
        sum(each.chunk_count - each.embedded_count for each in documents if each.embed),
        next((document.embed_error for document in documents if document.embed_error), None),
    )
