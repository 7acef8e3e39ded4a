"""A user's documents as wholes: their list, library paths, editions and the trash."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from treeshelf.document.comparison import diff_editions
from treeshelf.editing import editions, library_paths, trash
from treeshelf.errors import InvalidRequestError
from treeshelf.index.indexes import Indexes
from treeshelf.ingest.importer import Importer
from treeshelf.search import Searcher
from treeshelf.search.document_query import match_documents
from treeshelf.storage import documents, edition_history, jobs, settings
from treeshelf.storage.store import Store
from treeshelf.types import Document, Edition, SectionChange, Stats

_MAX_ROWS = 1_000_000_000


@dataclass(frozen=True, slots=True)
class DocumentChanges:
    version: int  # Give it as `since` to get the next changes.
    total: int  # An erased document is reported nowhere else.
    documents: list[Document]
    removed: list[str]


@dataclass(frozen=True)
class DocumentService:
    store: Store
    importer: Importer
    indexes: Indexes
    searcher: Searcher

    def all(self, owner: str, *, trashed: bool = False) -> list[Document]:
        with self.store.read() as tx:
            return [row.to_public() for row in documents.list_owned(tx, owner, trashed=trashed)]

    def page(
        self, owner: str, query: str | None, sort: str | None, limit: int | None, offset: int
    ) -> list[Document]:
        if not (0 <= offset <= _MAX_ROWS and 0 <= (limit or 0) <= _MAX_ROWS):
            raise InvalidRequestError(f"Give a limit and an offset from 0 to {_MAX_ROWS:,}.")
        among = self.matching_ids(owner, query)
        with self.store.read() as tx:
            listed = documents.is_listed(tx, owner, among)
            rows = documents.list_page(tx, listed, sort or "path", limit, offset)
        return [row.to_public() for row in rows]

    def count(self, owner: str, query: str | None) -> int:
        among = self.matching_ids(owner, query)
        with self.store.read() as tx:
            return documents.count_where(tx, documents.is_listed(tx, owner, among))

    def changes(self, owner: str, since: int) -> DocumentChanges:
        with self.store.read() as tx:
            version = settings.load_counter(tx, documents.CHANGES)
            rows = documents.list_changed(tx, owner, max(0, min(since, version)))
            total = documents.count_where(tx, documents.is_listed(tx, owner, None))
        left = {row.id for row in rows if row.trashed_at or row.is_failed_url}
        listed = [row.to_public() for row in rows if row.id not in left]
        return DocumentChanges(version, total, listed, sorted(left))

    def ids(self, owner: str, query: str | None) -> list[str]:
        among = self.matching_ids(owner, query)
        with self.store.read() as tx:
            return documents.list_ids(tx, documents.is_listed(tx, owner, among))

    def matching_ids(self, owner: str, query: str | None) -> frozenset[str] | None:
        """The documents that a query selects, by the filters of search. None stands for all."""
        if not (query and query.strip()):
            return None
        return match_documents(query, self.indexes.snapshots.list_owned(owner)).doc_ids

    def get(self, owner: str, doc_id: str) -> Document:
        with self.store.read() as tx:
            return documents.get(tx, owner, doc_id).to_public()

    def stats(self, owner: str, among: Collection[str] | None = None) -> Stats:
        with self.store.read() as tx:
            return documents.load_stats(tx, owner, among=among)

    def move(self, owner: str, doc_id: str, library_path: str) -> Document:
        with self.store.write() as tx:
            library_paths.move_document(tx, documents.get(tx, owner, doc_id), library_path)
            return documents.get(tx, owner, doc_id).to_public()

    def move_folder(self, owner: str, old: str, new: str, *, merge: bool) -> list[Document]:
        with self.store.write() as tx:
            moved = library_paths.move_folder(tx, owner, old, new, merge=merge)
            return [documents.get(tx, owner, doc_id).to_public() for doc_id in moved]

    def restore(self, owner: str, doc_id: str) -> Document:
        with self.store.write() as tx:
            trash.restore(tx, documents.get(tx, owner, doc_id, trashed=True))
            restored = documents.get(tx, owner, doc_id).to_public()
        self.importer.embed_changes(doc_id)
        return restored

    def erase(self, owner: str, doc_ids: Sequence[str] | None) -> int:
        self.searcher.recorder.flush()  # A search that is not yet recorded may quote a document.
        erased = trash.erase(self.store, owner, doc_ids)
        self.indexes.purge([])
        return erased

    def editions(self, owner: str, doc_id: str) -> list[Edition]:
        with self.store.read() as tx:
            documents.get(tx, owner, doc_id)
            return [row.to_public() for row in edition_history.list_editions(tx, doc_id)]

    def diff_editions(
        self, owner: str, doc_id: str, old_id: int, new_id: int
    ) -> list[SectionChange]:
        texts = []
        with self.store.read() as tx:
            documents.get(tx, owner, doc_id)
            for edition_id in (old_id, new_id):
                text = edition_history.read_text(tx, edition_history.get(tx, doc_id, edition_id))
                if text is None:
                    raise InvalidRequestError(
                        f"Edition {edition_id} was replaced before it was read. "
                        "Restore it to see its text."
                    )
                texts.append(text)
        return diff_editions(*texts)

    def restore_edition(self, owner: str, doc_id: str, edition_id: int) -> str:
        """Returns the id of the job that reads it."""
        editions.restore(self.store, owner, doc_id, edition_id)
        with self.store.write() as tx:
            job_id = jobs.create(tx, owner, [documents.get(tx, owner, doc_id)])
        self.importer.start_job(job_id)
        return job_id

    def erase_editions(self, owner: str, doc_id: str, edition_id: int | None) -> int:
        erased = editions.erase(self.store, owner, doc_id, edition_id)
        self.indexes.purge([doc_id])
        return erased
