"""The rows of documents. Every change raises a counter, by which search notices it."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    and_,
    bindparam,
    case,
    delete,
    exists,
    func,
    insert,
    literal,
    or_,
    select,
    update,
)

from treeshelf.bibliography.names import family_name
from treeshelf.document.facts import FACT_NAMES, LIST_NAMES, sort_key
from treeshelf.document.paths import split_suffix
from treeshelf.document.text import to_storable
from treeshelf.errors import NotFoundError
from treeshelf.settings import ImportOptions
from treeshelf.storage import sessions, settings
from treeshelf.storage.database import Transaction, as_dicts, batches, json_rows
from treeshelf.storage.schema import (
    HAS_PROBLEM,
    IS_FAILED_URL,
    IS_LISTED,
    SUMMED_COLUMNS,
    annotations,
    documents,
    edition_history,
    edits,
    erased_documents,
    passages,
    removed_passages,
    table_results,
)
from treeshelf.storage.schema import facts as fact_rows
from treeshelf.storage.table_results import IS_PENDING
from treeshelf.types import Document, DocumentStatus, FactOrigin, Source, SourceType, Stats

CHANGES = "document_changes"
"""The counter that rises when any document row changes. A row's `change` is its value then."""

IS_BLANK = and_(
    documents.c.content_hash.is_(None),
    documents.c.error.is_(None),
    *(
        ~exists().where(table.c.document_id == documents.c.id)
        for table in (fact_rows, annotations, edition_history)
    ),
)
"""The condition that a document was never read, and that nothing else has described it."""

MAX_KEY_CHARS = 400  # PostgreSQL cannot index a much longer key.

_STORED_FILES = (documents.c.content_hash, documents.c.incoming_hash, edition_history.c.stored_hash)


