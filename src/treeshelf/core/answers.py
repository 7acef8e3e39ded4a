"""The Librarian's replies, and conversations, as callers see them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from treeshelf.core.blocks import Location
from treeshelf.core.models import Titled

MAX_CITATIONS = 10
MAX_EXCERPT_CHARS = 200

EvidenceStrength = Literal["strong", "mixed", "weak", "none"]
LibrarianAction = Literal[
    "list", "activate", "deactivate", "status", "search", "get_content", "answer"
]
StepKind = Literal["consult", "search", "judge", "outline", "read", "write", "check", "notice"]


@dataclass(frozen=True, slots=True)
class Citation:
    """A quote from a stored passage. `[1]` in an answer is its first citation."""

    doc_id: str
    doc_title: str
    path: list[str]
    page_num: int | None
    chunk_id: str
    score: float
    excerpt: str
    locations: list[Location]  # of the excerpt; each `start` is an offset into it


@dataclass(frozen=True, slots=True)
class DocumentEntry:
    """A document in a list that agents read."""

    id: str
    title: str
    library_path: str
    doc_format: str
    page_count: int
    chunk_count: int
    status: str
    active: bool


@dataclass(frozen=True, slots=True)
class LibrarianResult:
    """One that abstains has no citations. With `error` set, `answer` is the model-free one."""

    answer: str = ""
    citations: list[Citation] = field(default_factory=list)
    excerpts: list[str] = field(default_factory=list)
    actions_taken: list[str] = field(default_factory=list)
    evidence_strength: EvidenceStrength = "none"
    follow_up_queries: list[str] = field(default_factory=list)
    needs_clarification: bool = False
    clarifying_question: str | None = None
    error: str | None = None
    model: str | None = None  # the language model that wrote the answer; None if it is quoted
    documents: list[DocumentEntry] = field(default_factory=list)
    content: str | None = None
    next_cursor: str | None = None


@dataclass(frozen=True, slots=True)
class HostedModels:
    """Those that the configuration names. Without a language model, answers are quoted."""

    language_model: str | None
    vision_model: str | None


@dataclass(frozen=True, slots=True)
class Turn:
    question: str
    result: LibrarianResult
    created_at: float


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    title: str
    created_at: float
    updated_at: float
    turns: list[Turn]  # empty in a list of conversations


@dataclass(frozen=True, slots=True)
class StepEvent:
    """Something that the Librarian or the main agent is doing."""

    kind: StepKind
    text: str
    type: Literal["step"] = "step"


@dataclass(frozen=True, slots=True)
class TextEvent:
    """The next piece of the answer."""

    text: str
    type: Literal["text"] = "text"


@dataclass(frozen=True, slots=True)
class AnswerEvent:
    """The last event of a turn, sent once it is saved. Its answer replaces the pieces."""

    conversation_id: str
    result: LibrarianResult
    type: Literal["answer"] = "answer"


ChatEvent = StepEvent | TextEvent | AnswerEvent


@dataclass(frozen=True, slots=True)
class Finding:
    """A stretch of a text that may be the answer to a question."""

    start: int
    end: int
    margin: float  # by how much, in logits, it beats "this text has no answer"


class Reader(Protocol):
    @property
    def english_only(self) -> bool: ...

    def read(self, question: str, passages: Sequence[Titled]) -> list[list[Finding]]:
        """The best few in each passage's `text`."""
        ...
