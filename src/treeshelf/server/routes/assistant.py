"""The Librarian and its active documents, chat, conversations, evidence tables and enrichment."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response
from fastapi.sse import EventSourceResponse

from treeshelf.assistant import actions
from treeshelf.assistant.evidence_table import EvidenceCell, EvidenceTable, EvidenceTableBuilder
from treeshelf.assistant.scope import Scope
from treeshelf.errors import TreeshelfError
from treeshelf.library import Library
from treeshelf.server.auth import UserLibrary, library_for
from treeshelf.server.routes import RequestBody
from treeshelf.types import (
    ChatEvent,
    Conversation,
    DocumentEntry,
    Enrichment,
    EnrichmentTask,
    Estimate,
    HostedModels,
    LibrarianResult,
)

router = APIRouter(tags=["assistant"])


class ActivateRequest(RequestBody):
    doc_ids: list[str]


class ChatRequest(RequestBody):
    message: str
    conversation_id: str | None = None
    session_id: str = "default"
    doc_ids: list[str] | None = None
    selection: str | None = None


class EvidenceTableRequest(RequestBody):
    questions: list[str]
    doc_ids: list[str] | None = None
    session_id: str = "default"


@dataclass(frozen=True, slots=True)
class TableEvent:
    """The first event of an evidence table. Its rows have no cells yet."""

    table: EvidenceTable
    type: Literal["table"] = "table"


@dataclass(frozen=True, slots=True)
class CellEvent:
    cell: EvidenceCell
    type: Literal["cell"] = "cell"


@dataclass(frozen=True, slots=True)
class ActiveDocuments:
    session_id: str
    count: int
    documents: list[DocumentEntry]
    limited: bool  # It stays true when the active documents are removed.
    doc_ids: list[str]
    folders: dict[str, int]  # It counts them by each folder above them.


@dataclass(frozen=True, slots=True)
class ErrorEvent:
    """Ends a turn or a table that failed after its stream began."""

    detail: str
    code: str
    type: Literal["error"] = "error"


@dataclass(frozen=True, slots=True)
class RemovedConversation:
    id: str


@router.post("/librarian")
def consult_librarian(
    request: Request, library: UserLibrary, body: actions.LibrarianRequest
) -> LibrarianResult:
    """The `librarian` tool's seven actions."""
    library = library_for(request, body.user_id) if body.user_id else library
    return actions.perform(library.librarian, library.scoped, body)


@router.get("/librarian/setup")
def get_librarian_setup(library: UserLibrary) -> HostedModels:
    return library.hosted_models()


@router.get("/library/active")
def list_active(
    library: UserLibrary, session_id: str = "default", entries: bool = True
) -> ActiveDocuments:
    """Unless the session is `limited`, the Librarian searches everything.

    With `entries=false`, `documents` is left empty.
    """
    return _active_documents(library, session_id, entries)


@router.put("/library/active")
def set_active(
    library: UserLibrary, body: ActivateRequest, session_id: str = "default", entries: bool = True
) -> ActiveDocuments:
    """Make these the only active documents. An empty list lifts the limit."""
    library.activate(*body.doc_ids, session_id=session_id, only=True)
    return _active_documents(library, session_id, entries)


@router.post("/library/{doc_id}/activate")
def activate(library: UserLibrary, doc_id: str, session_id: str = "default") -> ActiveDocuments:
    library.activate(doc_id, session_id=session_id)
    return _active_documents(library, session_id)


@router.post("/library/{doc_id}/deactivate")
def deactivate(library: UserLibrary, doc_id: str, session_id: str = "default") -> ActiveDocuments:
    library.deactivate(doc_id, session_id=session_id)
    return _active_documents(library, session_id)


def _active_documents(library: Library, session_id: str, entries: bool = True) -> ActiveDocuments:
    limit = library.active_ids(session_id=session_id)
    doc_ids = limit or []
    described = library.scoped.select(doc_ids) if entries else []
    return ActiveDocuments(
        session_id,
        len(doc_ids),
        [actions.document_entry(document, active=True) for document in described],
        limit is not None,
        doc_ids,
        library.services.listing.count_by_folder(library.user_id, doc_ids),
    )


def _start_turn(library: UserLibrary, body: ChatRequest) -> Iterator[ChatEvent]:
    """This is a dependency, so that a bad request gets its status before the stream begins."""
    return library.chat(**body.model_dump())


@router.post("/chat", response_class=EventSourceResponse)
def chat(
    events: Annotated[Iterator[ChatEvent], Depends(_start_turn)],
) -> Iterable[ChatEvent | ErrorEvent]:
    """One turn: `step` and `text` events, then `answer` or `error`."""
    try:
        yield from events
    except TreeshelfError as error:
        yield ErrorEvent(str(error), error.code)


def _start_table(library: UserLibrary, body: EvidenceTableRequest) -> EvidenceTableBuilder:
    scope = Scope.of(library.scoped, body.doc_ids, body.session_id)
    limits = library.services.config.limits
    return EvidenceTableBuilder(library.librarian, scope, body.questions, limits)


TableBuilder = Annotated[EvidenceTableBuilder, Depends(_start_table)]


@router.post("/evidence-table")
def make_evidence_table(builder: TableBuilder) -> EvidenceTable:
    """Each question, answered within each document."""
    return builder.build()


@router.post("/evidence-table/events", response_class=EventSourceResponse)
def stream_evidence_table(builder: TableBuilder) -> Iterable[TableEvent | CellEvent | ErrorEvent]:
    """A `table` event, then a `cell` event for each cell. Closing the stream stops the work."""
    # The event may be encoded after the first cells are added, so it gets a copy.
    yield TableEvent(deepcopy(builder.table))
    try:
        yield from map(CellEvent, builder.fill())
    except TreeshelfError as error:
        yield ErrorEvent(str(error), error.code)


@router.post("/evidence-table/csv", response_class=Response)
def export_evidence_table(_library: UserLibrary, table: EvidenceTable) -> Response:
    """The table that is posted, as a file. No question is asked again."""
    headers = {"Content-Disposition": 'attachment; filename="evidence-table.csv"'}
    return Response(table.to_csv(), media_type="text/csv; charset=utf-8", headers=headers)


@router.get("/conversations")
def list_conversations(library: UserLibrary) -> list[Conversation]:
    """The latest first, without their turns."""
    return library.conversations()


@router.get("/conversations/{conversation_id}")
def get_conversation(library: UserLibrary, conversation_id: str) -> Conversation:
    return library.conversation(conversation_id)


@router.delete("/conversations/{conversation_id}")
def remove_conversation(library: UserLibrary, conversation_id: str) -> RemovedConversation:
    library.remove_conversation(conversation_id)
    return RemovedConversation(conversation_id)


@router.get("/documents/{doc_id}/enrichment/{task}")
def estimate_enrichment(library: UserLibrary, doc_id: str, task: EnrichmentTask) -> Estimate:
    """What a POST here would spend."""
    return library.estimate(doc_id, task)


@router.post("/documents/{doc_id}/enrichment/{task}")
def enrich_document(library: UserLibrary, doc_id: str, task: EnrichmentTask) -> Enrichment:
    """Answers when it is done. After a failure, posting again pays only for what is left."""
    return library.enrich(doc_id, task)
