"""What is in a document: its sections, passages and pages."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from treeshelf.config import Limits
from treeshelf.document.ids import ROOT, node_id, split_node_id
from treeshelf.document.text import collapse_spaces, shorten, to_storable
from treeshelf.editing.editor import Editor
from treeshelf.errors import InvalidRequestError, NotFoundError
from treeshelf.search import Searcher, SearchRequest
from treeshelf.storage import documents, trees
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.store import Store
from treeshelf.storage.trees import AncestorLoader, find_sections_by_title
from treeshelf.types import Hit, Match, Page, Passage, Resolved, Section

_EXCERPT_CHARS = 100
_LEAD_CHARS = 30


@dataclass(frozen=True)
class ContentService:
    store: Store
    editor: Editor
    searcher: Searcher
    limits: Limits

    def outline(self, owner: str, doc_id: str) -> list[Section]:
        with self.store.read() as tx:
            return trees.load_outline(tx, self._open(tx, owner, doc_id).id)

    def nodes(
        self, owner: str, parent_id: str, page: int | None = None, *, direct: bool = False
    ) -> list[Section | Passage]:
        doc_id = split_node_id(parent_id)[0]
        with self.store.read() as tx:
            span, page = _locate(tx, self._open(tx, owner, doc_id), parent_id, page, direct=direct)
            return trees.load_in_reading_order(tx, doc_id, page=page, within=span)

    @contextmanager
    def stream(
        self,
        owner: str,
        parent_id: str,
        start_id: str | None,
        page: int | None,
        pages: range | None,
    ) -> Iterator[Iterator[Section | Passage]]:
        """The nodes that are not excluded, from `start_id` on. They are read as they are taken."""
        doc_id = split_node_id(parent_id)[0]
        with self.store.read() as tx:
            (start, end), page = _locate(tx, self._open(tx, owner, doc_id), parent_id, page)
            if start_id:
                node = split_node_id(start_id)[1]
                start = max(start, trees.load_positions(tx, doc_id, [node]).get(node, end))
            yield trees.stream_included(tx, doc_id, (start, end), page, pages)

    def text(self, owner: str, parent_id: str, page: int | None) -> str:
        nodes = self.nodes(owner, parent_id, page)
        shown = (n for n in nodes if not (isinstance(n, Passage) and n.invisible and n.excluded))
        return "\n\n".join(n.text if isinstance(n, Passage) else n.title for n in shown)

    def pages(self, owner: str, doc_id: str) -> list[Page]:
        with self.store.read() as tx:
            count = documents.get(tx, owner, doc_id).page_count
            return trees.load_pages(tx, doc_id) or [Page(1)][:count]

    def page(self, owner: str, doc_id: str, page: int) -> Page:
        with self.store.read() as tx:
            check_page(documents.get(tx, owner, doc_id), page)
            return next(iter(trees.load_pages(tx, doc_id, page)), Page(page))

    def resolve(self, owner: str, wanted_id: str) -> Resolved:
        doc_id, node = split_node_id(wanted_id)
        with self.store.read() as tx:
            document = documents.get(tx, owner, doc_id)
            if not ROOT < node < document.next_node:
                raise NotFoundError(f"No passage or section ever had the id {wanted_id!r}.")
            if passage := trees.find_passage(tx, doc_id, node):
                return Resolved("current", doc_id, passage=passage)
            if section := trees.find_section(tx, doc_id, node):
                return Resolved("current", doc_id, section=section)
            if (successor := self.editor.find_successor(tx, document, node)) is None:
                return Resolved("gone", doc_id)
            passage = trees.find_passage(tx, doc_id, successor)
            return Resolved("changed", doc_id, passage, trees.find_section(tx, doc_id, successor))

    def next_passage(self, owner: str, chunk_id: str) -> Passage | None:
        doc_id, node = split_node_id(chunk_id)
        with self.store.read() as tx:
            return trees.find_next_passage(tx, documents.get(tx, owner, doc_id).id, node)

    def node(self, owner: str, wanted_id: str) -> Passage | Section:
        found = self.resolve(owner, wanted_id)
        if node := found.passage or found.section:
            return node
        raise NotFoundError(f"{wanted_id!r} is no longer in its document. Search for its words.")

    def find(self, owner: str, text: str, limit: int) -> list[Match]:
        if not 1 <= limit <= self.limits.top_k:
            raise InvalidRequestError(f"limit is {limit}. Give 1 to {self.limits.top_k}.")
        if not (text := collapse_spaces(to_storable(text))):
            return []
        phrase = '"' + text.replace('"', " ") + '"'
        hits = self.searcher.search(owner, SearchRequest(phrase, "text", limit))
        with self.store.read() as tx:
            lineage = AncestorLoader(tx)
            matches = [
                Match(
                    node_id(doc, node), doc, "section", title, page, lineage.load_path(doc, parent)
                )
                for doc, node, parent, title, page in find_sections_by_title(tx, owner, text, limit)
            ]
            for hit in hits:
                if len(matches) < limit and (excerpt := _excerpt(hit, text)):
                    above = lineage.load_path(*split_node_id(hit.section_id or hit.doc_id))
                    matches.append(
                        Match(hit.chunk_id, hit.doc_id, "passage", excerpt, hit.page_num, above)
                    )
        return matches

    def _open(self, tx: Transaction, owner: str, doc_id: str) -> DocumentRow:
        self.searcher.recorder.add_opened(document := documents.get(tx, owner, doc_id))
        return document


def _locate(
    tx: Transaction,
    document: DocumentRow,
    parent_id: str,
    page: int | None,
    *,
    direct: bool = False,
) -> tuple[tuple[int, int], int | None]:
    """A node's span of positions, and `page` unless the document is not divided into pages."""
    doc_id, node = split_node_id(parent_id)
    if (span := trees.find_span(tx, doc_id, node, direct=direct)) is None:
        raise NotFoundError(f"No section has the id {parent_id!r}. Read the outline again.")
    if page is not None:
        check_page(document, page)
    return span, page if page and trees.load_pages(tx, doc_id, page) else None


def check_page(document: DocumentRow, page: int) -> None:
    if not document.page_count:
        reason = document.error or "Its import has not finished."
        raise InvalidRequestError(f"{document.filename!r} has no pages to show. {reason}")
    if not 1 <= page <= document.page_count:
        raise InvalidRequestError(
            f"{document.filename!r} has no page {page}. Give one from 1 to {document.page_count}."
        )


def _excerpt(hit: Hit, text: str) -> str | None:
    """The words around `text`, or None if the hit matched only in its headings."""
    line = collapse_spaces(hit.text)
    if (at := line.lower().find(text.lower())) < 0:
        return None
    start = line.rfind(" ", 0, max(0, at - _LEAD_CHARS)) + 1
    return ("…" if start else "") + shorten(line[start:], _EXCERPT_CHARS + len(text))
