"""Keeping documents in line with their sources."""

from collections.abc import Iterable
from pathlib import Path

from treeshelf.core.documents import Document
from treeshelf.core.errors import InvalidRequestError, NotFoundError
from treeshelf.core.jobs import Job
from treeshelf.core.sources import SourceFolder
from treeshelf.ingest.intake import Occasion
from treeshelf.library.importing import Importing
from treeshelf.sources import local
from treeshelf.sources.web import is_url
from treeshelf.store import source_folders


class Syncing(Importing):
    def start(self, folders: Iterable[str | Path] = ()) -> None:
        """Work in the background until the library is closed.

        That runs every queued import, imports and watches `folders`, and syncs every source as
        often as the setting `sync_minutes` says.
        """
        wiring = self._wiring
        wiring.importer.start()
        wiring.watcher.keep_interval()
        for source in [folders] if isinstance(folders, str | Path) else folders:
            uri = local.uri_of(str(local.locate(source, strict=False)))
            with wiring.store.read() as tx:  # one that is unmounted now is waited for
                folder = source_folders.by_uri(tx, self.user_id, "local", uri)
            if folder is None and not is_url(source) and (path := local.locate(source)).is_dir():
                folder = self._register(path, {})
            if folder is None:
                self.submit(source)
            else:
                wiring.watcher.watch(folder)

    def sync(self) -> Job:
        """Refresh every source: folders, single files, URLs and Drive. Edits are kept.

        Returns once the folders are listed; `wait` for the job. Failed files are tried again, and
        those deleted at the source go to the trash.
        """
        return self.job(self._wiring.syncer.sync(self.user_id, Occasion.SYNC))

    def refresh(self, source_id: str) -> Job:
        """Like `sync`, for one document or one of `source_folders`."""
        with self._wiring.store.read() as tx:
            folder = source_folders.find(tx, self.user_id, source_id)
            document = None if folder else self._own(tx, source_id)
        if folder:
            return self.job(self._wiring.syncer.refresh_folder(folder))
        assert document is not None
        if document.handed_in:
            raise InvalidRequestError(
                f"{document.library_path!r} was handed in, so it has no source to fetch. "
                "Send it again under the same path to refresh it."
            )
        return self.job(self._wiring.syncer.refresh_document(document))

    def source_folders(self) -> list[SourceFolder]:
        """The folders that were added or imported from Drive, which `sync` follows."""
        with self._wiring.store.read() as tx:
            rows = source_folders.owned(tx, self.user_id)
            counts = source_folders.counts(tx, self.user_id)
        folders = []
        for row in rows:
            total, syncing = counts.get(row.id, (0, 0))
            busy = syncing or row.synced_at is None
            folders.append(
                SourceFolder(
                    id=row.id,
                    type=row.type,
                    uri=row.uri,
                    library_path=row.library_path,
                    state="failed" if row.error else "syncing" if busy else "synced",
                    error=row.error,
                    synced_at=row.synced_at,
                    document_count=total,
                    watched=self._wiring.watcher.is_watching(row.id),
                )
            )
        return folders

    def single_sources(self) -> list[Document]:
        """The documents that came with none of the `source_folders`."""
        with self._wiring.store.read() as tx:
            return [row.public() for row in source_folders.outsiders(tx, self.user_id)]

    def forget_folder(self, folder_id: str) -> None:
        """Stop following a source folder. Its documents stay, as if each had been added alone."""
        with self._wiring.store.write() as tx:
            if source_folders.find(tx, self.user_id, folder_id) is None:
                raise NotFoundError(
                    f"No source folder has the id {folder_id!r}. List the sources to see the ids."
                )
            source_folders.forget(tx, folder_id)
