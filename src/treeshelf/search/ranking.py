"""From a query to candidates in their final order."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from treeshelf.core.errors import ModelError
from treeshelf.core.languages import OTHER
from treeshelf.core.models import Reranker
from treeshelf.index.packing import unit
from treeshelf.index.scope import Scope
from treeshelf.index.wording import for_model
from treeshelf.search import evidence
from treeshelf.search.candidates import Candidate, best_first
from treeshelf.search.folding import fold
from treeshelf.search.hops import second_hops
from treeshelf.search.naming import Naming, named_documents
from treeshelf.search.pool import Pool, Probe
from treeshelf.search.query import Query

_OFFERED = 30  # by each index
_OFFERED_WHERE_NAMED = 60
_RERANKED = 10
_FEEDBACK_HITS = 3
_DIRECT_HITS = 3  # that stand before any second hop
_HOP_ODDS = -0.5  # at most
_LEAST_VECTOR = 0.5  # for a passage that has no word of the query
_LEAST_RERANK = -9.0  # for the same


def rank(pool: Pool, query: Query, scope: Scope, top_k: int) -> list[Candidate]:
    probe, offered = Probe(pool, query, scope), max(_OFFERED, 2 * top_k)
    candidates = probe.gather(offered)
    probe.weigh(candidates)
    naming = None if query.quoted else named_documents(pool, query, scope)
    if naming:
        candidates = _favour_named(pool, probe, naming, query, candidates, offered)
    candidates = [c for c in candidates if c.matched or (c.vector or 0) >= _LEAST_VECTOR]
    _add_feedback(candidates)
    reranker = pool.means.reranker
    if reranker and reranker.english_only and query.language == OTHER:
        reranker = None
    for candidate in candidates:
        candidate.evidence += evidence.OUTER_PASSAGE * bool(
            reranker and evidence.is_outer(candidate)
        )
        candidate.odds = evidence.odds(candidate.evidence)
    ranked = fold(best_first(candidates), max(top_k, _RERANKED))
    if reranker and ranked:
        try:
            ranked = _rerank(reranker, ranked, query, titled=len(scope.doc_ids) > 1)
        except ModelError as error:
            pool.means.without_reranker(error)
        if not naming and pool.means.mode == "hybrid" and len(scope.doc_ids) > 1:
            ranked = _add_hops(pool, probe, query, scope, ranked)
    return ranked[:top_k]


def _favour_named(
    pool: Pool, probe: Probe, naming: Naming, query: Query, found: list[Candidate], offered: int
) -> list[Candidate]:
    """Within the named documents the name is settled, and the rest of the query decides."""
    within = Probe(pool, naming.rest or query, Scope(frozenset(naming.shares)))
    more = within.gather(max(offered, _OFFERED_WHERE_NAMED))
    candidates = list(dict.fromkeys(found + more))
    within.weigh([c for c in candidates if c.row.doc_id in naming.shares])
    for candidate in candidates:
        share = naming.shares.get(candidate.row.doc_id, 0.0)
        candidate.evidence += evidence.OTHER_DOCUMENT * naming.strength * (1 - share)
        if share:
            candidate.matched |= probe.keywords.matches(candidate)
            candidate.reasons.append("the query names its document")
    return candidates


def _add_feedback(candidates: Sequence[Candidate]) -> None:
    """Passages gain or lose by how like the best few they are."""
    read = sorted(candidates, key=lambda candidate: (-candidate.evidence, candidate.place))
    vectors = {
        c: c.vectors.sum(axis=0) for c in read if c.vector is not None and c.vectors is not None
    }
    if len(vectors) > _FEEDBACK_HITS:
        matrix = unit(np.stack(list(vectors.values())))
        likeness = matrix @ unit(matrix[:_FEEDBACK_HITS].sum(axis=0))
        likeness -= likeness[:_FEEDBACK_HITS].mean()
        for candidate, like in zip(vectors, likeness.tolist(), strict=True):
            candidate.evidence += evidence.FEEDBACK * like / 0.55


def _rerank(
    reranker: Reranker, ranked: list[Candidate], query: Query, *, titled: bool
) -> list[Candidate]:
    readable = [c for c in ranked if c.is_readable(english_only=reranker.english_only)]
    head = [candidate for candidate in ranked[:_RERANKED] if candidate in readable]
    if not head:
        return ranked
    for question, group in groupby(sorted(head, key=lambda c: c.question), lambda c: c.question):
        same, with_title = list(group), titled and question == query.text
        texts = [for_model(c.row.path, c.row.lead, c.row.text, with_title=with_title) for c in same]
        for candidate, log_odds in zip(same, reranker.score(question, texts), strict=True):
            candidate.rerank = log_odds
    worst = min(candidate.rerank or 0.0 for candidate in head)  # stands in for the unread
    kept = [c for c in ranked if c not in readable]
    for candidate in readable:
        log_odds = worst if candidate.rerank is None else candidate.rerank
        candidate.odds = evidence.odds(candidate.evidence, log_odds)
        if candidate.matched or log_odds >= _LEAST_RERANK:
            kept.append(candidate)
    return best_first(kept)


def _add_hops(
    pool: Pool, probe: Probe, query: Query, scope: Scope, ranked: list[Candidate]
) -> list[Candidate]:
    if not ranked:
        return ranked
    ceiling = min(ranked[:_DIRECT_HITS][-1].odds, _HOP_ODDS)
    hops = second_hops(pool, query, scope, ranked)
    for step, (candidate, name) in enumerate(hops, start=1):
        odds = ceiling - step / 100
        if candidate not in ranked:
            probe.weigh([candidate])
            ranked.append(candidate)
        elif candidate.odds >= odds:
            continue
        candidate.odds = odds
        candidate.reasons.append(f"a better hit mentions {name}")
    return fold(best_first(ranked), len(ranked))
