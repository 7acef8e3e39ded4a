"""Integrity checks. A fault comes with its repair, if the library holds what that needs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from treeshelf.document.replay import replay
from treeshelf.editing import publisher
from treeshelf.errors import UnreadableError
from treeshelf.storage import database, documents, revisions, tasks, trees
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.store import Store

Repair = Callable[[Transaction, DocumentRow], None]


@dataclass(frozen=True, slots=True)
class Fault:
    message: str
    repair: Callable[[], object] | None  # If None, the message says what a person has to do.
    fatal: bool = False  # Nothing may be repaired from a damaged database.


def find_faults(store: Store) -> Iterator[Fault]:
    with store.read() as tx:
        damage = database.find_damage(tx)
        rows = [] if damage else documents.list_where(tx)
    if damage:
        remedy = store.folder.recovery_advice() if store.folder else ""
        yield Fault(f"The database is damaged ({damage}). {remedy}", None, fatal=True)
        return
    for doc_id in (row.id for row in rows if not row.trashed_at):
        with store.read() as tx:
            row = documents.find(tx, doc_id)
            found = list(_document_faults(store, tx, row)) if row and not row.trashed_at else []
        for message, repair in found:
            yield Fault(message, repair and partial(_repair, store, doc_id, repair))
    yield from _file_faults(store, {row.incoming_hash for row in rows if not row.trashed_at})


def _file_faults(store: Store, checked: set[str | None]) -> Iterator[Fault]:
    originals = store.originals
    stored = set(originals.hashes())
    with store.read() as tx:
        used = documents.list_used_hashes(tx)
    absent = {each for each in used - stored if not originals.has(each)}
    if found := set(filter(originals.is_quarantined, absent)):
        message = f"Stored originals that were set aside, and are needed again: {len(found):,}."
        yield Fault(message, partial(_sort_files, store, found))
    if lost := absent - found - checked:
        yield Fault(
            f"Stored originals of past editions or of the trash that are missing: {len(lost):,}. "
            "Copy them from a backup, or erase those editions and documents.",
            None,
        )
    if unused := stored - used:
        yield Fault(
            f"Stored originals that belong to no document: {len(unused):,}. Each may be the only "
            f"copy of a file, so a repair keeps them, in {originals.recovered_location}.",
            partial(_sort_files, store, unused),
        )


def _sort_files(store: Store, content_hashes: set[str]) -> None:
    with store.write(durable=False) as tx:
        for content_hash in content_hashes:
            if documents.is_hash_used(tx, content_hash):
                store.originals.unquarantine(content_hash)
            else:
                store.originals.quarantine(content_hash)


def _document_faults(
    store: Store, tx: Transaction, row: DocumentRow
) -> Iterator[tuple[str, Repair | None]]:
    name = row.library_path
    originals, wanted = store.originals, row.incoming_hash
    if wanted and not (originals.has(wanted) or originals.is_quarantined(wanted)):
        if row.is_uploaded:
            yield f"The stored original of {name} is missing. Upload it again.", None
        else:
            yield f"The stored original of {name} is missing.", _fetch_again
    if row.syncing and not any(tasks.count(tx, row.id, stage) for stage in tasks.READING_STAGES):
        yield f"The import of {name} has stalled.", _resume
    try:
        edition = revisions.load_edition(tx, row.id)
    except UnreadableError as error:
        yield f"{name}: {error}", None
        return
    if edition:
        nodes = replay(edition, revisions.load_edits(tx, row.id)).draft.nodes
        if trees.load_texts(tx, row.id) != [node.text for node in nodes if node.text]:
            yield f"The tree of {name} is not what its edits make of it.", _publish_again


def _repair(store: Store, doc_id: str, repair: Repair) -> None:
    with store.write() as tx:
        if (row := documents.find(tx, doc_id)) and not row.trashed_at:
            repair(tx, row)


def _fetch_again(tx: Transaction, row: DocumentRow) -> None:
    documents.change(tx, row.id, source_stamp=None, source_hash=None, syncing=True)
    tasks.queue_text(tx, [row.id], fetch=True)


def _resume(tx: Transaction, row: DocumentRow) -> None:
    tasks.queue_text(tx, [row.id], fetch=not row.is_uploaded)


def _publish_again(tx: Transaction, row: DocumentRow) -> None:
    if edition := revisions.load_edition(tx, row.id):
        trees.clear(tx, row.id)
        revision = publisher.prepare(edition, revisions.load_edits(tx, row.id))
        publisher.publish(tx, row, revision, urgent=False)
