"""Editing a document's tree and text.

Each call is one step of its history. With `revision`, a call is refused with `StaleRevisionError`
unless the document is still at that revision.
"""

from collections.abc import Callable, Sequence

from treeshelf.core.errors import InvalidRequestError
from treeshelf.core.history import Change, Conflict, HistoryEntry
from treeshelf.core.ids import split_node_id
from treeshelf.editing import conflicts, page_text, plans
from treeshelf.editing.bench import Bench
from treeshelf.editing.conflicts import Side
from treeshelf.library.base import Base
from treeshelf.library.reading import check_page


class Editing(Base):
    def edit(
        self,
        node_id: str,
        *,
        title: str | None = None,
        text: str | None = None,
        summary: str | None = None,
        keywords: Sequence[str] | None = None,
        excluded: bool | None = None,
        revision: int | None = None,
    ) -> Change:
        """Change a passage, a section or, by its id, a document's title.

        Empty `text` deletes a passage or note. Empty `summary` or `keywords` bring back the
        extracted ones. What is `excluded` stays in the tree and is left out of search.
        """
        return self._edit(
            node_id,
            revision,
            lambda bench, node: plans.set_fields(
                bench,
                node,
                title=title,
                text=text,
                summary=summary,
                keywords=keywords,
                excluded=excluded,
            ),
        )

    def edit_page(
        self, doc_id: str, page: int, text: str, *, revision: int | None = None
    ) -> Change:
        """Replace `text(doc_id, page)`, as after poor OCR. Blank lines separate paragraphs."""
        with self._wiring.store.read() as tx:
            check_page(self._own(tx, doc_id), page)
        return self._edit(doc_id, revision, lambda b, _: page_text.correct_page(b, page, text))

    def promote(self, section_id: str, *, revision: int | None = None) -> Change:
        """Raise a section by one level, where it stands. Its later siblings become its children."""
        return self._edit(section_id, revision, plans.promote)

    def demote(self, section_id: str, *, revision: int | None = None) -> Change:
        """Make a section the last child of the sibling before it."""
        return self._edit(section_id, revision, plans.demote)

    def move(
        self,
        node_id: str,
        *,
        parent_id: str | None = None,
        before_id: str | None = None,
        revision: int | None = None,
    ) -> Change:
        """Move a section or passage before another, or to the end of a section or the document."""
        parent, before = _neighbour(node_id, parent_id), _neighbour(node_id, before_id)
        return self._edit(node_id, revision, lambda b, node: plans.move(b, node, parent, before))

    def split_section(
        self,
        chunk_id: str,
        title: str | None = None,
        *,
        nested: bool = False,
        revision: int | None = None,
    ) -> Change:
        """Start a section, or a `nested` one, at a passage. With no title, its first line is it."""
        return self._edit(
            chunk_id, revision, lambda b, node: plans.start_section(b, node, title, nested=nested)
        )

    def merge_section(self, section_id: str, *, revision: int | None = None) -> Change:
        """Merge a section into the one before it. Its heading stays, as a line of text."""
        return self._edit(section_id, revision, plans.merge_section)

    def split_passage(self, chunk_id: str, at: int | str, *, revision: int | None = None) -> Change:
        """Split at an offset, or before the given words. The first half keeps the id."""
        return self._edit(chunk_id, revision, lambda b, node: plans.split_passage(b, node, at))

    def join_passages(self, chunk_id: str, *, revision: int | None = None) -> Change:
        """Join a passage with the next one in its section."""
        return self._edit(chunk_id, revision, plans.join_passages)

    def add_note(self, node_id: str, text: str, *, revision: int | None = None) -> Change:
        """Add a note after a passage, or at the start of a section or document."""
        return self._edit(node_id, revision, lambda b, node: plans.add_note(b, node, text))

    def history(self, doc_id: str) -> list[HistoryEntry]:
        """The document's edits, oldest first."""
        return self._wiring.editor.history(self.user_id, doc_id)

    def undo(self, doc_id: str, *, revision: int | None = None) -> Change:
        """Take back the document's last edit."""
        return self._embedded(self._wiring.editor.undo(self.user_id, doc_id, revision))

    def redo(self, doc_id: str, *, revision: int | None = None) -> Change:
        """Make the last undone edit again."""
        return self._embedded(self._wiring.editor.redo(self.user_id, doc_id, revision))

    def conflicts(self, doc_id: str) -> list[Conflict]:
        """The edits that no longer fit the source. Until settled, the source's text is shown."""
        return self._wiring.editor.conflicts(self.user_id, doc_id)

    def settle(self, conflict_id: str, keep: Side, *, revision: int | None = None) -> Change:
        """Keep `"mine"` or take `"theirs"`. Text whose place is gone is kept as a note."""
        doc_id = conflict_id.partition("-")[0]
        return self._edit(doc_id, revision, lambda b, _: conflicts.settle(b, conflict_id, keep))

    def _edit(
        self, node_id: str, revision: int | None, plan: Callable[[Bench, int], plans.Outcome]
    ) -> Change:
        doc_id, node = split_node_id(node_id)
        editor = self._wiring.editor
        change = editor.edit(self.user_id, doc_id, lambda b: plan(b, node), revision=revision)
        return self._embedded(change)

    def _embedded(self, change: Change) -> Change:
        self._wiring.importer.embed_changes(change.doc_id)
        return change


def _neighbour(node_id: str, other_id: str | None) -> int | None:
    if other_id is None:
        return None
    doc_id, node = split_node_id(other_id)
    if doc_id != split_node_id(node_id)[0]:
        raise InvalidRequestError("Sections and passages move only within their own document.")
    return node
