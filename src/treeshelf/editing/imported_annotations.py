"""Following the highlights and notes that a catalogue holds on a document."""

from collections.abc import Sequence

from treeshelf.document.annotations import ImportedAnnotation
from treeshelf.editing.annotations import merge, save_changed
from treeshelf.storage import annotations, trees
from treeshelf.storage.database import Transaction


def follow(
    tx: Transaction, doc_id: str, origin: str, incoming: Sequence[ImportedAnnotation]
) -> None:
    """Take in all that a catalogue, named `origin`, holds on a document.

    Repeating it adds nothing twice, and brings back none that the user removed. One that left the
    catalogue is dropped, unless the user changed it. If the document has no text yet, they are
    placed when it has.
    """
    before, held = annotations.list_in_document(tx, doc_id), set(incoming)
    if held == {row.imported for row in before if row.origin == origin}:
        return
    rows = merge(doc_id, before, trees.load_text_nodes(tx, doc_id), origin, incoming)
    gone = {
        row.id
        for row in rows
        if row.origin == origin and (read := row.imported) and read not in held
        if row.removed or (row.note, row.color) == (read.note, read.color)
    }
    save_changed(tx, before, [row for row in rows if row.id not in gone])
    annotations.erase(tx, list(gone))
