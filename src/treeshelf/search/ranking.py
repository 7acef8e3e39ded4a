"""From a query to candidates in their final order."""

import math

from treeshelf.core.errors import ModelError
from treeshelf.core.languages import ENGLISH
from treeshelf.index.catalogue import Shelf
from treeshelf.index.keyword_view import KeywordView
from treeshelf.index.scope import Scope
from treeshelf.index.vectors import VectorIndex
from treeshelf.index.wording import for_model
from treeshelf.search.candidates import Candidate, best_first
from treeshelf.search.folding import fold
from treeshelf.search.keywords import Keywords
from treeshelf.search.meaning import Meaning
from treeshelf.search.means import Means
from treeshelf.search.query import Query
from treeshelf.store import feed
from treeshelf.store.store import Store


def chance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


class Ranking:
    def __init__(
        self,
        store: Store,
        shelf: Shelf,
        view: KeywordView,
        vectors: VectorIndex | None,
        means: Means,
        passage_tokens: int,
    ) -> None:
        self._store, self._shelf, self._view, self._vectors = store, shelf, view, vectors
        self._means, self._usual_terms = means, passage_tokens / 2
        self.outdated = False  # the indexes offered a passage that was deleted meanwhile

    def rank(self, query: Query, scope: Scope, top_k: int) -> list[Candidate]:
        means, limit = self._means, max(30, 2 * top_k)
        keywords = Keywords(self._view, query, scope, self._usual_terms)
        meaning = None
        if means.embedder and self._vectors:
            meaning = Meaning(means.embedder, self._vectors, query.text)
        ids = keywords.offer(limit, phrases=True) if means.mode != "semantic" else []
        if meaning and not (query.quoted and ids):
            ids += meaning.offer(scope, limit)
        with self._store.read() as tx:
            rows = feed.texts(tx, list(set(ids)), means.model)
        self.outdated = len(rows) < len(set(ids))
        entries = self._shelf.entries
        found = [Candidate(r, entries[r.doc_id].library_path) for r in rows if r.doc_id in entries]
        for c in found:
            c.keyword = keywords.score(c)
            c.vector = meaning.score(c) if meaning and c.language == ENGLISH else None
            c.odds = 8 * c.keyword - 2 if c.vector is None else 5 * c.keyword + 4 * c.vector - 4
        found = [c for c in found if c.keyword or (c.vector or 0) > 0.4]
        ranked = fold(best_first(found), max(top_k, 12))
        if means.reranker:
            head = [c for c in ranked[:12] if c.language == ENGLISH]
            texts = [for_model(c.row.path, c.row.lead, c.row.text) for c in head]
            try:
                for c, odds in zip(head, means.reranker.score(query.text, texts), strict=True):
                    c.rerank, c.odds = odds, c.odds + max(0, odds + 8) / 5
            except ModelError as error:
                means.without_reranker(error)
        return best_first(ranked)[:top_k]
