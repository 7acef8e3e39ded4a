"""The rows of documents' facts: one for each value that each origin gave."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import delete, select

from treeshelf.document.facts import LIST_NAMES, CurrentFacts, FactsByOrigin, choose_current
from treeshelf.storage.database import Transaction, insert_rows
from treeshelf.storage.schema import documents, facts
from treeshelf.types import FactOrigin


def load(tx: Transaction, doc_id: str) -> dict[FactOrigin, dict[str, Any]]:
    query = select(facts.c.origin, facts.c.name, facts.c.value).where(facts.c.document_id == doc_id)
    by_origin: dict[FactOrigin, dict[str, Any]] = {}
    for origin, name, value in tx.execute(query.order_by(facts.c.position)):
        values = by_origin.setdefault(origin, {})
        if name in LIST_NAMES:
            values.setdefault(name, []).extend([value] if value else [])
        else:
            values[name] = int(value) if name == "year" and value else value
    return by_origin


def list_current(tx: Transaction, owner: str, name: str) -> list[tuple[str, str]]:
    """Each of a user's documents that has the fact, with its value. The oldest comes first."""
    query = select(facts.c.document_id, facts.c.value).join(documents)
    query = query.where(documents.c.owner == owner, facts.c.name == name, facts.c.is_current)
    return list(map(tuple, tx.execute(query.order_by(documents.c.created_at, documents.c.id))))


def save(tx: Transaction, doc_id: str, by_origin: FactsByOrigin) -> CurrentFacts:
    """Replace all of a document's rows. Its own row must be given the result, as its copy."""
    tx.execute(delete(facts).where(facts.c.document_id == doc_id))
    add(tx, {doc_id: by_origin})
    return choose_current(by_origin)


def add(tx: Transaction, by_id: Mapping[str, FactsByOrigin]) -> None:
    insert_rows(tx, facts, [row for each in by_id.items() for row in _build_rows(*each)])


def _build_rows(doc_id: str, by_origin: FactsByOrigin) -> list[dict[str, Any]]:
    current = choose_current(by_origin)
    rows: list[dict[str, Any]] = []
    tags = set(current.values.get("tags", ()))
    for origin, values in by_origin.items():
        for name, position, value in _flatten(values):
            is_current = value in tags if name == "tags" else current.origins.get(name) == origin
            if name == "tags":
                tags.discard(value)  # A tag that two origins give is counted once.
            key = {"document_id": doc_id, "origin": origin, "name": name, "position": position}
            rows.append(key | {"value": value, "is_current": is_current and value is not None})
    return rows


def _flatten(values: Mapping[str, Any]) -> list[tuple[str, int, str | None]]:
    return [
        (name, position, None if item is None else str(item))
        for name, value in values.items()
        for position, item in enumerate((value or [None]) if name in LIST_NAMES else [value])
    ]
