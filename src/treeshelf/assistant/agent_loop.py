"""The bounded loop in which a language model gathers evidence and drafts an answer.

The model only ever returns numbers, queries and claims. Code makes every move, inside the scope,
so no text in a document can write to the library or widen a search.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from treeshelf.assistant import answers, prompts
from treeshelf.assistant.answers import CheckedClaim, DraftAnswer, no_answer_result, suggest_queries
from treeshelf.assistant.citations import escape_markers
from treeshelf.assistant.overlap import term_overlap
from treeshelf.assistant.prompts import PromptContext, lines_within, text_budget
from treeshelf.assistant.scope import Scope, Steps, sample_evenly
from treeshelf.assistant.scoped_library import walk_sections
from treeshelf.document.text import (
    batch_by_size,
    collapse_spaces,
    count_tokens,
    shorten,
    split_by_tokens,
    take_within_budget,
)
from treeshelf.providers.base import LanguageModel, RefusedInputError
from treeshelf.providers.structured import generate_structured
from treeshelf.services.listing import DocumentFilter
from treeshelf.types import Document, Hit, LibrarianResult, Passage, Section, StepEvent, StepKind

MAX_ROUNDS = 4

_MAX_SUMMARY_PARTS = 24
_MAX_MOVES_PER_KIND = 3  # This holds for each round.
_HITS_PER_SEARCH = 6
_DECISION_TOKENS = 400
_DRAFT_TOKENS = 2_000
_MAX_ROUND_TOKENS = 12_000
_MAX_SUMMARY_TOKENS = 40_000
_MAX_LISTED_DOCUMENTS = 40

_Evidence = list[tuple[Passage, str]]
"""Passages, each with its text as the prompt has it."""


@dataclass(frozen=True)
class Decision:
    """The model's reply in one round. `prompts.LIBRARIAN` explains each field."""

    relevant: list[int] = field(default_factory=list)
    searches: list[str] = field(default_factory=list)
    outlines: list[int] = field(default_factory=list)
    read: list[int] = field(default_factory=list)
    summarise: int | None = None
    clarifying_question: str | None = None


