"""The indexes of one library. Each is imported and opened on first use, to keep startup quick."""

import threading
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from treeshelf.errors import ModelError
from treeshelf.providers.models import Models, choose_static_model
from treeshelf.settings import Settings
from treeshelf.storage import change_feed, settings, vector_table, vectors
from treeshelf.storage.store import Store

if TYPE_CHECKING:
    from treeshelf.index.keywords import KeywordIndex
    from treeshelf.index.mapped import StaticVectorIndex
    from treeshelf.index.snapshot import LibrarySnapshot, SnapshotCache
    from treeshelf.index.vectors import VectorIndex


class Indexes:
    def __init__(self, store: Store, models: Models) -> None:
        self._store, self._models = store, models
        self._lock = threading.Lock()
        self._keywords: KeywordIndex | None = None
        self._vectors: VectorIndex | None = None
        self._static_vectors: StaticVectorIndex | None = None
        self._snapshots: SnapshotCache | None = None

    @property
    def snapshots(self) -> "SnapshotCache":
        from treeshelf.index.snapshot import SnapshotCache

        with self._lock:
            self._snapshots = self._snapshots or SnapshotCache(self._store)
            return self._snapshots

    def snapshot(self) -> "LibrarySnapshot":
        return self.snapshots.load()

    def keywords(self) -> "KeywordIndex":
        from treeshelf.index.keywords import KeywordIndex

        with self._lock:
            self._keywords = self._keywords or KeywordIndex(self._store)
            return self._keywords

    def vectors(self, model: str) -> "VectorIndex":
        """Only one model's index is open at a time."""
        from treeshelf.index.mapped import FullVectorIndex
        from treeshelf.index.pgvector import PgvectorIndex

        with self._lock:
            if self._vectors is None or self._vectors.model != model:
                index_class = FullVectorIndex if self._store.database.file else PgvectorIndex
                self._vectors = index_class(self._store, model)
            return self._vectors

    def static_vectors(self, current: Settings, full_model: str) -> "StaticVectorIndex | None":
        """Return the index that stands in for `full_model`, unless the settings give none."""
        from treeshelf.index.mapped import StaticVectorIndex

        with self._lock:
            index = self._static_vectors
            if not (model := choose_static_model(current.static_model, full_model)):
                index = None
            elif index is None or (index.model, index.full_model) != (model, full_model):
                load = self._models.static_embedder
                index = StaticVectorIndex(self._store, model, full_model, load)
            self._static_vectors = index
            return index

    def catch_up(self) -> None:
        """Update the stored indexes now, so that the next search need not wait for that."""
        from treeshelf.index import mapped

        with self._store.read() as tx:
            watermarks, current = change_feed.load_watermarks(tx), settings.load(tx)
            oldest = vectors.find_oldest_model(tx)
        self.keywords().catch_up(watermarks)
        full = self.vectors(oldest) if oldest else None
        static = self.static_vectors(current, oldest or current.embedding_model)
        for index in filter(None, (static, full)):
            with suppress(ModelError):  # The next search reports it to the user.
                index.catch_up(watermarks)
        mapped.delete_unused(self._store, [static, full])

    def rebuild(self) -> None:
        """Make this machine's indexes anew from the database, whatever is wrong with them."""
        from treeshelf.index import mapped

        self.close()
        mapped.delete_unused(self._store, [])
        self.keywords().rebuild()
        self.purge([])
        self.catch_up()

    def purge(self, doc_ids: Collection[str]) -> None:
        """Leave no word or vector of erased documents, nor of the deleted passages of these."""
        from treeshelf.index import mapped

        mapped.erase_removed(self._store)
        if not self._store.database.file:
            with vector_table.write(self._store.database) as tx:
                vector_table.delete_orphans(tx)
        self.keywords().purge(doc_ids)

    def close(self) -> None:
        with self._lock:
            self._keywords = self._vectors = self._static_vectors = None
