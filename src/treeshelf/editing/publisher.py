"""The one place where a document's current tree is written."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import Any

from treeshelf.document.annotations import ImportedAnnotation
from treeshelf.document.changes import find_changed, list_placed
from treeshelf.document.nodes import ParsedEdition
from treeshelf.document.replay import Replay, replay
from treeshelf.document.rows import RowCounts, TreeRows, build_rows, rebuild_rows
from treeshelf.document.steps import Edit
from treeshelf.editing import annotations
from treeshelf.storage import documents, settings, tasks, trees, vectors
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow


@dataclass(frozen=True, slots=True)
class Revision:
    """A document's next tree, computed but not yet stored. With an `extent`, it is a part."""

    rows: TreeRows
    replayed: Replay
    in_file: Sequence[ImportedAnnotation] = ()
    extent: annotations.Extent | None = None


def prepare(
    edition: ParsedEdition, edits: Sequence[Edit], in_file: Sequence[ImportedAnnotation] = ()
) -> Revision:
    """Replay the edits over an edition. It needs no transaction.

    `in_file` has the highlights and comments that a newly read file holds.
    """
    replayed = replay(edition, edits)
    return Revision(build_rows(replayed.draft), replayed, in_file)


def prepare_part(tx: Transaction, doc_id: str, old: Replay, new: Replay) -> Revision | None:
    """Build only the rows that may differ from the stored ones, which are those of `old`.

    Both must be results of one `Replayer`. Returns None if it takes the whole tree.
    """
    if (changed := find_changed(old.draft, new.draft)) is None:
        return None
    if (extent := annotations.widen(tx, doc_id, changed, old, new)) is None:
        return None
    placed = list_placed(old.draft, new.draft)
    stored = partial(trees.load_positions, tx, doc_id), partial(trees.load_roles, tx, doc_id)
    if (rows := rebuild_rows(new.draft, extent.numbers, placed, *stored)) is None:
        return None
    numbers = {*extent.numbers, *(section.node for section in rows.sections)}
    return Revision(rows, new, extent=extent._replace(numbers=numbers))


def publish(
    tx: Transaction,
    document: DocumentRow,
    revision: Revision,
    *,
    urgent: bool,
    **columns: Any,
) -> int:
    """Store the tree and queue the vectors that it lacks. Returns the new revision number."""
    doc_id, extent, model = document.id, revision.extent, settings.load(tx).embedding_model
    rows = revision.rows
    annotations.carry(tx, doc_id, rows, revision.replayed, revision.in_file, extent)
    if extent:
        counts, embedded = _save_part(tx, document, rows, extent.numbers, model)
    else:
        vectors.carry(tx, doc_id, rows.passages, None)
        trees.save(tx, doc_id, rows)
        counts = rows.counts
        embedded = vectors.count_embedded_or_excluded(tx, doc_id, model) if document.revision else 0
    tree_columns = _describe_tree(document, rows.title, counts, embedded, model)
    tree_columns["conflict_count"] = len(revision.replayed.conflicts)
    documents.change(tx, document.id, **tree_columns, **columns)
    if document.options.embed and not tree_columns["embedded_model"]:
        first = vectors.find_first_unembedded(tx, doc_id, model, extent.numbers) if extent else 0
        first = document.next_node if first is None else first
        tasks.queue_vectors(tx, [doc_id], urgent=urgent, first_node=first)
    return document.revision + 1


def publish_first(
    tx: Transaction, new: Sequence[tuple[DocumentRow, TreeRows, dict[str, Any]]]
) -> None:
    """Like `publish`, for many documents that have no tree, vectors or annotations yet."""
    trees.add(tx, {document.id: rows for document, rows, _ in new})
    model = settings.load(tx).embedding_model
    changes = {
        document.id: _describe_tree(document, rows.title, rows.counts, 0, model) | columns
        for document, rows, columns in new
    }
    documents.change_all(tx, changes)
    wanted = (document.id for document, _, _ in new if document.options.embed)
    tasks.queue_vectors(tx, [doc_id for doc_id in wanted if not changes[doc_id]["embedded_model"]])


def republish(tx: Transaction, document: DocumentRow, revision: Revision) -> None:
    """Store the tree again, leaving the document's revision number and time of change alone."""
    publish(tx, document, revision, urgent=False, updated_at=document.updated_at)
    documents.change(tx, document.id, revision=document.revision, updated_at=document.updated_at)


def _save_part(
    tx: Transaction, document: DocumentRow, rows: TreeRows, numbers: Set[int], model: str
) -> tuple[RowCounts, int]:
    """Returns the whole tree's counts, and how many passages need no more vectors."""
    count_embedded = partial(vectors.count_embedded_or_excluded, tx, document.id, model)
    old, embedded = trees.count_rows(tx, document.id, numbers), count_embedded(numbers)
    vectors.carry(tx, document.id, rows.passages, numbers)
    trees.save(tx, document.id, rows, numbers)
    whole = document.section_count, document.chunk_count, document.edited_count
    counts = RowCounts._make(
        n - was + now for n, was, now in zip(whole, old, rows.counts, strict=True)
    )
    embedded = document.embedded_count - embedded + count_embedded(numbers)
    # The stored count may be another model's, so it cannot show that this one has finished.
    is_unsure = document.embedded_model or embedded >= counts.passages
    if is_unsure and document.embedded_model != model:
        embedded = count_embedded()
    return counts, embedded


def _describe_tree(
    document: DocumentRow, title: str, counts: RowCounts, embedded: int, model: str
) -> dict[str, Any]:
    """The columns of a document's row that follow from its next tree."""
    return {
        "title": title,
        "revision": document.revision + 1,
        "section_count": counts.sections,
        "chunk_count": counts.passages,
        "edited_count": counts.edited,
        "embedded_count": embedded,
        "embedded_model": model if embedded == counts.passages else None,
    }