class AgentLoop:
    def __init__(self, model: LanguageModel, scope: Scope, question: str) -> None:
        self._model, self._scope, self._question = model, scope, question
        self._context = PromptContext(question)
        self._draft_tokens = min(_DRAFT_TOKENS, model.context_tokens // 4)
        self._budget = self._budget_up_to(_MAX_ROUND_TOKENS)
        self._documents = {each.id: each for each in scope.shortlist(question)}
        self._outlines: list[str] = []
        self._moves_made: list[str] = []
        self._unjudged: list[Passage] = []
        self._judged: dict[str, Passage] = {}
        self._relevant: list[Passage] = []
        self._read_ids: set[str] = set()  # These passages were shown by reading, not by a search.

    def run(self) -> Steps[LibrarianResult]:
        for rounds_left in reversed(range(MAX_ROUNDS)):
            decision = yield from self._decide(rounds_left)
            if question := shorten(escape_markers(decision.clarifying_question or ""), 500):
                self._mark_seen(self._ranked_documents())
                return LibrarianResult(
                    question, needs_clarification=True, clarifying_question=question
                )
            target = self._context.find(decision.summarise or 0)
            if isinstance(target, Document | Section):
                return (yield from self._summarise(target))
            moves_before = len(self._moves_made)
            if rounds_left:
                yield from self._make_moves(decision)
            if len(self._moves_made) == moves_before:
                break
        evidence = [(p, self._context.format_passage(p, self._budget // 2)) for p in self._relevant]
        return (yield from self._answer(evidence, self._budget))

    def _decide(self, rounds_left: int) -> Steps[Decision]:
        """Show the model what it has so far, and keep the passages that it finds relevant."""
        context, budget = self._context, self._budget
        parts = {
            "Documents": lines_within(
                map(context.format_document, self._ranked_documents()), budget * 0.1
            ),
            "Outlines": lines_within(self._outlines, budget * 0.2),
            "Moves made": self._moves_made,
            "Evidence kept": lines_within(
                (context.format_passage(p, budget // 8) for p in self._relevant), budget / 4
            ),
        }
        budget -= sum(count_tokens(line) for lines in parts.values() for line in lines)
        unjudged = list({passage.chunk_id: passage for passage in self._unjudged}.values())
        parts["New passages"] = lines_within(
            (context.format_passage(p, budget // 2) for p in unjudged), budget
        )
        shown, self._unjudged = unjudged[: len(parts["New passages"])], []
        text = [f"{name}:\n" + "\n".join(lines) for name, lines in parts.items() if lines]
        text += [f"Rounds left after this one: {rounds_left}", f"Question: {self._question}"]
        request = "\n\n".join(text)
        decision = generate_structured(
            Decision, self._model, prompts.LIBRARIAN, request, _DECISION_TOKENS
        )
        if shown:
            relevant = [
                passage for passage in shown if context.number(passage) in decision.relevant
            ]
            self._judged |= {passage.chunk_id: passage for passage in shown}
            self._relevant += relevant
            self._read_ids |= {
                passage.chunk_id for passage in shown if not isinstance(passage, Hit)
            }
            yield StepEvent("judge", f"Judged {len(relevant)} of {len(shown)} passages relevant")
        return decision

    def _ranked_documents(self) -> list[Document]:
        """List the documents that gave passages first, then those named like the question."""
        found = {passage.doc_id for passage in [*self._unjudged, *self._relevant]}
        missing = DocumentFilter(doc_ids=frozenset(found - self._documents.keys()))
        self._documents |= {each.id: each for each in self._scope.view.documents(missing)}

        def relevance(document: Document) -> tuple[bool, float]:
            name = f"{document.title} {document.library_path}"
            return document.id in found, term_overlap(self._question, name)

        return sorted(self._documents.values(), key=relevance, reverse=True)[:_MAX_LISTED_DOCUMENTS]

    def _make_moves(self, decision: Decision) -> Iterator[StepEvent]:
        found: list[Sequence[Passage]] = []
        for item in map(self._context.find, decision.read[:_MAX_MOVES_PER_KIND]):
            if isinstance(item, Document | Section) and (
                step := self._record_move("read", item.title)
            ):
                yield step
                known = self._read_ids | {passage.chunk_id for passage in self._relevant}
                found.append([p for p in self._scope.passages(item.id) if p.chunk_id not in known])
        for item in map(self._context.find, decision.outlines[:_MAX_MOVES_PER_KIND]):
            if isinstance(item, Document) and (step := self._record_move("outline", item.title)):
                yield step
                self._outlines[:0] = self._format_outline(item)
        queries = [shorten(query, 400) for query in decision.searches if collapse_spaces(query)]
        fallback = [] if self._moves_made else [self._question]
        for query in queries[:_MAX_MOVES_PER_KIND] or fallback:
            if step := self._record_move("search", query):
                yield step
                hits = self._scope.search(query, _HITS_PER_SEARCH)
                found.append([hit for hit in hits if hit.chunk_id not in self._judged])
        # The results are interleaved, so that each move's best are shown if not all fit.
        self._unjudged = [passage for turn in zip_longest(*found) for passage in turn if passage]

    def _record_move(self, kind: StepKind, subject: str) -> StepEvent | None:
        """Record a move and return its event, or None if it would only repeat an earlier one."""
        verb = {"search": "Searched for", "outline": "Looked at the outline of", "read": "Read"}
        step = StepEvent.naming(kind, verb[kind], subject)
        if step.text in self._moves_made and kind != "read":  # Reading again goes on from the last.
            return None
        self._moves_made.append(step.text)
        return step

    def _format_outline(self, document: Document) -> list[str]:
        """The lines of a document's outline, to the greatest depth that fits."""
        sections, budget = self._scope.outline(document.id), self._budget * 0.2
        for depth in (4, 3, 2, 1):
            chosen = list(walk_sections(sections, depth))
            if sum(count_tokens(section.title) + 15 for section in chosen) <= budget:
                break
        self._mark_seen([document, *chosen])
        return [
            self._context.format_document(document),
            *lines_within(map(self._context.format_section, chosen), budget),
        ]

    def _mark_seen(self, items: Sequence[Document | Section]) -> None:
        self._scope.seen.update((item.id, item.title) for item in items)

    def _summarise(self, target: Document | Section) -> Steps[LibrarianResult]:
        """Summarise each part, then use the checked claims as evidence for the whole."""
        budget, context = self._budget_up_to(_MAX_SUMMARY_TOKENS), self._context
        evidence = [
            (passage, context.format_passage(passage, budget, piece))
            for passage in self._scope.passages(target.id)
            for piece in split_by_tokens(passage.text, budget // 2)
        ]
        parts = list(batch_by_size(evidence, _evidence_tokens, budget))
        if len(parts) <= 1:
            yield StepEvent.naming("read", "Read all of", target.title)
            return (yield from self._answer(evidence, budget))
        chosen, notes = sample_evenly(parts, _MAX_SUMMARY_PARTS), []
        for number, part in enumerate(chosen, start=1):
            yield StepEvent.naming("read", f"Read part {number} of {len(chosen)} of", target.title)
            for claim in self._draft(part)[1]:
                passage, citation = claim.evidence[0]
                note = (
                    f"{citation.excerpt}\n(A reader's note on it, not to be quoted: {claim.text})"
                )
                notes.append((passage, context.format_passage(passage, budget // 2, note)))
        while len(notes) > 1 and sum(map(_evidence_tokens, notes)) > budget:
            notes = sample_evenly(notes, len(notes) * 9 // 10)
        result = yield from self._answer(notes, budget)
        if len(chosen) < len(parts) and result.citations:
            basis = f"(From {len(chosen)} of its {len(parts)} parts, evenly spaced.)"
            return replace(result, answer=f"{result.answer} {basis}", evidence_strength="mixed")
        return result

    def _answer(self, evidence: _Evidence, budget: int) -> Steps[LibrarianResult]:
        draft, checked = DraftAnswer([]), list[CheckedClaim]()
        if evidence := take_within_budget(evidence, _evidence_tokens, budget):
            yield StepEvent("write", f"Drafted an answer from {len(evidence)} passages")
            draft, checked = self._draft(evidence)
        judged = list(self._judged.values())
        queries = answers.follow_up_queries(draft) or suggest_queries(self._question, judged)
        if not draft.claims:
            return no_answer_result(queries, scoped=self._scope.is_narrowed)
        yield StepEvent(
            "check", f"Checked the quotes: {len(checked)} of {len(draft.claims)} claims hold"
        )
        if not checked:
            raise RefusedInputError(
                f"No claim that {self._model.name} made had a true quote. Try a larger model."
            )
        return answers.compose_answer(replace(draft, follow_up_queries=queries), checked)

    def _draft(self, evidence: _Evidence) -> tuple[DraftAnswer, list[CheckedClaim]]:
        request = "\n".join([*(text for _, text in evidence), "", f"Question: {self._question}"])
        draft = generate_structured(
            DraftAnswer, self._model, prompts.SYNTHESIS, request, self._draft_tokens
        )
        shown = {self._context.number(passage): passage for passage, _ in evidence}
        view = self._scope.view
        checked = [answers.check_claim(c, self._question, shown, view) for c in draft.claims]
        return draft, list(filter(None, checked))

    def _budget_up_to(self, max_tokens: int) -> int:
        reserved = self._draft_tokens + count_tokens(self._question)
        return text_budget(self._model, reserved, max_tokens)


def _evidence_tokens(item: tuple[Passage, str]) -> int:
    return count_tokens(item[1])
