"""Edits, undo and redo. Each changes the edit log and the published tree in one transaction."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from treeshelf.config import Limits
from treeshelf.document.ids import ROOT, node_id
from treeshelf.document.nodes import ParsedEdition
from treeshelf.document.packing import pack_edition
from treeshelf.document.replay import Replay, Replayer, replay, rewrites_log
from treeshelf.document.rows import build_rows
from treeshelf.document.steps import Edit
from treeshelf.editing import conflicts, publisher
from treeshelf.editing.operations import EditBuilder, Outcome
from treeshelf.errors import InvalidRequestError, StaleRevisionError
from treeshelf.storage import documents, revisions
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.store import Store
from treeshelf.types import Change, Conflict, HistoryEntry

Operation = Callable[[EditBuilder], Outcome]
"""Adds the steps of an edit to the builder. `editing.operations` has the usual ones."""


@dataclass(frozen=True, slots=True)
class _EditableDocument:
    document: DocumentRow
    edition: ParsedEdition
    edits: list[Edit]
    is_outdated: bool  # The first release stored its edition and its rows.


@dataclass(frozen=True)
class Editor:
    store: Store
    limits: Limits

    def edit(
        self,
        owner: str,
        doc_id: str,
        operation: Operation,
        *,
        revision: int | None = None,
        author: str | None = None,
    ) -> Change:
        """Run `operation` as one undoable edit. An operation that adds no step stores nothing."""
        with self.store.write() as tx:
            loaded = _load(tx, owner, doc_id, revision)
            document, done = loaded.document, [edit for edit in loaded.edits if not edit.undone]
            replayer = Replayer(loaded.edition, done)
            before = replayer.result()
            scratch = Replay(before.draft.copy(), before.conflicts, before.live_times)
            builder = EditBuilder(doc_id, scratch, document.next_node, self.limits)
            node, label = operation(builder)
            if not builder.steps:
                return Change(doc_id, document.revision, node_id(doc_id, node), "Nothing changed")
            # Exclusions are ordered by these times, so they must rise whatever the clock does.
            now = max([time.time(), *(edit.created_at + 1e-6 for edit in loaded.edits)])
            steps, by_model = tuple(builder.steps), author not in (None, owner)
            edit = Edit(len(done) + 1, author or owner, label, steps, now, by_model=by_model)
            revisions.append_edit(tx, doc_id, edit)
            prepared = _prepare(tx, loaded, edit, before, replayer.result(edit))
            number = publisher.publish(
                tx, document, prepared, urgent=True, next_node=builder.next_node
            )
        return Change(doc_id, number, node_id(doc_id, node), label)

    def undo(self, owner: str, doc_id: str, revision: int | None = None) -> Change:
        return self._undo_or_redo(owner, doc_id, revision, undo=True)

    def redo(self, owner: str, doc_id: str, revision: int | None = None) -> Change:
        return self._undo_or_redo(owner, doc_id, revision, undo=False)

    def history(self, owner: str, doc_id: str) -> list[HistoryEntry]:
        with self.store.read() as tx:
            documents.get(tx, owner, doc_id)
            edits = revisions.load_edits(tx, doc_id)
        return [HistoryEntry(e.number, e.author, e.label, e.created_at, e.undone) for e in edits]

    def conflicts(self, owner: str, doc_id: str) -> list[Conflict]:
        with self.store.read() as tx:
            if not documents.get(tx, owner, doc_id).conflict_count:
                return []
            loaded = _load(tx, owner, doc_id, None)
            replayed = replay(loaded.edition, loaded.edits)
            return [conflicts.describe(doc_id, replayed.draft, c) for c in replayed.conflicts]

    def find_successor(self, tx: Transaction, document: DocumentRow, node: int) -> int | None:
        """The node that replaced one which is no longer in the tree, or None if it is gone."""
        if (draft := revisions.open_draft(tx, document.id)) is None:
            return None
        index = draft.find(node)
        return draft.number(index) if index is not None and draft.nodes[index].text else None

    def _undo_or_redo(self, owner: str, doc_id: str, revision: int | None, *, undo: bool) -> Change:
        verb = "undo" if undo else "redo"
        with self.store.write() as tx:
            loaded = _load(tx, owner, doc_id, revision)
            edits = loaded.edits
            index = sum(not edit.undone for edit in edits) - undo
            if not 0 <= index < len(edits):
                raise InvalidRequestError(f"There is nothing to {verb} in this document.")
            edit = replace(edits[index], undone=False)
            replayer = Replayer(loaded.edition, edits[:index])
            revisions.set_undone(tx, doc_id, edit.number, undo)
            undone, done = replayer.result(), replayer.result(edit)
            prepared = _prepare(tx, loaded, edit, *((done, undone) if undo else (undone, done)))
            number = publisher.publish(tx, loaded.document, prepared, urgent=True)
        node = getattr(edit.steps[-1], "node", ROOT)
        return Change(doc_id, number, node_id(doc_id, node), f"{verb.title()}: {edit.label}")


def _prepare(
    tx: Transaction, loaded: _EditableDocument, edit: Edit, old: Replay, new: Replay
) -> publisher.Revision:
    doc_id = loaded.document.id
    if loaded.is_outdated:
        revisions.save_edition(tx, doc_id, pack_edition(loaded.edition))
    elif not rewrites_log(edit) and (revision := publisher.prepare_part(tx, doc_id, old, new)):
        return revision
    return publisher.Revision(build_rows(new.draft), new)


def _load(tx: Transaction, owner: str, doc_id: str, revision: int | None) -> _EditableDocument:
    document = documents.get(tx, owner, doc_id)
    if revision is not None and revision != document.revision:
        raise StaleRevisionError(
            f"{document.title!r} has changed: it is at revision {document.revision}, and the "
            f"request was made on {revision}. Read it again, then repeat the edit."
        )
    edition, is_outdated = revisions.open_edition(tx, doc_id)
    if edition is None:
        reason = document.error or "Its import has not finished. Try again when it is ready."
        raise InvalidRequestError(f"{document.filename!r} has no text to edit. {reason}")
    return _EditableDocument(document, edition, revisions.load_edits(tx, doc_id), is_outdated)
