"""Changes to a document's facts. Each origin has its own values, and the highest one's are shown.

The title is also the root of the tree. A catalogue's or a lookup's takes the place of the
edition's, and the user's is an edit like any other, which can be undone.
"""

from collections.abc import Collection, Mapping
from typing import Any

from msgspec.structs import replace

from treeshelf.document.facts import REMOVED_TAGS, FactsByOrigin, check_facts, list_removed_tags
from treeshelf.document.nodes import ParsedEdition
from treeshelf.document.packing import pack_edition
from treeshelf.editing import publisher
from treeshelf.storage import documents, facts, revisions
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow
from treeshelf.types import FactOrigin


def replace_origin(
    tx: Transaction, doc_id: str, origin: FactOrigin, values: Mapping[str, object]
) -> list[str]:
    """Set all that a file, a lookup or a catalogue says. Returns why values were left out.

    The document need not have been read yet. If nothing is new, nothing is written.
    """
    checked, by_origin = check_facts(values), facts.load(tx, doc_id)
    given = {name: value for name, value in checked.values.items() if value}
    if given != by_origin.get(origin, {}):
        before = documents.find(tx, doc_id)
        _save(tx, doc_id, by_origin | {origin: given})
        after = documents.find(tx, doc_id)
        if before and after and before.given_title != after.given_title:
            _show_title(tx, after)
    return checked.problems


def set_by_user(
    tx: Transaction, doc_id: str, values: Mapping[str, Any], reset: Collection[str] = ()
) -> None:
    """Store checked values, also empty ones, and forget the user's values of those in `reset`."""
    by_origin = facts.load(tx, doc_id)
    own = by_origin.get("user", {}) | dict(values)
    if "tags" in values:
        own[REMOVED_TAGS] = list_removed_tags(by_origin, values["tags"])
    for name in [*reset, REMOVED_TAGS] if "tags" in reset else reset:
        own.pop(name, None)
    if own != by_origin.get("user", {}):
        _save(tx, doc_id, by_origin | {"user": own})


def with_given_title(edition: ParsedEdition, document: DocumentRow) -> ParsedEdition:
    return replace(edition, title=document.given_title or edition.title)


def _save(tx: Transaction, doc_id: str, by_origin: FactsByOrigin) -> None:
    current = facts.save(tx, doc_id, by_origin)
    documents.change(tx, doc_id, facts=current.values, fact_origins=current.origins)


def _show_title(tx: Transaction, document: DocumentRow) -> None:
    title = document.given_title or document.facts.get("title") or document.title
    edition = revisions.load_edition(tx, document.id)
    if edition is None:
        documents.change(tx, document.id, title=title)
    elif edition.title != title:
        edition = replace(edition, title=title)
        revisions.save_edition(tx, document.id, pack_edition(edition))
        if not document.trashed_at:  # Restoring it publishes the edition.
            revision = publisher.prepare(edition, revisions.load_edits(tx, document.id))
            publisher.publish(tx, document, revision, urgent=False)
