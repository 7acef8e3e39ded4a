"""The passages that a search considers: loading them, ordering them and dropping duplicates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from treeshelf.document.blocks import CELL_SEPARATOR
from treeshelf.document.languages import ENGLISH
from treeshelf.index.indexes import Indexes
from treeshelf.index.keywords import WeightedWord
from treeshelf.index.snapshot import SearchScope
from treeshelf.index.terms import PassageTerms, Phrase, analyse, analyse_passage
from treeshelf.index.vectors import VectorIndex
from treeshelf.providers.base import Floats
from treeshelf.search.plan import SearchPlan
from treeshelf.storage import trees, vectors
from treeshelf.storage.change_feed import SearchableDocument
from treeshelf.storage.store import Store
from treeshelf.storage.trees import StoredPassage

_MIN_DUPLICATE_SHARE = 0.8  # Duplicates share this much of their length and of their trigrams.
_NAME_OR_NEGATION = re.compile(r"(?<=\w\s)[A-ZÀ-Þ]\w+|\b(?:no|not|never|cannot)\b|n['’]t\b")
_TABLE_ROW = re.compile(re.escape(CELL_SEPARATOR))
_SAMPLES, _SAMPLE_CHARS = 8, 16
_SPARE_NEIGHBOURS = (
    8  # This many times the vectors wanted are fetched, if conditions rule some out.
)


class Candidate:
    """A passage that an index returned, with its signals and the log-odds that they give."""

    def __init__(
        self,
        row: StoredPassage,
        packed_vectors: bytes | None,
        document: SearchableDocument,
        terms: PassageTerms,
    ) -> None:
        self.row, self.packed_vectors, self.document = row, packed_vectors, document
        self.static_vectors: Floats | None = None  # These are made only if a search needs them.
        self.tie_breaker = document.library_path, row.doc_id, row.position
        self.language, self.headings, self.body = terms
        # Counting " term " in a string is quicker than splitting it. The spaces are doubled, since
        # `str.count` finds no matches that overlap.
        body_terms = " ".join(filter(None, self.body))
        self.padded_body = f" {body_terms.replace(' ', '  ')} "
        self.padded_headings = f" {' '.join(chain.from_iterable(self.headings))} "
        self.term_count = body_terms.count(" ") + bool(body_terms)
        self.matched_terms: set[str] = set()
        self.signals: dict[str, float] = {}
        self.rerank_log_odds: float | None = None
        self.log_odds = 0.0
        self.reasons: list[str] = []
        self.duplicates: list[Candidate] = []

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(self.body.all())

    @cached_property
    def table_share(self) -> float:
        return self.share_of_lines(_TABLE_ROW)

    def share_of_lines(self, pattern: re.Pattern[str]) -> float:
        text = self.row.text
        return sum(map(len, filter(pattern.search, text.split("\n")))) / len(text)

    def with_text(self, text: str) -> "Candidate":
        """Return a candidate for a part of the passage, under the same headings."""
        terms = self.language, self.headings, analyse(text, self.language)
        return Candidate(self.row._replace(text=text), None, self.document, terms)

    def is_readable(self, *, english_only: bool) -> bool:
        return not english_only or self.language == ENGLISH


class CandidateLoader:
    """Opens the indexes for one search, and turns the row ids that they return into candidates.

    Passages are read from the database and not from an index, so that no deleted one gets in. None
    is loaded that lacks a quoted phrase of the query, or has a word that it excludes.
    """

    def __init__(self, store: Store, indexes: Indexes, plan: SearchPlan) -> None:
        self._store, self._plan = store, plan
        self._candidates: dict[int, Candidate] = {}
        self.saw_deletion = False
        self.keyword_reader = indexes.keywords().reader(plan.snapshot.watermarks)
        self.vector_index = indexes.vectors(plan.embedding_model) if plan.embedding_model else None
        if self.vector_index:
            self.vector_index.catch_up(plan.snapshot.watermarks)

    def search_keywords(
        self,
        words: Sequence[WeightedWord],
        scope: SearchScope,
        limit: int,
        required: Sequence[Sequence[Phrase]] = (),
    ) -> list[int]:
        """A passage must have one phrase of each group in `required`."""
        own = self._plan.conditions
        conditions = own._replace(required=(*own.required, *map(tuple, required)))
        return self.keyword_reader.search(words, conditions, scope, limit)

    def search_vectors(
        self, index: VectorIndex, query: Floats, scope: SearchScope, limit: int
    ) -> list[int]:
        reader, conditions = self.keyword_reader, self._plan.conditions
        if not conditions:
            return index.search(query, scope, limit)
        # Listing the passages that meet the conditions is slow if they are most of a large library.
        nearest = index.search(query, scope, _SPARE_NEIGHBOURS * limit)
        matching = reader.keep_matching(conditions, nearest)
        if len(matching) >= limit or len(nearest) < _SPARE_NEIGHBOURS * limit:
            return matching[:limit]
        row_ids = frozenset(reader.list_matching(conditions, scope))
        return index.search(query, replace(scope, row_ids=row_ids), limit) if row_ids else []

    def load(self, row_ids: list[int]) -> list[Candidate]:
        """A passage that is loaded twice is the same candidate, and keeps its scores."""
        loaded, plan = self._candidates, self._plan
        new_ids = [row_id for row_id in row_ids if row_id not in loaded]
        if plan.conditions:
            new_ids = self.keyword_reader.keep_matching(plan.conditions, new_ids)
        if new_ids:
            rows = vectors.load_with_passages(self._store.database, new_ids, plan.embedding_model)
            self.saw_deletion |= len(rows) < len(new_ids)
            indexed_terms = self.keyword_reader.load_terms(new_ids)
            for row, packed_vectors in rows:
                if document := plan.documents.by_id.get(row.doc_id):
                    # A passage from the vector index may be newer than the keyword reader.
                    terms = indexed_terms.get(row.id) or analyse_passage(
                        row.path, row.lead, row.text
                    )
                    loaded[row.id] = Candidate(row, packed_vectors, document, terms)
        return [loaded[row_id] for row_id in row_ids if row_id in loaded]

    def drop_deleted(self, ranked: list[Candidate]) -> list[Candidate]:
        """Check the passages again, since reranking takes long enough for an edit to come in."""
        if not self._plan.reranker:
            return ranked
        row_ids = [each.row.id for best in ranked for each in (best, *best.duplicates)]
        with self._store.read() as tx:
            existing = trees.find_existing_ids(tx, row_ids)
        for best in ranked:
            best.duplicates = [copy for copy in best.duplicates if copy.row.id in existing]
        kept = [candidate for candidate in ranked if candidate.row.id in existing]
        self.saw_deletion |= len(kept) < len(ranked)
        return kept


def sort_best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: (-candidate.log_odds, candidate.tie_breaker))


def deduplicate(ranked: list[Candidate], limit: int) -> list[Candidate]:
    """Keep the first `limit` distinct passages, each with a list of its duplicates.

    Two passages that differ in a figure, a name, a negation or a word of the query are distinct.
    """
    kept: list[Candidate] = []
    for candidate in ranked:
        similar = (other for other in kept if other.matched_terms == candidate.matched_terms)
        if original := next((other for other in similar if _is_duplicate(other, candidate)), None):
            original.duplicates.append(candidate)
        elif len(kept) < limit:
            kept.append(candidate)
    return kept


def _is_duplicate(one: Candidate, other: Candidate) -> bool:
    lengths = len(one.row.text), len(other.row.text)
    if min(lengths) < _MIN_DUPLICATE_SHARE * max(lengths) or not _shares_a_sample(one, other):
        return False
    differing = one.vocabulary ^ other.vocabulary
    if 2 * len(differing) > len(one.vocabulary) or any(term[0].isdigit() for term in differing):
        return False
    ours, theirs = _collect_trigrams(one), _collect_trigrams(other)
    return len(ours & theirs) >= _MIN_DUPLICATE_SHARE * max(len(ours), len(theirs)) and (
        _NAME_OR_NEGATION.findall(one.row.text) == _NAME_OR_NEGATION.findall(other.row.text)
    )


def _shares_a_sample(one: Candidate, other: Candidate) -> bool:
    """This quick test rules out nearly all of the pairs that differ."""
    ours, theirs = one.body.in_order, other.body.in_order
    starts = range(0, len(ours) + 1, len(ours) // _SAMPLES + 1)
    return any(ours[start : start + _SAMPLE_CHARS] in theirs for start in starts)


def _collect_trigrams(candidate: Candidate) -> set[tuple[str, ...]]:
    terms = candidate.body.in_order.split()
    return {tuple(terms[start : start + 3]) for start in range(max(1, len(terms) - 2))}
