"""The folders that a sync follows."""

import time
from collections.abc import Mapping, Sequence, Set
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, delete, func, insert, select, update

from treeshelf.document.ids import new_id
from treeshelf.document.text import to_storable
from treeshelf.storage import documents
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.schema import documents as document_table
from treeshelf.storage.schema import source_folders
from treeshelf.types import FolderType, SkippedFile, SourceType

_folder, _document = source_folders.c, document_table.c


class FolderRow(msgspec.Struct, frozen=True):
    id: str
    owner: str
    type: FolderType
    uri: str
    library_path: str
    options: dict[str, Any] = {}
    error: str | None = None
    synced_at: float | None = None
    followed: bool = True

    @property
    def source_type(self) -> SourceType:
        """That of its documents."""
        return "local" if self.type == "catalogue" else self.type


def list_followed(tx: Transaction, owner: str) -> list[FolderRow]:
    return _list_where(tx, _folder.owner == owner, _folder.followed)


def list_local(tx: Transaction, owner: str) -> list[FolderRow]:
    return _list_where(tx, _folder.owner == owner, _folder.type == "local")


def find(tx: Transaction, owner: str, folder_id: str) -> FolderRow | None:
    rows = _list_where(tx, _folder.owner == owner, _folder.id == to_storable(folder_id))
    return next(iter(rows), None)


def find_by_uri(tx: Transaction, owner: str, kind: FolderType, uri: str) -> FolderRow | None:
    matches = (_folder.owner == owner, _folder.type == kind, _folder.uri == uri)
    return next(iter(_list_where(tx, *matches)), None)


def register(
    tx: Transaction,
    owner: str,
    kind: FolderType,
    uri: str,
    library_path: str,
    options: Mapping[str, Any],
    *,
    follow: bool = True,
) -> FolderRow:
    """A folder that is registered again keeps its id, and the options that are not named anew."""
    if known := find_by_uri(tx, owner, kind, uri):
        changes = {"options": {**known.options, **options}, "followed": known.followed or follow}
        tx.execute(update(source_folders).where(_folder.id == known.id).values(changes))
        return msgspec.structs.replace(known, **changes)
    row = FolderRow(new_id(), owner, kind, uri, library_path, dict(options), followed=follow)
    tx.execute(insert(source_folders), msgspec.structs.asdict(row) | {"memory": {}, "skipped": []})
    return row


def relocate(tx: Transaction, folder: FolderRow, uri: str, library_path: str) -> FolderRow:
    """Give a folder its new address. If that is registered too, the two become one."""
    if other := find_by_uri(tx, folder.owner, folder.type, uri):
        members = update(document_table).where(_document.origin_id == other.id)
        tx.execute(members.values(origin_id=folder.id))
        remove(tx, other.id)
    changes = {
        "uri": uri,
        "library_path": library_path,
        "followed": folder.followed or bool(other and other.followed),
    }
    tx.execute(update(source_folders).where(_folder.id == folder.id).values(changes))
    return msgspec.structs.replace(folder, **changes)


def drop_option(tx: Transaction, name: str) -> None:
    for folder in _list_where(tx):
        options = {key: value for key, value in folder.options.items() if key != name}
        tx.execute(update(source_folders).where(_folder.id == folder.id).values(options=options))


def load_memory(tx: Transaction, folder_id: str) -> dict[str, Any]:
    return tx.scalar(select(_folder.memory).where(_folder.id == folder_id)) or {}


def load_skipped(tx: Transaction, folder_id: str) -> list[SkippedFile]:
    files = tx.scalar(select(_folder.skipped).where(_folder.id == folder_id))
    return msgspec.convert(files or [], list[SkippedFile])


def record_listing(
    tx: Transaction,
    folder_id: str,
    memory: Mapping[str, Any],
    skipped: Sequence[SkippedFile],
    error: str | None,
) -> None:
    """Save the outcome of listing the folder."""
    outcome = {"error": to_storable(error)} if error else {"error": None, "synced_at": time.time()}
    own = update(source_folders).where(_folder.id == folder_id)
    tx.execute(own.values(memory=memory, skipped=list(skipped), **outcome))


def remove(tx: Transaction, folder_id: str) -> None:
    members = update(document_table).where(_document.origin_id == folder_id)
    tx.execute(members.values(origin_id=None))
    tx.execute(delete(source_folders).where(_folder.id == folder_id))


def list_missing_documents(
    tx: Transaction, owner: str, kind: SourceType, listed: Set[str]
) -> list[DocumentRow]:
    """List the untrashed documents that came from a folder, and whose URIs are not `listed`."""
    own = (_document.owner == owner, _document.source_type == kind)
    is_from_folder = (_document.origin_id.is_not(None), _document.trashed_at.is_(None))
    uris = tx.scalars(select(_document.source_uri).where(*own, *is_from_folder)).all()
    return list(
        documents.find_by_uris(tx, owner, kind, [u for u in uris if u not in listed]).values()
    )


def list_standalone_documents(tx: Transaction, owner: str) -> list[DocumentRow]:
    """List the untrashed documents that came from no folder."""
    is_standalone = (_document.origin_id.is_(None), _document.trashed_at.is_(None))
    rows = documents.list_where(tx, _document.owner == owner, *is_standalone)
    return sorted(rows, key=lambda row: (row.library_path.casefold(), row.created_at))


def count_documents(tx: Transaction, owner: str) -> dict[str, tuple[int, int]]:
    """Count each folder's documents, and those of them that are syncing."""
    query = select(_document.origin_id, func.count(), func.count().filter(_document.syncing))
    query = query.where(documents.is_listed(tx, owner, None))
    rows = tx.execute(query.group_by(_document.origin_id))
    return {folder_id: (total, syncing) for folder_id, total, syncing in rows}


def list_users(tx: Transaction) -> list[str]:
    """List everyone who has something to sync."""
    return list(tx.scalars(select(_folder.owner).union(select(_document.owner))))


def _list_where(tx: Transaction, *conditions: ColumnElement[bool]) -> list[FolderRow]:
    query = select(*(_folder[name] for name in FolderRow.__struct_fields__)).where(*conditions)
    return [
        FolderRow(*row) for row in tx.execute(query.order_by(_folder.library_path, _folder.uri))
    ]
