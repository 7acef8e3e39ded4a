"""Storing the first editions of many documents, with one statement for each table.

There is nothing to compare with, carry over or delete, which is most of what a later edition costs.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from treeshelf.document.facts import FactsByOrigin, choose_current
from treeshelf.document.packing import PackedEdition
from treeshelf.document.rows import TreeRows
from treeshelf.editing import publisher
from treeshelf.storage import connections, documents, edition_history, facts, revisions, trees
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow
from treeshelf.types import Page

_FETCHED_COLUMNS = ("source_hash", "source_stamp", "incoming_hash", "size")


@dataclass(frozen=True, slots=True)
class FirstEdition:
    document: DocumentRow  # It may name incoming content that the stored row does not yet.
    rows: TreeRows
    packed: PackedEdition
    word_count: int
    pages: Sequence[Page]
    facts: Mapping[str, Any]  # These have been checked.
    sketch: bytes
    columns: dict[str, Any]


def list_blank(tx: Transaction, doc_ids: Sequence[str]) -> dict[str, DocumentRow]:
    """Return those of the documents about which nothing is stored yet but their own row."""
    return {row.id: row for row in documents.list_by_ids(tx, doc_ids, documents.IS_BLANK)}


def publish(tx: Transaction, new: Sequence[FirstEdition]) -> None:
    """The documents must be blank."""
    edition_history.add_first(tx, [(each.document, each.word_count) for each in new])
    revisions.add_editions(tx, {each.document.id: each.packed for each in new})
    trees.add_pages(tx, {each.document.id: each.pages for each in new})
    facts.add(tx, {each.document.id: _by_origin(each) for each in new})
    connections.add_sketches(tx, {each.document.id: each.sketch for each in new})
    publisher.publish_first(tx, [(each.document, each.rows, _build_columns(each)) for each in new])


def _by_origin(edition: FirstEdition) -> FactsByOrigin:
    return {"file": {name: value for name, value in edition.facts.items() if value}}


def _build_columns(edition: FirstEdition) -> dict[str, Any]:
    document, current = edition.document, choose_current(_by_origin(edition))
    return {
        **{name: getattr(document, name) for name in _FETCHED_COLUMNS},
        "content_hash": document.incoming_hash,
        "page_count": len(edition.pages) or 1,
        "status": "ready",
        "syncing": False,
        "imported_at": time.time(),
        "facts": current.values,
        "fact_origins": current.origins,
        **edition.columns,
    }
