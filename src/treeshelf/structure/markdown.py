"""A document's current tree as Markdown that reads back as the same headings and text."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from treeshelf.core.blocks import CELL_SEPARATOR, TABLE_KINDS, BlockKind
from treeshelf.core.documents import Document, Passage, Section

_DEEPEST = 6
_INLINE_MARKUP = re.compile(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_LINE_MARKUP = re.compile(r"^([ \t]*\d*)((?<=\d)[.)](?=\s|$)|(?<!\d)[#>+=|-])", re.MULTILINE)
_LIST_MARKER = re.compile(r"\s*(?:[•*-]|(\d{1,9}[.)]))\s+")


def document_markdown(document: Document, nodes: Sequence[Section | Passage]) -> str:
    fields = {"title": document.title, "author": document.metadata.get("author")}
    quoted = (
        f"{k}: {json.dumps(text, ensure_ascii=False)}\n" for k, text in fields.items() if text
    )
    return "\n\n".join([f"---\n{''.join(quoted)}---", *_blocks(nodes, 0)]) + "\n"


def chapter_markdown(document: Document, nodes: Sequence[Section | Passage]) -> str:
    """A document as one part of a library's export: under its path, one level down."""
    return "\n\n".join([_heading(document.library_path, 1), *_blocks(nodes, 1)]) + "\n"


def _blocks(nodes: Sequence[Section | Passage], depth: int) -> Iterator[str]:
    # Grouped across passages, since a long table or list is cut into several.
    for kind, group in groupby(_parts(nodes, depth), key=lambda part: _family(part[0])):
        parts = list(group)
        if kind is BlockKind.TABLE_ROW:
            starts = [n for n in range(1, len(parts)) if _opens_table(parts[n - 1][0], parts[n][0])]
            for start, end in zip([0, *starts], [*starts, len(parts)], strict=True):
                yield _table([text for _, text in parts[start:end]])
        elif kind is BlockKind.LIST_ITEM:
            yield "\n".join(_list_item(text) for _, text in parts)
        else:
            yield from (_RENDERERS.get(kind, _paragraph)(text) for _, text in parts)


def _parts(nodes: Sequence[Section | Passage], depth: int) -> Iterator[tuple[BlockKind, str]]:
    """Headings and notes come ready as Markdown, under the kind HEADING."""
    for node in nodes:
        if isinstance(node, Section):
            yield BlockKind.HEADING, _heading(node.title, node.level + depth)
        elif node.is_note:
            yield BlockKind.HEADING, "> Note: " + _paragraph(node.text).replace("\n", "\n> ")
        else:
            ends = [*(part.start for part in node.parts[1:]), len(node.text)]
            for part, end in zip(node.parts, ends, strict=True):
                yield part.kind, node.text[part.start : end].rstrip()


def _family(kind: BlockKind) -> BlockKind:
    return BlockKind.TABLE_ROW if kind in TABLE_KINDS else kind


def _opens_table(before: BlockKind, kind: BlockKind) -> bool:
    return before is BlockKind.TABLE_ROW and kind is BlockKind.TABLE_HEADER


def _inline(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", text)


def _heading(title: str, level: int) -> str:
    return "#" * min(level, _DEEPEST) + " " + _inline(title).replace("#", r"\#")


def _paragraph(text: str) -> str:
    escaped = _LINE_MARKUP.sub(r"\1\\\2", _inline(text))
    paragraphs = re.split(r"\n\s*\n", escaped)
    return "\n\n".join("\\\n".join(map(str.strip, each.split("\n"))) for each in paragraphs)


def _code(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _list_item(text: str) -> str:
    marker = _LIST_MARKER.match(text)
    bullet = (marker and marker[1]) or "-"
    body = _paragraph(text[marker.end() :] if marker else text)
    return f"{bullet} " + body.replace("\n", "\n" + " " * (len(bullet) + 1))


def _table(rows: Sequence[str]) -> str:
    cells = [
        [_inline(" ".join(cell.split())).replace("|", r"\|") for cell in row.split(CELL_SEPARATOR)]
        for row in rows
    ]
    width = max(map(len, cells))
    cells.insert(1, ["---"] * width)
    return "\n".join("| " + " | ".join(row + [""] * (width - len(row))) + " |" for row in cells)


_RENDERERS = {BlockKind.HEADING: lambda text: text, BlockKind.CODE: _code}
