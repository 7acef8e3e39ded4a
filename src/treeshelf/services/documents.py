"""A user's documents as wholes: library paths, editions and the trash."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from treeshelf.document.comparison import diff_editions
from treeshelf.editing import editions, library_paths, trash
from treeshelf.errors import InvalidRequestError
from treeshelf.ingest.importer import Importer
from treeshelf.search import Searcher
from treeshelf.storage import documents, edition_history, jobs
from treeshelf.storage.store import Store
from treeshelf.types import Document, Edition, SectionChange, Stats


@dataclass(frozen=True)
class DocumentService:
    store: Store
    importer: Importer
    searcher: Searcher

    def trashed(self, owner: str) -> list[Document]:
        with self.store.read() as tx:
            return [row.to_public() for row in documents.list_owned(tx, owner, trashed=True)]

    def get(self, owner: str, doc_id: str) -> Document:
        with self.store.read() as tx:
            return documents.get(tx, owner, doc_id).to_public()

    def get_many(self, owner: str, doc_ids: Sequence[str]) -> list[Document]:
        with self.store.read() as tx:
            return [row.to_public() for row in documents.get_many(tx, owner, doc_ids)]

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
        return trash.erase(self.store, owner, doc_ids)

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
        return editions.erase(self.store, owner, doc_id, edition_id)
