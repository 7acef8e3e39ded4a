"""The documents that are active in a user's session.

A session stays limited when its documents are removed or erased, until its user lifts the limit.
"""

import json
from collections.abc import Sequence

from sqlalchemy import delete, select

from treeshelf.storage import settings
from treeshelf.storage.database import Transaction, insert_into
from treeshelf.storage.schema import active_documents, documents

_column = active_documents.c


def activate(tx: Transaction, owner: str, session_id: str, doc_ids: Sequence[str]) -> None:
    session = {"owner": owner, "session_id": session_id}
    if rows := [session | {"document_id": doc_id} for doc_id in doc_ids]:
        tx.execute(insert_into(tx, active_documents).on_conflict_do_nothing(), rows)


def deactivate(tx: Transaction, owner: str, session_id: str, doc_id: str | None) -> None:
    """Deactivate one document, or all. Deactivating the last untrashed one lifts the limit."""
    query = delete(active_documents).where(_column.owner == owner, _column.session_id == session_id)
    if doc_id is None or list_active(tx, owner, session_id) == [doc_id]:
        tx.execute(query)
        settings.remove(tx, _erased_key(owner, session_id))
    else:
        tx.execute(query.where(_column.document_id == doc_id))


def list_active(tx: Transaction, owner: str, session_id: str) -> list[str] | None:
    """Return None if the session is not limited. Documents in the trash are left out."""
    query = select(_column.document_id, documents.c.trashed_at).join(documents)
    is_own = (_column.owner == owner, _column.session_id == session_id)
    rows = tx.execute(query.where(*is_own).order_by(documents.c.library_path)).all()
    if not rows and not settings.load_value(tx, _erased_key(owner, session_id)):
        return None
    return [doc_id for doc_id, trashed_at in rows if trashed_at is None]


def keep_limited(tx: Transaction, doc_id: str) -> None:
    """Call before a document is erased, since the rows that limit its sessions go with it."""
    query = select(_column.owner, _column.session_id).where(_column.document_id == doc_id)
    settings.save(tx, {_erased_key(*session): True for session in tx.execute(query)})


def _erased_key(owner: str, session_id: str) -> str:
    """Name the setting that keeps a session limited after its documents were erased."""
    return f"limited_session:{json.dumps([owner, session_id], ensure_ascii=False)}"
