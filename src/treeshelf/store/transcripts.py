"""Transcripts: kept, so that a long recording resumes and a new passage size costs nothing."""

import msgspec
from sqlalchemy import LargeBinary, Table, Text, delete, insert, select

from treeshelf.core.audio import Transcript
from treeshelf.store.database import Transaction
from treeshelf.store.schema import document_key, metadata, required

transcripts = Table(
    "transcripts",
    metadata,
    document_key(primary_key=True),
    required("content_hash", Text),
    required("data", LargeBinary),
)


def load(tx: Transaction, doc_id: str, content_hash: str) -> Transcript | None:
    own = (transcripts.c.document_id == doc_id, transcripts.c.content_hash == content_hash)
    data = tx.scalar(select(transcripts.c.data).where(*own))
    return msgspec.msgpack.decode(data, type=Transcript) if data else None


def save(tx: Transaction, doc_id: str, content_hash: str, transcript: Transcript) -> None:
    tx.execute(delete(transcripts).where(transcripts.c.document_id == doc_id))
    data = msgspec.msgpack.encode(transcript)
    tx.execute(
        insert(transcripts), {"document_id": doc_id, "content_hash": content_hash, "data": data}
    )
