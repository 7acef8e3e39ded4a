"""Finds and scores passages by how close their vectors, full or static, are to a query's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from treeshelf.document.languages import OTHER_LANGUAGE
from treeshelf.index.snapshot import SearchScope
from treeshelf.index.terms import build_model_input
from treeshelf.index.vectors import VectorIndex, normalise, unpack
from treeshelf.providers.base import Embedder, Floats, TitledText
from treeshelf.search.candidates import Candidate, CandidateLoader
from treeshelf.search.plan import SearchPlan
from treeshelf.search.query import Query

# One model's cosines run from 0 to 0.7 and another's from 0.7 to 0.9. These pairs find the range.
_CALIBRATION_PAIRS = {
    "Why does bread rise?": "Yeast feeds on the sugars in dough and gives off gas, which the "
    "gluten traps, so the loaf swells before it is baked.",
    "When must a tenant give notice?": "Either party may end the lease by writing to the other "
    "at least two months before the last day of the term.",
    "How far away is the Moon?": "Its orbit is an ellipse, so the lunar distance varies from "
    "about 363,000 to 405,000 kilometres over a month.",
}
_MIN_COSINE_RANGE = 0.05
_cosine_scales: WeakKeyDictionary[Embedder, tuple[float, float]] = WeakKeyDictionary()


class VectorScorer:
    """The vector signal of one query, on a scale that is the same for every model.

    0 is as close as unrelated texts are, and 1 as close as a question and its answer.
    """

    def __init__(self, plan: SearchPlan, loader: CandidateLoader, query: Query) -> None:
        self._loader = loader
        self._full = _embed_query(plan, query, plan.embedder, loader.vector_index)
        self._static = _embed_query(plan, query, plan.static_embedder, plan.static_index)

    def __bool__(self) -> bool:
        return bool(self._full or self._static)

    def search(self, scope: SearchScope, limit: int) -> list[int]:
        """Return up to `limit` row ids for each kind of vector."""
        found = (
            self._loader.search_vectors(query.index, query.vector, scope, limit)
            for query in filter(None, (self._full, self._static))
        )
        return list(dict.fromkeys(chain.from_iterable(found)))

    def score(self, candidates: Sequence[Candidate]) -> dict[Candidate, float]:
        """Passages that are not to be embedded, or that no model can read, are left out."""
        full, static, scores = self._full, self._static, {}
        if full:
            stored = ((c, c.packed_vectors) for c in candidates if full.can_read(c))
            scores = full.score({c: unpack(data) for c, data in stored if data})
        if static:
            readable = [c for c in candidates if c.document.embed and static.can_read(c)]
            if any(c not in scores for c in readable):
                vectors = {c: _load_static_vectors(static.embedder, c) for c in readable}
                return _match_distribution(static.score(vectors), scores) | scores
        return scores


@dataclass(frozen=True, slots=True)
class _EmbeddedQuery:
    embedder: Embedder
    index: VectorIndex
    vector: Floats
    english_only: bool
    floor: float
    range: float

    def can_read(self, candidate: Candidate) -> bool:
        return candidate.is_readable(english_only=self.english_only)

    def score(self, windows: Mapping[Candidate, NDArray[Any]]) -> dict[Candidate, float]:
        """Score each passage by its closest window."""
        if not windows:
            return {}
        cosines = (normalise(np.concatenate(list(windows.values()))) * self.vector).sum(axis=1)
        *starts, _ = accumulate(map(len, windows.values()), initial=0)
        closest = (np.maximum.reduceat(cosines, starts) - self.floor) / self.range
        return dict(zip(windows, closest.tolist(), strict=True))


def _embed_query(
    plan: SearchPlan, query: Query, embedder: Embedder | None, index: VectorIndex | None
) -> _EmbeddedQuery | None:
    if not (embedder and index):
        return None
    english_only = embedder.english_only and plan.mode != "semantic"
    if english_only and query.language == OTHER_LANGUAGE:
        return None
    if embedder not in _cosine_scales:
        _cosine_scales[embedder] = _measure_cosine_scale(embedder)
    vector = normalise(embedder.embed_query(query.text))
    return _EmbeddedQuery(embedder, index, vector, english_only, *_cosine_scales[embedder])


def _load_static_vectors(embedder: Embedder, candidate: Candidate) -> Floats:
    if candidate.static_vectors is None:
        text = build_model_input(candidate.row.path, candidate.row.lead, candidate.row.text)
        (candidate.static_vectors,) = embedder.embed_passages([text])
    return candidate.static_vectors


def _match_distribution(
    static: dict[Candidate, float], full: dict[Candidate, float]
) -> dict[Candidate, float]:
    """Put static scores on the full ones' scale, by quantile mapping on the passages with both.

    A passage that is third of those by its static score gets the third-best full score. So the
    static scores alone, which every passage has, decide how many places each kind takes.
    """
    if not (both := [c for c in static if c in full]):
        return static
    known, wanted = np.sort([static[c] for c in both]), np.sort([full[c] for c in both])
    scores = np.array(list(static.values()))
    mapped = scores + np.interp(scores, known, wanted - known)
    return dict(zip(static, mapped.tolist(), strict=True))


def _measure_cosine_scale(embedder: Embedder) -> tuple[float, float]:
    """Return the cosine of unrelated texts, and how far above it a question's answer lies."""
    questions = normalise(np.stack([embedder.embed_query(text) for text in _CALIBRATION_PAIRS]))
    answers = embedder.embed_passages([TitledText("", a) for a in _CALIBRATION_PAIRS.values()])
    cosines = questions @ normalise(np.stack([windows[0] for windows in answers])).T
    is_pair = np.eye(len(_CALIBRATION_PAIRS), dtype=bool)
    floor = float(cosines[~is_pair].mean())
    return floor, max(float(cosines[is_pair].mean()) - floor, _MIN_COSINE_RANGE)
