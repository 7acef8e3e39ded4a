"""Finds passages by their owner's notes on them.

Notes are in no index and are given to no model, so a search that does not ask for this cannot
depend on them.
"""

from dataclasses import replace
from functools import lru_cache
from itertools import islice

from treeshelf.index.indexes import Indexes
from treeshelf.index.keywords import Conditions
from treeshelf.index.terms import Phrase, analyse
from treeshelf.search.candidates import Candidate, CandidateLoader
from treeshelf.search.plan import SearchPlan
from treeshelf.search.query import Query, list_phrases, parse_query
from treeshelf.search.syntax import tokenize
from treeshelf.storage import annotations
from treeshelf.storage.store import Store

_LOG_ODDS = 0.0  # It ranks below passages that probably answer the query, and above the others.


def add_noted(
    store: Store, indexes: Indexes, plan: SearchPlan, ranked: list[Candidate]
) -> list[Candidate]:
    """Add the passages with a note that has all of the query's words, as they were typed."""
    if not (row_ids := _find_noted(store, plan)):
        return ranked
    # A quoted phrase is in the note, so the passage need not have it.
    loosened = replace(plan, conditions=Conditions(excluded=plan.conditions.excluded))
    by_id = {candidate.row.id: candidate for candidate in ranked}
    # A word that only a note has is taken for a misspelling, but the note is what was meant.
    others = [candidate.log_odds for candidate in ranked] if plan.corrected_query else []
    noted = []
    for loaded in CandidateLoader(store, indexes, loosened).load(row_ids):
        candidate = by_id.pop(loaded.row.id, loaded)
        candidate.log_odds = max(_LOG_ODDS, candidate.log_odds, *others)
        candidate.reasons.append("your note on it matches")
        noted.append(candidate)
    return sorted([*noted, *by_id.values()], key=lambda each: -each.log_odds)[: plan.request.top_k]


def _find_noted(store: Store, plan: SearchPlan) -> list[int]:
    """Return the passages' row ids, those with the newest notes first."""
    with store.read() as tx:
        if not (notes := annotations.list_notes(tx, plan.scope.doc_ids)):
            return []
        query = _parse_as_typed(plan)
        languages = [query.language]
        required = [word.phrases(languages) for word in query.words if not word.joined]
        required += [list_phrases(choices, languages) for choices in query.required]
        wanted = [list(map(_pad, choices)) for choices in required]
        unwanted = list(map(_pad, list_phrases(query.excluded, languages)))

        def matches(note: str) -> bool:
            has = _analyse_note(note, query.language).__contains__
            return all(any(map(has, each)) for each in wanted) and not any(map(has, unwanted))

        found = (annotations.find_passage_id(tx, key) for key, note in notes if matches(note))
        within = plan.scope.row_ids
        in_scope = (each for each in found if each and (within is None or each in within))
        return list(dict.fromkeys(islice(in_scope, plan.request.top_k)))


def _parse_as_typed(plan: SearchPlan) -> Query:
    """It has no corrected spelling, but what the plan took for an option, as `-la`, is a word."""
    exclusions = (token for token in tokenize(plan.request.query) if token.kind == "exclusion")
    options = [token.typed for token in exclusions if token.value not in plan.query.excluded]
    return parse_query(plan.request.query, options)


@lru_cache(maxsize=50_000)
def _analyse_note(note: str, language: str) -> str:
    terms = analyse(note, language)
    return f" {terms.in_order} . {terms.extra.replace(' ', ' . ')} "


def _pad(phrase: Phrase) -> str:
    return f" {' '.join(phrase)} "
