"""Lists and pages of a user's documents. Their conditions are those of partial indexes."""

from sqlalchemy import ColumnElement, CompoundSelect, Text, and_, func, or_, select

from treeshelf.document.facts import sort_key
from treeshelf.errors import InvalidRequestError
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import (
    MAX_KEY_CHARS,
    DocumentIdentity,
    DocumentRow,
    is_listed,
    list_identities,
    list_where,
    path_key,
)
from treeshelf.storage.schema import HAS_PROBLEM, IS_FAILED_URL, IS_LISTED, documents

_column = documents.c
_SORT_COLUMNS = {
    "path": _column.path_key,
    "title": _column.title_key,
    "author": _column.author_key,
    "year": _column.year,
    "added": _column.created_at,
    "updated": _column.updated_at,
    "type": _column.doc_format,
    "pages": _column.page_count,
    "size": _column.size,
}

INDEXED_SORTS = ("path", "-path", "-added")


def list_ids(
    tx: Transaction,
    condition: ColumnElement[bool],
    sort: str,
    limit: int | None = None,
    offset: int = 0,
) -> list[str]:
    """A minus sign before `sort` reverses it. Documents without the value come last either way."""
    if (name := sort.removeprefix("-")) not in _SORT_COLUMNS:
        raise InvalidRequestError(
            f"Documents cannot be sorted by {sort!r}. Choose from {', '.join(_SORT_COLUMNS)}, "
            "with a minus sign for the reverse order."
        )
    column = _SORT_COLUMNS[name]
    is_collated = tx.dialect.name == "postgresql" and isinstance(column.type, Text)
    first = column.collate("C") if is_collated else column
    order = first.asc() if name == sort else first.desc()
    ties = (each for each in _column["path_key", "created_at", "id"] if each is not column)
    query = select(_column.id).where(condition)
    query = query.order_by(order.nulls_last() if column.nullable else order, *ties)
    return list(tx.scalars(query.limit(limit).offset(offset)))


def count(tx: Transaction, condition: ColumnElement[bool]) -> int:
    return tx.scalar(select(func.count()).select_from(documents).where(condition)) or 0


def list_ids_with_problems(tx: Transaction, owner: str) -> list[str]:
    """Those in the trash are included."""
    return list(tx.scalars(select(_column.id).where(_column.owner == owner, HAS_PROBLEM)))


def is_in_folder(folder: str) -> ColumnElement[bool]:
    """The condition for the documents in a folder or below it."""
    prefix = f"{folder}/"
    start = path_key(prefix)
    return and_(
        _column.path_key >= start,
        _column.path_key < start + "\U0010ffff",
        func.substr(_column.library_path, 1, len(prefix)) == prefix,
    )


def list_named(tx: Transaction, owner: str, name: str) -> list[DocumentRow]:
    """List the documents that have this id or path. Failing that, those that may contain it."""
    may_contain = or_(
        _column.path_key.contains(name.casefold(), autoescape=True),
        _column.title_key.contains(sort_key(name), autoescape=True),
        _column.title_key.contains(name.casefold(), autoescape=True),  # Upgrades keep accents.
        func.length(_column.path_key) >= MAX_KEY_CHARS,
    )
    listed = is_listed(tx, owner, None)
    rows = (
        list_where(tx, is_listed(tx, owner, [name]))
        or list_where(tx, listed, _column.path_key == path_key(name))
        or list_where(tx, listed, may_contain)
    )
    return sorted(rows, key=lambda row: (row.library_path.casefold(), row.created_at))


def list_namesakes(tx: Transaction, owner: str, stem: str) -> list[DocumentIdentity]:
    """List the documents, also in the trash, whose paths may be `stem` with a number or suffix."""
    start = path_key(stem)
    # The space before a number and the dot before a suffix both sort before the slash.
    is_near = (_column.path_key >= start) & (_column.path_key < start + "/")
    kinds = (IS_LISTED, IS_FAILED_URL, _column.trashed_at.is_not(None))
    return [each for kind in kinds for each in list_identities(tx, owner, kind, is_near)]


def list_uploads_at(tx: Transaction, owner: str, uri: str) -> list[str]:
    is_upload = _column.source_type.in_(("upload", "paste", "voice"))
    query = select(_column.id).where(_column.owner == owner, is_upload, _column.source_uri == uri)
    return list(tx.scalars(query))


class UsedPaths:
    """The paths of a user's documents. A document in the trash leaves its path free."""

    def __init__(self, tx: Transaction, owner: str) -> None:
        self._tx, self._owner = tx, owner

    def __contains__(self, path: object) -> bool:
        is_same = (_column.path_key == path_key(str(path)), _column.library_path == path)
        return self._tx.scalar(self._select(*is_same).limit(1)) is not None

    def has_folder(self, folder: str) -> bool:
        return self._tx.scalar(self._select(is_in_folder(folder)).limit(1)) is not None

    def list_within(self, folder: str, *, without: str) -> set[str]:
        """The paths in one folder, or in the library, that are not in another."""
        within = [is_in_folder(folder)] if folder else []
        return set(self._tx.scalars(self._select(*within, ~is_in_folder(without))))

    def _select(self, *conditions: ColumnElement[bool]) -> CompoundSelect[str]:
        query = select(_column.library_path).where(_column.owner == self._owner, *conditions)
        is_failed = IS_FAILED_URL & _column.trashed_at.is_(None)
        return query.where(IS_LISTED).union_all(query.where(is_failed))
