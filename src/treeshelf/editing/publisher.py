"""The one place where a document's current tree is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from treeshelf.document.annotations import ImportedAnnotation
from treeshelf.document.nodes import ParsedEdition
from treeshelf.document.replay import Replay, replay
from treeshelf.document.rows import TreeRows, build_rows
from treeshelf.document.steps import Edit
from treeshelf.editing import annotations
from treeshelf.storage import documents, settings, tasks, trees, vectors
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow


@dataclass(frozen=True, slots=True)
class Revision:
    """A document's next tree, computed but not yet stored."""

    rows: TreeRows
    conflict_count: int
    replayed: Replay
    in_file: Sequence[ImportedAnnotation]


def prepare(
    edition: ParsedEdition, edits: Sequence[Edit], in_file: Sequence[ImportedAnnotation] = ()
) -> Revision:
    """Replay the edits over an edition. It needs no transaction.

    `in_file` has the highlights and comments that a newly read file holds.
    """
    replayed = replay(edition, edits)
    return Revision(build_rows(replayed.draft), len(replayed.conflicts), replayed, in_file)


def publish(
    tx: Transaction,
    document: DocumentRow,
    revision: Revision,
    *,
    urgent: bool,
    **columns: Any,
) -> int:
    """Store the tree and queue the vectors that it lacks. Returns the new revision number."""
    rows = annotations.carry(tx, document.id, revision.rows, revision.replayed, revision.in_file)
    trees.save(tx, document.id, rows)
    model = settings.load(tx).embedding_model
    embedded = (
        vectors.count_embedded_or_excluded(tx, document.id, model) if document.revision else 0
    )
    tree_columns = _describe_tree(document, rows, revision, embedded, model)
    documents.change(tx, document.id, **tree_columns, **columns)
    if document.options.embed and not tree_columns["embedded_model"]:
        tasks.queue_vectors(tx, [document.id], urgent=urgent)
    return document.revision + 1


def publish_first(
    tx: Transaction, new: Sequence[tuple[DocumentRow, Revision, dict[str, Any]]]
) -> None:
    """Like `publish`, for many documents that have no tree, vectors or annotations yet."""
    trees.add(tx, {document.id: revision.rows for document, revision, _ in new})
    model = settings.load(tx).embedding_model
    changes = {
        document.id: _describe_tree(document, revision.rows, revision, 0, model) | columns
        for document, revision, columns in new
    }
    documents.change_all(tx, changes)
    wanted = (document.id for document, _, _ in new if document.options.embed)
    tasks.queue_vectors(tx, [doc_id for doc_id in wanted if not changes[doc_id]["embedded_model"]])


def republish(tx: Transaction, document: DocumentRow, revision: Revision) -> None:
    """Store the tree again, leaving the document's revision number and time of change alone."""
    publish(tx, document, revision, urgent=False, updated_at=document.updated_at)
    documents.change(tx, document.id, revision=document.revision, updated_at=document.updated_at)


def _describe_tree(
    document: DocumentRow, rows: TreeRows, revision: Revision, embedded: int, model: str
) -> dict[str, Any]:
    """The columns of a document's row that follow from its next tree."""
    edited = sum(section.edited for section in rows.sections) + sum(
        row.is_note or row.excluded or row.source_text is not None for row in rows.passages
    )
    return {
        "title": rows.title,
        "revision": document.revision + 1,
        "section_count": len(rows.sections),
        "chunk_count": len(rows.passages),
        "edited_count": edited,
        "conflict_count": revision.conflict_count,
        "embedded_count": embedded,
        "embedded_model": model if embedded == len(rows.passages) else None,
    }
