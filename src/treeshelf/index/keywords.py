"""The keyword index: Tantivy files in the cache folder, which any process updates under a lock."""

import logging
import re
import shutil
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

import msgspec
import tantivy
from filelock import FileLock, Timeout
from tantivy import DocAddress, Occur, Query

from treeshelf.document.languages import ENGLISH, LANGUAGES
from treeshelf.errors import StorageError
from treeshelf.index.acronyms import Acronym, find_acronyms
from treeshelf.index.segments import (
    HEAP_BYTES,
    Manifest,
    SegmentWriter,
    open_searcher,
    read_manifest,
)
from treeshelf.index.snapshot import SearchScope
from treeshelf.index.terms import NEAREST_SECTIONS, PassageTerms, Phrase, analyse_passage
from treeshelf.retries import retry_while_locked
from treeshelf.storage import change_feed
from treeshelf.storage.change_feed import Checkpoint, NewPassage, Watermarks
from treeshelf.storage.database import Transaction
from treeshelf.storage.files import make_folder
from treeshelf.storage.store import Store

WeightedWord = tuple[Sequence[str], float]
"""A word's stem in each language of the library, and its weight. A phrase's stems have spaces."""


class Conditions(NamedTuple):
    """A passage must have one phrase of each group in `required`, and none in `excluded`."""

    required: tuple[tuple[Phrase, ...], ...] = ()
    excluded: tuple[Phrase, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.required or self.excluded)


_FORMAT = 6  # Raise it when terms or fields change, so that existing indexes are rebuilt.
_POLL_SECONDS = 0.05
_SECTION_BOOST = 0.5  # The nearest sections' titles get this on top of their share of the terms.
_MAX_CACHED_ADDRESSES = 1_000
_MAX_UNION_VALUES = 64
_PHRASE_BREAK = " . "  # It stands between extra terms, which are no phrase although they adjoin.

# Tantivy has one exception type and no error codes, so its message decides. A missing file counts
# as damage. A worker thread fails when it cannot write a new segment, so the old ones may be sound.
_TRANSIENT_ERROR = re.compile(
    r"Os \{ code: \d+, kind: (?!NotFound)|\(os error (?!2\))|Lockfile|[Ww]orker thread"
)

log = logging.getLogger(__name__)


