"""The trash: removing and restoring documents, and erasing them with all that quotes them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import msgspec

from treeshelf.document.comparison import Phrase, find_shared_phrases
from treeshelf.document.paths import unused_path
from treeshelf.editing import library_paths, publisher
from treeshelf.errors import UnreadableError
from treeshelf.storage import (
    conversations,
    documents,
    revisions,
    table_results,
    tasks,
    tombstones,
    trees,
    usage,
)
from treeshelf.storage.database import Transaction
from treeshelf.storage.document_lists import UsedPaths
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.store import Store
from treeshelf.storage.tombstones import Tombstone


def remove(store: Store, owner: str, doc_ids: Sequence[str]) -> None:
    """Put documents in the trash, and keep their files from being imported again."""
    with store.write() as tx:
        rows = documents.get_many(tx, owner, doc_ids)
        for document in rows:
            remove_by_user(tx, document)
    if failed := [row.id for row in rows if row.is_failed_url]:  # They hold nothing to restore.
        erase(store, owner, failed)


def remove_by_user(tx: Transaction, document: DocumentRow) -> None:
    move_to_trash(tx, document, "user")
    if document.source_type in ("local", "google-drive", "plugin"):
        save_tombstone(tx, document)


def save_tombstone(tx: Transaction, document: DocumentRow) -> None:
    """Record that the document's file must not be imported again."""
    tombstones.save(tx, msgspec.convert(document, Tombstone, from_attributes=True))


def move_to_trash(tx: Transaction, document: DocumentRow, by: Literal["user", "source"]) -> None:
    """Delete the tree, so no search finds it. The edition, edits and vectors stay to restore."""
    tasks.cancel(tx, document.id)
    trees.clear(tx, document.id)
    options = replace(document.options, hosted_ocr=False)
    documents.change(tx, document.id, trashed_at=time.time(), trashed_by=by, options=options)
    if by == "source":  # It leaves its source folder, so a sync does not undo a restore.
        documents.change(tx, document.id, origin_id=None)


def restore(tx: Transaction, document: DocumentRow) -> None:
    if document.is_uploaded:  # Another document may have taken its name meanwhile.
        used = UsedPaths(tx, document.owner)
        library_paths.set_path(tx, document, unused_path(document.library_path, used))
    tombstones.remove(tx, document.owner, document.source_type, document.source_uri)
    documents.change(tx, document.id, trashed_at=None, trashed_by=None)
    if edition := revisions.load_edition(tx, document.id):
        revision = publisher.prepare(edition, revisions.load_edits(tx, document.id))
        publisher.publish(tx, document, revision, urgent=False)
    if document.syncing:  # Its import was cancelled when it was removed.
        tasks.queue_text(tx, [document.id], fetch=not document.is_uploaded)
    table_results.queue_tasks(tx, document.id)


def erase(store: Store, owner: str, doc_ids: Sequence[str] | None) -> int:
    """Delete documents in the trash with all that belongs to them. Returns how many."""
    with store.read() as tx:  # This is slow, so it is done before the write lock is taken.
        listed = {row.id for row in _list_trashed(tx, owner, doc_ids)}
        quotes = _find_quotes(tx, owner, list(listed))
    with store.erasing(list(listed)) as tx:
        rows = [row for row in _list_trashed(tx, owner, doc_ids) if row.id in listed]
        for row in rows:
            conversations.redact_document(tx, row.id)
        if quotes:
            conversations.redact_questions(tx, owner, quotes)
        usage.erase_searches(tx, owner, {row.id for row in rows}, quotes)
        for row in rows:
            documents.erase(tx, row.id)
            store.passwords.erase(row.id)
    store.originals.delete_abandoned()
    return len(rows)


def _list_trashed(tx: Transaction, owner: str, doc_ids: Sequence[str] | None) -> list[DocumentRow]:
    if doc_ids is None:
        return documents.list_owned(tx, owner, trashed=True)
    return [documents.get(tx, owner, each, trashed=True) for each in dict.fromkeys(doc_ids)]


def _find_quotes(tx: Transaction, owner: str, doc_ids: Sequence[str]) -> set[Phrase]:
    """Find the phrases of the documents that the user pasted into questions and queries."""
    typed = [*conversations.list_questions(tx, owner), *usage.list_queries(tx, owner)]
    sources = (text for doc_id in doc_ids for text in _load_texts(tx, doc_id))
    return find_shared_phrases(typed, sources)


def _load_texts(tx: Transaction, doc_id: str) -> Iterator[str]:
    """Yield the source's text and the edited text. A trashed document has no passage rows."""
    with suppress(UnreadableError):  # A damaged document must stay erasable.
        if edition := revisions.load_edition(tx, doc_id):
            yield edition.text
            if edits := revisions.load_edits(tx, doc_id):
                yield "\n".join(row.text for row in publisher.prepare(edition, edits).rows.passages)
