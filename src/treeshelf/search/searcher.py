"""One library's search, for all of its users."""

import time
from dataclasses import replace

from treeshelf.core.config import Config
from treeshelf.core.errors import InvalidRequestError
from treeshelf.core.hits import Context, Hits
from treeshelf.core.ids import split_node_id
from treeshelf.core.text import storable
from treeshelf.index.indexes import Indexes
from treeshelf.inference.models import Models
from treeshelf.search.context import assemble
from treeshelf.search.recorder import Recorder
from treeshelf.search.request import Request
from treeshelf.store import feed, usage
from treeshelf.store.store import Store


class Searcher:
    """`via` says who asked, for the record of usage. With `None`, nothing is recorded."""

    def __init__(self, store: Store, indexes: Indexes, models: Models, config: Config) -> None:
        self._store, self._indexes, self._models = store, indexes, models
        self._limits = config.limits
        self.recorder = Recorder(store)

    def search(self, owner: str, request: Request, via: str | None = None) -> Hits:
        hits, _ = self._find(owner, request)
        self.record(owner, request.query, hits, via)
        return hits

    def context(
        self, owner: str, request: Request, max_tokens: int, ancestors: bool, via: str | None = None
    ) -> Context:
        if max_tokens < 1:
            raise InvalidRequestError(f"max_tokens is {max_tokens}. Give 1 or more.")
        hits, positions = self._find(owner, request)
        summaries = None
        if ancestors:
            section_ids = {hit.section_id for hit in hits if hit.section_id}
            with self._store.read() as tx:
                summaries = {name: feed.summary(tx, *split_node_id(name)) for name in section_ids}
        context = assemble(hits, positions, summaries, max_tokens)
        self.record(owner, request.query, Hits(context.hits, hits.mode), via)
        return context

    def record(self, owner: str, query: str, hits: Hits, via: str | None) -> None:
        if hits and via:
            scores = [(hit.chunk_id, hit.score) for hit in hits]
            self.recorder.add(
                usage.Search(owner, storable(query), hits.mode, storable(via), time.time(), scores)
            )

    def close(self) -> None:
        self.recorder.flush()

    def _find(self, owner: str, request: Request) -> tuple[Hits, list[int]]:
        from treeshelf.search.finding import find  # brings NumPy and Tantivy

        request.check(self._limits)
        request = replace(request, query=storable(request.query).strip())
        return find(self._store, self._indexes, self._models, owner, request)
