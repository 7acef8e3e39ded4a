"""The documents that one question may draw on."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from treeshelf.assistant.scoped_library import ScopedLibrary
from treeshelf.search import SearchRequest
from treeshelf.types import Document, Hits, Passage, Section, StepEvent

if TYPE_CHECKING:
    from treeshelf.search.evidence import Evidence

EVIDENCE_HITS = 8
_SHORTLIST = 100

T = TypeVar("T")

Steps: TypeAlias = Generator[StepEvent, None, T]
"""A generator that yields an event for each of its steps, and returns its result."""


@dataclass(frozen=True, slots=True)
class Scope:
    view: ScopedLibrary
    doc_ids: Sequence[str] | None  # None stands for all of the user's documents.
    seen: dict[str, str] = field(default_factory=dict)  # Each text that was read, by node id.
    exclusions: Sequence[str] = ()  # These words, each with its minus sign, are added to searches.

    @classmethod
    def of(cls, view: ScopedLibrary, doc_ids: Sequence[str] | None, session_id: str) -> "Scope":
        """The documents named, else those that the session is limited to, else all."""
        if doc_ids is None:
            doc_ids = view.active_ids(session_id)
        return cls(view, [doc_ids] if isinstance(doc_ids, str) else doc_ids)

    @property
    def is_narrowed(self) -> bool:
        return self.doc_ids is not None

    @property
    def is_empty(self) -> bool:
        return self.doc_ids is not None and not self.doc_ids

    def documents(self) -> list[Document]:
        if self.doc_ids is not None:
            return self.view.select(self.doc_ids)
        return [document for document in self.view.documents() if document.chunk_count]

    def shortlist(self, question: str) -> list[Document]:
        """Like `documents`, but of a large library only the first and those named like it."""
        if self.doc_ids is not None:
            return self.documents()
        found = self.view.documents(limit=_SHORTLIST) + self.view.named_like(question, _SHORTLIST)
        return list({each.id: each for each in found if each.chunk_count}.values())

    def search(self, query: str, top_k: int) -> Hits:
        query = " ".join([query, *self.exclusions])
        request = SearchRequest(query, top_k=top_k, doc_ids=self.doc_ids)
        hits = self.view.search(request, "librarian")
        self._mark_seen(hits)
        return hits

    def find_evidence(self, question: str) -> "Evidence":
        # An answer is always reranked, since its strength could not be judged well otherwise.
        query = " ".join([question, *self.exclusions])
        request = SearchRequest(query, top_k=EVIDENCE_HITS, doc_ids=self.doc_ids, rerank=True)
        evidence = self.view.evidence(request, "librarian")
        self._mark_seen(evidence.hits)
        return evidence

    def next_passage(self, passage: Passage) -> Passage | None:
        following = self.view.next_passage(passage.chunk_id)
        self._mark_seen([following] if following else [])
        return following

    def outline(self, doc_id: str) -> list[Section]:
        return _without_excluded(self.view.outline(doc_id))

    def passages(self, node_id: str) -> list[Passage]:
        """The passages of a document or a section, less those that are excluded from search."""
        passages = [node for node in self.view.contents(node_id) if isinstance(node, Passage)]
        self._mark_seen(passages)
        return passages

    def _mark_seen(self, passages: Sequence[Passage]) -> None:
        self.seen.update((p.chunk_id, "\n".join([*p.path, p.text])) for p in passages)


def _without_excluded(sections: Sequence[Section]) -> list[Section]:
    return [replace(s, children=_without_excluded(s.children)) for s in sections if not s.excluded]


def run_steps(steps: Steps[T]) -> T:
    """Return the result, and drop the events."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        result: T = end.value
        return result


def sample_evenly(items: Sequence[T], count: int) -> list[T]:
    """At most `count` items, evenly spaced from the first to the last."""
    if len(items) <= count:
        return list(items)
    return [items[round(n * (len(items) - 1) / max(1, count - 1))] for n in range(count)]
