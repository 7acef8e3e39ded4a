"""An answer without a language model: the best sentences of the best passages, quoted."""

from dataclasses import replace

from treeshelf.core.answers import EvidenceStrength, LibrarianResult, StepEvent
from treeshelf.core.text import shorten, squeeze
from treeshelf.librarian.abstention import no_answer, queries_to_try
from treeshelf.librarian.overview import overview
from treeshelf.librarian.quotes import Citations, cite, narrowed, without_markers
from treeshelf.librarian.scope import Scope, Steps
from treeshelf.librarian.weighing import Candidate, Scales
from treeshelf.librarian.wording import figures_not_in, share_in

_HITS = 5
_SENTENCES = 3
_SENTENCE_CHARS = 480
_ANSWER_CHARS = 700
_RUNNER_UP_WEIGHT = -1.0
_FIRM_WEIGHT = 0.5


def quoted_answer(scope: Scope, question: str, scales: Scales) -> Steps[LibrarianResult]:
    if summary := (yield from overview(scope, question)):
        return summary
    yield StepEvent("search", f"Searched for “{shorten(question, 120)}”")
    if not (hits := scope.search(question, _HITS)):
        return no_answer(queries_to_try(question, []), scoped=scope.is_narrowed)
    weighed = scales.weigh(question, hits)
    yield StepEvent("judge", f"Weighed the best passages' sentences by {weighed.method}")
    if weighed.notice:
        yield StepEvent("notice", f"A better judge was not to be had. {weighed.notice}")
    queries = queries_to_try(question, hits)
    if not weighed.candidates or weighed.candidates[0].weight < 0:
        return no_answer(queries, scoped=scope.is_narrowed)
    result = _quoted(_chosen(weighed.candidates))
    return replace(result, follow_up_queries=queries if result.evidence_strength == "weak" else [])


def _chosen(candidates: list[Candidate]) -> list[Candidate]:
    """The best, then those that may be the answer instead, as far as there is room."""
    chosen: list[Candidate] = []
    for candidate in candidates:
        fits = sum(len(_text(c)) for c in [*chosen, candidate]) <= _ANSWER_CHARS
        new = not any(_repeats(candidate, earlier) for earlier in chosen)
        wanted = candidate.weight >= _FIRM_WEIGHT or (fits and candidate.weight > _RUNNER_UP_WEIGHT)
        if not chosen or (new and wanted):
            chosen.append(candidate)
    return chosen[:_SENTENCES]


def _quoted(chosen: list[Candidate]) -> LibrarianResult:
    citations, numbers = Citations(), dict[str, str]()
    for candidate in chosen:
        hit, text = candidate.hit, without_markers(_text(candidate))
        number = citations.number(cite(hit, candidate.sentence, hit.score, candidate.answer))
        numbers[text] = f"{numbers.get(text, '')}[{number}]"
    paragraphs = [f"{text} {markers}" for text, markers in numbers.items()]
    best, *others = chosen
    strength: EvidenceStrength = "strong" if best.weight >= _FIRM_WEIGHT else "weak"
    if any(_differs(best, other) for other in others):
        strength = "mixed"
        paragraphs.append("These sources give different answers.")
    excerpts = [citation.excerpt for citation in citations]
    return LibrarianResult("\n\n".join(paragraphs), list(citations), excerpts, [], strength)


def _text(candidate: Candidate) -> str:
    text, sentence = candidate.hit.text, candidate.sentence
    start, end = narrowed(text, sentence, candidate.answer or sentence, _SENTENCE_CHARS)
    return "…" * (start > sentence[0]) + squeeze(text[start:end]) + "…" * (end < sentence[1])


def _repeats(one: Candidate, other: Candidate) -> bool:
    overlap = one.sentence[0] < other.sentence[1] and other.sentence[0] < one.sentence[1]
    return overlap and one.hit.chunk_id == other.hit.chunk_id


def _differs(best: Candidate, other: Candidate) -> bool:
    """Whether another document firmly gives other words or figures as the answer."""
    if other.weight < _FIRM_WEIGHT or other.hit.doc_id == best.hit.doc_id:
        return False
    if not (best.answer and other.answer):
        return False
    mine, theirs = (c.hit.text[slice(*c.answer)] for c in (best, other) if c.answer)
    if figures_not_in(mine, theirs) and figures_not_in(theirs, mine):
        return True
    return max(share_in(mine, theirs), share_in(theirs, mine)) < 1
