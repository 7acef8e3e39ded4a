"""The history of a document's editions, and the stored form of past ones.

The newest replaced edition is stored whole, and each older one as a delta from the next. A file
that is saved often therefore costs little more than its changes.
"""

import io
import struct
import time
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, takewhile
from typing import IO, Any

import msgspec
from sqlalchemy import delete, insert, select, update

from treeshelf.document.nodes import EditionText, Node
from treeshelf.document.paths import split_suffix
from treeshelf.errors import NotFoundError, UnreadableError
from treeshelf.storage import deltas, model_results, revisions
from treeshelf.storage.database import Transaction, insert_rows
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.originals import NO_LIMIT_MB
from treeshelf.storage.schema import edition_history
from treeshelf.storage.store import Store
from treeshelf.types import Edition, EditionState

_column = edition_history.c
_ARRAY_TAG = 0xDD
_MAX_CHAIN_LENGTH = 100
"""Reading an edition applies fewer deltas than this, since every hundredth is stored whole."""


class EditionRow(msgspec.Struct, frozen=True):
    id: int
    document_id: str
    created_at: float
    state: EditionState
    content_hash: str
    stored_hash: str
    size: int
    suffix: str
    charset: str | None
    word_count: int | None
    reason: str | None
    base_id: int | None

    def to_public(self) -> Edition:
        return Edition(
            self.id, self.created_at, self.state, self.size, self.word_count, self.reason
        )


def list_editions(tx: Transaction, doc_id: str) -> list[EditionRow]:
    """List a document's editions, newest first."""
    query = select(*_column[EditionRow.__struct_fields__]).where(_column.document_id == doc_id)
    return [EditionRow(*row) for row in tx.execute(query.order_by(_column.id.desc()))]


def get(tx: Transaction, doc_id: str, edition_id: int) -> EditionRow:
    for row in list_editions(tx, doc_id):
        if row.id == edition_id:
            return row
    raise NotFoundError(
        f"This document has no edition {edition_id!r}. List its editions to see their ids."
    )


def add_incoming(
    tx: Transaction, document: DocumentRow, state: EditionState, **columns: Any
) -> None:
    """Record the content that is waiting to be read as the newest edition."""
    tx.execute(insert(edition_history), _describe_incoming(document, state) | columns)


def add_first(tx: Transaction, counted: Sequence[tuple[DocumentRow, int]]) -> None:
    """Record each document's incoming content, with its count of words, as the current edition."""
    rows = [_describe_incoming(row, "current") | {"word_count": words} for row, words in counted]
    insert_rows(tx, edition_history, rows)


def _describe_incoming(document: DocumentRow, state: EditionState) -> dict[str, Any]:
    return {
        "document_id": document.id,
        "created_at": time.time(),
        "state": state,
        "content_hash": document.incoming_hash,
        "stored_hash": document.incoming_hash,
        "size": document.size,
        "suffix": split_suffix(document.incoming_name)[1],
        "charset": document.charset,
    }


def update_row(tx: Transaction, edition_id: int, **columns: Any) -> None:
    tx.execute(update(edition_history).where(_column.id == edition_id), columns)


def delete_row(tx: Transaction, edition_id: int) -> None:
    tx.execute(delete(edition_history).where(_column.id == edition_id))


def to_edition_text(nodes: Iterable[Node]) -> EditionText:
    return [(node.level, node.text) for node in nodes]


def pack_text(text: EditionText) -> bytes:
    """It is one MessagePack array, whose items are encoded in turn to save memory."""
    header = struct.pack(">BI", _ARRAY_TAG, len(text))
    return deltas.encode(chain([header], map(msgspec.msgpack.encode, text)))


def read_text(tx: Transaction, edition: EditionRow) -> EditionText | None:
    """Return None if the edition was replaced before it was parsed."""
    if edition.state == "current":
        parsed = revisions.load_edition(tx, edition.document_id)
        return to_edition_text(parsed.nodes) if parsed else None
    with _translate_errors():
        encoded = b"".join(_read_encoded_text(tx, edition) or ())
    return msgspec.msgpack.decode(encoded, type=EditionText) if encoded else None


def open_original(store: Store, tx: Transaction, edition: EditionRow) -> IO[bytes]:
    *delta_rows, whole = _list_delta_chain(tx, edition, of_files=True)
    with _translate_errors():
        if not delta_rows:
            return store.originals.open(whole.stored_hash)
        content = _read_stored_file(store, whole)
        for row in reversed(delta_rows):
            content = b"".join(deltas.decode(_read_stored_file(store, row), [content]))
    return io.BytesIO(content)


