"""Sources that the library fetches from and follows: files, catalogues, URLs, Drive and plugins."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import get_args

from treeshelf.config import Config
from treeshelf.document.paths import file_name, resolve_file_path, split_suffix, unused_path
from treeshelf.document.text import to_storable
from treeshelf.editing import library_paths
from treeshelf.errors import AlreadyExistsError, InvalidRequestError, NotFoundError, SourceError
from treeshelf.ingest.importer import Importer
from treeshelf.ingest.intake import ImportRequest, Trigger
from treeshelf.ingest.syncer import Syncer
from treeshelf.ingest.watcher import Watcher
from treeshelf.services.imports import ImportService, storable_options
from treeshelf.services.project_folder import ProjectFolder
from treeshelf.sources import local
from treeshelf.sources.base import Listing, ListRequest
from treeshelf.sources.catalogues import find_catalogue
from treeshelf.sources.drive import Drive
from treeshelf.sources.registry import PluginSources, source_type_of
from treeshelf.storage import documents, source_folders
from treeshelf.storage.database import Transaction
from treeshelf.storage.document_lists import UsedPaths
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.source_folders import FolderRow
from treeshelf.storage.store import Store
from treeshelf.types import (
    Document,
    DriveEntry,
    IfExists,
    ImportArguments,
    SkippedFile,
    SourceFolder,
    SourceType,
)


@dataclass(frozen=True)
class SourceService:
    """A method that starts an import returns at once, with the id of its job."""

    store: Store
    imports: ImportService
    importer: Importer
    syncer: Syncer
    watcher: Watcher
    drive: Drive
    plugins: PluginSources
    config: Config

    def add(
        self,
        owner: str,
        sources: Sequence[str | Path],
        options: ImportArguments,
        *,
        include: Sequence[str] | None = None,
        include_removed: bool = False,
    ) -> str:
        """Import the paths, URLs and plugin addresses that this machine's user named."""
        request = self.imports.request(options)
        trusted = replace(request.options, trusted=True)
        request = replace(request, options=trusted, include_removed=include_removed)
        files, folders = [], []
        for source in sources:  # Each is checked before any folder is registered.
            if (kind := source_type_of(source)) == "url":
                from treeshelf.sources import web

                files.append(web.build_item(web.parse_url(str(source))))
            elif kind == "plugin":
                address = self.plugins.check_address(str(source))
                folders.append(partial(self._register_plugin_folder, owner, *address, options))
            elif catalogue := find_catalogue(path := local.resolve_path(source)):
                folders.append(partial(self._register_catalogue, owner, catalogue, options))
            elif local.is_folder(path):
                folders.append(partial(self._register, owner, path, options, include))
            else:
                files.append(local.build_named_item(path))
        return self.syncer.add(owner, [register() for register in folders], files, request)

    def add_url(self, owner: str, url: str, path: str | None, request: ImportRequest) -> str:
        """Import a URL that someone else chose, which may not lead to a private address."""
        from treeshelf.sources import web

        address = web.parse_url(url)
        if not self.config.allow_private_urls:
            with suppress(SourceError):  # An unknown host fails in the queue, and can be retried.
                web.resolve_public_addresses(address)
        item = web.build_item(address)
        if path:
            item = replace(item, library_path=resolve_file_path(path, file_name(item.library_path)))
            with self.store.write() as tx:
                if known := documents.find_by_uris(tx, owner, "url", [item.uri]).get(item.uri):
                    _move_url(tx, known, item.library_path, request.if_exists)
        return self.importer.submit(owner, Listing([item]), request).job_id

    def add_from_drive(self, owner: str, ids: Sequence[str], options: ImportArguments) -> str:
        from treeshelf.sources.drive import listing

        if not ids:
            raise InvalidRequestError("Nothing was picked. Give the id of a Drive file or folder.")
        request, api, suffixes = self.imports.request(options), self.drive.api(owner), self.suffixes
        picked = [listing.find_picked(api, each) for each in dict.fromkeys(ids)]
        if unsupported := [file.name for file in picked if not file.is_supported(suffixes)]:
            raise InvalidRequestError(
                f"{unsupported[0]!r} is of a kind that Treeshelf does not read. Leave it out."
            )
        named = [(file, file.library_name(suffixes)) for file in picked]
        with self.store.write() as tx:
            folders = [
                source_folders.register(
                    tx, owner, "google-drive", file.address, name, storable_options(options)
                )
                for file, name in named
                if file.is_folder
            ]
        files = [file.build_item(name) for file, name in named if not file.is_folder]
        return self.syncer.add(owner, folders, files, request)

    def drive_files(self, owner: str, folder_id: str | None) -> list[DriveEntry]:
        from treeshelf.sources.drive import listing

        return listing.list_entries(self.drive.api(owner), folder_id, self.suffixes)

    @property
    def suffixes(self) -> list[str]:
        return sorted(self.syncer.suffixes)

    def start(self, owner: str, sources: Iterable[str | Path], *, follow: bool) -> None:
        if follow:
            self.importer.start()
            self.watcher.start_periodic_sync()
        for source in sources:
            path = local.resolve_path(source, strict=False)
            self.syncer.follow_linked_folders(owner)
            with self.store.read() as tx:  # A known folder is watched even if it is unmounted now.
                known = source_folders.find_by_uri(tx, owner, "local", local.uri_of(str(path)))
            if known or (
                source_type_of(source) == "local"
                and local.is_folder(local.resolve_path(source))
                and not (follow and find_catalogue(path))
            ):
                folder = self._register(owner, path, {}, follow=follow)
                self.importer.resume_folder(folder.id)
                self.watcher.watch(folder)
            elif follow:
                self.add(owner, [source], {})
            else:
                raise InvalidRequestError(f"{str(source)!r} is not a folder. Name a folder.")

    def sync(self, owner: str) -> str:
        job_id = self.syncer.sync(owner, Trigger.SYNC)
        self.importer.reread_outdated(owner, job_id)  # Uploads have no source to be synced from.
        return job_id

    def refresh(self, owner: str, source_id: str) -> str:
        with self.store.read() as tx:
            source = source_folders.find(tx, owner, source_id) or documents.get(
                tx, owner, source_id
            )
        if isinstance(source, FolderRow):
            return self.syncer.refresh_folder(source)
        if source.is_uploaded:
            raise InvalidRequestError(
                f"{source.library_path!r} was uploaded, pasted or recorded, so it has no source to "
                "fetch. Upload a new edition instead."
            )
        return self.syncer.refresh_document(source)

    def folders(self, owner: str) -> list[SourceFolder]:
        with self.store.read() as tx:
            rows = source_folders.list_followed(tx, owner)
            counts = source_folders.count_documents(tx, owner)
            skipped = {row.id: len(source_folders.load_skipped(tx, row.id)) for row in rows}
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
                    skipped_count=skipped[row.id],
                    watched=self.watcher.is_watching(row.id),
                )
            )
        return folders

    def skipped_files(self, owner: str, folder_id: str) -> list[SkippedFile]:
        with self.store.read() as tx:
            return source_folders.load_skipped(tx, _folder(tx, owner, folder_id).id)

    def forget_folder(self, owner: str, folder_id: str) -> None:
        with self.store.write() as tx:
            source_folders.remove(tx, _folder(tx, owner, folder_id).id)

    def single_sources(self, owner: str) -> list[Document]:
        with self.store.read() as tx:
            return [row.to_public() for row in source_folders.list_standalone_documents(tx, owner)]

    def failed_urls(self, owner: str) -> list[Document]:
        with self.store.read() as tx:
            return [row.to_public() for row in documents.list_failed_urls(tx, owner)]

    def importable_uris(self, owner: str, folder: Path) -> list[str]:
        """The addresses of the files that an import of a local folder would take now."""
        uri, name = local.uri_of(str(folder)), local.library_name(folder)
        with self.store.read() as tx:
            known = source_folders.find_by_uri(tx, owner, "local", uri)
        ignore, include = (
            self.imports.settings().ignore,
            known.options.get("include", ()) if known else (),
        )
        request = ListRequest(owner, uri, name, self.suffixes, ignore, include=include)
        listing = local.list_folder(request, library_folder=self.store.location)
        return [item.uri for item in listing.items]

    def local_folder(self, owner: str, folder_id: str) -> Path:
        with self.store.read() as tx:
            folder = _folder(tx, owner, folder_id)
        if folder.type != "local":
            raise InvalidRequestError(f"{folder.library_path!r} is no folder on this machine.")
        return Path(local.path_of(folder.uri))

    def open_project(self, owner: str, folder: str | Path) -> ProjectFolder:
        return ProjectFolder(self.store, self.syncer, self.importer, owner, folder)

    def find_by_address(self, owner: str, uris: Sequence[str]) -> str | None:
        """The id of the document, outside the trash, that came from one of these addresses."""
        storable = list(map(to_storable, uris))
        with self.store.read() as tx:
            found = (documents.find_by_uris(tx, owner, k, storable) for k in get_args(SourceType))
            return next((r.id for rows in found for r in rows.values() if not r.trashed_at), None)

    def local_documents(self, owner: str, uris: Sequence[str]) -> list[DocumentRow]:
        with self.store.read() as tx:
            rows = documents.find_by_uris(tx, owner, "local", uris).values()
        return [row for row in rows if not row.trashed_at]

    def _register(
        self,
        owner: str,
        folder: Path,
        options: ImportArguments,
        include: Sequence[str] | None = None,
        *,
        follow: bool = True,
    ) -> FolderRow:
        self.syncer.follow_linked_folders(owner)
        uri, name = local.uri_of(str(folder)), local.library_name(folder)
        stored = storable_options(options)
        if include is not None:
            stored["include"] = [include] if isinstance(include, str) else list(include)
        with self.store.write() as tx:
            return source_folders.register(tx, owner, "local", uri, name, stored, follow=follow)

    def _register_catalogue(self, owner: str, path: Path, options: ImportArguments) -> FolderRow:
        uri, name = local.uri_of(str(path)), local.library_name(path)
        name = name if path.is_dir() else split_suffix(name)[0]
        with self.store.write() as tx:
            return source_folders.register(
                tx, owner, "catalogue", uri, name, storable_options(options)
            )

    def _register_plugin_folder(
        self, owner: str, uri: str, name: str, options: ImportArguments
    ) -> FolderRow:
        with self.store.write() as tx:
            return source_folders.register(
                tx, owner, "plugin", uri, name, storable_options(options)
            )


def _folder(tx: Transaction, owner: str, folder_id: str) -> FolderRow:
    if (folder := source_folders.find(tx, owner, folder_id)) is None:
        raise NotFoundError(
            f"No source folder has the id {folder_id!r}. List the sources to see the ids."
        )
    return folder


def _move_url(tx: Transaction, document: DocumentRow, path: str, if_exists: IfExists) -> None:
    if split_suffix(document.library_path)[0] == path:  # Its first download added the extension.
        return
    if path == document.library_path:
        return
    used = UsedPaths(tx, document.owner)
    if path in used and if_exists != "keep_both":
        raise AlreadyExistsError(
            f"The address is in the library as {document.library_path!r}, and another {path!r} "
            "is there already. Keep both, or choose another name."
        )
    library_paths.set_path(tx, document, unused_path(path, used))
