"""Storing the first editions of many documents, with one statement for each table.

There is nothing to compare with, carry over or delete, which is most of what a later edition costs.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from treeshelf.document.facts import check_facts, choose_current
from treeshelf.document.nodes import ParsedEdition
from treeshelf.document.packing import PackedEdition, pack_edition
from treeshelf.document.text import count_words
from treeshelf.editing import publisher
from treeshelf.editing.facts import with_given_title
from treeshelf.storage import connections, documents, edition_history, facts, revisions, trees
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow
from treeshelf.types import Page

_FETCHED_COLUMNS = ("source_hash", "source_stamp", "incoming_hash", "size")


@dataclass(frozen=True, slots=True)
class FirstEdition:
    document: DocumentRow
    revision: publisher.Revision
    packed: PackedEdition
    word_count: int
    pages: Sequence[Page]
    facts: dict[str, Any]
    sketch: bytes
    columns: dict[str, Any]


def list_blank(tx: Transaction, doc_ids: Sequence[str]) -> dict[str, DocumentRow]:
    """Return those of the documents about which nothing is stored yet but their own row."""
    return {row.id: row for row in documents.list_by_ids(tx, doc_ids, documents.IS_BLANK)}


def prepare(
    document: DocumentRow,
    edition: ParsedEdition,
    pages: Sequence[Page],
    file_facts: Mapping[str, object],
    sketch: bytes,
    **columns: Any,
) -> FirstEdition:
    """It needs no transaction. `document` may name incoming content that its row does not yet."""
    edition = with_given_title(edition, document)
    given = {name: value for name, value in check_facts(file_facts).values.items() if value}
    current = choose_current({"file": given})
    columns |= {name: getattr(document, name) for name in _FETCHED_COLUMNS} | {
        "content_hash": document.incoming_hash,
        "page_count": len(pages) or 1,
        "status": "ready",
        "syncing": False,
        "next_node": edition.next_node,
        "imported_at": time.time(),
        "facts": current.values,
        "fact_origins": current.origins,
    }
    return FirstEdition(
        document,
        publisher.prepare(edition, ()),
        pack_edition(edition),
        count_words(node.text for node in edition.nodes),
        pages,
        given,
        sketch,
        columns,
    )


def publish(tx: Transaction, new: Sequence[FirstEdition]) -> None:
    """The documents must be blank."""
    edition_history.add_first(tx, [(each.document, each.word_count) for each in new])
    revisions.add_editions(tx, {each.document.id: each.packed for each in new})
    trees.add_pages(tx, {each.document.id: each.pages for each in new})
    facts.add(tx, {each.document.id: {"file": each.facts} for each in new})
    connections.add_sketches(tx, {each.document.id: each.sketch for each in new})
    publisher.publish_first(tx, [(each.document, each.revision, each.columns) for each in new])
