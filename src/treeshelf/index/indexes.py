"""One library's indexes. Each is opened when it is first used."""

import threading
from typing import TYPE_CHECKING

from treeshelf.store import feed
from treeshelf.store.store import Store

if TYPE_CHECKING:
    from treeshelf.index.catalogue import Catalogue
    from treeshelf.index.keywords import KeywordIndex
    from treeshelf.index.vectors import VectorIndex


class Indexes:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._keywords: KeywordIndex | None = None
        self._vectors: VectorIndex | None = None
        self._catalogue: Catalogue | None = None

    def catalogue(self) -> "Catalogue":
        from treeshelf.index.catalogue import Catalogue

        with self._lock:
            self._catalogue = self._catalogue or Catalogue()
            return self._catalogue

    def keywords(self) -> "KeywordIndex":
        from treeshelf.index.keywords import KeywordIndex

        with self._lock:
            self._keywords = self._keywords or KeywordIndex(self._store)
            return self._keywords

    def vectors(self, model: str) -> "VectorIndex":
        """One model's vectors are in memory at a time."""
        from treeshelf.index.vectors import VectorIndex

        with self._lock:
            if self._vectors is None or self._vectors.model != model:
                self._vectors = VectorIndex(self._store, model)
            return self._vectors

    def catch_up(self) -> None:
        """Do now the keyword indexing that the next search would otherwise wait for."""
        with self._store.read() as tx:
            marks = feed.marks(tx)
        self.keywords().view(marks)

    def purge(self) -> None:
        """Leave no word of a deleted passage in the index's files."""
        self.keywords().rebuild()

    def close(self) -> None:
        with self._lock:
            self._keywords = self._vectors = None
