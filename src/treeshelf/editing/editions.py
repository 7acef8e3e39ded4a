"""A document's history of editions. A new edition never overwrites an earlier one.

A document's row has three hashes: `content_hash` of the content that is shown, `incoming_hash` of
the content to read next, and `source_hash` of what its source gave last. A download that looks
wrong is held: it is stored, but not shown until the user accepts it.
"""

from dataclasses import replace
from typing import Any, NamedTuple

from treeshelf.document.nodes import EditionText
from treeshelf.document.paths import split_suffix, unused_path
from treeshelf.document.text import count_words
from treeshelf.editing import library_paths
from treeshelf.errors import InvalidRequestError
from treeshelf.storage import documents, edition_history, tasks
from treeshelf.storage.database import Transaction
from treeshelf.storage.document_lists import UsedPaths
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.originals import NO_LIMIT_MB
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import Rank, Stage
from treeshelf.types import HELD


class ReplacedText(NamedTuple):
    """What the history keeps of the shown edition when another takes its place."""

    packed: bytes
    word_count: int
    is_same: bool  # as the text that replaces it


def pack_replaced(previous: EditionText, text: EditionText) -> ReplacedText:
    packed = edition_history.pack_text(previous)
    return ReplacedText(packed, _count_words(previous), previous == text)


def set_incoming(
    tx: Transaction, document: DocumentRow, content_hash: str, size: int, **columns: Any
) -> None:
    """Set the content to read next.

    If it replaces unread content that exists only in the library, that joins the history.
    """
    unread = document.incoming_hash
    is_only_copy = document.is_uploaded or unread != document.source_hash
    if unread and unread != content_hash and is_only_copy:
        known = {row.content_hash for row in edition_history.list_editions(tx, document.id)}
        if unread not in known:
            edition_history.add_incoming(tx, document, "replaced")
    if document.is_uploaded:
        columns["source_hash"] = content_hash
    if tasks.count(tx, document.id, Stage.OCR):
        # The permission to send pages to a provider was given for the replaced content only.
        columns["options"] = replace(document.options, hosted_ocr=False)
    columns = {"charset": None, "incoming_suffix": None} | columns
    documents.change(tx, document.id, incoming_hash=content_hash, size=size, **columns)


def make_current(
    tx: Transaction, document: DocumentRow, text: EditionText, previous: ReplacedText
) -> None:
    """Make the incoming content the current edition."""
    rows = edition_history.list_editions(tx, document.id)
    current = next((row for row in rows if row.state == "current"), None)
    for row in rows:
        if row.state == "held" and row.content_hash == document.incoming_hash:
            edition_history.delete_row(tx, row.id)
    if document.incoming_name != document.filename:
        _change_suffix(tx, document)
    # A web page's scripts change at every visit, so only a change of its text makes an edition.
    is_web_page = document.source_type == "url" and document.doc_format == "html"
    if current and (
        current.content_hash == document.incoming_hash or (is_web_page and previous.is_same)
    ):
        stored = dict.fromkeys(("content_hash", "stored_hash"), document.incoming_hash)
        columns = {"size": document.size, "charset": document.charset, **stored}
        edition_history.update_row(tx, current.id, word_count=_count_words(text), **columns)
        return
    if current:
        packed, words = previous.packed, previous.word_count
        edition_history.update_row(tx, current.id, state="replaced", text=packed, word_count=words)
    edition_history.add_incoming(tx, document, "current", word_count=_count_words(text))


def list_replaceable_files(tx: Transaction, document: DocumentRow) -> list[str]:
    """The stored files that reading a download may leave unused."""
    rows = edition_history.list_editions(tx, document.id) if document.source_type == "url" else []
    return [row.stored_hash for row in rows if row.state != "replaced"]


def needs_review(tx: Transaction, document: DocumentRow) -> bool:
    """Whether the incoming content is a download that has never been shown or accepted."""
    incoming = document.incoming_hash
    if document.source_type != "url" or incoming != document.source_hash:
        return False
    rows = edition_history.list_editions(tx, document.id)
    return not any(row.content_hash == incoming and not row.reason for row in rows)


def hold(tx: Transaction, document: DocumentRow, text: EditionText, reason: str) -> None:
    """Set the incoming content aside, in place of an earlier held download."""
    rows = edition_history.list_editions(tx, document.id)
    for row in rows:
        if row.state == "held":
            edition_history.delete_row(tx, row.id)
    packed, words = edition_history.pack_text(text), _count_words(text)
    edition_history.add_incoming(tx, document, "held", text=packed, word_count=words, reason=reason)
    if current := next((row for row in rows if row.state == "current"), None):
        columns: dict[str, Any] = {"size": current.size, "charset": current.charset}
    else:  # With nothing saved, every retry must download and judge the page again.
        columns = {"size": 0, "source_hash": None, "source_stamp": None}
    documents.change(
        tx, document.id, incoming_hash=document.content_hash, incoming_suffix=None, **columns
    )


def clear_error(tx: Transaction, document: DocumentRow) -> dict[str, Any]:
    """Return the error columns for a document whose import succeeded.

    A held download stays its error, until the source gives something else and it is deleted.
    """
    rows = edition_history.list_editions(tx, document.id) if document.source_type == "url" else []
    for row in rows:
        if row.state == "held" and row.content_hash == document.source_hash and row.reason:
            return {"error": row.reason, "error_code": HELD}
        if row.state == "held":
            edition_history.delete_row(tx, row.id)
    return {"error": None, "error_code": None}


def restore(store: Store, owner: str, doc_id: str, edition_id: int) -> None:
    """Queue an earlier or held edition to be read as the newest."""
    with store.read() as tx:
        edition = edition_history.get(tx, documents.get(tx, owner, doc_id).id, edition_id)
        original = edition_history.open_original(store, tx, edition)
    with original, store.originals.stage(original, NO_LIMIT_MB) as copy, store.write() as tx:
        document = documents.get(tx, owner, doc_id)
        store.originals.keep(copy)
        if edition.state == "held":
            edition_history.update_row(tx, edition.id, reason=None)
        columns = {"charset": edition.charset, "incoming_suffix": edition.suffix, "syncing": True}
        set_incoming(tx, document, copy.content_hash, copy.size, **columns)
        tasks.queue_text(tx, [doc_id], fetch=False, rank=Rank.URGENT)
    store.release_originals([document.incoming_hash])


def erase(store: Store, owner: str, doc_id: str, edition_id: int | None) -> int:
    """Delete one edition, or all but the current one. Returns how many."""
    with store.read() as tx:
        rows = edition_history.list_editions(tx, documents.get(tx, owner, doc_id).id)
        chosen = [row for row in rows if row.state != "current"]
        if edition_id is not None:
            chosen = [edition_history.get(tx, doc_id, edition_id)]
    if any(row.state == "current" for row in chosen):
        raise InvalidRequestError(
            "That is the current edition. Restore another first, or remove the document."
        )
    edition_history.erase(store, doc_id, {row.id for row in chosen})
    with store.write() as tx:
        document = documents.get(tx, owner, doc_id)
        if document.error_code == HELD and document.content_hash:
            documents.change(tx, doc_id, **clear_error(tx, document))
    return len(chosen)


def _count_words(text: EditionText) -> int:
    return count_words(words for _, words in text)


def _change_suffix(tx: Transaction, document: DocumentRow) -> None:
    """Give a document the file extension of its incoming content."""
    path = split_suffix(document.library_path)[0] + split_suffix(document.incoming_name)[1]
    used = UsedPaths(tx, document.owner)
    library_paths.set_path(tx, document, unused_path(path, used))
