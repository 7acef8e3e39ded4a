"""The part of a library that the Librarian and an agent's tools may read and change."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from treeshelf.assistant.pagination import find_cursor_node, paginate_text
from treeshelf.document.ids import split_node_id
from treeshelf.editing import operations
from treeshelf.errors import InvalidRequestError, NotFoundError
from treeshelf.search import SearchRequest
from treeshelf.services.access import Caller
from treeshelf.services.container import Services
from treeshelf.services.listing import EVERY_DOCUMENT, DocumentFilter
from treeshelf.storage.documents import DocumentRow
from treeshelf.types import (
    Change,
    Context,
    Document,
    Hits,
    IfExists,
    Passage,
    Resolved,
    Section,
    Stats,
)

if TYPE_CHECKING:
    from treeshelf.search.evidence import Evidence

_NOTHING_YET = "The folder has no document to search. If it was just added, try again shortly."


class ScopedLibrary:
    """One caller's documents or, if `allowed` is given, only those: others seem not to exist.

    Tools get this and not the services, and each method checks its ids, so a tool that is added
    later cannot reach further by mistake.
    """

    def __init__(
        self, services: Services, caller: Caller, allowed: Sequence[DocumentRow] | None = None
    ) -> None:
        self.user_id = caller.user_id
        self._services, self._caller = services, caller
        self._allowed = None if allowed is None else frozenset(each.id for each in allowed)
        self._searchable = None if allowed is None else [d.id for d in allowed if d.chunk_count]
        self._section_id: str | None = None

    def answering(self) -> AbstractContextManager[None]:
        """Background work gives way meanwhile, as it does to a search."""
        return self._services.store.searches.searching()

    def within_section(self, section_id: str) -> "ScopedLibrary":
        """The same documents, with each search narrowed to one section."""
        narrowed = copy(self)
        narrowed._section_id = self._check_id(section_id)
        return narrowed

    def documents(
        self, chosen: DocumentFilter = EVERY_DOCUMENT, limit: int | None = None, offset: int = 0
    ) -> list[Document]:
        """By library path."""
        found = self._services.listing.page(
            self.user_id, self._narrow(chosen), "path", limit, offset
        )
        return list(map(_without_abstract, found))

    def named_like(self, text: str, limit: int) -> list[Document]:
        doc_ids = self._services.listing.named_like(self.user_id, text, self._allowed, limit)
        return self.documents(DocumentFilter(doc_ids=frozenset(doc_ids)))

    def count(self, chosen: DocumentFilter) -> int:
        return self._services.listing.count(self.user_id, self._narrow(chosen))

    def select(self, doc_ids: Sequence[str]) -> list[Document]:
        found = self._services.documents.get_many(self.user_id, list(map(self._check_id, doc_ids)))
        return list(map(_without_abstract, found))

    def document(self, doc_id: str) -> Document:
        return _without_abstract(self._services.documents.get(self.user_id, self._check_id(doc_id)))

    def stats(self) -> Stats:
        return self._services.documents.stats(self.user_id, self._allowed)

    def outline(self, doc_id: str) -> list[Section]:
        return self._services.contents.outline(self.user_id, self._check_id(doc_id))

    def contents(self, node_id: str, page: int | None = None) -> list[Section | Passage]:
        """The headings and passages that are not excluded."""
        nodes = self._services.contents.nodes(self.user_id, self._check_id(node_id), page)
        return [node for node in nodes if not node.excluded]

    def read(
        self, node_id: str, cursor: str | None, page: int | None = None, pages: range | None = None
    ) -> tuple[str, str | None]:
        """The part of `contents` that fits in a tool's result, and the cursor of the rest.

        `page` keeps what starts on that page, and `pages` what stands on any of those.
        """
        contents, start = self._services.contents, find_cursor_node(cursor)
        with contents.stream(self.user_id, self._check_id(node_id), start, page, pages) as nodes:
            return paginate_text(nodes, cursor)

    def resolve(self, node_id: str) -> Resolved:
        return self._services.contents.resolve(self.user_id, self._check_id(node_id))

    def current_passage(self, chunk_id: str) -> Passage | None:
        """None if the passage has gone, or has been excluded, since it was found."""
        try:
            passage = self.resolve(chunk_id).passage
        except NotFoundError:
            return None
        return passage if passage and not passage.excluded else None

    def next_passage(self, chunk_id: str) -> Passage | None:
        """The passage that follows in the same section, unless it is excluded."""
        following = self._services.contents.next_passage(self.user_id, self._check_id(chunk_id))
        return following if following and not following.excluded else None

    def search(self, request: SearchRequest, via: str | None) -> Hits:
        hits = self._services.searcher.search(self.user_id, self._limit_to_served(request), via)
        return Hits([], hits.mode, _NOTHING_YET) if self._searchable == [] else hits

    def evidence(self, request: SearchRequest, via: str | None) -> "Evidence":
        return self._services.searcher.evidence(self.user_id, self._limit_to_served(request), via)

    def context(
        self, request: SearchRequest, max_tokens: int, ancestors: bool, via: str | None
    ) -> Context:
        searcher, request = self._services.searcher, self._limit_to_served(request)
        context = searcher.context(self.user_id, request, max_tokens, ancestors, via)
        return replace(context, notice=_NOTHING_YET) if self._searchable == [] else context

    def active_ids(self, session_id: str) -> list[str] | None:
        """The documents that a session's questions are limited to, or None if there is no limit."""
        doc_ids = self._services.sessions.active_ids(self._caller, session_id)
        return doc_ids and [d for d in doc_ids if self._allowed is None or d in self._allowed]

    def active(self, session_id: str) -> list[Document]:
        return self.select(self.active_ids(session_id) or ())

    def activate(self, session_id: str, doc_ids: Sequence[str], *, only: bool = False) -> None:
        add = list(map(self._check_id, doc_ids))
        self._services.sessions.change_active(self._caller, session_id, clear=only, add=add)

    def deactivate(self, session_id: str, doc_id: str | None) -> None:
        """Deactivate one document, or all."""
        sessions, remove = self._services.sessions, [self._check_id(doc_id)] if doc_id else []
        sessions.change_active(self._caller, session_id, clear=not remove, remove=remove)

    def edit(self, node_id: str, **fields: Any) -> Change:
        operation = partial(operations.set_fields, **fields)
        return self._services.edits.apply(self.user_id, self._check_id(node_id), None, operation)

    def add(
        self,
        url: str | None,
        text: str | None,
        title: str | None,
        path: str | None,
        if_exists: IfExists,
    ) -> Document:
        """Import a URL or a text, and wait until it can be searched."""
        if self._allowed is not None:  # It could replace or reveal a document outside the folder.
            raise InvalidRequestError(
                "This server is limited to a folder, and adds nothing outside it. "
                "Save the text as a file in that folder, and it will be imported."
            )
        services, request = self._services, self._services.imports.request({}, if_exists)
        if text and not url:
            job_id = services.uploads.text(self.user_id, text, title, path, request).job_id
        elif url and not text:
            job_id = services.sources.add_url(self.user_id, url, path, request)
        else:
            raise InvalidRequestError("Give either `url` or `text`.")
        return services.imports.document(self.user_id, job_id, wait=True)

    def _narrow(self, chosen: DocumentFilter) -> DocumentFilter:
        if self._allowed is None:
            return chosen
        wanted = chosen.doc_ids
        return replace(chosen, doc_ids=self._allowed if wanted is None else self._allowed & wanted)

    def _limit_to_served(self, request: SearchRequest) -> SearchRequest:
        request = replace(request, section_id=self._section_id or request.section_id)
        if request.doc_ids is None:
            return replace(request, doc_ids=self._searchable)
        return replace(request, doc_ids=list(map(self._check_id, request.doc_ids)))

    def _check_id(self, node_id: str) -> str:
        if self._allowed is not None and (doc_id := split_node_id(node_id)[0]) not in self._allowed:
            raise NotFoundError(
                f"No document has the id {doc_id!r} here. List the sources to see the ids."
            )
        return node_id


def _without_abstract(document: Document) -> Document:
    """The abstract repeats a part of the text, which the user may have excluded."""
    return replace(document, abstract=None) if document.abstract else document


def walk_sections(sections: Sequence[Section], depth: int = 1_000) -> Iterator[Section]:
    for section in sections if depth else ():
        yield section
        yield from walk_sections(section.children, depth - 1)
