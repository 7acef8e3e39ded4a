"""Opens a library's database, originals and cache folder, and erases from them for good."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from treeshelf.config import Config
from treeshelf.document.ids import new_id
from treeshelf.storage import documents, locations, postgres, settings, upgrade
from treeshelf.storage.database import Database, Transaction
from treeshelf.storage.locations import LibraryFolder, missing_library_error, open_shared_storage
from treeshelf.storage.originals import OriginalStore
from treeshelf.storage.passwords import PasswordStore
from treeshelf.storage.search_signal import SearchSignal

_ERASING = "erasing"
"""The setting that lists the stored files and the documents of an unfinished erasure."""

_URL = re.compile(r"[A-Za-z][\w+.-]+://")


class Store:
    location: str  # It holds no password, so it may be shown.
    folder: LibraryFolder | None  # It is None for a library in PostgreSQL.
    database: Database
    originals: OriginalStore
    passwords: PasswordStore
    cache: Path  # It holds this machine's indexes, so deleting it loses nothing.

    def __init__(
        self, location: str | Path, config: Config | None = None, *, create: bool = True
    ) -> None:
        if isinstance(location, str) and _URL.match(location):
            server = postgres.PostgresServer(location)
            self.folder, self.location, self.database = None, server.location, Database(server)
        else:
            self.folder = folder = LibraryFolder(location)
            folder.prepare(create=create)
            self.location = str(folder.path)
            self.database = Database(folder.database, folder.translate_error)
        self.read = self.database.read
        self.write = self.database.write
        # The indexes lie above this package, and an erasure is not finished without them.
        self.purge_indexes: Callable[[list[str]], None] = lambda _doc_ids: None
        try:
            self._prepare(config or Config(), create=create)
            self.searches = SearchSignal(self.cache)
        except BaseException:
            self.close()
            raise

    def release_originals(self, content_hashes: Iterable[str | None]) -> None:
        """Delete those of these files that no document uses. Call it after the commit."""
        if candidates := set(filter(None, content_hashes)):
            with self.write(durable=False) as tx:
                self._discard_unused(tx, candidates)

    @contextmanager
    def erasing(self, doc_ids: Sequence[str] = ()) -> Iterator[Transaction]:
        """Begin a write that leaves no trace of deleted rows, nor of files these documents give up.

        The files are listed in the same commit, so that a later process can finish the job. Merely
        being unused never gets a file deleted: the database may be an older copy.
        """
        with self.write() as tx:
            before = documents.list_hashes_of(tx, doc_ids)
            yield tx
            released = before - documents.list_hashes_of(tx, doc_ids)
            unfinished = settings.load_value(tx, _ERASING) or {}
            erasure = {
                "id": new_id(),
                "files": sorted(released.union(unfinished.get("files", ()))),
                "documents": sorted({*doc_ids, *unfinished.get("documents", ())}),
            }
            settings.save(tx, {_ERASING: erasure})
        self.finish_erasing()

    def finish_erasing(self) -> None:
        with self.read() as tx:
            if not (erasure := settings.load_value(tx, _ERASING)):
                return
        with self.write(durable=False) as tx:
            deleted = self._discard_unused(tx, erasure["files"])
        self.originals.delete_stale_staging_areas()
        if doc_ids := erasure.get("documents"):
            self.purge_indexes(doc_ids)
        if self.database.scrub() and deleted:
            with self.write(durable=False) as tx:
                if settings.load_value(tx, _ERASING) == erasure:  # Another erasure may have begun.
                    settings.save(tx, {_ERASING: {}})

    def close(self) -> None:
        self.database.close()

    def _discard_unused(self, tx: Transaction, content_hashes: Iterable[str]) -> bool:
        """Return whether all the unused files could be deleted."""
        unused = (each for each in content_hashes if not documents.is_hash_used(tx, each))
        kept = [each for each in unused if not self.originals.discard(each)]
        return not kept

    def _prepare(self, config: Config, *, create: bool) -> None:
        folder = self.folder
        # This is read before the format, since another process may be making the library right now.
        has_originals = folder and folder.has_originals()
        stored_format = upgrade.read_format(self.database)
        if stored_format is None and folder and has_originals:
            raise folder.lost_error("empty")
        if stored_format is None and not create:
            raise missing_library_error(self.location)
        if folder:
            folder.make_private()
        else:
            self._add_pgvector()
        if stored_format != upgrade.FORMAT:
            upgrade.upgrade(self.database)
        if folder:
            self.originals, self.cache = OriginalStore(folder.originals), folder.cache
            self.passwords = PasswordStore(folder.path)
        else:
            self.originals, self.passwords, self.cache = open_shared_storage(self.database, config)
        locations.delete_partial_backups(self.cache)
        self.originals.delete_stale_staging_areas()

    def _add_pgvector(self) -> None:
        with self.read() as tx:
            is_installed = postgres.has_pgvector(tx)
        if not is_installed:
            with self.write() as tx:
                postgres.add_pgvector(tx)
