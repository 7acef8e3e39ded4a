"""The documents that can be searched, kept in memory so that a search need not list them."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, TypeVar

from treeshelf.document.languages import ENGLISH, ENGLISH_STOPWORDS, stem
from treeshelf.index.terms import split_parts
from treeshelf.settings import Settings
from treeshelf.storage import change_feed, settings, vectors
from treeshelf.storage.change_feed import DocumentChange, SearchableDocument, Watermarks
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
    finished: Counter[str]  # It counts the documents that each model has embedded whole.


_ListWords = Callable[[SearchableDocument], Set[str]]


class UserDocuments:
    """One user's searchable documents at one moment. It never changes, since searches share it."""

    def __init__(self, by_id: dict[str, SearchableDocument], scope: SearchScope) -> None:
        self.by_id, self.scope = by_id, scope
        self._total_coverage: VectorCoverage | None = None
        self._name_indexes: dict[_ListWords, dict[str, set[str]]] = {}

    def after(self, changes: Sequence[DocumentChange]) -> "UserDocuments":
        """The next moment. What has been worked out for this one is carried over."""
        changes = [
            DocumentChange(*(d if d and d.chunk_count else None for d in c)) for c in changes
        ]
        before = [old for old, _ in changes if old]
        after = {new.id: new for _, new in changes if new}
        by_id, scope = self.by_id | after, self.scope
        for doc_id in (gone := {old.id for old in before} - after.keys()):
            del by_id[doc_id]
        if gone or len(by_id) != len(self.by_id):
            scope = replace(scope, doc_ids=frozenset(by_id))
        following = UserDocuments(by_id, scope)
        removed, added = _sum_coverage(before), _sum_coverage(after.values())
        if (total := self._total_coverage) and not removed.error:
            following._total_coverage = VectorCoverage(
                total.passages - removed.passages + added.passages,
                total.embedded - removed.embedded + added.embedded,
                total.waiting - removed.waiting + added.waiting,
                total.error or added.error,
                total.finished - removed.finished + added.finished,
            )
        for list_words, index in self._name_indexes.copy().items():
            following._name_indexes[list_words] = _update_names(index, list_words, changes)
        return following

    def with_whole_library(self, is_whole_library: bool) -> "UserDocuments":
        if is_whole_library == self.scope.is_whole_library:
            return self
        return UserDocuments(self.by_id, replace(self.scope, is_whole_library=is_whole_library))

    def coverage(self, scope: SearchScope) -> VectorCoverage:
        if scope is not self.scope:
            return _sum_coverage([self.by_id[doc_id] for doc_id in scope.doc_ids])
        self._total_coverage = self._total_coverage or _sum_coverage(self.by_id.values())
        return self._total_coverage

    @property
    def ids_by_name(self) -> dict[str, set[str]]:
        """The ids of the long documents, by each word of their titles, authors and paths.

        Short documents are left out, since the title in their breadcrumbs finds all of them.
        """
        return self._index_names(_list_long_name_words)

    @property
    def ids_by_name_term(self) -> dict[str, set[str]]:
        """The ids of all documents, by each stemmed word of their titles, authors and paths."""
        return self._index_names(_list_name_terms)

    def _index_names(self, list_words: _ListWords) -> dict[str, set[str]]:
        if list_words not in self._name_indexes:
            ids = defaultdict(set)
            for document in self.by_id.values():
                for word in list_words(document):
                    ids[word].add(document.id)
            self._name_indexes[list_words] = dict(ids)
        return self._name_indexes[list_words]


class LibrarySnapshot(NamedTuple):
    """All that a search must know of the library before it turns to the indexes."""

    watermarks: Watermarks
    settings: Settings
    oldest_model: str | None
    by_owner: Mapping[str, UserDocuments]

    def documents_of(self, owner: str) -> UserDocuments:
        return self.by_owner.get(owner) or _no_documents(owner)


class Follower(Protocol):
    """Something that is worked out from a user's documents, and told of each change to them."""

    def apply(self, changes: Sequence[DocumentChange], version: int) -> None: ...


F = TypeVar("F", bound=Follower)


