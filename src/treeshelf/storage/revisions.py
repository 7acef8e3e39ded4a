"""A document's current edition as it was parsed, and the log of edits that is replayed over it."""

import zlib
from collections.abc import Mapping

import msgspec
from sqlalchemy import delete, insert, select, update

from treeshelf.document.draft import DraftTree
from treeshelf.document.nodes import ParsedEdition
from treeshelf.document.replay import replay
from treeshelf.document.steps import Edit, Step
from treeshelf.errors import UnreadableError
from treeshelf.storage.database import Transaction, insert_rows
from treeshelf.storage.schema import documents, editions, edits


def load_edition(tx: Transaction, doc_id: str) -> ParsedEdition | None:
    data = tx.scalar(select(editions.c.data).where(editions.c.document_id == doc_id))
    if data is None:
        return None
    try:
        return msgspec.msgpack.decode(zlib.decompress(data), type=ParsedEdition)
    except (zlib.error, msgspec.DecodeError) as error:
        raise UnreadableError(
            "The library's parse of this document is damaged. Restore a backup, or export the "
            "document, erase it and add it again."
        ) from error


def pack_edition(edition: ParsedEdition) -> bytes:
    """This is apart from `save_edition`, so that it can run before the write lock is taken."""
    return zlib.compress(msgspec.msgpack.encode(edition), level=1)


def save_edition(tx: Transaction, doc_id: str, packed: bytes) -> None:
    tx.execute(delete(editions).where(editions.c.document_id == doc_id))
    add_editions(tx, {doc_id: packed})


def add_editions(tx: Transaction, packed: Mapping[str, bytes]) -> None:
    insert_rows(tx, editions, [{"document_id": key, "data": data} for key, data in packed.items()])


def load_edits(tx: Transaction, doc_id: str) -> list[Edit]:
    query = select(edits, documents.c.owner).join(documents).where(edits.c.document_id == doc_id)
    rows = tx.execute(query.order_by(edits.c.number))
    return [
        Edit(
            row.number,
            row.author,
            row.label,
            msgspec.json.decode(row.steps, type=tuple[Step, ...]),
            row.created_at,
            row.undone,
            by_model=row.author != row.owner,
        )
        for row in rows
    ]


def list_edited_ids(tx: Transaction, owner: str) -> set[str]:
    return set(
        tx.scalars(select(edits.c.document_id).join(documents).where(documents.c.owner == owner))
    )


def load_draft(tx: Transaction, doc_id: str) -> DraftTree | None:
    """Load the current edition and replay the edits over it. It is None if there is no edition."""
    edition = load_edition(tx, doc_id)
    return replay(edition, load_edits(tx, doc_id)).draft if edition else None


def append_edit(tx: Transaction, doc_id: str, edit: Edit) -> None:
    """A new edit takes the place of the undone ones, which can then no longer be redone."""
    tx.execute(delete(edits).where(edits.c.document_id == doc_id, edits.c.undone))
    steps = msgspec.json.encode(edit.steps).decode()
    values = msgspec.structs.asdict(edit) | {"document_id": doc_id, "steps": steps}
    del values["by_model"]  # It follows from the author.
    tx.execute(insert(edits), values)


def set_undone(tx: Transaction, doc_id: str, number: int, undone: bool) -> None:
    one = (edits.c.document_id == doc_id, edits.c.number == number)
    tx.execute(update(edits).where(*one).values(undone=undone))
