"""Keep past editions, removed files, skipped files and table grids."""

from pathlib import PurePosixPath

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _extend_documents()
    _add_facts()
    _index_documents()
    _add_sketches()
    _add_edition_history()
    _add_tombstones()
    _add_reading_places()
    _add_folders_and_saved_searches()
    _extend_source_folders()
    _add_table_results()
    _add_applied_corrections()
    _add_annotations()
    _extend_queue()
    op.add_column("passages", sa.Column("role", sa.Text(), nullable=False, server_default="body"))
    _add_reading_order()
    _add_edition_segments()
    unread_lines = sa.Column("unread_lines", sa.Integer(), nullable=False, server_default="0")
    op.add_column("pages", unread_lines)
    op.add_column(
        "sections", sa.Column("summary_by_user", sa.Boolean(), nullable=False, server_default="0")
    )
    op.add_column("jobs", sa.Column("skipped", sa.JSON(), nullable=False, server_default="[]"))
    with op.batch_alter_table("jobs") as jobs:
        jobs.drop_column("unsupported")
        jobs.alter_column("skipped", server_default=None)
    with op.batch_alter_table("transcripts") as transcripts:
        transcripts.drop_constraint("pk_transcripts", type_="primary")
        transcripts.create_primary_key("pk_transcripts", ["document_id", "content_hash"])
    # The rest needs the stored files and today's replay. See `finish_upgrade`.
    op.execute("INSERT INTO settings (name, value) VALUES ('upgrade_unfinished', 'true')")


def _extend_documents() -> None:
    for name in ("source_hash", "incoming_suffix", "error_code"):
        op.add_column("documents", sa.Column(name, sa.Text()))
    op.execute("UPDATE documents SET source_hash = incoming_hash")
    op.execute(
        "UPDATE documents SET error_code = "
        "CASE WHEN error LIKE '%(--password).' THEN 'locked' ELSE 'error' END, "
        "error = replace(error, ' (--password).', '.') WHERE error IS NOT NULL"
    )


def _add_reading_order() -> None:
    for name in ("previous", "last_page"):
        op.add_column("passages", sa.Column(name, sa.Integer()))
    columns = ["document_id", "position", "node", "role", "page_num", "last_page"]
    op.create_index("ix_passages_order", "passages", columns)
    op.create_index("ix_sections_document_id_position", "sections", ["document_id", "position"])
    op.execute(
        "UPDATE passages SET previous = (SELECT earlier.node FROM passages AS earlier WHERE "
        "earlier.document_id = passages.document_id AND earlier.position = passages.position - 1)"
    )


def _add_edition_segments() -> None:
    op.create_table(
        "edition_segments",
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("document_id", "number", name="pk_edition_segments"),
        sa.ForeignKeyConstraint(
            ["document_id"],
            ["documents.id"],
            name="fk_edition_segments_document_id",
            ondelete="CASCADE",
        ),
    )