class SnapshotCache:
    """Keeps the latest snapshot, and reads only the document rows that have changed since."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.RLock()
        self._change = 0
        self._listed: defaultdict[str, dict[str, SearchableDocument]] = defaultdict(dict)
        self._followers: defaultdict[str, dict[type, Any]] = defaultdict(dict)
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
                    self._catch_up(tx, watermarks.change)
                    self._change = watermarks.change
                by_owner = self._by_owner
        snapshot = LibrarySnapshot(watermarks, current_settings, oldest_model, by_owner)
        self._latest = version, snapshot
        return snapshot

    def list_owned(self, owner: str) -> list[SearchableDocument]:
        """The documents in a user's list, also those that have no text."""
        self.load()
        with self._lock:
            return list(self._listed[owner].values())

    def find(self, owner: str, doc_id: str) -> SearchableDocument | None:
        """One of `list_owned`, as the followers last saw it."""
        return self._listed[owner].get(doc_id)

    @contextmanager
    def follow(self, owner: str, kind: type[F]) -> Iterator[F]:
        """Yield the user's follower of this kind, up to date and locked against changes."""
        self.load()
        with self._lock:
            if kind not in (followers := self._followers[owner]):
                follower, listed = kind(), self._listed[owner].values()
                follower.apply([DocumentChange(None, each) for each in listed], self._change)
                followers[kind] = follower
            yield followers[kind]

    def _catch_up(self, tx: Transaction, version: int) -> None:
        changes: defaultdict[str, list[DocumentChange]] = defaultdict(list)
        for (owner, doc_id), new in change_feed.documents_after(tx, self._change).items():
            old = self._listed[owner].pop(doc_id, None)
            if new:
                self._listed[owner][doc_id] = new
            changes[owner].append(DocumentChange(old, new))
        by_owner = dict(self._by_owner)
        for owner, own in changes.items():
            by_owner[owner] = (by_owner.get(owner) or _no_documents(owner)).after(own)
        for owner, followers in self._followers.items():
            for follower in followers.values():
                follower.apply(changes.get(owner, ()), version)
        searchable = {owner: each for owner, each in by_owner.items() if each.by_id}
        self._by_owner = {
            owner: each.with_whole_library(len(searchable) == 1)
            for owner, each in searchable.items()
        }


def _no_documents(owner: str) -> UserDocuments:
    return UserDocuments({}, SearchScope(frozenset(), owner=owner))


def _list_long_name_words(document: SearchableDocument) -> Set[str]:
    if document.chunk_count < LONG_DOCUMENT_PASSAGES:
        return frozenset()
    path = document.library_path.rpartition(".")[0] or document.library_path
    names = (document.title, *document.authors[:_MAX_NAMED_AUTHORS], *path.split("/"))
    return {word for name in names for word in _split_name(name)}


def _list_name_terms(document: SearchableDocument) -> Set[str]:
    return stem_name(f"{document.title} {' '.join(document.authors)} {document.library_path}")


def _update_names(
    index: dict[str, set[str]], list_words: _ListWords, changes: Sequence[DocumentChange]
) -> dict[str, set[str]]:
    """Return the index after the changes. The one given stays as it is."""
    toggled = defaultdict(set)
    for old, new in changes:
        if document := old or new:
            before, after = (list_words(each) if each else frozenset() for each in (old, new))
            for word in before ^ after:
                toggled[word].add(document.id)
    updated = index.copy() if toggled else index
    for word, doc_ids in toggled.items():
        updated[word] = doc_ids ^ index.get(word, set())
        if not updated[word]:
            del updated[word]
    return updated


def list_name_words(parts: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Yield each part, and each pair joined as file names join them, with its range in `parts`."""
    is_stopword = [len(part) > 1 and part in ENGLISH_STOPWORDS for part in parts]
    for index, part in enumerate(parts):
        if len(part) > 1 and not is_stopword[index]:
            yield index, index + 1, part
    for index, pair in enumerate(pairwise(parts)):
        if not (is_stopword[index] or is_stopword[index + 1]):
            yield index, index + 2, "".join(pair)


@lru_cache(maxsize=32_768)
def stem_name(name: str) -> frozenset[str]:
    return frozenset(stem(part, ENGLISH) for part in set(split_parts(name)) - ENGLISH_STOPWORDS)


@lru_cache(maxsize=32_768)
def _split_name(name: str) -> tuple[str, ...]:
    parts = split_parts(name, unspaced=False)
    if len(parts) > _MAX_NAME_WORDS:
        return ()
    return tuple(word for _, _, word in list_name_words(parts))


def _sum_coverage(documents: Collection[SearchableDocument]) -> VectorCoverage:
    return VectorCoverage(
        sum(document.chunk_count for document in documents),
        sum(document.embedded_count for document in documents),
        sum(each.chunk_count - each.embedded_count for each in documents if each.embed),
        next((document.embed_error for document in documents if document.embed_error), None),
        Counter(each.embedded_model for each in documents if each.embed and each.embedded_model),
    )
