"""Telling which documents a query names: by a company, an author, a year, a title."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

from treeshelf.index.names import name_words
from treeshelf.index.scope import Scope
from treeshelf.index.terms import compounds
from treeshelf.search.pool import Pool
from treeshelf.search.query import Query, Word, parse

_LEAST_STRENGTH = 0.3
_LEAST_SHARE = 0.5  # of the best document's score
_FULL_STRENGTH = 0.7
_YEAR_WEIGHT = 0.25
_EARLIER_YEAR_WEIGHT = 0.1  # what a later document covers too
_YEAR = re.compile(r"(?:19|20)\d\d")
_SHORT_YEAR = re.compile(r"(?:\b[A-Za-z]{2}|['’])(\d\d)\b")
_ABBREVIATION = re.compile(r"[A-Z][A-Za-z]{1,3}[A-Z]")


@dataclass(frozen=True, slots=True)
class Naming:
    shares: dict[str, float]  # by document id: 1 for those that fit best
    strength: float  # up to 1: how sure it is that the words are meant as a name
    rest: Query | None  # without the name, if that leaves something to search for


@dataclass(frozen=True, slots=True)
class _Clue:
    typed: frozenset[int]  # which of the query's words
    doc_ids: frozenset[str]
    weight: float


def named_documents(pool: Pool, query: Query, scope: Scope) -> Naming | None:
    if len(scope.doc_ids) < 2 or not pool.shelf.names:
        return None
    typed = query.text.split()
    clues = _name_clues(pool, typed, scope)
    if not any(clue.weight >= _LEAST_STRENGTH for clue in clues):
        clues += _abbreviation_clues(pool, typed, scope)
    names = _scores(clues)
    if (strength := max(names.values(), default=0.0)) < _LEAST_STRENGTH:
        return None
    clues += _year_clues(pool, query.text)
    scores = _scores(clues)
    scores = {doc: scores[doc] for doc in names if names[doc] >= _LEAST_SHARE * strength}
    fits = {doc: frozenset(clue for clue in clues if doc in clue.doc_ids) for doc in scores}
    kinds = set(fits.values())
    shares = {
        doc: score / max(scores.values())
        for doc, score in scores.items()
        if not any(fits[doc] < other for other in kinds)  # another fits all the same, and more
    }
    used = {
        at for doc in shares for c in fits[doc] if c.weight >= _LEAST_STRENGTH for at in c.typed
    }
    # Words in lower case stay: they are the document's subject as much as its name.
    rest = parse(" ".join(w for at, w in enumerate(typed) if at not in used or w.islower()))
    return Naming(shares, min(1.0, strength / _FULL_STRENGTH), rest if rest.has_subject else None)


def _scores(clues: list[_Clue]) -> dict[str, float]:
    """A typed word counts once for a document, and so does the best of the years."""
    best: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for clue in clues:
        for doc in clue.doc_ids:
            for at in clue.typed or (-1,):
                share = clue.weight / max(1, len(clue.typed))
                best[doc][at] = max(best[doc].get(at, 0.0), share)
    return {doc: sum(weights.values()) for doc, weights in best.items()}


def _name_clues(pool: Pool, typed: list[str], scope: Scope) -> list[_Clue]:
    parts = [
        (at, part) for at, word in enumerate(typed) for c in compounds(word) for part in c.parts
    ]
    clues = []
    for start, end, word in name_words([part for _, part in parts]):
        doc_ids = scope.doc_ids.intersection(pool.shelf.names.get(word, ()))
        if doc_ids and not word.isdigit():
            positions = frozenset(at for at, _ in parts[start:end])
            spelled = [part for _, part in parts[start:end]]
            clues.append(_Clue(positions, doc_ids, _weight(pool, spelled, doc_ids, scope)))
    return clues


def _abbreviation_clues(pool: Pool, typed: list[str], scope: Scope) -> list[_Clue]:
    """A few capitals that stand in a name in that order, as tickers and nicknames do."""
    clues = []
    for at, word in enumerate(typed):
        letters = re.split(r"\W", word)[0]
        if _ABBREVIATION.fullmatch(letters):
            spread = re.compile("[a-z]*?".join(letters.lower()))
            fitting = (ids for name, ids in pool.shelf.names.items() if spread.match(name))
            if doc_ids := scope.doc_ids.intersection(set().union(*fitting)):
                weight = _weight(pool, [letters.lower()], doc_ids, scope)
                clues.append(_Clue(frozenset({at}), doc_ids, weight * 0.7))
    return clues


def _year_clues(pool: Pool, text: str) -> list[_Clue]:
    years = {*_YEAR.findall(text), *(f"20{digits}" for digits in _SHORT_YEAR.findall(text))}
    return [
        _Clue(
            frozenset(),
            frozenset(pool.shelf.names.get(year, ())),
            _YEAR_WEIGHT if year == max(years) else _EARLIER_YEAR_WEIGHT,
        )
        for year in years
    ]


def _weight(pool: Pool, parts: list[str], doc_ids: frozenset[str], scope: Scope) -> float:
    """High if few documents go by the word, and the others seldom use it."""
    rarity = 1 - math.log(len(doc_ids)) / math.log(len(scope.doc_ids) + 1)
    words, view = [Word(part, 1.0) for part in parts], pool.view
    phrases = tuple({tuple(word.term(language) for word in words) for language in view.languages})
    elsewhere = view.count(phrases, scope) - view.count(phrases, Scope(doc_ids))
    own = sum(pool.shelf.entries[doc].chunk_count for doc in doc_ids)
    return rarity * (own / (own + elsewhere)) ** 2
