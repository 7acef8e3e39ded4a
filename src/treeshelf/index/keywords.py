"""The keyword index on disk, which any process brings up to date under a file lock."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
import tantivy
from filelock import FileLock, Timeout

from treeshelf.core.errors import StorageError
from treeshelf.index.damage import DamagedIndexError, reporting_damage
from treeshelf.index.keyword_view import SCHEMA, KeywordView
from treeshelf.index.wording import NEAREST_SECTIONS, passage_terms
from treeshelf.store import feed
from treeshelf.store.database import Transaction
from treeshelf.store.feed import Marks, NewPassage
from treeshelf.store.store import Store

_FORMAT = 3  # raise it when terms or fields change
_PROGRESS_ID = 0  # no passage has it
_HEAP_BYTES = 48_000_000
_POLL_SECONDS = 0.05


class _Progress(msgspec.Struct, frozen=True):
    """How far the index has read. It is a document of the index, so that both commit together."""

    format: int = _FORMAT
    passage: int = 0
    removal: int = 0
    newest: int = 0  # the newest passage then, and its fingerprint
    fingerprint: str | None = None

    def covers(self, marks: Marks) -> bool:
        return self.passage >= marks.passage and self.removal >= marks.removal


class KeywordIndex:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.cache / "keywords"
        self._turn = threading.Lock()
        self._current: tuple[_Progress, KeywordView] | None = None

    def view(self, marks: Marks) -> KeywordView:
        """A view that has every change up to `marks`."""
        current = self._current
        if current and current[0].covers(marks):
            return current[1]
        with self._turn, self._explaining():
            while not (self._current and self._current[0].covers(marks)):
                self._current = self._read()
                if not (self._current and self._current[0].covers(marks)):
                    # While another process writes, keep looking: it may be doing our work.
                    with suppress(Timeout), self._file_lock().acquire(_POLL_SECONDS):
                        return self._update()
            return self._current[1]

    def rebuild(self) -> None:
        with self._turn, self._explaining(), self._file_lock():
            shutil.rmtree(self._folder, ignore_errors=True)
            self._update()

    def _update(self) -> KeywordView:
        try:
            self._write(self._read())
        except DamagedIndexError:
            self._write(None)
        self._current = self._read()
        if self._current is None:
            raise DamagedIndexError("it could not be read back")
        return self._current[1]

    def _read(self) -> tuple[_Progress, KeywordView] | None:
        """None if the index is missing or damaged, or was made from other data than ours."""
        try:
            with reporting_damage():
                index = tantivy.Index.open(str(self._folder))
                index.config_reader("manual")
                searcher = index.searcher()
                query = tantivy.Query.term_query(SCHEMA, "id", _PROGRESS_ID)
                ((_, address),) = searcher.search(query, 2).hits
                record = searcher.doc(address)["progress"][0]
                progress = msgspec.json.decode(bytes(record), type=_Progress)
                view = KeywordView(searcher)
        except (DamagedIndexError, msgspec.DecodeError):
            return None
        with self._store.read() as tx:
            return (progress, view) if _fits(tx, progress) else None

    def _write(self, current: tuple[_Progress, KeywordView] | None) -> None:
        if current is None:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.mkdir(parents=True, exist_ok=True)
        done = current[0] if current else _Progress()
        with reporting_damage():
            writer = tantivy.Index(SCHEMA, str(self._folder)).writer(_HEAP_BYTES, 1)
            try:
                with self._store.read() as tx:
                    _feed(tx, writer, done)
                writer.commit()
            finally:
                writer.wait_merging_threads()

    def _file_lock(self) -> FileLock:
        self._store.cache.mkdir(parents=True, exist_ok=True)
        return FileLock(self._store.cache / "keywords.lock")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (DamagedIndexError, OSError) as error:
            raise StorageError(
                f"The keyword index in {self._folder} could not be written: {error}. Check that "
                "the folder can be written and that its disk has room, then try again."
            ) from error


def _fits(tx: Transaction, progress: _Progress) -> bool:
    """Whether the database went through the state that was indexed: a restored one may not have."""
    if progress.format != _FORMAT or progress.removal > feed.marks(tx).removal:
        return False
    if feed.fingerprint(tx, progress.newest) == progress.fingerprint:
        return True
    return progress.newest in feed.removals_after(tx, progress.removal)


def _feed(tx: Transaction, writer: tantivy.IndexWriter, done: _Progress) -> None:
    removed = feed.removals_after(tx, done.removal) if done.passage else []
    stale = tantivy.Query.term_set_query(SCHEMA, "id", [_PROGRESS_ID, *removed])
    writer.delete_documents_by_query(stale)
    for passage in feed.passages_after(tx, done.passage):
        writer.add_document(_document(passage))
    marks = feed.marks(tx)
    progress = _Progress(
        passage=max(marks.passage, done.passage),
        removal=marks.removal,
        newest=marks.passage,
        fingerprint=feed.fingerprint(tx, marks.passage),
    )
    record = tantivy.Document()
    record.add_unsigned("id", _PROGRESS_ID)
    record.add_bytes("progress", msgspec.json.encode(progress))
    writer.add_document(record)


def _document(passage: NewPassage) -> tantivy.Document:
    language, headings, body = analysed = passage_terms(passage.path, passage.lead, passage.text)
    document = tantivy.Document()
    document.add_unsigned("id", passage.id)
    document.add_text("document", passage.doc_id)
    document.add_text("owner", passage.owner)
    document.add_text("language", language)
    document.add_bytes("analysed", msgspec.msgpack.encode(analysed))
    for heading in headings[1:][-NEAREST_SECTIONS:]:
        document.add_text("sections", heading.in_order)
    for terms in (*headings, body):  # as values of their own, so that no phrase runs across them
        for run in filter(None, terms):
            document.add_text("terms", run)
    return document
