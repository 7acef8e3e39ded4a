"""Reading documents: their list, trees, pages, EPUB chapters and originals."""

import mimetypes
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Header, Request
from fastapi.responses import FileResponse, HTMLResponse, Response
from pydantic import NonNegativeInt

from treeshelf.document.books import Book
from treeshelf.errors import NotFoundError
from treeshelf.library import Library
from treeshelf.server.auth import UserLibrary
from treeshelf.server.routes.browsing import FilterQuery
from treeshelf.services.originals import download_name
from treeshelf.types import Chapter, Document, Furniture, Match, Page, Passage, Resolved, Section

router = APIRouter(tags=["documents"])

_REVALIDATE = {"Cache-Control": "private, no-cache"}
# Chapters are sanitised. Even if that fails, this policy runs no script and loads nothing remote.
_EPUB_HEADERS = _REVALIDATE | {
    "Content-Security-Policy": (
        "sandbox allow-same-origin allow-popups allow-popups-to-escape-sandbox; "
        "default-src 'none'; img-src 'self' data:; font-src 'self' data:; media-src 'self'; "
        "style-src 'self' 'unsafe-inline'; base-uri 'none'; frame-ancestors 'self'"
    )
}


@dataclass(frozen=True, slots=True)
class DocumentWithOutline(Document):
    navigation: list[Section]


@dataclass(frozen=True, slots=True)
class DocumentWithPassages(Document):
    chunks: list[Passage]


@dataclass(frozen=True, slots=True)
class DocumentList:
    user_id: str
    count: int
    total: int
    documents: list[DocumentWithOutline | Document]


@dataclass(frozen=True, slots=True)
class PageText:
    page_num: int
    page_label: str | None
    text: str
    ocr_used: bool
    ocr_method: str | None
    confidence: float | None
    furniture: list[Furniture]


@dataclass(frozen=True, slots=True)
class ChapterList:
    count: int
    chapters: list[Chapter]


@router.get("/library")
def list_documents(
    library: UserLibrary,
    chosen: FilterQuery,
    navigation: bool = True,
    sort: str = "path",
    limit: int | None = None,
    offset: int = 0,
) -> DocumentList:
    """Each has its outline as `navigation`, unless `navigation=false`.

    `query` takes the filters of search, `contains` a part of a title or path, and `problems`
    keeps those that failed or have conflicts. `total` counts the matches, whatever the `limit`.
    """
    listing, sort = library.services.listing, sort or "path"
    documents = listing.page(library.user_id, chosen, sort, limit, offset)
    if navigation:
        documents = _with_outlines(library, documents)
    total = listing.count(library.user_id, chosen, sort)
    return DocumentList(library.user_id, len(documents), total, documents)


@router.get("/documents/{doc_id}")
def get_document(library: UserLibrary, doc_id: str, chunks: bool = True) -> DocumentWithPassages:
    """With `chunks=false` the list of passages is left empty."""
    document = _field_values(library.document(doc_id))
    return DocumentWithPassages(**document, chunks=library.passages(doc_id) if chunks else [])


@router.get("/documents/{doc_id}/outline")
def get_outline(library: UserLibrary, doc_id: str) -> list[Section]:
    return library.outline(doc_id)


@router.get("/nodes")
def find_nodes(library: UserLibrary, containing: str, limit: int = 200) -> list[Match]:
    """For a filter on the tree: sections by a part of their title, then passages by a phrase."""
    return library.find(containing, limit=limit)


@router.get("/nodes/{node_id}")
def resolve_node(library: UserLibrary, node_id: str) -> Resolved:
    """A passage or section, or what became of it."""
    return library.resolve(node_id)


@router.get("/nodes/{node_id}/contents")
def get_contents(
    library: UserLibrary, node_id: str, page: int | None = None, direct: bool = False
) -> list[Passage | Section]:
    """The headings and passages of a document or section, or those that start on a page.

    With `direct`, only the passages that it holds itself.
    """
    return library.contents(node_id, page, direct=direct)


