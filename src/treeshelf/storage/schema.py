"""Every table of the database. A row without an `owner` belongs to that of its document or job."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    and_,
    literal_column,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

_ROW_ID = BigInteger().with_variant(Integer, "sqlite")  # SQLite increments only an INTEGER key.


def _required(name: str, *arguments: Any, **options: Any) -> Column[Any]:
    return Column(name, *arguments, nullable=False, **options)


def _document_key(**options: Any) -> Column[str]:
    return _required("document_id", Text, ForeignKey("documents.id", ondelete="CASCADE"), **options)


settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    _required("value", JSON),
)

# Counters that only rise, such as that of changes to documents.
counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    _required("value", BigInteger),
)

documents = Table(
    "documents",
    metadata,
    Column("id", Text, primary_key=True),
    _required("owner", Text),
    _required("source_type", Text),
    _required("source_uri", Text),
    Column("source_stamp", Text),  # Its size and times, or an ETag, tell that it is unchanged.
    Column("origin_id", Text),  # This is the source folder that it came from.
    _required("filename", Text),
    _required("library_path", Text),
    _required("options", JSON),
    Column("source_hash", Text),  # This is the content that the source last gave.
    # The content to read next. It is another if the user restored an earlier edition, or if a
    # suspicious download waits for review.
    Column("incoming_hash", Text, index=True),
    Column("incoming_suffix", Text),  # It is set if the content's format differs from the name's.
    Column("charset", Text),
    Column("content_hash", Text, index=True),  # This is the content of the edition on show.
    Column("recipe", Text),  # The parser version and options that it was read with.
    _required("size", BigInteger),
    _required("title", Text),
    _required("doc_format", Text),
    _required("page_count", Integer),
    _required("status", Text),
    _required("syncing", Boolean),
    Column("error", Text),
    Column("error_code", Text),
    _required("metadata", JSON),
    _required("revision", Integer),
    _required("next_node", Integer),
    _required("section_count", Integer),
    _required("chunk_count", Integer),
    _required("edited_count", Integer),
    _required("conflict_count", Integer),
    _required("embedded_count", Integer),
    Column("embedded_model", Text),
    Column("embed_error", Text),
    _required("created_at", Double),
    _required("updated_at", Double),
    Column("imported_at", Double),
    Column("trashed_at", Double),
    Column("trashed_by", Text),
    _required("change", BigInteger, index=True),  # A library-wide counter, so caches can catch up.
    # These copy the current rows of `facts`, so that a document is read without a join.
    _required("facts", JSON, server_default="{}"),
    _required("fact_origins", JSON, server_default="{}"),
    # These are for sorting, since the two databases fold case and accents differently.
    _required(
        "path_key", Text().with_variant(Text(collation="C"), "postgresql"), server_default=""
    ),
    _required("title_key", Text, server_default=""),
    Column("author_key", Text),
    Column("year", Integer),
    UniqueConstraint("owner", "source_type", "source_uri"),
)

# SQLite uses a partial index only if the query spells its condition alike, without parameters.
IS_FAILED_URL = and_(
    documents.c.error.is_not(None),
    documents.c.source_type == literal_column("'url'"),
    documents.c.incoming_hash.is_(None),
)
IS_LISTED = documents.c.trashed_at.is_(None) & ~IS_FAILED_URL
HAS_PROBLEM = documents.c.error.is_not(None) | (documents.c.conflict_count > literal_column("0"))


def _index_documents(name: str, where: ColumnElement[bool], *columns: Any) -> None:
    indexed = (documents.c[each] if isinstance(each, str) else each for each in ("owner", *columns))
    Index(f"ix_documents_{name}", *indexed, sqlite_where=where, postgresql_where=where)


_index_documents("by_path", IS_LISTED, "path_key", "created_at", "id")
_index_documents("by_age", IS_LISTED, documents.c.created_at.desc(), "path_key", "id")
# This holds all that is summed for the stats, so that no row need be read.
SUMMED_COLUMNS = (
    *(f"{name}_count" for name in ("page", "section", "chunk", "embedded", "edited", "conflict")),
    "size",
)
_index_documents("totals", IS_LISTED, "origin_id", "syncing", "updated_at", *SUMMED_COLUMNS)
_index_documents("with_problems", HAS_PROBLEM, "path_key")
_index_documents("in_trash", documents.c.trashed_at.is_not(None), "path_key", "updated_at")

# The log of erased documents, which caches read in order to catch up.
erased_documents = Table(
    "erased_documents",
    metadata,
    Column("change", BigInteger, primary_key=True, autoincrement=False),
    Column("document_id", Text, primary_key=True),
    _required("owner", Text),
)

# What each origin says about a document. A list, such as `authors`, has a row for each item.
facts = Table(
    "facts",
    metadata,
    _document_key(primary_key=True),
    Column("origin", Text, primary_key=True),
    Column("name", Text, primary_key=True, index=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("value", Text),  # It is NULL if the user emptied the field.
    _required("is_current", Boolean),  # It is a value that the document shows.
)

# A sample of the hashes of each document's text, by which near copies are found.
sketches = Table(
    "sketches",
    metadata,
    _document_key(primary_key=True),
    _required("data", LargeBinary),
)

# The current edition of each document, as it was parsed.
editions = Table(
    "editions",
    metadata,
    _document_key(primary_key=True),
    _required("data", LargeBinary),
)

# The nodes of a long edition, a few to a row, so that an edit reads only those that it needs.
edition_segments = Table(
    "edition_segments",
    metadata,
    _document_key(primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    _required("data", LargeBinary),
)

# Every edition of a document. If `base_id` is set, the file `stored_hash` is a delta against that
# newer edition's original, and `text` may be a delta against its text.
edition_history = Table(
    "edition_history",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    _document_key(index=True),
    _required("created_at", Double),
    _required("state", Text),
    _required("content_hash", Text),
    _required("stored_hash", Text, index=True),
    _required("size", BigInteger),
    _required("suffix", Text),
    Column("charset", Text),
    Column("word_count", Integer),
    Column("reason", Text),
    Column("base_id", BigInteger),
    Column("text", LargeBinary),  # It is NULL for the current one, whose text is in `editions`.
    sqlite_autoincrement=True,
)

# The files of source folders whose documents a person removed, so that no sync brings them back.
tombstones = Table(
    "tombstones",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("source_type", Text, primary_key=True),
    Column("source_uri", Text, primary_key=True),
    Column("source_stamp", Text),
    Column("source_hash", Text),
    _required("size", BigInteger),
)

edits = Table(
    "edits",
    metadata,
    _document_key(primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    _required("author", Text),
    _required("label", Text),
    _required("steps", Text),
    _required("created_at", Double),
    _required("undone", Boolean),
)

annotations = Table(
    "annotations",
    metadata,
    Column("id", Text, primary_key=True),
    _document_key(index=True),
    _required("anchor", JSON),
    Column("locations", JSON),  # These are the boxes of its words, once they have been found.
    Column("note", Text),
    _required("color", Text),
    Column("origin", Text),
    Column("imported", JSON),  # This is what its origin last gave.
    _required("removed", Boolean),  # It was imported, and must not be imported again.
    _required("created_at", Double),
    _required("updated_at", Double),
)

sections = Table(
    "sections",
    metadata,
    _document_key(primary_key=True),
    Column("node", Integer, primary_key=True, autoincrement=False),
    _required("position", Integer),
    _required("parent", Integer),
    _required("level", Integer),
    _required("title", Text),
    Column("source_title", Text),
    Column("page_num", Integer),
    _required("layout", LargeBinary),
    _required("summary", Text),
    _required("keywords", JSON),
    _required("edited", Boolean),
    _required("excluded", Boolean),
    _required("summary_by_user", Boolean, server_default="0"),
    Index(None, "document_id", "position"),
)

# The columns down to `excluded` never change, and ids are never reused, so an index can catch up
# from the highest ids that it has seen here and in `removed_passages`.
passages = Table(
    "passages",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    _document_key(),
    _required("node", Integer),
    _required("section", Integer),
    _required("path", JSON),
    _required("lead", Text),  # This overlap or table header is indexed, but not shown.
    _required("text", Text),
    _required("digest", Text),  # This hash of path, lead and text is the key of its vectors.
    _required("excluded", Boolean),
    _required("position", Integer),
    Column("page_num", Integer),
    Column("page_label", Text),
    _required("layout", LargeBinary),
    _required("token_count", Integer),
    _required("is_note", Boolean),  # The user added it.
    Column("source_text", Text),
    Column("role", Text, nullable=False, server_default="body"),
    Column("previous", Integer),  # This is the node of the passage right before it in its section.
    Column("last_page", Integer),  # It is NULL if it is not known.
    UniqueConstraint("document_id", "node"),
    Index(None, "document_id", "digest"),
    # With the last four, passages are chosen by role or page without reading their text.
    Index("ix_passages_order", "document_id", "position", "node", "role", "page_num", "last_page"),
    sqlite_autoincrement=True,
)

# The log of deleted passages, which the indexes read in order to catch up.
removed_passages = Table(
    "removed_passages",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    _required("passage_id", BigInteger),
    sqlite_autoincrement=True,
)

# Vectors are keyed by content, so that an undo or a restore from the trash needs no new ones.
vectors = Table(
    "vectors",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    _document_key(),
    _required("digest", Text),
    _required("model", Text),
    _required("data", LargeBinary),
    # It was made for the same text under other titles, and serves until it is replaced.
    _required("is_outdated", Boolean, server_default="0"),
    UniqueConstraint("document_id", "digest", "model"),
    sqlite_autoincrement=True,
)

pages = Table(
    "pages",
    metadata,
    _document_key(primary_key=True),
    Column("page_num", Integer, primary_key=True, autoincrement=False),
    Column("label", Text),
    Column("width", Double),
    Column("height", Double),
    Column("href", Text),
    Column("ocr_method", Text),
    Column("confidence", Double),
    Column("ocr_seconds", Double),
    _required("unread_lines", Integer),
    _required("furniture", JSON),  # These are its running headers and footers.
)

ocr_results = Table(
    "ocr_results",
    metadata,
    _document_key(primary_key=True),
    Column("page_num", Integer, primary_key=True, autoincrement=False),
    _required("recipe", Text),  # It names the content, the engine and the language.
    Column("data", LargeBinary),
    Column("error", Text),
)

applied_corrections = Table(
    "applied_corrections",
    metadata,
    _document_key(primary_key=True),
    Column("folder_uri", Text, primary_key=True),
    _required("lines", JSON),
)

table_results = Table(
    "table_results",
    metadata,
    _document_key(primary_key=True),
    Column("page_num", Integer, primary_key=True, autoincrement=False),
    _required("content_hash", Text),
    Column("data", LargeBinary),
    Column("error", Text),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    _required("owner", Text),
    _required("created_at", Double, index=True),
    _required("skipped", JSON),
    _required("notices", JSON),
)

job_files = Table(
    "job_files",
    metadata,
    Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    _document_key(primary_key=True, index=True),
    _required("position", Integer),
    _required("revision", Integer),  # This is the document's revision when the job began.
)

# Work that is left to do. A finished task is deleted.
tasks = Table(
    "tasks",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    _document_key(),
    _required("stage", Text),
    _required("page_num", Integer),
    _required("rank", Integer),  # Lower ranks run first.
    _required("fetch", Boolean),  # The source must be read again before the parse.
    _required("version", Integer),
    _required("attempts", Integer),
    Column("worker", Text, index=True),
    _required("lease_until", Double),
    # No passage with a lower node lacks a vector. It is 0 while that is not known.
    _required("first_node", Integer, server_default="0"),
    UniqueConstraint("document_id", "stage", "page_num"),
    Index(None, "rank", "id"),
    Index(None, "stage"),
    sqlite_autoincrement=True,
)

# How fast a user's tasks of one stage are being done. The row goes with the last of them.
throughput = Table(
    "throughput",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("stage", Text, primary_key=True),
    _required("done", BigInteger),
    _required("items", Double),
    _required("size", Double),
    _required("seconds", Double),
    _required("updated_at", Double),
)

conversations = Table(
    "conversations",
    metadata,
    Column("id", Text, primary_key=True),
    _required("owner", Text, index=True),
    _required("title", Text),
    _required("created_at", Double),
    _required("updated_at", Double),
)

turns = Table(
    "turns",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    _required(
        "conversation_id", Text, ForeignKey("conversations.id", ondelete="CASCADE"), index=True
    ),
    _required("question", Text),
    _required("result", JSON),
    _required("created_at", Double),
    sqlite_autoincrement=True,
)

# The documents that each answer drew on.
turn_sources = Table(
    "turn_sources",
    metadata,
    Column("turn_id", _ROW_ID, ForeignKey("turns.id", ondelete="CASCADE"), primary_key=True),
    _document_key(primary_key=True, index=True),
)

model_replies = Table(
    "model_replies",
    metadata,
    _document_key(primary_key=True),
    Column("digest", Text, primary_key=True),  # It hashes the model's name and its whole input.
    _required("reply", JSON),
)

active_documents = Table(
    "active_documents",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("session_id", Text, primary_key=True),
    _document_key(primary_key=True, index=True),
)

reading_places = Table(
    "reading_places",
    metadata,
    Column("owner", Text, primary_key=True),
    _document_key(primary_key=True, index=True),
    _required("page_num", Integer),
    _required("fraction", Double),
    Column("node", Integer),
    _required("text_offset", Integer),
    _required("progress", Double),
    _required("updated_at", Double),
)

# The folders that a user made by name, which stay while they are empty.
folders = Table(
    "folders",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("path", Text, primary_key=True),
)

saved_searches = Table(
    "saved_searches",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    _required("query", Text),
)

source_folders = Table(
    "source_folders",
    metadata,
    Column("id", Text, primary_key=True),
    _required("owner", Text),
    _required("type", Text),
    _required("uri", Text),
    _required("library_path", Text),
    _required("options", JSON),  # Options that are absent here follow the settings.
    _required("memory", JSON),  # The source keeps its state between two listings here.
    _required("skipped", JSON),  # These are the files that the last listing skipped.
    _required("followed", Boolean),  # It is False if it was only served by `mcp FOLDER`.
    Column("error", Text),
    Column("synced_at", Double),
    UniqueConstraint("owner", "type", "uri"),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    _required("owner", Text),
    _required("read_only", Boolean),
    _required("created_at", Double),
    Column("revoked_at", Double),
    _required("secret_hash", Text, unique=True),
)

transcripts = Table(
    "transcripts",
    metadata,
    _document_key(primary_key=True),
    Column("content_hash", Text, primary_key=True),
    _required("data", LargeBinary),
)

passage_usage = Table(
    "passage_usage",
    metadata,
    _document_key(primary_key=True),
    Column("node", Integer, primary_key=True, autoincrement=False),
    _required("retrieval_count", Integer),
    _required("score_sum", Double),
    _required("last_retrieved_at", Double),
)

# Each user's latest searches.
retrievals = Table(
    "retrievals",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    # This is the best hit's document. A query may quote any hit, so it is erased with any of them.
    _document_key(index=True),
    _required("owner", Text),
    _required("query", Text),
    _required("mode", Text),
    _required("via", Text),
    _required("retrieved_at", Double),
    _required("scores", JSON),
    Index(None, "owner", "id"),
    sqlite_autoincrement=True,
)
