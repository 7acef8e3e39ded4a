"""Documents as a TreeListy knowledge base."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from treeshelf.core.documents import Document, Passage, Section
from treeshelf.core.hits import Usage
from treeshelf.core.text import shorten

TreeNode = dict[str, Any]

_NAME_CHARS = 60
_SOURCE_TYPES = {"upload": "local", "voice": "paste"}  # TreeListy knows only four


@dataclass(frozen=True, slots=True)
class Extras:
    """What is known about passages besides their text, by chunk id."""

    usage: Mapping[str, Usage]
    vectors: Mapping[str, list[float]]
    model: str


def knowledge_base(tree_id: str, name: str, sources: list[TreeNode]) -> TreeNode:
    root = {"id": tree_id, "type": "root", "name": name, "description": ""}
    return root | {"pattern": {"key": "knowledge-base"}, "children": sources}


def source_node(document: Document, nodes: Sequence[Section | Passage], extras: Extras) -> TreeNode:
    origin = {
        "type": _SOURCE_TYPES.get(document.source.type, document.source.type),
        "uri": document.source.uri,
        "importedAt": _time(document.source.imported_at or document.created_at),
    }
    source = _node(document.id, 1, document.title, "")
    source["_rag"] = {"source": origin}
    trail: list[list[TreeNode]] = [source.setdefault("items", [])]
    for node in nodes:
        if isinstance(node, Section):
            del trail[node.level :]
            section = _node(node.id, node.level + 1, node.title, "")
            trail[-1].append(section)
            trail.append(section.setdefault("subItems", []))
        else:
            passage = _node(
                node.chunk_id, len(trail) + 1, shorten(node.text, _NAME_CHARS), node.text
            )
            trail[-1].append(passage | {"_rag": _passage_details(node, origin, extras)})
    return source


def _node(node_id: str, depth: int, name: str, text: str) -> TreeNode:
    kind = {1: "phase", 2: "item"}.get(depth, "subtask")
    description = html.escape(text).replace("\n", "<br>")  # TreeListy shows it as HTML
    return {"id": node_id, "type": kind, "name": name, "description": description}


def _passage_details(passage: Passage, origin: TreeNode, extras: Extras) -> TreeNode:
    details: TreeNode = {
        "chunk": {"tokenCount": passage.token_count, "charCount": len(passage.text), "isLeaf": True}
    }
    if pages := [at.page for at in passage.locations if at.page]:
        details["source"] = origin | {"pageRange": [min(pages), max(pages)]}
    if usage := extras.usage.get(passage.chunk_id):
        details["stats"] = {
            "retrievalCount": usage.retrieval_count,
            "lastRetrievedAt": _time(usage.last_retrieved_at),
            "avgRelevanceScore": usage.mean_score,
        }
    if vector := extras.vectors.get(passage.chunk_id):
        made = origin["importedAt"]
        details["embedding"] = {"model": extras.model, "vector": vector, "generatedAt": made}
    return details


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
