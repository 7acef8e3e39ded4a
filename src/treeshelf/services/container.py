"""Builds the services of an open library, and closes what they hold."""

from contextlib import ExitStack
from pathlib import Path
from typing import cast

import platformdirs

from treeshelf.config import Config
from treeshelf.editing.editor import Editor
from treeshelf.formats.decoding import decode
from treeshelf.index.indexes import Indexes
from treeshelf.ingest.importer import Importer
from treeshelf.ingest.syncer import Syncer
from treeshelf.ingest.watcher import Watcher
from treeshelf.providers import speech
from treeshelf.providers.models import Models
from treeshelf.search import Searcher
from treeshelf.services.access import AccessService
from treeshelf.services.annotations import AnnotationService
from treeshelf.services.citations import CitationService
from treeshelf.services.connections import ConnectionService
from treeshelf.services.contents import ContentService
from treeshelf.services.corrections import CorrectionService
from treeshelf.services.documents import DocumentService
from treeshelf.services.edits import EditService
from treeshelf.services.exports import ExportService
from treeshelf.services.facts import FactService
from treeshelf.services.imports import ImportService
from treeshelf.services.listing import ListingService
from treeshelf.services.lookups import LookupService
from treeshelf.services.maintenance import MaintenanceService
from treeshelf.services.organization import OrganizationService
from treeshelf.services.originals import OriginalService
from treeshelf.services.reading_places import ReadingPlaceService
from treeshelf.services.sessions import SessionService
from treeshelf.services.sources import SourceService
from treeshelf.services.tables import TableService
from treeshelf.services.uploads import UploadService
from treeshelf.sources.base import Fetcher
from treeshelf.sources.drive import Drive
from treeshelf.sources.registry import PluginSources, build_connectors
from treeshelf.storage.store import Store
from treeshelf.types import FolderType


class Services:
    def __init__(self, location: str | Path, config: Config, *, create: bool) -> None:
        self.config = config
        self.store = store = Store(location, config, create=create)
        self.models = models = Models(config)
        indexes = Indexes(store, models)
        store.purge_indexes = indexes.purge
        self.searcher = searcher = Searcher(store, indexes, models, config)
        self.editor = editor = Editor(store, config.limits)
        self.drive = drive = Drive(
            config.drive, _token_folder(store, config), config.limits.file_mb
        )
        plugins = PluginSources()
        connectors = build_connectors(config, store.location, drive, plugins, decode).items()
        fetchers: dict[str, Fetcher] = {kind: each.fetch for kind, each in connectors if each.fetch}
        listers = {
            cast(FolderType, kind): each.list_folder
            for kind, each in connectors
            if each.list_folder
        }
        self.importer = importer = Importer(store, models, indexes, fetchers, config)
        syncer = Syncer(store, importer, listers, transcribes=speech.model_name(config) is not None)
        watcher = Watcher(store, syncer)

        self.access = AccessService(store)
        self.connections = ConnectionService(store, indexes, importer, config.limits)
        self.contents = ContentService(store, editor, searcher, config.limits)
        self.documents = DocumentService(store, importer, searcher)
        self.edits = EditService(store, editor, importer)
        self.citations = CitationService(store)
        self.exports = ExportService(store, self.citations)
        self.facts = FactService(store, self.edits, importer)
        self.imports = imports = ImportService(store, importer, syncer, models)
        self.listing = ListingService(store, indexes)
        self.lookups = LookupService(store, self.facts, config.lookup)
        self.organization = OrganizationService(store, importer, config.limits)
        self.maintenance = MaintenanceService(store, importer, indexes)
        self.originals = OriginalService(store, config.limits)
        self.reading_places = ReadingPlaceService(store, self.contents)
        self.annotations = AnnotationService(store, importer, self.originals, config.limits)
        self.sessions = SessionService(store)
        self.sources = SourceService(
            store, imports, importer, syncer, watcher, drive, plugins, config
        )
        self.corrections = CorrectionService(store, editor, importer, self.sources)
        self.tables = TableService(store, importer)
        self.uploads = UploadService(store, importer, config)

        with ExitStack() as closing:  # If the upgrade fails, what was opened is closed.
            for part in (store, indexes, searcher, drive, importer, watcher):
                closing.callback(part.close)
            closing.callback(drive.stop)
            self.maintenance.finish_upgrade()
            importer.reread_outdated_later()
            self._closing = closing.pop_all()

    def close(self) -> None:
        self._closing.close()


def _token_folder(store: Store, config: Config) -> Path:
    """Each library has its own, since two may each have a user of the same name."""
    if store.database.file:
        return store.database.file.parent / "drive"
    default = platformdirs.user_data_path("treeshelf", appauthor=False) / "drive"
    return Path(config.drive.token_folder or default).expanduser() / store.cache.name
