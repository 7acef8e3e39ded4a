"""The third step of a search: put the scored candidates in their final order."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate
from operator import itemgetter

from treeshelf.document.ids import ROOT
from treeshelf.document.languages import ENGLISH, OTHER_LANGUAGE
from treeshelf.document.text import count_tokens
from treeshelf.errors import ModelError
from treeshelf.index.terms import build_model_input
from treeshelf.providers.base import Reranker
from treeshelf.search.candidates import Candidate, deduplicate, sort_best_first
from treeshelf.search.hops import add_second_hops, may_need_hops
from treeshelf.search.keyword_scorer import KeywordScorer
from treeshelf.search.plan import SearchPlan
from treeshelf.search.retrieval import RetrievedCandidates
from treeshelf.search.signals import apply_model, to_log_odds, to_probability
from treeshelf.search.windows import best_window

_MIN_RERANKED, _MAX_RERANKED = 5, 20
_MAX_READ_WHOLE = 10
_RERANK_TOKENS = 2_200  # Each of the two passes reads this many, which bounds a search's time.
# If no passage has a word of the query and none reaches these scores, the query is nonsense.
_CONVINCING_VECTOR_SCORE = 0.5
_CONVINCING_RERANK_LOG_ODDS = -9.0
# A passage that has no word of the query must reach one of these.
_MIN_VECTOR_SCORE = 0.2
_MIN_WORD_PARTS_SCORE = 0.05
# Static vectors repeat much of what keywords say, so they count for less. All candidates get the
# same discount, so that neither kind of vector is favoured.
_STATIC_DISCOUNT = 0.5
_ON_SUBJECT_LOG_ODDS = to_log_odds(0.1)
_ASKS_FOR_ROLE = {
    "references": re.compile(
        r"\b(references?|bibliograph|cit(e[sd]?|ing|ations?)\b|et al\b|doi\b)", re.I
    ),
    "index": re.compile(r"\bindex\b", re.I),
    "contents": re.compile(r"\b(contents|toc|chapters|list of (figures|tables))\b", re.I),
    "boilerplate": re.compile(r"\b(licen[cs]|copyright|public domain|redistribut|trademark)", re.I),
}


def rank(plan: SearchPlan, retrieved: RetrievedCandidates) -> list[Candidate]:
    candidates, top_k = retrieved.candidates, plan.request.top_k
    if not any(_is_convincing(candidate) for candidate in candidates):
        return []
    candidates = list(filter(_is_related, candidates))
    score_in_context(candidates)
    ranked = deduplicate(_sort(plan, candidates), max(top_k, _MAX_RERANKED))
    if reranker := choose_reranker(plan):
        try:
            ranked = _sort(
                plan, _rerank(plan, reranker, retrieved.retriever.keyword_scorer, ranked)
            )
        except ModelError as error:
            plan.drop_reranker(error)
        if _reranker_rejects_all(ranked) and not plan.only_embedder_is_multilingual:
            return []
        if may_need_hops(plan, retrieved):
            ranked = add_second_hops(plan, retrieved.retriever, ranked)
    return ranked[:top_k]


def _is_convincing(candidate: Candidate) -> bool:
    is_close = candidate.signals.get("vector", 0) >= _CONVINCING_VECTOR_SCORE
    return is_close or bool(candidate.matched_terms)


def _is_related(candidate: Candidate) -> bool:
    return (
        bool(candidate.matched_terms)
        or candidate.signals.get("vector", 0) >= _MIN_VECTOR_SCORE
        or candidate.signals.get("word_parts", 0) >= _MIN_WORD_PARTS_SCORE
    )


def score_in_context(candidates: Sequence[Candidate]) -> None:
    """Score each passage by itself, and then by how well its document and neighbours match."""
    is_static = [not c.packed_vectors for c in candidates if "vector" in c.signals]
    static_share = sum(is_static) / max(1, len(is_static))
    for candidate in candidates:
        # The three models share one scale, so a passage without vectors competes on equal terms.
        signals = candidate.signals
        model = (
            "keywords"
            if "vector" not in signals
            else "hybrid"
            if "keywords" in signals
            else "vector"
        )
        signals["match"] = apply_model(model, signals)
        if model == "hybrid" and static_share:
            by_keywords = apply_model("keywords", signals)
            signals["match"] += _STATIC_DISCOUNT * static_share * (by_keywords - signals["match"])
    by_place = {(c.row.doc_id, c.row.node): c.signals["match"] for c in candidates}
    by_previous = {(c.row.doc_id, c.row.previous): c.signals["match"] for c in candidates}
    ascending = sorted(by_place.items(), key=itemgetter(1))
    best_in_document = {doc_id: match for (doc_id, _), match in ascending}
    best = max(best_in_document.values())
    for candidate in candidates:
        doc_id, node, previous = candidate.row.doc_id, candidate.row.node, candidate.row.previous
        before = by_place.get((doc_id, previous or ROOT), -math.inf)
        nearby = max(before, by_place[doc_id, node], by_previous.get((doc_id, node), -math.inf))
        candidate.signals["document_gap"] = best - best_in_document[doc_id]
        candidate.signals["neighbour_gap"] = best - nearby
        candidate.signals["context"] = apply_model("context", candidate.signals)
    _calibrate(candidates, "context")


def _calibrate(candidates: Sequence[Candidate], stage: str) -> None:
    """Turn a stage's scores, which only order the passages, into log-odds in the same order."""
    best = max(candidates, key=lambda candidate: candidate.signals[stage]).signals
    for candidate in candidates:
        candidate.signals |= {
            "best": best[stage],
            "best_rerank": best.get("rerank", 0.0),
            "gap": best[stage] - candidate.signals[stage],
        }
        candidate.log_odds = apply_model(f"{stage}_log_odds", candidate.signals)


