"""Work on a whole library, for all its users: checking, repair, backup and upgrade."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from treeshelf.editing import publisher
from treeshelf.errors import LockedError, UnreadableError
from treeshelf.index.indexes import Indexes
from treeshelf.ingest import recipes
from treeshelf.ingest.importer import Importer
from treeshelf.services.integrity import find_faults
from treeshelf.storage import backup, documents, revisions, settings, source_folders
from treeshelf.storage.store import Store
from treeshelf.types import Defect

log = logging.getLogger(__name__)

_UNFINISHED = "upgrade_unfinished"  # The migration sets it.


@dataclass(frozen=True)
class MaintenanceService:
    store: Store
    importer: Importer
    indexes: Indexes

    def check(self, *, repair: bool) -> list[Defect]:
        defects = []
        for fault in find_faults(self.store):
            if repair and fault.repair:
                fault.repair()
            defects.append(Defect(fault.message, repairable=fault.repair is not None))
            if fault.fatal:
                return defects
        if not repair:
            return defects
        self.importer.wait_for_all_text()
        self.store.originals.delete_abandoned()
        self.store.finish_erasing()
        self.indexes.rebuild()
        left = [Defect(fault.message, repairable=False) for fault in find_faults(self.store)]
        unrepaired = {defect.message for defect in left}
        return [defect for defect in defects if defect.message not in unrepaired] + left

    def backup(self, archive: Path, *, overwrite: bool) -> int:
        return backup.write_backup(self.store, archive, overwrite=overwrite)

    def restore_backup(self, archive: Path) -> int:
        count = backup.read_backup(self.store, archive)
        self.finish_upgrade()
        self.indexes.catch_up()
        self.importer.reread_outdated_later()
        return count

    def finish_upgrade(self) -> None:
        """The part of an upgrade from format 0001 that needs more than the database.

        It moves passwords out of the database, and replays all edits by today's rules.
        """
        with self.store.read() as tx:
            if not settings.load_value(tx, _UNFINISHED):
                return
            with_password = documents.list_stored_passwords(tx)
        for document, password in with_password:
            if document.incoming_hash and document.doc_format == "pdf":
                with suppress(LockedError):  # A folder's password was copied to all its files.
                    self.importer.unlock(document, password)
        with self.store.erasing() as tx:
            for document, _ in with_password:
                documents.change(
                    tx, document.id, options=document.options, updated_at=document.updated_at
                )
            source_folders.drop_option(tx, "password")
            for document in documents.list_untrashed(tx):
                with suppress(UnreadableError):  # `doctor` reports a damaged parse.
                    edits = revisions.load_edits(tx, document.id)
                    if edits and (edition := revisions.load_edition(tx, document.id)):
                        publisher.republish(tx, document, publisher.prepare(edition, edits))
            settings.save(tx, {_UNFINISHED: False})
            outdated = len(recipes.list_with_older_parser(tx))
        if outdated:
            log.warning(
                "The library was upgraded. The earlier version may have misread powers, tables and "
                "struck-out text, so its %s documents are read again, keeping your edits, in the "
                "background while it stays open. To have it done now, run `treeshelf sync`.",
                f"{outdated:,}",
            )