class DocumentRow(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    id: str
    owner: str
    source_type: SourceType
    source_uri: str
    source_stamp: str | None = None
    origin_id: str | None = None
    filename: str
    library_path: str
    options: ImportOptions
    source_hash: str | None = None
    incoming_hash: str | None = None
    incoming_suffix: str | None = None
    charset: str | None = None
    content_hash: str | None = None
    recipe: str | None = None  # It says how the edition was parsed, and is None until OCR ends.
    size: int = 0
    title: str
    doc_format: str
    page_count: int = 0
    status: DocumentStatus = "pending"
    syncing: bool = True
    error: str | None = None
    error_code: str | None = None
    metadata: dict[str, Any] = {}
    revision: int = 0
    next_node: int = 1
    section_count: int = 0
    chunk_count: int = 0
    edited_count: int = 0
    conflict_count: int = 0
    embedded_count: int = 0
    embedded_model: str | None = None  # It is set once every passage has that model's vectors.
    embed_error: str | None = None
    created_at: float
    updated_at: float
    imported_at: float | None = None
    trashed_at: float | None = None
    trashed_by: Literal["user", "source"] | None = None
    facts: dict[str, Any] = {}  # Their title is the one before the user's edits.
    fact_origins: dict[str, FactOrigin] = {}

    @property
    def given_title(self) -> str | None:
        """The title that replaces the file's: that of the import, a catalogue or a lookup."""
        is_given = self.fact_origins.get("title", "file") != "file"
        return self.options.title or (self.facts["title"] if is_given else None)

    @property
    def is_uploaded(self) -> bool:
        """Whether it was uploaded, pasted or recorded, and so has no source to fetch."""
        return self.source_type in ("upload", "paste", "voice")

    @property
    def is_failed_url(self) -> bool:
        """Whether nothing ever arrived from its URL. It is then listed only among the sources."""
        return self.source_type == "url" and not self.incoming_hash and self.error is not None

    @property
    def incoming_name(self) -> str:
        """The file name with the suffix of the content that is to be read next."""
        stem, suffix = split_suffix(self.filename)
        return stem + (self.incoming_suffix or suffix)

    def without_incoming(self) -> "DocumentRow":
        """The row without any newer content that is waiting, or that could not be read."""
        return msgspec.structs.replace(self, incoming_hash=self.content_hash, incoming_suffix=None)

    def to_public(self) -> Document:
        state: Any = "syncing" if self.syncing else "failed" if self.error else "synced"
        facts: dict[str, Any] = {
            name: self.facts.get(name, [] if name in LIST_NAMES else None) for name in FACT_NAMES
        }
        is_renamed = facts.pop("title") not in (None, self.title)
        return Document(
            id=self.id,
            user_id=self.owner,
            filename=self.filename,
            title=self.title,
            library_path=self.library_path,
            doc_format=self.doc_format,
            page_count=self.page_count,
            status=self.status,
            error=self.error,
            error_code=self.error_code,
            file_size_bytes=self.size,
            chunk_count=self.chunk_count,
            created_at=self.created_at,
            updated_at=self.updated_at,
            metadata=self.metadata,
            source=Source(self.source_type, self.source_uri, state, self.imported_at),
            revision=self.revision,
            embedded_count=self.embedded_count,
            conflict_count=self.conflict_count,
            trashed_at=self.trashed_at,
            origins=self.fact_origins | {"title": "user"} if is_renamed else self.fact_origins,
            **facts,
        )


def list_where(tx: Transaction, *conditions: ColumnElement[bool]) -> list[DocumentRow]:
    rows = as_dicts(tx.execute(select(documents).where(*conditions)))
    return msgspec.convert(rows, list[DocumentRow])


def find(tx: Transaction, doc_id: str) -> DocumentRow | None:
    """Find a document of any owner, also in the trash. Requests must use `get` instead."""
    return next(iter(list_where(tx, documents.c.id == doc_id)), None)


def get(tx: Transaction, owner: str, doc_id: str, *, trashed: bool = False) -> DocumentRow:
    return _check_reachable(find(tx, to_storable(doc_id)), owner, doc_id, trashed=trashed)


def get_many(
    tx: Transaction, owner: str, doc_ids: Sequence[str], *, trashed: bool = False
) -> list[DocumentRow]:
    """Like `get`, in one query. A single id stands for a list, and a repeated one counts once."""
    wanted = dict.fromkeys([doc_ids] if isinstance(doc_ids, str) else doc_ids)
    rows = {row.id: row for row in list_by_ids(tx, list(map(to_storable, wanted)))}
    return [_check_reachable(rows.get(each), owner, each, trashed=trashed) for each in wanted]


def _check_reachable(
    row: DocumentRow | None, owner: str, doc_id: str, *, trashed: bool
) -> DocumentRow:
    if row is None or row.owner != owner:
        raise NotFoundError(f"No document has the id {doc_id!r}. List the library to see the ids.")
    if row.trashed_at and not trashed:
        raise NotFoundError(f"{row.library_path!r} is in the trash. Restore it first.")
    if trashed and not row.trashed_at:
        raise NotFoundError(f"{row.library_path!r} is not in the trash. Remove it first.")
    return row


def list_owned(tx: Transaction, owner: str, *, trashed: bool = False) -> list[DocumentRow]:
    is_wanted = documents.c.trashed_at.is_not(None) if trashed else IS_LISTED
    rows = list_where(tx, documents.c.owner == owner, is_wanted)
    return sorted(rows, key=lambda row: (row.library_path.casefold(), row.created_at))


def is_listed(tx: Transaction, owner: str, among: Collection[str] | None) -> ColumnElement[bool]:
    """The condition for the documents in a user's list, or for those of them with these ids."""
    return _is_owned(tx, owner, among) & IS_LISTED


def list_by_ids(
    tx: Transaction, doc_ids: Sequence[str], *conditions: ColumnElement[bool]
) -> list[DocumentRow]:
    """In the order of the ids, whoever owns them."""
    rows = {row.id: row for row in list_where(tx, _is_among(tx, doc_ids), *conditions)}
    return [rows[doc_id] for doc_id in doc_ids if doc_id in rows]


def list_failed_urls(tx: Transaction, owner: str) -> list[DocumentRow]:
    rows = list_where(
        tx, documents.c.owner == owner, documents.c.trashed_at.is_(None), IS_FAILED_URL
    )
    return sorted(rows, key=lambda row: row.created_at)


def list_untrashed(tx: Transaction) -> list[DocumentRow]:
    """List the documents of all users, without those in the trash."""
    return list_where(tx, documents.c.trashed_at.is_(None))


def list_lacking_vectors(tx: Transaction, model: str) -> list[str]:
    """List the untrashed documents that were read and are to be embedded, but not by this model."""
    column = documents.c
    is_wanted = column.options["embed"].as_boolean(), column.content_hash.is_not(None)
    query = select(column.id).where(column.trashed_at.is_(None), *is_wanted)
    return list(tx.scalars(query.where(column.embedded_model.is_distinct_from(model))))


def list_read_by_others(tx: Transaction, versions: Mapping[str, int]) -> list[DocumentRow]:
    """List the untrashed documents that were read, but not by these versions of their formats."""
    prefixes = {name: f"{version}:%" for name, version in versions.items()}
    wanted = case(prefixes, value=documents.c.doc_format, else_="")
    recipe = documents.c.recipe
    return list_where(tx, documents.c.trashed_at.is_(None), recipe != "", recipe.not_like(wanted))


def find_by_uris(
    tx: Transaction, owner: str, source_type: SourceType, uris: Sequence[str]
) -> dict[str, DocumentRow]:
    is_own = (documents.c.owner == owner, documents.c.source_type == source_type)
    found = (list_where(tx, *is_own, documents.c.source_uri.in_(batch)) for batch in batches(uris))
    return {row.source_uri: row for rows in found for row in rows}


class DocumentIdentity(NamedTuple):
    """The columns by which a file is recognised. They are quick to read for a whole library."""

    id: str
    source_type: SourceType
    source_uri: str
    source_stamp: str | None
    source_hash: str | None
    incoming_hash: str | None
    origin_id: str | None
    library_path: str
    size: int
    created_at: float
    trashed_at: float | None
    is_edited: bool  # It has edits, or highlights that the user made or changed.


def list_identities(
    tx: Transaction, owner: str, *conditions: ColumnElement[bool]
) -> list[DocumentIdentity]:
    """The documents in the trash are included."""
    is_users = annotations.c.origin.is_(None) | (
        annotations.c.updated_at > annotations.c.created_at
    )
    is_edited = or_(
        exists().where(edits.c.document_id == documents.c.id),
        exists().where(annotations.c.document_id == documents.c.id, is_users),
    )
    query = select(*documents.c[DocumentIdentity._fields[:-1]], is_edited).where(
        documents.c.owner == owner, *conditions
    )
    return list(map(DocumentIdentity._make, tx.execute(query)))


def list_stored_passwords(tx: Transaction) -> list[tuple[DocumentRow, str]]:
    """List the PDF passwords that format 0001 kept among the import options."""
    options = tx.execute(select(documents.c.id, documents.c.options)).all()
    found = {doc_id: each["password"] for doc_id, each in options if each.get("password")}
    return [(row, found[row.id]) for row in list_where(tx) if row.id in found] if found else []


def add(tx: Transaction, rows: Sequence[DocumentRow]) -> None:
    if rows:
        change = settings.increment_counter(tx, CHANGES)
        values = (msgspec.structs.asdict(row) | {"change": change} for row in rows)
        tx.execute(insert(documents), list(map(_with_sort_keys, values)))


def change(tx: Transaction, doc_id: str, **columns: Any) -> None:
    values = {
        "updated_at": time.time(),
        "change": settings.increment_counter(tx, CHANGES),
        **columns,
    }
    tx.execute(update(documents).where(documents.c.id == doc_id), _with_sort_keys(values))


def change_all(tx: Transaction, by_id: Mapping[str, dict[str, Any]]) -> None:
    """Like `change`, in one statement. Each document must be given the same columns."""
    if by_id:
        shared = {"updated_at": time.time(), "change": settings.increment_counter(tx, CHANGES)}
        rows = [_with_sort_keys(shared | each) | {"doc_id": key} for key, each in by_id.items()]
        tx.execute(update(documents).where(documents.c.id == bindparam("doc_id")), rows)


def erase(tx: Transaction, doc_id: str) -> None:
    """Its passages go with it, and are logged, so that the indexes drop them too."""
    own = select(passages.c.id).where(passages.c.document_id == doc_id)
    tx.execute(insert(removed_passages).from_select(["passage_id"], own))
    change = literal(settings.increment_counter(tx, CHANGES), BigInteger)
    logged = select(change, documents.c.id, documents.c.owner).where(documents.c.id == doc_id)
    tx.execute(insert(erased_documents).from_select(list(erased_documents.c), logged))
    sessions.keep_limited(tx, doc_id)
    tx.execute(delete(documents).where(documents.c.id == doc_id))


def list_used_hashes(tx: Transaction) -> set[str]:
    """List the hashes of the stored files that documents or their past editions use."""
    return {name for column in _STORED_FILES for name in tx.scalars(select(column)) if name}


def list_hashes_of(tx: Transaction, doc_ids: Sequence[str]) -> set[str]:
    """List the hashes of the stored files that these documents or their past editions use."""
    query = select(*_STORED_FILES).outerjoin_from(documents, edition_history)
    queries = (query.where(documents.c.id.in_(ids)) for ids in batches(doc_ids))
    return {name for query in queries for row in tx.execute(query) for name in row if name}


def is_hash_used(tx: Transaction, content_hash: str) -> bool:
    uses = (exists().where(column == content_hash) for column in _STORED_FILES)
    return bool(tx.scalar(select(or_(*uses))))


def load_stats(tx: Transaction, owner: str, *, among: Collection[str] | None = None) -> Stats:
    column = documents.c
    counted = _is_owned(tx, owner, among)
    is_untrashed, latest = column.trashed_at.is_(None), func.max(column.updated_at)
    sums = (func.sum(column[name]) for name in SUMMED_COLUMNS)
    totals = select(latest, func.count(), func.count().filter(column.syncing), *sums)
    # Without the grouping, SQLite takes another index, and reads every row.
    groups = tx.execute(totals.where(counted, IS_LISTED).group_by(column.origin_id)).all()
    total, importing, pages, sections, chunks, embedded, edited, conflicts, size = (
        sum(int(group[n]) for group in groups) for n in range(1, len(totals.selected_columns))
    )
    in_trash = select(latest, func.count()).where(counted, column.trashed_at.is_not(None))
    trash_updated, trashed = tx.execute(in_trash).one()
    with_errors = select(func.count().filter(column.error.is_not(None), IS_LISTED))
    failed = tx.scalar(with_errors.where(counted, HAS_PROBLEM)) or 0
    last_updated = max(filter(None, (trash_updated, *(group[0] for group in groups))), default=None)
    is_own = exists().where(column.id == table_results.c.document_id, counted, is_untrashed)
    table_pages = select(func.count()).select_from(table_results).where(IS_PENDING, is_own)
    return Stats(
        documents=total,
        failed=failed,
        importing=importing,
        trashed=trashed,
        pages=pages,
        sections=sections,
        passages=chunks,
        embedded=embedded,
        embedded_share=embedded / max(1, chunks),
        edited_share=edited / max(1, sections + chunks),
        conflicts=conflicts,
        size_bytes=size,
        last_updated=last_updated,
        table_pages_left=tx.scalar(table_pages) or 0,
    )


def path_key(library_path: str) -> str:
    return library_path.casefold()[:MAX_KEY_CHARS]


def _is_owned(tx: Transaction, owner: str, among: Collection[str] | None) -> ColumnElement[bool]:
    if among is None:
        return documents.c.owner == owner
    # The `+ ""` keeps the planner from walking through all of the user's rows.
    return (documents.c.owner + "" == owner) & _is_among(tx, among)


def _is_among(tx: Transaction, doc_ids: Collection[str]) -> ColumnElement[bool]:
    return documents.c.id.in_(select(json_rows(tx, [[each] for each in doc_ids])[0].as_string()))


def _with_sort_keys(columns: dict[str, Any]) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    if "library_path" in columns:
        keys["path_key"] = path_key(columns["library_path"])
    if "title" in columns:
        keys["title_key"] = sort_key(columns["title"])
    if "facts" in columns:
        name = next(iter(columns["facts"].get("authors", ())), None)
        keys["author_key"] = name and sort_key(f"{family_name(name)} {name}")
        keys["year"] = columns["facts"].get("year")
    return columns | keys
