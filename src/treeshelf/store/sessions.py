"""The documents that are active in a user's session."""

from sqlalchemy import Column, Table, Text, delete, select

from treeshelf.store.database import Transaction, insert_into
from treeshelf.store.schema import document_key, documents, metadata

active_documents = Table(
    "active_documents",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("session_id", Text, primary_key=True),
    document_key(primary_key=True, index=True),
)


def activate(tx: Transaction, owner: str, session_id: str, doc_id: str) -> None:
    row = {"owner": owner, "session_id": session_id, "document_id": doc_id}
    tx.execute(insert_into(tx, active_documents).values(row).on_conflict_do_nothing())


def deactivate(tx: Transaction, owner: str, session_id: str, doc_id: str | None) -> None:
    """One document, or all."""
    column = active_documents.c
    query = delete(active_documents).where(column.owner == owner, column.session_id == session_id)
    tx.execute(query if doc_id is None else query.where(column.document_id == doc_id))


def active(tx: Transaction, owner: str, session_id: str) -> list[str]:
    """A document in the trash does not count, and is active again once it is restored."""
    column = active_documents.c
    query = select(column.document_id).join(documents).order_by(documents.c.library_path)
    own = (column.owner == owner, column.session_id == session_id)
    return list(tx.scalars(query.where(*own, documents.c.trashed_at.is_(None))))
