"""The two indexes that keep a vector file up to date with the database.

One has the full vectors of a library in SQLite. The other has static vectors for the passages
that wait for full ones. Those are quick to make, so they are a cache and are stored nowhere else.
"""

import hashlib
import logging
import shutil
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from treeshelf.errors import ModelError, StorageError
from treeshelf.index.snapshot import SearchScope
from treeshelf.index.terms import build_model_input
from treeshelf.index.vector_file import PassageVectors, VectorFile, erase_folder
from treeshelf.index.vectors import quantise, unpack
from treeshelf.providers.base import Embedder, Floats
from treeshelf.storage import change_feed
from treeshelf.storage.change_feed import Watermarks
from treeshelf.storage.database import Transaction
from treeshelf.storage.files import make_folder
from treeshelf.storage.store import Store

log = logging.getLogger(__name__)


class MappedIndex(ABC):
    def __init__(self, store: Store, model: str, key: str) -> None:
        self.model = model
        self.folder = _root(store) / hashlib.sha256(key.encode()).hexdigest()[:16]
        self._store = store
        self._lock = threading.Lock()
        self._file: VectorFile | None = None

    def catch_up(self, watermarks: Watermarks) -> None:
        if self._covers(self._file, watermarks):
            return
        with self._lock, _translate_errors():
            file = self._file
            if not self._covers(file, watermarks):  # Another process may have done the work.
                with self._store.read() as tx:
                    file = _open_if_valid(tx, self.folder, self.model)
            if not self._covers(file, watermarks):
                file = self._update(file)
            self._file = file

    def search(self, query: Floats, scope: SearchScope, limit: int) -> list[int]:
        if (file := self._file) is None:
            return []
        found = file.search(query, scope, limit)
        if not file.has_lost_rows():
            return found
        with self._lock, _translate_errors():
            self._file = file = self._update(file)
        return file.search(query, scope, limit)

    def _update(self, last_seen: VectorFile | None) -> VectorFile:
        self._prepare(last_seen)
        with _lock_files(self._store), self._store.read() as tx:
            file = _open_if_valid(tx, self.folder, self.model)
            checkpoint = change_feed.load_checkpoint(tx, change_feed.load_watermarks(tx))
            if file is None or file.is_mostly_zeros or self._is_obsolete(tx, file):
                file, removed = VectorFile.create(self.folder, self.model), []
            else:
                removed = change_feed.removals_after(tx, file.checkpoint.marks.removal)
            return file.write(removed, self._list_new(tx, file), checkpoint)

    def _covers(self, file: VectorFile | None, watermarks: Watermarks) -> bool:
        return file is not None and file.checkpoint.marks.covers(watermarks)

    def _prepare(self, file: VectorFile | None) -> None:  # noqa: B027
        """Do what may be slow and needs no lock."""

    def _is_obsolete(self, tx: Transaction, file: VectorFile) -> bool:
        return False

    @abstractmethod
    def _list_new(self, tx: Transaction, file: VectorFile) -> Iterator[list[PassageVectors]]:
        """Yield, in batches, the vectors that the file lacks."""


class FullVectorIndex(MappedIndex):
    def __init__(self, store: Store, model: str) -> None:
        super().__init__(store, model, model)

    def _list_new(self, tx: Transaction, file: VectorFile) -> Iterator[list[PassageVectors]]:
        for batch in change_feed.vectors_after(tx, self.model, file.checkpoint.marks):
            yield [PassageVectors(row_id, doc_id, unpack(data)) for row_id, doc_id, data in batch]