def compact(store: Store, doc_id: str) -> None:
    """Turn the second newest replaced edition into a delta from the newest."""
    with store.read() as tx:
        replaced = [row for row in list_editions(tx, doc_id) if row.state == "replaced"]
    if len(replaced) < 2:
        return
    base, edition, *older = replaced
    length = sum(1 for _ in takewhile(lambda row: row.base_id, older))
    if not (base.base_id or edition.base_id) and length < _MAX_CHAIN_LENGTH - 1:
        _rebase(store, edition, base)


def erase(store: Store, doc_id: str, edition_ids: Set[int]) -> None:
    """Erase editions. One that stays, but is a delta from an erased one, is stored anew first."""
    while True:
        with store.read() as tx:
            rows = list_editions(tx, doc_id)
        for row in _find_dependents(rows, edition_ids):
            later = (r for r in reversed(rows) if r.id > row.id and r.state == "replaced")
            _rebase(store, row, next((r for r in later if r.id not in edition_ids), None))
        with store.erasing([doc_id]) as tx:
            rows = list_editions(tx, doc_id)
            if _find_dependents(rows, edition_ids):  # A new edition has arrived meanwhile.
                continue
            kept = {row.content_hash for row in rows if row.id not in edition_ids}
            for row in rows:
                if row.id in edition_ids:
                    delete_row(tx, row.id)
                if row.content_hash not in kept:
                    model_results.delete_transcript(tx, doc_id, row.content_hash)
            return


def _find_dependents(rows: Sequence[EditionRow], bases: Set[int]) -> list[EditionRow]:
    return [row for row in rows if row.base_id in bases and row.id not in bases]


def _rebase(store: Store, edition: EditionRow, base: EditionRow | None) -> None:
    """Store an edition as a delta from `base`, or whole if there is none.

    The slow part runs outside the write lock, and is dropped if either row changes meanwhile.
    """
    with ExitStack() as opened:
        with store.read() as tx:
            if not _are_unchanged(tx, edition, base):
                return
            packed = _encode_text(tx, edition, base)
            stream = opened.enter_context(open_original(store, tx, edition))
            if base and max(edition.size, base.size) <= deltas.MAX_DELTA_BYTES:
                with open_original(store, tx, base) as base_stream:
                    delta = deltas.encode(_read_parts(stream), _read_parts(base_stream))
                is_smaller = len(delta) < stream.tell()
                stream.seek(0)
                stream = io.BytesIO(delta) if is_smaller else stream
        copy = opened.enter_context(store.originals.stage(stream, NO_LIMIT_MB))
        with store.write() as tx:
            if not _are_unchanged(tx, edition, base):
                return
            store.originals.keep(copy)
            base_id = base.id if base else None
            update_row(tx, edition.id, stored_hash=copy.content_hash, base_id=base_id, text=packed)
    store.release_originals([edition.stored_hash])


def _encode_text(tx: Transaction, edition: EditionRow, base: EditionRow | None) -> bytes | None:
    with _translate_errors():
        text, base_text = _read_encoded_text(tx, edition), base and _read_encoded_text(tx, base)
        return deltas.encode(text, base_text or ()) if text else None


def _read_parts(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, deltas.PIECE_BYTES), b"")


def _are_unchanged(tx: Transaction, edition: EditionRow, base: EditionRow | None) -> bool:
    rows = list_editions(tx, edition.document_id)
    return edition in rows and (base is None or base in rows)


def _list_delta_chain(tx: Transaction, edition: EditionRow, *, of_files: bool) -> list[EditionRow]:
    """List the edition and its bases, up to one whose text, or whose file, is stored whole."""
    rows = {row.id: row for row in list_editions(tx, edition.document_id)}
    links = [edition]
    while (last := links[-1]).base_id and not (of_files and last.stored_hash == last.content_hash):
        links.append(rows[last.base_id])
    return links


def _read_encoded_text(tx: Transaction, edition: EditionRow) -> Iterator[bytes] | None:
    """The last delta is applied as its parts are asked for."""
    parts: Iterator[bytes] | None = None
    for row in reversed(_list_delta_chain(tx, edition, of_files=False)):
        packed = tx.scalar(select(_column.text).where(_column.id == row.id))
        parts = deltas.decode(packed, list(parts or ())) if packed else None
    return parts


def _read_stored_file(store: Store, edition: EditionRow) -> bytes:
    with store.originals.open(edition.stored_hash) as stream:
        return stream.read()


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, ValueError) as error:
        raise UnreadableError(
            "The library's copy of an earlier edition is missing or damaged. "
            "Restore a backup, or erase all the earlier editions of this document."
        ) from error