@router.get("/documents/{doc_id}/pages")
def list_pages(library: UserLibrary, doc_id: str) -> list[Page]:
    return library.pages(doc_id)


@router.get(
    "/documents/{doc_id}/pages/{page}.png",
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}, 304: {}},
)
def get_page_image(
    request: Request,
    library: UserLibrary,
    doc_id: str,
    page: int,
    dpi: int = 150,
    if_none_match: Annotated[str | None, Header(include_in_schema=False)] = None,
) -> Response:
    etag = f'"{library.document(doc_id).source.imported_at}-{page}-{dpi}"'
    headers = _REVALIDATE | {"ETag": etag}
    if if_none_match == etag:
        return Response(status_code=304, headers=headers)
    request.app.state.render_limiter.acquire(library.user_id)
    return Response(library.page_image(doc_id, page, dpi), media_type="image/png", headers=headers)


@router.get("/documents/{doc_id}/pages/{page}/text")
def get_page_text(library: UserLibrary, doc_id: str, page: int) -> PageText:
    details = library.page(doc_id, page)
    return PageText(
        page_num=page,
        page_label=details.label,
        text=library.text(doc_id, page),
        ocr_used=details.ocr_used,
        ocr_method=details.ocr_method,
        confidence=details.confidence,
        furniture=details.furniture,
    )


@router.get("/documents/{doc_id}/original", response_class=FileResponse)
def get_original(library: UserLibrary, doc_id: str) -> FileResponse:
    """The imported file, as a download."""
    name = download_name(library.document(doc_id))
    return FileResponse(
        library.original(doc_id),
        filename=name,
        media_type=mimetypes.guess_type(name)[0] or "application/octet-stream",
        headers=_REVALIDATE | {"Content-Security-Policy": "sandbox"},
    )


@router.get("/documents/{doc_id}/epub/chapters")
def list_chapters(library: UserLibrary, doc_id: str) -> ChapterList:
    chapters = library.epub_chapters(doc_id)
    return ChapterList(len(chapters), chapters)


@router.get("/documents/{doc_id}/epub/book")
def get_book(library: UserLibrary, doc_id: str) -> Book:
    """The chapters as a reader turns them, and the files that are shown together."""
    return library.services.originals.epub_book(library.user_id, doc_id)


@router.get("/documents/{doc_id}/epub/chapter", response_class=HTMLResponse)
def get_chapter(
    library: UserLibrary,
    doc_id: str,
    href: str | None = None,
    chapter_index: int | None = None,
    joined: NonNegativeInt = 0,
) -> HTMLResponse:
    """A sanitised page, with the next `joined` files. Links within the book have a `data-href`."""
    originals, owner = library.services.originals, library.user_id
    if href is None:
        href = originals.epub_href(owner, doc_id, chapter_index)
    html = originals.epub_chapter(owner, doc_id, href, _resource_url(library), joined)
    return HTMLResponse(html, headers=_EPUB_HEADERS)


@router.get("/documents/{doc_id}/epub/resource", response_class=Response)
def get_resource(library: UserLibrary, doc_id: str, path: str) -> Response:
    content, media_type = library.epub_resource(doc_id, path, _resource_url(library))
    return Response(content, media_type=media_type, headers=_EPUB_HEADERS)


def _resource_url(library: Library) -> Callable[[str], str]:
    """The addresses are relative, since chapters and resources are served side by side."""
    return lambda path: f"resource?{urlencode({'path': path, 'user_id': library.user_id})}"


def _with_outlines(library: Library, documents: list[Document]) -> list[Document]:
    outlined: list[Document] = []
    for document in documents:
        with suppress(NotFoundError):  # It may have been removed since it was listed.
            outline = library.outline(document.id)
            outlined.append(DocumentWithOutline(**_field_values(document), navigation=outline))
    return outlined


def _field_values(document: Document) -> dict[str, Any]:
    return {field.name: getattr(document, field.name) for field in fields(document)}
