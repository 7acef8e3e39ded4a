"""Finding passages, and seeing which were found."""

from collections.abc import Sequence

from treeshelf.core.errors import InvalidRequestError
from treeshelf.core.hits import Context, Hits, Retrieval, Usage
from treeshelf.core.settings import SearchMode
from treeshelf.library.base import Base
from treeshelf.search import Request
from treeshelf.store import documents, usage

_SHORT_PASSAGE_TOKENS = 150


class Searching(Base):
    def search(
        self,
        query: str,
        *,
        mode: SearchMode = "hybrid",
        top_k: int = 5,
        doc_ids: Sequence[str] | None = None,
        min_score: float = 0.0,
        folder: str | None = None,
        section_id: str | None = None,
        rerank: bool | None = None,
        via: str | None = "python",
    ) -> Hits:
        """The passages that best answer `query`, best first.

        `doc_ids`, `folder` and `section_id` each narrow the search. `rerank=False` is the fast
        setting. `via` names who asked in `retrievals()`; with `None` no usage is recorded.
        """
        request = Request(query, mode, top_k, doc_ids, min_score, folder, section_id, rerank)
        return self._wiring.searcher.search(self.user_id, request, via)

    def context(
        self,
        query: str,
        *,
        max_tokens: int = 4_000,
        include_ancestors: bool = True,
        mode: SearchMode = "hybrid",
        top_k: int | None = None,
        doc_ids: Sequence[str] | None = None,
        min_score: float = 0.0,
        folder: str | None = None,
        section_id: str | None = None,
        rerank: bool | None = None,
        via: str | None = "python",
    ) -> Context:
        """The hits of `search` as text for a prompt: as many as fit, or `top_k` at most.

        `include_ancestors` adds each excerpt's section path and its section's summary.
        """
        if top_k is None:
            enough = max(5, max_tokens // _SHORT_PASSAGE_TOKENS)
            top_k = min(enough, self._wiring.config.limits.top_k)
        request = Request(query, mode, top_k, doc_ids, min_score, folder, section_id, rerank)
        searcher = self._wiring.searcher
        return searcher.context(self.user_id, request, max_tokens, include_ancestors, via)

    def usage(self, doc_id: str) -> list[Usage]:
        """A tally for each of the document's passages that was ever retrieved, in reading order."""
        self._wiring.searcher.recorder.flush()
        with self._wiring.store.read() as tx:
            return usage.of_document(tx, documents.get(tx, self.user_id, doc_id).id)

    def retrievals(self, *, limit: int = 50) -> list[Retrieval]:
        """The latest searches that found something, by people and agents alike, newest first."""
        if not 1 <= limit <= usage.KEPT_RETRIEVALS:
            raise InvalidRequestError(f"limit is {limit}. Give 1 to {usage.KEPT_RETRIEVALS:,}.")
        self._wiring.searcher.recorder.flush()
        with self._wiring.store.read() as tx:
            return usage.latest(tx, self.user_id, limit)
