"""A document's current edition as it was parsed, and the log of edits that is replayed over it."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlalchemy import bindparam, delete, insert, select, update

from treeshelf.document.draft import DraftTree
from treeshelf.document.edition_index import with_index
from treeshelf.document.nodes import Node, ParsedEdition
from treeshelf.document.packing import SEGMENT_NODES, PackedEdition, unpack, unpack_edition
from treeshelf.document.replay import replay
from treeshelf.document.steps import Edit, Step
from treeshelf.storage.database import Transaction, insert_rows
from treeshelf.storage.schema import documents, edition_segments, editions, edits

_decode_node = msgspec.msgpack.Decoder(Node).decode
_SEGMENT = select(edition_segments.c.data).where(
    edition_segments.c.document_id == bindparam("doc_id"),
    edition_segments.c.number == bindparam("number"),
)


class _StoredNodes(Sequence[Node]):
    """A long edition's nodes, each of which is read and decoded when it is first asked for."""

    def __init__(self, tx: Transaction, doc_id: str, length: int) -> None:
        self._tx, self._doc_id, self._length = tx, doc_id, length
        self._segments: dict[int, list[msgspec.Raw]] = {}
        self._nodes: dict[int, Node] = {}

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        if (node := self._nodes.get(index)) is None:
            number, offset = divmod(range(self._length)[index], SEGMENT_NODES)
            if number not in self._segments:
                data = self._tx.scalar(_SEGMENT, {"doc_id": self._doc_id, "number": number})
                self._segments[number] = unpack(data, list[msgspec.Raw])
            node = self._nodes[index] = _decode_node(self._segments[number][offset])
        return node


def load_edition(tx: Transaction, doc_id: str) -> ParsedEdition | None:
    packed = load_packed(tx, doc_id)
    return unpack_edition(packed) if packed else None


def load_packed(tx: Transaction, doc_id: str) -> PackedEdition | None:
    if (data := _load_head(tx, doc_id)) is None:
        return None
    column = edition_segments.c
    query = select(column.data).where(column.document_id == doc_id).order_by(column.number)
    return PackedEdition(data, list(tx.scalars(query)))


def open_edition(tx: Transaction, doc_id: str) -> tuple[ParsedEdition | None, bool]:
    """Like `load_edition`, but nodes are read as they are used, so `tx` must stay open.

    It also tells whether the first release stored it.
    """
    if (data := _load_head(tx, doc_id)) is None:
        return None, False
    edition = unpack(data, ParsedEdition)
    if len(edition.nodes) == len(edition.index.numbers):
        return edition, False
    if edition.nodes:
        return with_index(edition), True
    return replace(edition, nodes=_StoredNodes(tx, doc_id, len(edition.index.numbers))), False


def save_edition(tx: Transaction, doc_id: str, packed: PackedEdition) -> None:
    for table in (editions, edition_segments):
        tx.execute(delete(table).where(table.c.document_id == doc_id))
    add_editions(tx, {doc_id: packed})


def add_editions(tx: Transaction, packed: Mapping[str, PackedEdition]) -> None:
    heads = [{"document_id": doc_id, "data": each.data} for doc_id, each in packed.items()]
    segments = [
        {"document_id": doc_id, "number": number, "data": data}
        for doc_id, each in packed.items()
        for number, data in enumerate(each.segments)
    ]
    insert_rows(tx, editions, heads)
    insert_rows(tx, edition_segments, segments)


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


def open_draft(tx: Transaction, doc_id: str) -> DraftTree | None:
    """Like `load_draft`, but nodes are read as they are used, so `tx` must stay open."""
    edition, _ = open_edition(tx, doc_id)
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


def _load_head(tx: Transaction, doc_id: str) -> bytes | None:
    data: bytes | None = tx.scalar(select(editions.c.data).where(editions.c.document_id == doc_id))
    return data
