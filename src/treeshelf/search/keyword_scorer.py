"""Scores passages by the words that they share with a query."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import pairwise

from treeshelf.document.languages import ENGLISH, is_stopword
from treeshelf.index.keywords import KeywordReader, WeightedWord
from treeshelf.index.snapshot import WHOLE_LIBRARY, SearchScope
from treeshelf.index.terms import NEAREST_SECTIONS, fold_text
from treeshelf.search.candidates import Candidate
from treeshelf.search.expansion import expand_acronyms
from treeshelf.search.query import QueryWord, to_phrase

_BM25_K1 = 1.0
_BM25_B = 0.5
_HEADING_TERM_FREQ = 2.5  # A term in a heading counts as this many in the text.
_IDF_SMOOTHING = 4  # Without these extra passages, every word of a tiny library would be common.
_NGRAM_CHARS = 4
_VARIANT_TERM_FREQ = (
    0.75  # A word that is written another way counts for less than as it was typed.
)
_MAX_ALTERNATIVE_BOOST = 2.0


class KeywordScorer:
    """The keyword signals of one query, each from 0 to 1.

    Tantivy's scores only select candidates. These are computed from the statistics of the scope.
    """

    def __init__(
        self,
        reader: KeywordReader,
        words: Sequence[QueryWord],
        scope: SearchScope,
        average_length: float,
    ) -> None:
        self._reader, self._average_length = reader, average_length
        # A joined compound that no passage has is dropped, and its parts remain. So is such a pair
        # of characters: it is the end of one word and the start of the next.
        words = [word for word in words if not word.has_parts or self._doc_freq(word, scope)]
        self._weights = {word: word.weight * self._idf(word, scope) for word in words}
        self._max_score = sum(self._weights.values())
        self._terms = cache(lambda language: [word.term(language) for word in self._weights])
        self._padded_terms = cache(lambda language: [f" {t} " for t in self._terms(language)])
        self._expansions = expand_acronyms(reader, list(self._weights), scope)
        self._alternatives = cache(self._list_alternatives)
        self._heading_shares = cache(self._share_of_heading)
        plain_words = [word for word in words if not (word.joined or word.unspaced)]
        self._bigrams = cache(
            lambda language: [
                f" {a.term(language)} {b.term(language)} " for a, b in pairwise(plain_words)
            ]
        )

    def boosts(self) -> list[WeightedWord]:
        """Return the weights that turn the index's IDF over the library into that in the scope."""
        languages, boosts = self._reader.languages, list[WeightedWord]()
        alternatives: dict[str, float] = {}
        for word, weight in self._weights.items():
            boosts.append((word.terms(languages), weight / self._idf(word, WHOLE_LIBRARY)))
            for text in self._list_other_texts(word):
                alternatives[text] = alternatives.get(text, 0.0) + weight * _VARIANT_TERM_FREQ
        for text, weight in alternatives.items():
            # The index gives a phrase the sum of its words' IDFs.
            idf = sum(self._idf(QueryWord(part, 1.0), WHOLE_LIBRARY) for part in text.split())
            terms = sorted({" ".join(to_phrase(text, language)) for language in languages})
            boosts.append((terms, min(weight / idf, _MAX_ALTERNATIVE_BOOST)))
        return boosts

    def term_freqs(self, candidate: Candidate) -> dict[str, float]:
        """Return how often the passage has each term of the query, leaving out the absent ones.

        A word's alternatives have terms of their own. Those of a phrase have spaces between them.
        """
        body, headings, language = (
            candidate.padded_body,
            candidate.padded_headings,
            candidate.language,
        )
        terms, extra, freqs = self._terms(language), f" {candidate.body.extra} ", {}
        for word, term, padded in zip(
            self._weights, terms, self._padded_terms(language), strict=True
        ):
            if padded in headings:
                freq = body.count(padded) + _HEADING_TERM_FREQ
            elif not (freq := body.count(padded)):
                continue
            if padded in extra and not word.joined:
                freq -= (1 - _VARIANT_TERM_FREQ) * extra.count(padded)
            freqs[term] = freq
        for others in self._alternatives(language).values():
            for term in others:
                if term not in terms and (freq := self._count_alternative(candidate, term)):
                    freqs[term] = freq
        return freqs

    def bm25(self, candidate: Candidate, term_freqs: Mapping[str, float]) -> float:
        length = candidate.term_count / self._average_length
        saturation = _BM25_K1 * (1 + _BM25_B * (length - 1))
        terms, total = self._terms(candidate.language), 0.0
        alternatives = self._alternatives(candidate.language)
        for term, weight in zip(terms, self._weights.values(), strict=True):
            if term not in term_freqs and term not in alternatives:
                continue
            freq = term_freqs.get(term, 0.0)
            for other in alternatives.get(term, ()):
                freq += _VARIANT_TERM_FREQ * term_freqs.get(other, 0.0)
            if freq:
                total += weight * freq / (freq + saturation)
        return min(1.0, total / self._max_score) if total else 0.0

    def coverage(self, candidate: Candidate, terms: Collection[str]) -> float:
        """Return the share of the query's weight that lies in these terms."""
        alternatives = self._alternatives(candidate.language)
        total = sum(
            weight
            for term, weight in zip(
                self._terms(candidate.language), self._weights.values(), strict=True
            )
            if term in terms or any(other in terms for other in alternatives.get(term, ()))
        )
        return total / self._max_score if total else 0.0

    def adjacency(self, candidate: Candidate) -> float:
        """Score the words that follow each other in the passage as they do in the query."""
        bigrams, text = self._bigrams(candidate.language), f" {candidate.body.in_order} "
        return sum(map(text.__contains__, bigrams)) / (len(bigrams) + 1)

    def heading_match(self, candidate: Candidate) -> float:
        """Score how much of a nearby section's title the query has, if it has two words or more."""
        nearest = candidate.headings[1:][-NEAREST_SECTIONS:]
        return max(
            [0.0, *(self._heading_shares(each.in_order, candidate.language) for each in nearest)]
        )

    def ngram_scores(self, candidates: Sequence[Candidate]) -> dict[Candidate, float]:
        """Score shared character n-grams, which match inside the compounds of other languages."""
        texts = {c: fold_text(c.row.text) for c in candidates if c.language != ENGLISH}
        totals, max_total = dict.fromkeys(texts, 0.0), 0.0
        for word in self._weights if texts else ():
            starts = range(len(word.text) - _NGRAM_CHARS + 1)
            for ngram in (word.text[start : start + _NGRAM_CHARS] for start in starts):
                matches = [candidate for candidate, text in texts.items() if ngram in text]
                weight = math.log((len(texts) + 1) / (len(matches) + 0.5)) / len(starts)
                max_total += weight
                for candidate in matches:
                    totals[candidate] += weight
        return {candidate: total / max_total for candidate, total in totals.items() if max_total}

    def _share_of_heading(self, heading: str, language: str) -> float:
        terms, query_terms = set(filter(str.isalpha, heading.split())), self._terms(language)
        if (shared := len(terms.intersection(query_terms))) < 2:
            return 0.0
        return shared / sum(t in query_terms or not is_stopword(t, language) for t in terms)

    def _list_other_texts(self, word: QueryWord) -> tuple[str, ...]:
        return (*word.alternatives, *self._expansions.alternatives.get(word, ()))

    def _list_alternatives(self, language: str) -> dict[str, list[str]]:
        """Return the terms that match in the place of each term that has any."""
        alternatives: dict[str, set[str]] = {}
        for word, term in zip(self._weights, self._terms(language), strict=True):
            others = {" ".join(to_phrase(text, language)) for text in self._list_other_texts(word)}
            if others := others - {term}:
                alternatives.setdefault(term, set()).update(others)
        return {term: sorted(others) for term, others in alternatives.items()}

    def _count_alternative(self, candidate: Candidate, term: str) -> float:
        body = f" {candidate.body.in_order} " if " " in term else candidate.padded_body
        in_headings = f" {term} " in candidate.padded_headings
        freq = body.count(f" {term} ") + _HEADING_TERM_FREQ * in_headings
        # "Information technology" finds "IT", but not "it".
        for word, letters in self._expansions.capitals.items() if freq else ():
            if to_phrase(word, candidate.language) == (term,):
                text = "\n".join([*candidate.row.path, candidate.row.lead, candidate.row.text])
                return min(freq, len(re.findall(rf"\b{letters}s?\b", text)))
        return freq

    def _idf(self, word: QueryWord, scope: SearchScope) -> float:
        passages = self._reader.count_passages(scope) + _IDF_SMOOTHING
        return math.log(passages / (self._doc_freq(word, scope) + 0.5))

    def _doc_freq(self, word: QueryWord, scope: SearchScope) -> int:
        return self._reader.doc_freq(word.phrases(self._reader.languages), scope)