def _sort(plan: SearchPlan, candidates: list[Candidate]) -> list[Candidate]:
    """Sort by score, after putting reference lists, indexes, contents and boilerplate last.

    They go behind every passage that is on the subject or has all the words that they have. They
    stay ahead of the rest, so that what only a reference list mentions is still found.
    """
    last = [c for c in candidates if is_ranked_last(plan, c)]
    others = [c for c in candidates if c not in last] if last else []
    for candidate in last:
        as_good = (
            c.log_odds for c in others if c.matched_terms >= candidate.matched_terms != set()
        )
        ceiling = to_probability(min([_ON_SUBJECT_LOG_ODDS, *as_good]))
        candidate.log_odds = to_log_odds(ceiling * to_probability(candidate.log_odds))
    return sort_best_first(candidates)


def is_ranked_last(plan: SearchPlan, candidate: Candidate) -> bool:
    asks = _ASKS_FOR_ROLE.get(candidate.row.role)
    return bool(asks and not asks.search(plan.query.text) and plan.request.section_id is None)


def choose_reranker(plan: SearchPlan) -> Reranker | None:
    """Return the plan's reranker, unless it cannot read the query."""
    language, reranker = plan.query.language, plan.reranker
    is_foreign = language == OTHER_LANGUAGE or (
        language != ENGLISH and plan.only_embedder_is_multilingual
    )
    return None if is_foreign and reranker and reranker.english_only else reranker


def _rerank(
    plan: SearchPlan, reranker: Reranker, scorer: KeywordScorer, ranked: list[Candidate]
) -> list[Candidate]:
    """Read one window of many passages, and then the whole of the best, which costs more."""
    readable = [c for c in ranked if c.is_readable(english_only=reranker.english_only)]
    windows = {c: best_window(scorer, c) for c in ranked[:_MAX_RERANKED] if c in readable}
    if not (scores := _read_within_budget(plan, reranker, windows)):
        return ranked
    _apply_rerank_scores(readable, scores)
    best = sort_best_first(list(scores))[:_MAX_READ_WHOLE]
    whole = {c: c.row.text for c in best if c.row.text != windows[c]}
    for candidate, score in _read_within_budget(plan, reranker, whole).items():
        scores[candidate] = (scores[candidate] + score) / 2
    _apply_rerank_scores(readable, scores)
    return ranked


def _read_within_budget(
    plan: SearchPlan, reranker: Reranker, texts: dict[Candidate, str]
) -> dict[Candidate, float]:
    """Reranking takes time in proportion to tokens, so fewer texts are read if they are long."""
    query = plan.query.text
    inputs = [build_model_input(c.row.path, c.row.lead, text) for c, text in texts.items()]
    sizes = (count_tokens(" ".join([query, *each])) for each in inputs)
    fitting = sum(total <= _RERANK_TOKENS for total in accumulate(sizes))
    chosen = inputs[: max(fitting, _MIN_RERANKED)]
    return dict(zip(texts, reranker.score(query, chosen) if chosen else (), strict=False))


def _apply_rerank_scores(candidates: Sequence[Candidate], scores: dict[Candidate, float]) -> None:
    """The passages that the reranker did not read count as equal to the worst that it read."""
    worst = min(scores.values())
    for candidate in candidates:
        candidate.rerank_log_odds = scores.get(candidate)
        candidate.signals["rerank"] = scores.get(candidate, worst)
        candidate.signals["reranked"] = apply_model("reranked", candidate.signals)
    _calibrate(candidates, "reranked")


def _reranker_rejects_all(ranked: Sequence[Candidate]) -> bool:
    scores = [c.rerank_log_odds for c in ranked if c.rerank_log_odds is not None]
    is_rejected = bool(scores) and max(scores) < _CONVINCING_RERANK_LOG_ODDS
    return is_rejected and not any(candidate.matched_terms for candidate in ranked)
