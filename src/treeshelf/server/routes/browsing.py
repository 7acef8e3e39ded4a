"""What the tree and the library view need, such as facets, covers and changes in bulk."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request, Response

from treeshelf.server.auth import UserLibrary
from treeshelf.server.routes import RequestBody
from treeshelf.services.listing import DocumentFilter, FolderPage, LibraryChanges
from treeshelf.types import Facets, SavedSearch

router = APIRouter(tags=["browsing"])


class DocumentsRequest(RequestBody):
    doc_ids: list[str]


class TagRequest(DocumentsRequest):
    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()


class MoveDocumentsRequest(RequestBody):
    destinations: dict[str, str]  # For each id: a library path, or a folder that ends with `/`.


class FolderRequest(RequestBody):
    path: str


class SaveSearchRequest(RequestBody):
    name: str
    query: str


@dataclass(frozen=True, slots=True)
class ChangedCount:
    changed: int


async def _read_filter(
    query: str | None = None,
    contains: str | None = None,
    folder: str | None = None,
    ids: Annotated[list[str] | None, Query()] = None,
    problems: bool = False,
) -> DocumentFilter:
    return DocumentFilter(query, contains, folder, frozenset(ids) if ids else None, problems)


FilterQuery = Annotated[DocumentFilter, Depends(_read_filter)]


@router.get("/library/facets")
def get_facets(library: UserLibrary, query: str | None = None, folder: str = "") -> Facets:
    """Count the documents that match `query`. The folders are those directly in `folder`."""
    return library.facets(query, folder=folder)


@router.get("/library/tree")
def get_folder_page(
    library: UserLibrary, folder: str = "", limit: int = 100, offset: int = 0
) -> FolderPage:
    """What a folder holds directly: its subfolders by name, then its documents by title."""
    return library.services.listing.folder_page(library.user_id, folder, limit, offset)


@router.get("/documents/{doc_id}/tree-offsets")
def get_tree_offsets(library: UserLibrary, doc_id: str) -> dict[str, int]:
    """For each folder above the document, the `offset` in it that leads there."""
    library.document(doc_id)
    return library.services.listing.locate(library.user_id, doc_id)


@router.get("/library/folders")
def list_folders(library: UserLibrary, contains: str = "", limit: int = 100) -> list[str]:
    """The paths of the folders at every depth, in the order of the tree."""
    return library.services.listing.folder_paths(library.user_id, contains, limit)


@router.get("/library/changes")
def list_changes(library: UserLibrary, since: int | None = None) -> LibraryChanges:
    """The documents and folders that changed after a `version`."""
    return library.services.listing.changes(library.user_id, since)


@router.get("/library/ids")
def list_document_ids(library: UserLibrary, chosen: FilterQuery) -> list[str]:
    """The ids of all the documents that match, for a change in bulk."""
    return library.services.listing.ids(library.user_id, chosen)


@router.post("/library/tag")
def tag_documents(library: UserLibrary, body: TagRequest) -> ChangedCount:
    return ChangedCount(library.tag(body.doc_ids, add=body.add, remove=body.remove))


@router.post("/library/move")
def move_documents(library: UserLibrary, body: MoveDocumentsRequest) -> dict[str, str]:
    """Returns the former paths of those that moved. Sending them back undoes the move."""
    return library.services.organization.move(library.user_id, body.destinations)


@router.post("/library/remove")
def remove_documents(library: UserLibrary, body: DocumentsRequest) -> ChangedCount:
    """Put documents in the trash."""
    library.remove(body.doc_ids)
    return ChangedCount(len(set(body.doc_ids)))


@router.post("/trash/restore")
def restore_documents(library: UserLibrary, body: DocumentsRequest) -> ChangedCount:
    library.services.organization.restore(library.user_id, body.doc_ids)
    return ChangedCount(len(set(body.doc_ids)))


@router.get("/folders")
def list_made_folders(library: UserLibrary) -> list[str]:
    """The folders that were made by name. They stay when they are empty."""
    return library.services.organization.made_folders(library.user_id)


@router.post("/folders")
def create_folder(library: UserLibrary, body: FolderRequest) -> str:
    return library.create_folder(body.path)


@router.delete("/folders", status_code=204)
def remove_folder(library: UserLibrary, path: str) -> None:
    """Remove an empty folder."""
    library.remove_folder(path)


@router.get("/saved-searches")
def list_saved_searches(library: UserLibrary) -> list[SavedSearch]:
    return library.saved_searches()


@router.put("/saved-searches")
def save_search(library: UserLibrary, body: SaveSearchRequest) -> SavedSearch:
    """One of the same name is replaced."""
    return library.save_search(body.name, body.query)


@router.delete("/saved-searches", status_code=204)
def remove_saved_search(library: UserLibrary, name: str) -> None:
    library.remove_search(name)


@router.get(
    "/documents/{doc_id}/cover",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}, 204: {}, 304: {}},
)
def get_cover(
    request: Request,
    library: UserLibrary,
    doc_id: str,
    if_none_match: Annotated[str | None, Header(include_in_schema=False)] = None,
) -> Response:
    """A small picture of an EPUB's cover or a PDF's first page. Others have no content."""
    etag = f'"{library.document(doc_id).source.imported_at}"'
    headers = {"Cache-Control": "private, no-cache", "ETag": etag}
    if if_none_match == etag:
        return Response(status_code=304, headers=headers)
    request.app.state.render_limiter.acquire(library.user_id)
    cover = library.cover(doc_id)
    return Response(cover, 200 if cover else 204, headers, "image/jpeg")
