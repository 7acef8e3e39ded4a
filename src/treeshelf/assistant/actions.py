"""The Librarian's seven actions, for the `librarian` tool, its HTTP route and the chat."""

from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field

from treeshelf.assistant.answers import no_answer_result, suggest_queries
from treeshelf.assistant.citations import cite, escape_markers, source_label
from treeshelf.assistant.librarian import Librarian
from treeshelf.assistant.overlap import best_piece, term_overlap
from treeshelf.assistant.pagination import (
    MAX_NAME_CHARS,
    RESULT_PAGE_TOKENS,
    count_json_tokens,
    paginate_fetched,
    paginate_list,
    shorten_name,
)
from treeshelf.assistant.scope import Scope
from treeshelf.assistant.scoped_library import ScopedLibrary
from treeshelf.document.ids import split_node_id
from treeshelf.document.markdown import escape_markdown
from treeshelf.document.text import sentence_spans, shorten, take_within_budget
from treeshelf.errors import InvalidRequestError
from treeshelf.services.listing import DocumentFilter
from treeshelf.types import (
    EMPTY_SCOPE,
    MAX_CITATIONS,
    Document,
    DocumentEntry,
    LibrarianAction,
    LibrarianResult,
)

Cursor = Annotated[str | None, Field(description="The last result's `next_cursor`, to go on")]

_STRONG_SCORE = 0.5


class LibrarianRequest(BaseModel):
    action: LibrarianAction
    query: str | None = Field(None, description="For `answer` and `search`; filters for `list`")
    document_id: str | None = Field(
        None,
        description="For `activate`, `get_content` (a section's id works too) and `deactivate` "
        "(all, if left out). It narrows `answer` and `search` to one document.",
    )
    page: int | None = Field(None, description="For `get_content`, from 1")
    top_k: int = Field(5, ge=1, description="For `search`; ten at most are returned")
    user_id: str | None = Field(None, description="Leave out: the connection decides the user")
    session_id: str = Field("default", description="Active documents are kept per session")
    cursor: Cursor = None


def perform(
    librarian: Librarian, view: ScopedLibrary, request: LibrarianRequest
) -> LibrarianResult:
    session_id = request.session_id
    doc_ids = [request.document_id] if request.document_id else None
    match request.action:
        case "answer":
            scope = Scope.of(view, doc_ids, session_id)
            return librarian.ask(scope, require_argument(request, "query"))
        case "search":
            scope = Scope.of(view, doc_ids, session_id)
            return _search(scope, require_argument(request, "query"), request.top_k)
        case "get_content":
            return _read_content(view, require_argument(request, "document_id"), request)
        case "list":
            return _list_library(view, request)
        case "activate":
            view.activate(session_id, [require_argument(request, "document_id")])
            step = "Activated the document"
        case "deactivate":
            view.deactivate(session_id, request.document_id)
            step = f"Deactivated {'the document' if request.document_id else 'all documents'}"
        case "status":
            step = "Listed the active documents"
    active = view.active(session_id)
    answer = "No document is active, so all are searched."
    if active:
        answer = f"Searches are limited to {_count_documents(len(active))}."
    elif view.active_ids(session_id) is not None:
        answer = (
            "The active documents were removed, so nothing is searched. "
            "Activate others, or deactivate all."
        )
    entries = [document_entry(document, active=True) for document in active]
    page, next_cursor = paginate_list(entries, request.cursor)
    return LibrarianResult(answer, actions_taken=[step], documents=page, next_cursor=next_cursor)


def require_argument(request: LibrarianRequest, argument: str) -> str:
    value: str = getattr(request, argument) or ""
    if not value.strip():
        raise InvalidRequestError(f"The action {request.action!r} needs `{argument}`. Give one.")
    return value


def document_entry(document: Document, *, active: bool) -> DocumentEntry:
    return DocumentEntry(
        document.id,
        shorten_name(document.title),
        shorten(document.library_path, 2 * MAX_NAME_CHARS),
        document.doc_format,
        document.page_count,
        document.chunk_count,
        document.status,
        active,
    )


def _list_library(view: ScopedLibrary, request: LibrarianRequest) -> LibrarianResult:
    chosen, active = DocumentFilter(request.query), set(view.active_ids(request.session_id) or ())

    def fetch(limit: int, offset: int) -> list[DocumentEntry]:
        found = view.documents(chosen, limit, offset)
        return [document_entry(document, active=document.id in active) for document in found]

    count, matching = view.count(chosen), " that the query matches" if request.query else ""
    page, next_cursor = paginate_fetched(count, fetch, request.cursor)
    return LibrarianResult(
        f"The library has {_count_documents(count)}{matching}.",
        actions_taken=["Listed the library"],
        documents=page,
        next_cursor=next_cursor,
    )


def _read_content(view: ScopedLibrary, node_id: str, request: LibrarianRequest) -> LibrarianResult:
    content, next_cursor = view.read(node_id, request.cursor, request.page)
    title = shorten_name(view.document(split_node_id(node_id)[0]).title)
    step = f"Read “{title}”" + (f", page {request.page}" if request.page else "")
    return LibrarianResult(
        f"{step}.", actions_taken=[step], content=content, next_cursor=next_cursor
    )


def _search(scope: Scope, query: str, top_k: int) -> LibrarianResult:
    if scope.is_empty:
        return LibrarianResult(EMPTY_SCOPE)
    hits = scope.search(query, min(top_k, MAX_CITATIONS))
    query = hits.corrected_query or query
    steps = [f"Searched for “{shorten(query, 120)}”", *filter(None, [hits.notice])]
    if not hits:
        nothing = no_answer_result(suggest_queries(query, []), scoped=scope.is_narrowed)
        return replace(nothing, actions_taken=steps)
    citations, excerpts = [], []
    for hit in hits:
        texts = {span: hit.text[slice(*span)] for span in sentence_spans(hit.text)}
        span = max(texts, key=lambda span: term_overlap(query, texts[span]))
        citations.append(replace(cite(hit, span, hit.score), authors=hit.authors, year=hit.year))
        excerpts.append(best_piece(hit.text, query, RESULT_PAGE_TOKENS // 8))
    labels = (escape_markdown(escape_markers(source_label(each))) for each in citations)
    is_strong = hits[0].score >= _STRONG_SCORE
    return LibrarianResult(
        answer="\n".join(f"[{n}] {label}" for n, label in enumerate(labels, start=1)),
        citations=citations,
        excerpts=take_within_budget(excerpts, count_json_tokens, RESULT_PAGE_TOKENS),
        actions_taken=steps,
        evidence_strength="strong" if is_strong else "weak",
        follow_up_queries=[] if is_strong else suggest_queries(query, hits),
    )


def _count_documents(count: int) -> str:
    return f"{count:,} document{'s' * (count != 1)}"
