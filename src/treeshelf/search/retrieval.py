"""The second step of a search: get candidates from the indexes, and score each independently."""

import math
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple

from treeshelf.document.blocks import CELL_SEPARATOR
from treeshelf.index.snapshot import SearchScope
from treeshelf.index.terms import Phrase
from treeshelf.search.candidates import Candidate, CandidateLoader
from treeshelf.search.keyword_scorer import KeywordScorer
from treeshelf.search.named_documents import NamedDocuments, find_named_documents
from treeshelf.search.plan import SearchPlan
from treeshelf.search.query import Query
from treeshelf.search.vector_scorer import VectorScorer

_CANDIDATES_PER_INDEX = 30
_CANDIDATES_IN_NAMED_DOCUMENTS = 60
_NUMBER = re.compile(r"\d{2,}")
_CAPTION = re.compile(r"^(?:fig(?:ure|\.)|table|abb\.|tab\.) ?[A-Z]?\d[\d.–-]*[:.] ", re.IGNORECASE)

# Embedding the query and scanning vectors release the interpreter lock, so this runs beside them.
_keyword_threads = ThreadPoolExecutor(thread_name_prefix="treeshelf-index")


class Retriever:
    """Searches the indexes for one query in one scope, and scores passages against that query."""

    def __init__(
        self, plan: SearchPlan, loader: CandidateLoader, query: Query, scope: SearchScope
    ) -> None:
        self.loader = loader
        self._mode, self._query, self._scope = plan.mode, query, scope
        self._vector_scorer = cache(partial(VectorScorer, plan, loader, query))
        average_length = plan.snapshot.settings.passage_tokens / 2
        self.keyword_scorer = KeywordScorer(
            loader.keyword_reader, query.words, scope, average_length
        )

    def search(self, limit: int) -> list[Candidate]:
        """Return up to `limit` candidates from each index."""
        if self._mode == "semantic":
            return self.loader.load(self._search_vectors(limit))
        if self._mode == "text":
            return self.search_keywords(limit)
        by_keyword = _keyword_threads.submit(self.search_keywords, limit)
        nearest = self._search_vectors(limit)
        return list(dict.fromkeys(by_keyword.result() + self.loader.load(nearest)))

    def search_keywords(
        self, limit: int, required: Sequence[Sequence[Phrase]] = ()
    ) -> list[Candidate]:
        loader, words = self.loader, self.keyword_scorer.boosts()
        return loader.load(loader.search_keywords(words, self._scope, limit, required))

    def _search_vectors(self, limit: int) -> list[int]:
        return self._vector_scorer().search(self._scope, limit)

    def score_vectors(self, candidates: Iterable[Candidate]) -> dict[Candidate, float]:
        """Passages that have no vectors, or that the model cannot read, are left out."""
        return self._vector_scorer().score(list(candidates))

    def score(self, candidates: Sequence[Candidate]) -> None:
        """Give each candidate the signals that depend on it alone."""
        scorer, numbers = self.keyword_scorer, set(_NUMBER.findall(self._query.text))
        ngram_scores = scorer.ngram_scores(candidates)
        vector_scores = self.score_vectors(candidates)
        for candidate in candidates:
            candidate.matched_terms.update(term_freqs := scorer.term_freqs(candidate))
            if candidate in vector_scores:
                candidate.signals["vector"] = vector_scores[candidate]
            if self._mode == "semantic":
                continue
            bm25, heading = scorer.bm25(candidate, term_freqs), scorer.heading_match(candidate)
            candidate.reasons = ["the query names its section"] if heading > 0.5 else []
            candidate.signals |= {
                "keywords": bm25,
                "length": math.log(1 + candidate.term_count),
                "adjacency": scorer.adjacency(candidate),
                "word_parts": ngram_scores.get(candidate, bm25) - bm25,
                "heading": heading,
                "column": _match_column(candidate, numbers),
                "captions": candidate.share_of_lines(_CAPTION),
            }


def _match_column(candidate: Candidate, numbers: set[str]) -> float:
    """A column's number is common in a report, so BM25 gives it next to no weight."""
    text = candidate.row.text
    if not (numbers and CELL_SEPARATOR in text):
        return 0.0
    first_row = next(line for line in text.split("\n") if CELL_SEPARATOR in line)
    in_header = _NUMBER.findall(f"{candidate.row.lead} {first_row}")
    return 0.0 if numbers.isdisjoint(in_header) else candidate.table_share


class RetrievedCandidates(NamedTuple):
    candidates: list[Candidate]
    retriever: Retriever  # Ranking scores any candidates that it adds with this.
    named: NamedDocuments | None


def retrieve(plan: SearchPlan, loader: CandidateLoader) -> RetrievedCandidates:
    limit = max(_CANDIDATES_PER_INDEX, 2 * plan.request.top_k)
    retriever = Retriever(plan, loader, plan.query, plan.scope)
    candidates = retriever.search(limit)
    retriever.score(candidates)
    if named := find_named_documents(plan, loader.keyword_reader):
        # Every passage of those documents matches the name, so the rest of the query decides there.
        scope = SearchScope(frozenset(named.fits))
        within = Retriever(plan, loader, named.remaining_query or plan.query, scope)
        found = within.search(max(limit, _CANDIDATES_IN_NAMED_DOCUMENTS))
        added = set(found).difference(candidates)
        candidates = list(dict.fromkeys(candidates + found))
        within.score([c for c in candidates if c.row.doc_id in named.fits])
        for candidate in candidates:
            fit = named.fits.get(candidate.row.doc_id, 0.0)
            candidate.signals["other_document"] = named.confidence * (1 - fit)
            if fit and candidate in added:
                candidate.matched_terms.update(retriever.keyword_scorer.term_freqs(candidate))
            if fit:
                candidate.reasons.append("the query names its document")
    return RetrievedCandidates(candidates, retriever, named)
