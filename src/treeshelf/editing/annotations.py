"""Bringing a document's annotations up to date with its next tree and with what was imported."""

import time
from collections.abc import Sequence, Set
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace
from rapidfuzz import fuzz

from treeshelf.document.anchors import Anchor, AnchorMover, create_imported_anchor
from treeshelf.document.annotations import ImportedAnnotation
from treeshelf.document.changes import surround
from treeshelf.document.ids import ROOT, new_id
from treeshelf.document.replay import Replay
from treeshelf.document.rows import TreeRows, to_text_nodes
from treeshelf.document.selections import TextNode, fold, pages_around
from treeshelf.storage import annotations, trees
from treeshelf.storage.annotations import AnnotationRow
from treeshelf.storage.database import Transaction

PDF_ORIGIN = "pdf"

_MIN_SIMILARITY = 70  # per cent. With less, a key has passed to another highlight.


class Extent(NamedTuple):
    """The nodes whose rows an edit may change, and the ids of the annotations that it may move."""

    numbers: Set[int]
    annotation_ids: Set[str]


def widen(
    tx: Transaction, doc_id: str, changed: Set[int], old: Replay, new: Replay
) -> Extent | None:
    """Add to the `changed` nodes those around each annotation that they bear on.

    Returns None if lost words may have come back, since that is judged by the whole text.
    """
    if not (rows := annotations.list_in_document(tx, doc_id)):
        return Extent(changed, set())
    was, now = old.draft.nodes.edited, new.draft.nodes
    nodes = (now[index] for index in now.indexes_of(changed))
    written = [n for n in nodes if was.get(n.number) != now.edited.get(n.number)]
    text = "".join(fold(node.text) for node in written)
    numbers, ids = set[int](), set[str]()
    for row in rows:
        anchor = row.anchor
        own = {anchor.node, *(piece.node for piece in anchor.pieces)}
        is_near = not own.isdisjoint(changed)
        if pending := anchor.pending:
            pages = pages_around(pending.page, pending.quote) if pending.page else None
            if is_near or any(not pages or (n.first_page or pages[0]) in pages for n in written):
                return None
        elif is_near or ROOT in own:
            numbers |= own
            ids.add(row.id)
        elif any(p.fingerprint is not None and fold(p.text) in text for p in anchor.pieces):
            return None
    around = (
        surround(draft, ((at, at + 1) for at, _ in map(draft.trace, numbers)))
        for draft in (old.draft, new.draft)
    )
    return Extent(set(changed).union(*around), ids)


def carry(
    tx: Transaction,
    doc_id: str,
    tree: TreeRows,
    replayed: Replay,
    in_file: Sequence[ImportedAnnotation],
    extent: Extent | None,
) -> None:
    """Move the annotations to a tree that is about to be stored.

    With an `extent`, the tree has only the rows of that.
    """
    if not ((before := annotations.list_in_document(tx, doc_id)) or in_file):
        return
    nodes, numbers = to_text_nodes(tree), list(extent.numbers) if extent else None
    load_old = partial(trees.read_bare_nodes, tx, doc_id, numbers)
    mover = AnchorMover(load_old, nodes, replayed.draft)
    rows = [
        row
        if extent and row.id not in extent.annotation_ids
        else _with_anchor(row, mover.move(row.anchor))
        for row in before
    ]
    rows = merge(doc_id, rows, nodes, PDF_ORIGIN, in_file)
    save_changed(tx, before, rows)


def save_changed(
    tx: Transaction, before: Sequence[AnnotationRow], rows: Sequence[AnnotationRow]
) -> None:
    known = {row.id: row for row in before}
    annotations.save(tx, [row for row in rows if row != known.get(row.id)])


def merge(
    doc_id: str,
    rows: Sequence[AnnotationRow],
    nodes: Sequence[TextNode],
    origin: str,
    incoming: Sequence[ImportedAnnotation],
) -> list[AnnotationRow]:
    """Add those that are new, and update the others except where the user has changed them.

    One is known by its key or, as keys change with a file's layout, by its place.
    """
    merged, unmatched = {row.id: row for row in rows}, {row.id: row for row in rows}
    by_key = {row.imported.key: row for row in rows if row.imported and row.origin == origin}
    by_key |= unmatched  # In an exported PDF, the key is the annotation's id.
    anchors = [(each, create_imported_anchor(nodes, each.selection)) for each in incoming]
    others = []
    for each, anchor in anchors:
        row = by_key.pop(each.key, None)
        if row and row.id in unmatched and _has_similar_words(row, each):
            merged[row.id] = _update(unmatched.pop(row.id), origin, each, anchor)
        else:
            others.append((each, anchor))
    for each, anchor in others:
        if row := _find_in_same_place(list(unmatched.values()), origin, each, anchor):
            merged[row.id] = _update(unmatched.pop(row.id), origin, each, row.anchor)
            continue
        now = time.time()
        row = AnnotationRow(
            id=new_id(),
            document_id=doc_id,
            anchor=anchor,
            note=each.note,
            color=each.color,
            origin=origin,
            imported=each,
            created_at=now,
            updated_at=now,
        )
        merged[row.id] = row
    return list(merged.values())


def _has_similar_words(row: AnnotationRow, imported: ImportedAnnotation) -> bool:
    known = fold(row.imported.selection.quote if row.imported else row.anchor.first_quote)
    words = fold(imported.selection.quote)
    return not (known and words) or fuzz.partial_ratio(known, words) >= _MIN_SIMILARITY


def _find_in_same_place(
    rows: Sequence[AnnotationRow], origin: str, imported: ImportedAnnotation, anchor: Anchor
) -> AnnotationRow | None:
    def is_same(other: Anchor) -> bool:
        if anchor.node != other.node and anchor.ranges:
            return False
        if not (anchor.ranges and other.ranges):
            is_lost = not (anchor.ranges or other.ranges) and anchor.page == other.page
            return is_lost and fold(anchor.quote) == fold(other.quote)
        (_, start, end), (_, low, high) = anchor.ranges[0], other.ranges[0]
        return start < high and low < end and fold(anchor.quote) == fold(other.quote)

    def has_note(row: AnnotationRow) -> bool:
        return imported.note in (row.note, row.imported and row.imported.note)

    found = [row for row in rows if is_same(row.anchor)]
    # A different note from elsewhere is one of its own, which must not be lost.
    fitting = (row for row in found if has_note(row) or row.origin == origin or not imported.note)
    return max(fitting, key=has_note, default=None)


def _update(
    row: AnnotationRow, origin: str, imported: ImportedAnnotation, anchor: Anchor
) -> AnnotationRow:
    if row.origin not in (None, origin):
        return row
    if earlier := row.imported:
        if row.note == earlier.note and not row.removed:
            row = replace(row, note=imported.note)
        if row.color == earlier.color:
            row = replace(row, color=imported.color)
        if anchor.ranges and imported.selection != earlier.selection:
            row = _with_anchor(row, anchor)
    return replace(row, origin=origin, imported=imported)


def _with_anchor(row: AnnotationRow, anchor: Anchor) -> AnnotationRow:
    old = row.anchor
    is_in_place = (old.ranges, old.quote, old.blocks) == (
        anchor.ranges,
        anchor.quote,
        anchor.blocks,
    )
    return replace(row, anchor=anchor, locations=row.locations if is_in_place else None)
