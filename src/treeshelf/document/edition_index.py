"""Working out an edition's index, which spares an edit from reading the nodes that it leaves."""

from collections.abc import Sequence, Set

from msgspec.structs import replace

from treeshelf.document.boilerplate import find_boilerplate, is_legal_heading
from treeshelf.document.nodes import EditionIndex, Node, ParsedEdition
from treeshelf.document.tables import count_rows, list_captioned


def with_index(edition: ParsedEdition) -> ParsedEdition:
    nodes, heading = edition.nodes, ""
    headings: list[str] = []
    table_rows: dict[int, dict[int, int]] = {}
    captions: dict[int, list[int]] = {}
    for node in nodes:
        if node.level:
            heading = node.text
            continue
        headings.append(heading)
        for table, rows in count_rows(node).items():
            table_rows.setdefault(table, {})[node.number] = rows
        for table in list_captioned(node):
            captions.setdefault(table, []).append(node.number)
    passages = [node for node in nodes if not node.level]
    boilerplate = find_boilerplate(headings, [node.text for node in passages])
    index = EditionIndex(
        numbers=[node.number for node in nodes],
        levels=bytes(node.level for node in nodes),
        pages=[node.first_page or 0 for node in nodes],
        titles={node.number: node.text for node in nodes if node.level},
        invisible=[node.number for node in passages if node.invisible],
        boilerplate={passages[n].number for n in boilerplate.found},
        legal_headings=_find_legal_headings(
            nodes, {passages[n].number for n in boilerplate.by_heading}
        ),
        is_gutenberg=boilerplate.is_gutenberg,
        table_rows=table_rows,
        captions=captions,
    )
    return replace(edition, index=index)


def _find_legal_headings(nodes: Sequence[Node], passages: Set[int]) -> dict[int, int]:
    """For each of these passages, the last heading before it that is evidence of boilerplate."""
    found, heading = {}, None
    for node in nodes if passages else ():
        if node.level and is_legal_heading(node.text):
            heading = node.number
        elif heading and node.number in passages:
            found[node.number] = heading
    return found
