"""Reading documents: their list, trees and text."""

from treeshelf.core.documents import Document, Page, Passage, Resolved, Section, Stats
from treeshelf.core.errors import InvalidRequestError, NotFoundError
from treeshelf.core.ids import ROOT, split_node_id
from treeshelf.library.base import Base
from treeshelf.store import documents, pages, trees
from treeshelf.store.documents import DocumentRow


class Reading(Base):
    def documents(self) -> list[Document]:
        """The user's documents, failed ones too, by library path."""
        with self._wiring.store.read() as tx:
            return [row.public() for row in documents.owned(tx, self.user_id)]

    def document(self, doc_id: str) -> Document:
        """One document's status, source and metadata."""
        with self._wiring.store.read() as tx:
            return self._own(tx, doc_id).public()

    def stats(self) -> Stats:
        """Counts over the user's documents, with the shares embedded and edited."""
        with self._wiring.store.read() as tx:
            return documents.stats(tx, self.user_id)

    def outline(self, doc_id: str) -> list[Section]:
        """The top-level sections, each with its children."""
        with self._wiring.store.read() as tx:
            return trees.outline(tx, self._own(tx, doc_id).id)

    def passages(self, doc_id: str) -> list[Passage]:
        """In reading order. Their texts do not overlap."""
        return [node for node in self.contents(doc_id) if isinstance(node, Passage)]

    def contents(
        self, node_id: str, page: int | None = None, *, direct: bool = False
    ) -> list[Section | Passage]:
        """The headings and passages of a document or a section, in reading order.

        With `page`, those that start on it; with `direct`, only the passages that it holds itself.
        The sections come without their children.
        """
        doc_id, node = split_node_id(node_id)
        with self._wiring.store.read() as tx:
            document = self._own(tx, doc_id)
            if (span := trees.span(tx, doc_id, node, direct=direct)) is None:
                raise NotFoundError(f"No section has the id {node_id!r}. Read the outline again.")
            if page is not None:
                check_page(document, page)
                page = page if pages.load(tx, doc_id, page) else None
            return trees.reading_order(tx, doc_id, page=page, within=span)

    def text(self, doc_id: str, page: int | None = None) -> str:
        """The current headings and passages of a document, a section or a page."""
        nodes = self.contents(doc_id, page)
        return "\n\n".join(n.text if isinstance(n, Passage) else n.title for n in nodes)

    def pages(self, doc_id: str) -> list[Page]:
        """Each page's label, size and OCR record. A format without pages has one."""
        with self._wiring.store.read() as tx:
            count = self._own(tx, doc_id).page_count
            return pages.load(tx, doc_id) or [Page(1)][:count]

    def page(self, doc_id: str, page: int) -> Page:
        """One of `pages`."""
        with self._wiring.store.read() as tx:
            check_page(self._own(tx, doc_id), page)
            return next(iter(pages.load(tx, doc_id, page)), Page(page))

    def resolve(self, node_id: str) -> Resolved:
        """Look up a passage or section, also by an id from before a join or a new edition."""
        doc_id, node = split_node_id(node_id)
        with self._wiring.store.read() as tx:
            document = self._own(tx, doc_id)
            if not ROOT < node < document.next_node:
                raise NotFoundError(f"No passage or section ever had the id {node_id!r}.")
            if passage := trees.passage(tx, doc_id, node):
                return Resolved("current", doc_id, passage=passage)
            if section := trees.section(tx, doc_id, node):
                return Resolved("current", doc_id, section=section)
            if (heir := self._wiring.editor.successor(tx, document, node)) is None:
                return Resolved("gone", doc_id)
            return Resolved(
                "changed", doc_id, trees.passage(tx, doc_id, heir), trees.section(tx, doc_id, heir)
            )


def check_page(document: DocumentRow, page: int) -> None:
    if not document.page_count:
        reason = document.error or "Its import has not finished."
        raise InvalidRequestError(f"{document.filename!r} has no pages to show. {reason}")
    if not 1 <= page <= document.page_count:
        raise InvalidRequestError(
            f"{document.filename!r} has no page {page}. Give one from 1 to {document.page_count}."
        )
