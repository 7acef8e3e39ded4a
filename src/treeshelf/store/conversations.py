"""Saved conversations. A reply is kept only as long as the documents that it drew on."""

import time
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import msgspec
from sqlalchemy import (
    JSON,
    Column,
    Double,
    ForeignKey,
    Row,
    Table,
    Text,
    delete,
    insert,
    select,
    update,
)

from treeshelf.core.answers import Conversation, LibrarianResult, Turn
from treeshelf.core.errors import NotFoundError
from treeshelf.core.ids import new_id
from treeshelf.core.text import shorten, storable
from treeshelf.store.database import Transaction
from treeshelf.store.schema import RowId, document_key, documents, metadata, required

_TITLE_CHARS = 80
_FORGOTTEN = LibrarianResult("This answer was removed with a document that it drew on.")

conversations = Table(
    "conversations",
    metadata,
    Column("id", Text, primary_key=True),
    required("owner", Text, index=True),
    required("title", Text),
    required("created_at", Double),
    required("updated_at", Double),
)

turns = Table(
    "turns",
    metadata,
    Column("id", RowId, primary_key=True),
    Column(
        "conversation_id",
        Text,
        ForeignKey("conversations.id", ondelete="CASCADE"),
        nullable=False,
        index=True,
    ),
    required("question", Text),
    required("result", JSON),
    required("created_at", Double),
    sqlite_autoincrement=True,
)

turn_sources = Table(
    "turn_sources",
    metadata,
    Column("turn_id", RowId, ForeignKey("turns.id", ondelete="CASCADE"), primary_key=True),
    document_key(primary_key=True, index=True),
)


def start(tx: Transaction, owner: str, question: str) -> str:
    now, conversation_id = time.time(), new_id()
    row = {"id": conversation_id, "owner": owner, "title": shorten(question, _TITLE_CHARS)}
    tx.execute(insert(conversations).values(**row, created_at=now, updated_at=now))
    return conversation_id


def add_turn(
    tx: Transaction,
    owner: str,
    conversation_id: str,
    question: str,
    result: LibrarianResult,
    doc_ids: Collection[str],
) -> None:
    """`doc_ids` are the documents that the result drew on."""
    _row(tx, owner, conversation_id)
    present = list(tx.scalars(select(documents.c.id).where(documents.c.id.in_(doc_ids))))
    kept = result if len(present) == len(doc_ids) else _FORGOTTEN  # deleted while it was written
    now = time.time()
    row = {"conversation_id": conversation_id, "question": question, "result": kept}
    turn_id = tx.scalar(insert(turns).values(**row, created_at=now).returning(turns.c.id))
    for doc_id in present:
        tx.execute(insert(turn_sources).values(turn_id=turn_id, document_id=doc_id))
    this = conversations.c.id == conversation_id
    tx.execute(update(conversations).where(this).values(updated_at=now))


def owned(tx: Transaction, owner: str) -> list[Conversation]:
    query = select(conversations).where(conversations.c.owner == owner)
    return [_public(row) for row in tx.execute(query.order_by(conversations.c.updated_at.desc()))]


def get(tx: Transaction, owner: str, conversation_id: str) -> Conversation:
    conversation = _public(_row(tx, owner, conversation_id))
    query = select(turns).where(turns.c.conversation_id == conversation_id).order_by(turns.c.id)
    saved = [
        Turn(row.question, msgspec.convert(row.result, LibrarianResult), row.created_at)
        for row in tx.execute(query)
    ]
    return replace(conversation, turns=saved)


def sources(tx: Transaction, conversation_id: str) -> set[str]:
    """The documents that a conversation has drawn on so far."""
    query = select(turn_sources.c.document_id).join(turns)
    return set(tx.scalars(query.where(turns.c.conversation_id == conversation_id)))


def erase(tx: Transaction, owner: str, conversation_id: str) -> None:
    _row(tx, owner, conversation_id)
    tx.execute(delete(conversations).where(conversations.c.id == conversation_id))


def forget_document(tx: Transaction, doc_id: str) -> None:
    """Call before a document is erased. Answers quote it too, so they go with their citations."""
    drew_on_it = select(turn_sources.c.turn_id).where(turn_sources.c.document_id == doc_id)
    tx.execute(update(turns).where(turns.c.id.in_(drew_on_it)).values(result=_FORGOTTEN))


def _row(tx: Transaction, owner: str, conversation_id: str) -> Row[Any]:
    own = (conversations.c.id == storable(conversation_id), conversations.c.owner == owner)
    if (row := tx.execute(select(conversations).where(*own)).first()) is None:
        raise NotFoundError(
            f"No conversation has the id {conversation_id!r}. List them to see the ids."
        )
    return row


def _public(row: Row[Any]) -> Conversation:
    return Conversation(row.id, row.title, row.created_at, row.updated_at, [])