def _add_facts() -> None:
    for name in ("facts", "fact_origins"):
        op.add_column("documents", sa.Column(name, sa.JSON(), nullable=False, server_default="{}"))
    bytewise = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    for name, kind in (("path_key", bytewise), ("title_key", sa.Text())):
        op.add_column("documents", sa.Column(name, kind, nullable=False, server_default=""))
    op.add_column("documents", sa.Column("author_key", sa.Text()))
    op.add_column("documents", sa.Column("year", sa.Integer()))
    set_keys = sa.text("UPDATE documents SET path_key = :path, title_key = :title WHERE id = :id")
    names = op.get_bind().execute(sa.text("SELECT id, library_path, title FROM documents"))
    if keys := [{"id": i, "path": p.casefold()[:400], "title": t.casefold()} for i, p, t in names]:
        op.get_bind().execute(set_keys, keys)
    op.create_table(
        "facts",
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("value", sa.Text()),
        sa.Column("is_current", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("document_id", "origin", "name", "position", name="pk_facts"),
        sa.ForeignKeyConstraint(
            ["document_id"], ["documents.id"], name="fk_facts_document_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_facts_name", "facts", ["name"])


def _index_documents() -> None:
    listed = (
        "trashed_at IS NULL AND "
        "NOT (error IS NOT NULL AND source_type = 'url' AND incoming_hash IS NULL)"
    )
    counted = ("page", "section", "chunk", "embedded", "edited", "conflict")
    counts = [f"{name}_count" for name in counted]
    for name, condition, *columns in (
        ("by_path", listed, "path_key", "created_at", "id"),
        ("by_age", listed, sa.column("created_at").desc(), "path_key", "id"),
        ("totals", listed, "origin_id", "syncing", "updated_at", *counts, "size"),
        ("with_problems", "error IS NOT NULL OR conflict_count > 0", "path_key"),
        ("in_trash", "trashed_at IS NOT NULL", "path_key", "updated_at"),
    ):
        where = sa.text(condition)
        op.create_index(
            f"ix_documents_{name}",
            "documents",
            ["owner", *columns],
            sqlite_where=where,
            postgresql_where=where,
        )
    op.create_table(
        "erased_documents",
        sa.Column("change", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("change", "document_id", name="pk_erased_documents"),
    )


def _add_sketches() -> None:
    op.create_table(
        "sketches",
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("document_id", name="pk_sketches"),
        sa.ForeignKeyConstraint(
            ["document_id"], ["documents.id"], name="fk_sketches_document_id", ondelete="CASCADE"
        ),
    )


def _add_edition_history() -> None:
    history = op.create_table(
        "edition_history",
        sa.Column("id", _ROW_ID, nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("stored_hash", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("suffix", sa.Text(), nullable=False),
        sa.Column("charset", sa.Text()),
        sa.Column("word_count", sa.Integer()),
        sa.Column("reason", sa.Text()),
        sa.Column("base_id", sa.BigInteger()),
        sa.Column("text", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id", name="pk_edition_history"),
        sa.ForeignKeyConstraint(
            ["document_id"],
            ["documents.id"],
            name="fk_edition_history_document_id",
            ondelete="CASCADE",
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_edition_history_document_id", "edition_history", ["document_id"])
    op.create_index("ix_edition_history_stored_hash", "edition_history", ["stored_hash"])
    shown = sa.text(
        "SELECT id, coalesce(imported_at, created_at), content_hash, size, filename, charset "
        "FROM documents WHERE content_hash IS NOT NULL"
    )
    rows = [
        {
            "document_id": doc_id,
            "created_at": created_at,
            "state": "current",
            "content_hash": content_hash,
            "stored_hash": content_hash,
            "size": size,
            "suffix": PurePosixPath(filename).suffix,
            "charset": charset,
        }
        for doc_id, created_at, content_hash, size, filename, charset in op.get_bind().execute(
            shown
        )
    ]
    op.bulk_insert(history, rows)


def _add_tombstones() -> None:
    op.create_table(
        "tombstones",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("source_type", sa.Text(), nullable=False),
        sa.Column("source_uri", sa.Text(), nullable=False),
        sa.Column("source_stamp", sa.Text()),
        sa.Column("source_hash", sa.Text()),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "source_type", "source_uri", name="pk_tombstones"),
    )
    op.execute(
        "INSERT INTO tombstones "
        "SELECT owner, source_type, source_uri, source_stamp, source_hash, size FROM documents "
        "WHERE trashed_by = 'user' AND source_type IN ('local', 'google-drive')"
    )


def _add_folders_and_saved_searches() -> None:
    op.create_table(
        "folders",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "path", name="pk_folders"),
    )
    op.create_table(
        "saved_searches",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "name", name="pk_saved_searches"),
    )


def _add_reading_places() -> None:
    op.create_table(
        "reading_places",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("page_num", sa.Integer(), nullable=False),
        sa.Column("fraction", sa.Double(), nullable=False),
        sa.Column("node", sa.Integer()),
        sa.Column("text_offset", sa.Integer(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "document_id", name="pk_reading_places"),
        sa.ForeignKeyConstraint(
            ["document_id"],
            ["documents.id"],
            name="fk_reading_places_document_id",
            ondelete="CASCADE",
        ),
    )
    op.create_index("ix_reading_places_document_id", "reading_places", ["document_id"])


def _add_applied_corrections() -> None:
    op.create_table(
        "applied_corrections",
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("folder_uri", sa.Text(), nullable=False),
        sa.Column("lines", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("document_id", "folder_uri", name="pk_applied_corrections"),
        sa.ForeignKeyConstraint(
            ["document_id"],
            ["documents.id"],
            name="fk_applied_corrections_document_id",
            ondelete="CASCADE",
        ),
    )


def _add_table_results() -> None:
    op.create_table(
        "table_results",
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("page_num", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary()),
        sa.Column("error", sa.Text()),
        sa.PrimaryKeyConstraint("document_id", "page_num", name="pk_table_results"),
        sa.ForeignKeyConstraint(
            ["document_id"],
            ["documents.id"],
            name="fk_table_results_document_id",
            ondelete="CASCADE",
        ),
    )


def _add_annotations() -> None:
    op.create_table(
        "annotations",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("anchor", sa.JSON(), nullable=False),
        sa.Column("locations", sa.JSON()),
        sa.Column("note", sa.Text()),
        sa.Column("color", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text()),
        sa.Column("imported", sa.JSON()),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_annotations"),
        sa.ForeignKeyConstraint(
            ["document_id"], ["documents.id"], name="fk_annotations_document_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_annotations_document_id", "annotations", ["document_id"])


def _extend_queue() -> None:
    op.add_column(
        "tasks", sa.Column("first_node", sa.Integer(), nullable=False, server_default="0")
    )
    op.create_index("ix_tasks_stage", "tasks", ["stage"])
    op.execute(f"UPDATE tasks SET rank = {2**29 + 2} WHERE stage = 'vectors'")
    op.add_column(
        "vectors", sa.Column("is_outdated", sa.Boolean(), nullable=False, server_default="0")
    )
    op.create_table(
        "throughput",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("done", sa.BigInteger(), nullable=False),
        sa.Column("items", sa.Double(), nullable=False),
        sa.Column("size", sa.Double(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "stage", name="pk_throughput"),
    )


def _extend_source_folders() -> None:
    skipped = sa.Column("skipped", sa.JSON(), nullable=False, server_default="[]")
    op.add_column("source_folders", skipped)
    op.add_column(
        "source_folders",
        sa.Column("followed", sa.Boolean(), nullable=False, server_default=sa.true()),
    )
    with op.batch_alter_table("source_folders") as batch:
        batch.alter_column("skipped", server_default=None)
        batch.alter_column("followed", server_default=None)
    # Links are no longer followed, so only mount points are remembered.
    folders = sa.table("source_folders", sa.column("id"), sa.column("memory", sa.JSON()))
    for folder_id, memory in op.get_bind().execute(sa.select(folders)).all():
        if "mounts" in memory:
            mounts = memory["mounts"].items()
            memory["mounts"] = {uri: known_as for uri, (known_as, link) in mounts if not link}
            op.execute(folders.update().where(folders.c.id == folder_id).values(memory=memory))
