"""Merging a duplicate into the document that is kept."""

from msgspec.structs import replace

from treeshelf.document.anchors import create_imported_anchor
from treeshelf.document.ids import new_id
from treeshelf.document.selections import Selection, fold
from treeshelf.editing import facts
from treeshelf.storage import annotations, documents, trees
from treeshelf.storage.annotations import AnnotationRow
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow


def take_over(tx: Transaction, owner: str, doc_id: str, duplicate: DocumentRow) -> None:
    """Give a document the annotations and tags of its duplicate, and the facts that it lacks."""
    kept = documents.get(tx, owner, doc_id)
    lacking = duplicate.fact_origins.keys() - {*kept.fact_origins, "title", "citation_key"}
    values = {name: value for name, value in duplicate.facts.items() if name in lacking}
    tags = kept.facts.get("tags", [])
    if added := [tag for tag in duplicate.facts.get("tags", []) if tag not in tags]:
        values["tags"] = [*tags, *added]
    facts.set_by_user(tx, doc_id, values)
    _move_annotations(tx, kept, duplicate)


def _move_annotations(tx: Transaction, kept: DocumentRow, duplicate: DocumentRow) -> None:
    """They keep their ids. The duplicate gets copies, so that it can be restored whole."""
    rows = [row for row in annotations.list_in_document(tx, duplicate.id) if not row.removed]
    nodes = trees.load_text_nodes(tx, kept.id) if rows else []
    known = {_identity(r) for r in annotations.list_in_document(tx, kept.id) if not r.removed}
    has_same_pages = kept.content_hash == duplicate.content_hash
    changed: list[AnnotationRow] = []
    for row in rows:
        old = row.anchor
        page = old.page if has_same_pages else None
        anchor = create_imported_anchor(nodes, Selection(old.quote, old.before, old.after, page))
        moved = replace(
            row, document_id=kept.id, anchor=anchor, locations=None, origin=None, imported=None
        )
        if _identity(moved) not in known:
            changed += moved, replace(row, id=new_id())
    annotations.save(tx, changed)


def _identity(row: AnnotationRow) -> object:
    return row.anchor.ranges, fold(row.anchor.quote), row.note