def _build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_unsigned_field("id", indexed=True, fast=True)
    builder.add_text_field("terms", tokenizer_name="whitespace")
    builder.add_text_field("sections", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("document", stored=True, tokenizer_name="raw", index_option="basic")
    for name in ("owner", "language", "acronyms"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field("analysed", stored=True, indexed=False)
    return builder.build()


_SCHEMA = _build_schema()
_decode_terms = msgspec.msgpack.Decoder(PassageTerms).decode


class DamagedIndexError(Exception):
    """The index's files are missing or corrupt."""


class UnavailableIndexError(StorageError):
    """Another program holds a file of the index, or its disk is full. The index may be sound."""

    def __init__(self, cause: object) -> None:
        super().__init__(
            f"The keyword index cannot be used: {cause}. Check that the library's cache folder "
            "can be written and that its disk has room, then try again."
        )


@contextmanager
def _translate_errors() -> Iterator[None]:
    """Tantivy raises `ValueError` for some bad files and panics on others."""
    try:
        yield
    except (FileNotFoundError, msgspec.DecodeError) as error:
        raise DamagedIndexError(str(error)) from error
    except OSError as error:
        raise UnavailableIndexError(error) from error
    except BaseException as error:
        if type(error) is ValueError or type(error).__name__ == "PanicException":
            if _TRANSIENT_ERROR.search(str(error)):
                raise UnavailableIndexError(error) from error
            raise DamagedIndexError(str(error)) from error
        raise


class _Progress(msgspec.Struct, frozen=True):
    """How far the index has read."""

    format: int = _FORMAT
    passage: int = 0
    removal: int = 0
    newest: int = 0  # This is the row id of the newest passage then, whose fingerprint follows.
    fingerprint: str | None = None

    def covers(self, watermarks: Watermarks) -> bool:
        return self.passage >= watermarks.passage and self.removal >= watermarks.removal


class KeywordReader:
    """Searches the index as it stood at one commit.

    Unlike Tantivy's own counts, these leave deleted passages out, so past edits change no score.
    """

    def __init__(self, searcher: tantivy.Searcher, progress: _Progress) -> None:
        self._searcher, self.progress = searcher, progress
        self._passage_count = searcher.num_docs
        indexed = {name: searcher.doc_freq("language", name) for name in LANGUAGES}
        self._has_deletions = sum(indexed.values()) != self._passage_count
        self.languages = [
            name
            for name, count in indexed.items()
            if count
            and (not self._has_deletions or self._count_matches(_any_value("language", [name])))
        ] or [ENGLISH]
        self._addresses: dict[int, DocAddress] = {}  # These are of the passages found lately.
        self._scope_filter = lru_cache(maxsize=8)(_build_scope_filter)
        self.count_passages = lru_cache(maxsize=256)(self._count_passages)
        self.count_languages = lru_cache(maxsize=256)(self._count_languages)
        self.find_acronyms = lru_cache(maxsize=4_096)(self._find_acronyms)
        self.doc_freq = lru_cache(maxsize=4_096)(self._doc_freq)

    @_translate_errors()
    def search(
        self, words: Sequence[WeightedWord], conditions: Conditions, scope: SearchScope, limit: int
    ) -> list[int]:
        """Return the best row ids by BM25."""
        clauses = [
            (Occur.Should, Query.boost_query(_phrase_query(term.split(), field), weight * boost))
            for field, boost in (("terms", 1.0), ("sections", _SECTION_BOOST))
            for terms, weight in words
            for term in terms
            if field == "terms" or " " not in term
        ]
        if not (clauses or conditions.required):
            return []
        query = Query.boolean_query([*_list_clauses(conditions), *clauses])
        return self._find_ids(self._limit_to(scope, query), limit)

    @_translate_errors()
    def count_matching(self, conditions: Conditions, scope: SearchScope) -> int:
        return self._count_matches(self._build_filter(conditions, scope))

    @_translate_errors()
    def list_matching(self, conditions: Conditions, scope: SearchScope) -> list[int]:
        """Return the row ids of all passages that meet the conditions, in no order."""
        query = self._build_filter(conditions, scope)
        hits = self._searcher.search(query, self._count_matches(query) or 1, False).hits
        row_ids: list[Any] = self._searcher.fast_field_values("id", [hit[1] for hit in hits])
        return row_ids

    def keep_matching(self, conditions: Conditions, row_ids: Sequence[int]) -> list[int]:
        scope = SearchScope(frozenset(), frozenset(row_ids))
        matching = set(self.list_matching(conditions, scope)) if row_ids else ()
        return [row_id for row_id in row_ids if row_id in matching]

    @_translate_errors()
    def keep_indexed(self, terms: Iterable[str]) -> list[str]:
        """Rule out most terms quickly. Those left may be of any user, or of a deleted passage."""
        return [term for term in terms if self._searcher.doc_freq("terms", term)]

    @_translate_errors()
    def list_terms(self, prefix: str) -> list[str]:
        """Return the terms with this prefix, which may be of any user, or of a deleted passage."""
        return [term for term, _ in self._searcher.terms_with_prefix("terms", prefix)]

    @_translate_errors()
    def load_terms(self, row_ids: Sequence[int]) -> dict[int, PassageTerms]:
        """Read passages' terms back, which is much quicker than analysing their text again."""
        if unknown := [row_id for row_id in row_ids if row_id not in self._addresses]:
            self._find_ids(_any_value("id", unknown), len(unknown))
        terms = {
            row_id: _decode_terms(self._searcher.doc(address)["analysed"][0])
            for row_id in row_ids
            if (address := self._addresses.get(row_id))
        }
        if len(self._addresses) > _MAX_CACHED_ADDRESSES:
            self._addresses = {}
        return terms

    @_translate_errors()
    def _count_passages(self, scope: SearchScope) -> int:
        if scope.is_whole_library:
            return self._passage_count
        return self._count_matches(self._scope_filter(scope))

    @_translate_errors()
    def _doc_freq(self, phrases: tuple[Phrase, ...], scope: SearchScope) -> int:
        """Count the passages in scope that contain any of the phrases."""
        is_one_term = len(phrases) == 1 == len(phrases[0])
        if is_one_term and scope.is_whole_library and not self._has_deletions:
            return self._searcher.doc_freq("terms", phrases[0][0])
        return self._count_matches(self._limit_to(scope, _any_phrase(phrases)))

    @_translate_errors()
    def _count_languages(self, scope: SearchScope) -> dict[str, int]:
        """Count the passages in scope by language, the commonest first."""
        counts = {
            name: self._count_matches(self._limit_to(scope, _any_value("language", [name])))
            for name in self.languages
        }
        return {
            name: counts[name]
            for name in sorted(counts, key=lambda name: -counts[name])
            if counts[name]
        }

    @_translate_errors()
    def _find_acronyms(self, key: str, scope: SearchScope) -> list[Acronym]:
        """Return the definitions in scope that have this key, the most frequent first."""
        counts = {
            record: self._count_matches(self._limit_to(scope, _any_value("acronyms", [record])))
            for record, _ in self._searcher.terms_with_prefix("acronyms", f"{key}|")
        }
        records = sorted(counts, key=lambda record: (-counts[record], record))
        return [Acronym(*record.split("|")[1:]) for record in records if counts[record]]

    def _build_filter(self, conditions: Conditions, scope: SearchScope) -> Query:
        passages = Query.all_query() if scope.is_whole_library else self._scope_filter(scope)
        return Query.boolean_query([(Occur.Must, passages), *_list_clauses(conditions)])

    def _count_matches(self, query: Query) -> int:
        return int(self._searcher.search(query, 1, True).count)  # type: ignore[attr-defined]

    def _find_ids(self, query: Query, limit: int) -> list[int]:
        addresses = [address for _, address in self._searcher.search(query, limit, False).hits]
        row_ids: list[Any] = self._searcher.fast_field_values("id", addresses)
        self._addresses.update(zip(row_ids, addresses, strict=True))
        return row_ids

    def _limit_to(self, scope: SearchScope, query: Query) -> Query:
        if scope.is_whole_library:
            return query
        return Query.boolean_query([(Occur.Must, query), (Occur.Must, self._scope_filter(scope))])


class KeywordIndex:
    """Keeps the index up to date with the database, and rebuilds it if it is damaged."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.cache / "keywords"
        self._lock = threading.Lock()
        self._reader: KeywordReader | None = None
        # This is used while the files cannot be.
        self._in_memory: tuple[tantivy.Index, _Progress] | None = None

    def reader(self, watermarks: Watermarks) -> KeywordReader:
        """Return a reader that has every change up to `watermarks`."""
        if (reader := self._reader) and reader.progress.covers(watermarks):
            return reader
        with self._lock:
            if not (self._reader and self._reader.progress.covers(watermarks)):
                try:
                    self._reader = self._load_from_disk(watermarks)
                except UnavailableIndexError as error:
                    if self._in_memory is None:
                        log.warning("%s Until then it is built in memory, which is slow.", error)
                    self._reader = self._update_in_memory()
            return self._reader

    def catch_up(self, watermarks: Watermarks) -> None:
        """Bring the files up to date, or leave that to the next search if they cannot be used."""
        with self._lock, suppress(UnavailableIndexError):
            if not (self._reader and self._reader.progress.covers(watermarks)):
                self._reader = self._load_from_disk(watermarks)

    def rebuild(self) -> None:
        with self._lock:
            self._reader = self._in_memory = None  # Windows deletes no file that is mapped.
            with suppress(UnavailableIndexError), _translate_errors(), self._file_lock():
                self._delete_files()
                self._reader = retry_while_locked(self._build_files, UnavailableIndexError)

    def purge(self, doc_ids: Collection[str]) -> None:
        """Leave no word of erased documents, nor of the deleted passages of these."""
        try:
            with self._lock, _translate_errors(), self._file_lock():
                self._reader = self._in_memory = None  # Windows deletes no file that is mapped.
                self._reader = self._update_files(self._read_manifest(), doc_ids)
        except (DamagedIndexError, UnavailableIndexError):
            self.rebuild()  # This deletes first, so it needs no room to be rid of the words.

    def _load_from_disk(self, watermarks: Watermarks) -> KeywordReader:
        attempt = partial(self._open_or_update, watermarks)
        # While the files are known to be unavailable, retries would only slow every search down.
        reader = (
            retry_while_locked(attempt, UnavailableIndexError)
            if self._in_memory is None
            else attempt()
        )
        self._in_memory = None
        return reader

    def _update_in_memory(self) -> KeywordReader:
        index, since = self._in_memory or (tantivy.Index(_SCHEMA), _Progress())
        self._in_memory = None
        with self._store.read() as tx, index.writer(HEAP_BYTES, 1) as writer:
            writer.delete_documents_by_query(_any_value("id", _list_removed(tx, since)))
            for passage in change_feed.passages_after(tx, since.passage):
                writer.add_document(_build_document(passage))
            progress = _load_progress(tx, since)
        index.config_reader("manual")
        self._in_memory = index, progress
        return KeywordReader(index.searcher(), progress)

    def _open_or_update(self, watermarks: Watermarks) -> KeywordReader:
        while True:
            # Files are also missing if another process has replaced them just now.
            with suppress(DamagedIndexError), _translate_errors():
                manifest = self._read_manifest()
                if manifest and (progress := _progress_of(manifest)).covers(watermarks):
                    return KeywordReader(open_searcher(self._folder), progress)
            # The process that holds the lock may be making the same update, so check again.
            with _translate_errors(), suppress(Timeout), self._file_lock().acquire(_POLL_SECONDS):
                with suppress(DamagedIndexError):
                    if manifest := self._read_manifest():
                        # In PostgreSQL, another machine may have erased documents.
                        return self._update_files(manifest, None if self._store.folder else ())
                self._delete_files()
                return self._build_files()

    def _read_manifest(self) -> Manifest | None:
        """Return None if the index is missing or damaged, or was built from other data."""
        try:
            with _translate_errors():
                progress = _progress_of(manifest := read_manifest(self._folder))
        except DamagedIndexError:
            return None
        with self._store.read() as tx:
            return manifest if _matches_database(tx, progress) else None

    def _build_files(self) -> KeywordReader:
        try:
            return self._update_files(None)
        except DamagedIndexError as error:  # The cache folder was deleted meanwhile.
            raise UnavailableIndexError(error) from error

    def _update_files(
        self, manifest: Manifest | None, purged_ids: Collection[str] | None = None
    ) -> KeywordReader:
        """With `purged_ids`, even none, it also does the work of `purge`."""
        since = _progress_of(manifest) if manifest else _Progress()
        with _translate_errors(), self._store.read() as tx:
            writer = SegmentWriter(self._folder, _SCHEMA, manifest, partial(_load_documents, tx))
            writer.delete(_list_removed(tx, since))
            writer.add(map(_build_document, change_feed.passages_after(tx, since.passage)))
            if purged_ids is not None:
                held = writer.list_deleted_from()
                others = change_feed.keep_existing_documents(tx, list(held.difference(purged_ids)))
                writer.purge(held - others)
            progress = _load_progress(tx, since)
            writer.commit(msgspec.json.encode(progress).decode())
            return KeywordReader(open_searcher(self._folder), progress)

    def _delete_files(self) -> None:
        with suppress(OSError):
            retry_while_locked(lambda: shutil.rmtree(self._folder))
        shutil.rmtree(self._folder, ignore_errors=True)  # The first stops at a file that is held.

    def _file_lock(self) -> FileLock:
        make_folder(self._store.cache)
        return FileLock(self._store.cache / "keywords.lock")


def _matches_database(tx: Transaction, progress: _Progress) -> bool:
    checkpoint = Checkpoint(Watermarks(progress.newest, progress.removal), progress.fingerprint)
    return progress.format == _FORMAT and change_feed.verify_checkpoint(tx, checkpoint) is not None


def _progress_of(manifest: Manifest) -> _Progress:
    return msgspec.json.decode(manifest.payload, type=_Progress)


def _load_progress(tx: Transaction, since: _Progress) -> _Progress:
    marks, fingerprint, _ = change_feed.load_checkpoint(tx, change_feed.load_watermarks(tx))
    passage = max(marks.passage, since.passage)
    return _Progress(_FORMAT, passage, marks.removal, marks.passage, fingerprint)


def _list_removed(tx: Transaction, since: _Progress) -> list[int]:
    return change_feed.removals_after(tx, since.removal) if since.passage else []


def _load_documents(tx: Transaction, row_ids: Sequence[int]) -> Iterator[tantivy.Document]:
    return map(_build_document, change_feed.load_passages(tx, row_ids))


def _build_document(passage: NewPassage) -> tantivy.Document:
    language, headings, body = analysed = analyse_passage(passage.path, passage.lead, passage.text)
    document = tantivy.Document()
    document.add_unsigned("id", passage.id)
    document.add_text("document", passage.doc_id)
    document.add_text("owner", passage.owner)
    document.add_text("language", language)
    document.add_bytes("analysed", msgspec.msgpack.encode(analysed))
    for heading in headings[1:][-NEAREST_SECTIONS:]:
        document.add_text("sections", heading.in_order)
    for terms in (*headings, body):  # Each is a value of its own, so that no phrase spans two.
        for text in filter(None, (terms.in_order, terms.extra.replace(" ", _PHRASE_BREAK))):
            document.add_text("terms", text)
    for text in (*passage.path[-1:], passage.text):
        for acronym in find_acronyms(text, language):
            for key in acronym.list_keys():
                document.add_text("acronyms", "|".join([key, *acronym]))
    return document


def _build_scope_filter(scope: SearchScope) -> Query:
    if scope.row_ids is not None:
        query = _any_value("id", list(scope.row_ids))
    elif scope.owner is not None:
        query = _any_value("owner", [scope.owner])
    else:
        query = _any_value("document", list(scope.doc_ids))
    return Query.const_score_query(query, 0.0)


def _any_value(field: str, values: Sequence[int | str]) -> Query:
    if len(values) > _MAX_UNION_VALUES:  # A term set takes a millisecond to compile.
        return Query.term_set_query(_SCHEMA, field, values)
    terms = (Query.term_query(_SCHEMA, field, value, "basic") for value in values)
    return Query.boolean_query([(Occur.Should, term) for term in terms])


def _list_clauses(conditions: Conditions) -> list[tuple[Occur, Query]]:
    required = [(Occur.Must, _any_phrase(phrases)) for phrases in conditions.required]
    return required + [(Occur.MustNot, _phrase_query(terms)) for terms in conditions.excluded]


def _any_phrase(phrases: Sequence[Phrase]) -> Query:
    queries = [_phrase_query(terms) for terms in phrases]
    return queries[0] if len(queries) == 1 else Query.disjunction_max_query(queries)


def _phrase_query(terms: Sequence[str], field: str = "terms") -> Query:
    if len(terms) > 1:
        return Query.phrase_query(_SCHEMA, field, [*terms])
    return Query.term_query(_SCHEMA, field, terms[0], "freq")
