"""How well each sentence of a few passages answers a question, by the best means at hand.

The reader knows whether a text holds the answer or is only on the topic. The reranker serves for
what is no open question, and shared words for other languages and when no model can be loaded.
Each means is scaled so that a weight of 0 is the bar for an answer and 1 is a sure one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from treeshelf.core.answers import Reader
from treeshelf.core.config import NO_READER, Config
from treeshelf.core.errors import ModelError
from treeshelf.core.hits import Hit
from treeshelf.core.languages import ENGLISH, language_of
from treeshelf.core.models import Reranker, Titled
from treeshelf.core.settings import Settings
from treeshelf.index.wording import for_model
from treeshelf.inference.models import Models
from treeshelf.librarian.quotes import Span, sentence_spans
from treeshelf.librarian.wording import share_in

_OPEN_QUESTION = re.compile(r"\b(what|which|who|whom|whose|when|where|why|how)\b", re.IGNORECASE)
_PASSAGES_READ = 3
_LEAST_RELEVANCE = -8.0  # log-odds
_RELEVANCE_BEHIND_BEST = 5.0
_SENTENCES_RANKED = 24  # of a passage
# The bar and the sure value of each means. docs/librarian.md says how they were measured.
_READER_SCALE = (4.0, 12.0)  # the reader's margin plus the passage's relevance
_RERANKER_SCALE = (0.0, 5.0)
_WORDS_SCALE = (0.55, 0.85)


@dataclass(frozen=True, slots=True)
class Candidate:
    hit: Hit
    sentence: Span
    weight: float
    answer: Span | None = None  # the very words, where the reader found them


@dataclass(frozen=True, slots=True)
class Weighed:
    candidates: list[Candidate]  # best first
    method: str
    notice: str | None


class Scales:
    def __init__(self, models: Models, config: Config) -> None:
        self._models = models
        self._reader_name = config.reader_model

    def weigh(self, question: str, hits: Sequence[Hit]) -> Weighed:
        candidates, method, notice = None, "shared words", None
        english = {language_of(question), language_of(hits[0].text)} == {ENGLISH}
        try:
            if english:
                # Not the library's own choice of reranker: the scales hold for this one.
                reranker = self._models.reranker(Settings().reranker_model)
                relevant = _relevant(reranker, question, hits)
                if self._reader_name != NO_READER and _OPEN_QUESTION.search(question):
                    try:
                        reader = self._models.reader(self._reader_name)
                        candidates, method = _by_reader(reader, question, relevant), "the reader"
                    except ModelError as error:
                        notice = str(error)
                if candidates is None:
                    candidates, method = _by_reranker(reranker, question, relevant), "the reranker"
        except ModelError as error:
            notice = str(error)
        if candidates is None:
            candidates = _by_words(question, hits)
        return Weighed(sorted(candidates, key=lambda c: -c.weight), method, notice)


def _relevant(reranker: Reranker, question: str, hits: Sequence[Hit]) -> list[tuple[Hit, float]]:
    """The few hits that are worth reading, each with its log-odds of being relevant."""
    scores = reranker.score(question, [for_model(hit.path, "", hit.text) for hit in hits])
    least = max(_LEAST_RELEVANCE, max(scores) - _RELEVANCE_BEHIND_BEST)
    ranked = sorted(zip(hits, scores, strict=True), key=lambda scored: -scored[1])
    return [(hit, score) for hit, score in ranked[:_PASSAGES_READ] if score > least]


def _by_reader(reader: Reader, question: str, relevant: list[tuple[Hit, float]]) -> list[Candidate]:
    found = reader.read(question, [_titled(hit, hit.text) for hit, _ in relevant])
    candidates = []
    for (hit, relevance), findings in zip(relevant, found, strict=True):
        spans = sentence_spans(hit.text)
        for finding in findings:
            touched = [s for s in spans if s[1] > finding.start and s[0] < finding.end]
            weight = _scaled(finding.margin + relevance, _READER_SCALE)
            sentence = (touched[0][0], touched[-1][1])
            candidates.append(Candidate(hit, sentence, weight, (finding.start, finding.end)))
    return candidates


def _by_reranker(
    reranker: Reranker, question: str, relevant: list[tuple[Hit, float]]
) -> list[Candidate]:
    candidates = []
    for hit, relevance in relevant:
        texts = {span: hit.text[slice(*span)] for span in sentence_spans(hit.text)}
        spans = sorted(texts, key=lambda s: -share_in(question, texts[s]))[:_SENTENCES_RANKED]
        scores = reranker.score(question, [_titled(hit, texts[span]) for span in spans])
        candidates += [
            Candidate(hit, span, _scaled((score + relevance) / 2, _RERANKER_SCALE))
            for span, score in zip(spans, scores, strict=True)
        ]
    return candidates


def _by_words(question: str, hits: Sequence[Hit]) -> list[Candidate]:
    candidates = []
    for hit in hits[:_PASSAGES_READ]:
        heading = " ".join(hit.path)
        in_passage = share_in(question, f"{hit.text}\n{heading}")
        for span in sentence_spans(hit.text):
            in_sentence = share_in(question, hit.text[slice(*span)], like=hit.text)
            share = (2 * in_passage + in_sentence) / 3
            candidates.append(Candidate(hit, span, _scaled(share, _WORDS_SCALE)))
    return candidates


def _titled(hit: Hit, text: str) -> Titled:
    return Titled(for_model(hit.path, "", "").heading, text)


def _scaled(value: float, scale: tuple[float, float]) -> float:
    bar, sure = scale
    return (value - bar) / (sure - bar)