class StaticVectorIndex(MappedIndex):
    """Has the passages that lacked a vector of `full_model` when they were first seen.

    They stay until no passage lacks one, so that a search can compare both kinds on equal terms.
    """

    def __init__(
        self, store: Store, model: str, full_model: str, load: Callable[[str], Embedder]
    ) -> None:
        super().__init__(store, model, f"{model}\n{full_model}")
        self.full_model = full_model
        self._load = load

    def _covers(self, file: VectorFile | None, watermarks: Watermarks) -> bool:
        """A change to a document counts too, since it may have turned embedding on."""
        return file is not None and (
            file.checkpoint.marks.covers(watermarks)
            and file.checkpoint.marks.change >= watermarks.change
        )

    def _prepare(self, file: VectorFile | None) -> None:
        """Load the model if it is needed, so that no erasure waits for its download."""
        with self._store.read() as tx:
            change = file.checkpoint.marks.change if file else 0
            is_needed = change_feed.list_awaiting_vectors(tx, self.full_model, change, limit=1)
        if is_needed:
            self._load(self.model)

    def _is_obsolete(self, tx: Transaction, file: VectorFile) -> bool:
        if not file.live_count:
            return False
        return not change_feed.list_awaiting_vectors(tx, self.full_model, 0, limit=1)

    def _list_new(self, tx: Transaction, file: VectorFile) -> Iterator[list[PassageVectors]]:
        marks = file.checkpoint.marks
        doc_ids = change_feed.list_awaiting_vectors(tx, self.full_model, marks.change)
        present = file.keep_present(doc_ids)
        absent = [doc_id for doc_id in doc_ids if doc_id not in present]
        for documents, after in (sorted(present), marks.passage), (absent, 0):
            for batch in change_feed.unembedded_after(tx, self.full_model, documents, after):
                texts = [build_model_input(p.path, p.lead, p.text) for p in batch]
                vectors = quantise(np.stack(self._load(self.model).embed_passages(texts)))
                yield [
                    PassageVectors(passage.id, passage.doc_id, windows)
                    for passage, windows in zip(batch, vectors, strict=True)
                ]


def delete_unused(store: Store, in_use: Iterable[object]) -> None:
    """Delete the files of all other indexes, which are of models that have been replaced."""
    kept = [index.folder for index in in_use if isinstance(index, MappedIndex)]
    if unused := [folder for folder in _list_folders(store) if folder not in kept]:
        with suppress(OSError), _lock_files(store):
            for folder in unused:
                shutil.rmtree(folder, ignore_errors=True)


def erase_removed(store: Store) -> None:
    """Overwrite the vectors of deleted passages in every file. It needs no model."""
    try:
        with _lock_files(store):
            for folder in _list_folders(store):
                if not _zero_removed(store, folder):
                    erase_folder(folder)
    except OSError as error:
        log.warning("Erased passages may have left their vectors in %s: %s", _root(store), error)


def _zero_removed(store: Store, folder: Path) -> bool:
    """Return whether that could be done."""
    with suppress(OSError, StorageError), store.read() as tx:
        if file := _open_if_valid(tx, folder, folder.name):
            marks = file.checkpoint.marks
            latest = marks._replace(removal=change_feed.load_watermarks(tx).removal)
            removed = change_feed.removals_after(tx, marks.removal)
            file.write(removed, (), change_feed.load_checkpoint(tx, latest)).erase_earlier_files()
            return True
    return False


def _open_if_valid(tx: Transaction, folder: Path, model: str) -> VectorFile | None:
    file = VectorFile.open(folder, model)
    if file and (checkpoint := change_feed.verify_checkpoint(tx, file.checkpoint)):
        file.checkpoint = checkpoint
        return file
    return None


def _root(store: Store) -> Path:
    return store.cache / "vectors"


def _list_folders(store: Store) -> list[Path]:
    return list(_root(store).glob("*/"))


def _lock_files(store: Store) -> FileLock:
    make_folder(store.cache)
    return FileLock(store.cache / "vectors.lock")


@contextmanager
def _translate_errors() -> Iterator[None]:
    """A `ModelError` makes a search go on by keyword, and say why."""
    try:
        yield
    except (OSError, StorageError) as error:
        raise ModelError(
            f"The vector index cannot be used: {error}. Check that the library's cache folder "
            "can be written and that its disk has room."
        ) from error
