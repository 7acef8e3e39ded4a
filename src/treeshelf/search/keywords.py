"""Keyword evidence. The index offers candidates; their scores are worked out here, exactly."""

import math
from functools import cache

from treeshelf.index.keyword_view import KeywordView
from treeshelf.index.scope import Scope
from treeshelf.search.candidates import Candidate
from treeshelf.search.query import Query, Word

K1, B = 1.2, 0.75  # BM25's saturation and length normalisation
_HEADING_COUNT = 1.0  # a word in a heading counts as so many in the text
_UNSEEN_PASSAGES = 4  # without them, every word of a one-page library would be a common one


class Keywords:
    """BM25 with each word's rarity taken within the scope, as a share of the most possible."""

    def __init__(self, view: KeywordView, query: Query, scope: Scope, usual_terms: float) -> None:
        self._view, self._query, self._scope = view, query, scope
        self._usual_terms = usual_terms
        self._size = view.count(None, scope) + _UNSEEN_PASSAGES
        self.weights = {word: word.weight * self._rarity(word, scope) for word in query.words}
        self._most = sum(weight for word, weight in self.weights.items() if not word.optional)
        self._terms = cache(lambda language: [word.term(language) for word in self.weights])

    def offer(self, limit: int, *, phrases: bool) -> list[int]:
        view = self._view
        whole = Scope(frozenset(), everything=True)
        # The index weighs a word by its rarity in the whole library.
        weighted = [
            (word.terms(view.languages), weight / self._rarity(word, whole))
            for word, weight in self.weights.items()
        ]
        required = self._query.phrases(view.languages) if phrases else []
        return view.best(weighted, required, self._scope, limit)

    def score(self, candidate: Candidate) -> float:
        counts, headings = candidate.body_counts, candidate.heading_terms
        damping = K1 * (1 - B + B * counts.total() / self._usual_terms)
        total = 0.0
        terms = self._terms(candidate.language)
        for term, weight in zip(terms, self.weights.values(), strict=True):
            if count := counts[term] + _HEADING_COUNT * (term in headings):
                total += weight * count / (count + damping)
                candidate.matched.add(term)
        return min(1.0, total / self._most) if total else 0.0

    def _rarity(self, word: Word, scope: Scope) -> float:
        view = self._view
        holders = view.count(tuple((term,) for term in word.terms(view.languages)), scope)
        return math.log((view.count(None, scope) + _UNSEEN_PASSAGES) / (holders + 0.5))
