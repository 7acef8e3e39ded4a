"""Rendering passages, and documents that import again as the same text, as Markdown."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from treeshelf.document.blocks import TABLE_KINDS
from treeshelf.document.exports import (
    HIDDEN_ROW,
    MARKDOWN_COMMENT_START,
    ExportedDocument,
    ExportFields,
)
from treeshelf.document.figures import figure_id, pictured_marks
from treeshelf.document.inline import clip_marks
from treeshelf.document.nodes import Node
from treeshelf.document.paths import split_suffix
from treeshelf.document.tables import ROW_LINE, TableHeader, slot_spans
from treeshelf.types import BlockKind, Mark, Part, Passage

_MAX_HEADING_LEVEL = 6
_TABLE_BOUNDARY = (BlockKind.TABLE_ROW, BlockKind.TABLE_HEADER)  # The header starts a new table.
_INLINE_MARKUP = re.compile(r"[\\`*\[\]<~]|_(?<![^\W_]_)|_(?![^\W_])|&(?=#?\w+;)|\$(?!\d)")
_LINE_MARKUP = re.compile(r"^([ \t]*\d*)((?<=\d)[.)](?=\s|$)|(?<!\d)[#>+=|-])", re.MULTILINE)
_LIST_MARKER = re.compile(r"\s*(?:[•*-]|(\d{1,9}[.)]))\s+")
_NOTE_NUMBER = re.compile(r"\[[^\]\s]+\] *")
_DELIMITERS = {"emphasis": ("*", "em"), "strong": ("**", "strong"), "struck": ("~~", "del")}
_SAFE_IN_URL = "%/:?#@!$&'*+,;=~"


class _Block(NamedTuple):
    part: Part
    text: str
    marks: Sequence[Mark] = ()
    offset: int = 0  # in the text of its passage


def render_document(exported: ExportedDocument) -> str:
    document = exported.document
    header = _front_matter(
        title=document.title,
        author="; ".join(document.authors),
        year=str(document.year or ""),
        doi=document.doi,
        isbn=document.isbn,
        path=document.library_path,
    )
    return "\n\n".join([header, *_blocks(exported.nodes, 0)]) + "\n"


def render_library(title: str, library: Iterable[ExportedDocument]) -> str:
    """Render all documents as one text, each one level down under a heading with its path."""
    blocks = [_front_matter(title=title)]
    for exported in library:
        document = exported.document
        blocks.append(_heading(document.library_path, 1))
        if document.title != split_suffix(document.filename)[0]:
            blocks.append(escape_markdown(f"Title: {document.title}"))
        blocks += _blocks(exported.nodes, 1)
    return "\n\n".join(blocks) + "\n"


def _front_matter(**fields: str | None) -> str:
    lines = (f"{k}: {json.dumps(text, ensure_ascii=False)}\n" for k, text in fields.items() if text)
    return f"---\n{''.join(lines)}generator: Treeshelf\n---"


def render_passage(
    text: str,
    parts: Sequence[Part],
    marks: Sequence[Mark],
    header: TableHeader | None,
    chunk_id: str,
) -> str:
    """Render one passage. A figure's address is its id."""
    pictured = {id(mark): figure_id(chunk_id, n) for n, mark in enumerate(pictured_marks(marks))}
    marks = [replace(m, target=pictured.get(id(m))) if m.kind == "figure" else m for m in marks]
    blocks = list(_split_parts(Node(0, text, parts=tuple(parts), marks=tuple(marks))))
    if header:
        table = parts[0].table
        rows = [_Block(Part(BlockKind.TABLE_HEADER, 0, table=table), row) for row in header.rows]
        caption = [_Block(Part(BlockKind.CAPTION, 0), header.caption)] if header.caption else []
        blocks = caption + rows + blocks
    return "\n\n".join(_render_blocks(blocks))


def render_excerpt(passage: Passage, start: int, end: int) -> str:
    """Render a range of a passage for quoting. Rows keep their header.

    Links, pictures and note references are left out, since they lead nowhere outside the document.
    """
    marks = tuple(mark for mark in passage.marks if mark.kind not in ("link", "figure"))
    header_part = Part(BlockKind.TABLE_HEADER, 0, table=passage.parts[0].table)
    header = [_Block(header_part, row) for row in passage.header_rows]
    blocks: list[_Block] = []
    for block in _split_parts(Node(0, passage.text, parts=tuple(passage.parts), marks=marks)):
        part, text, _, offset = block
        first, last = max(0, start - offset), min(len(text), end - offset)
        if part.kind is BlockKind.TABLE_HEADER and first >= len(text):
            header.append(block)
        elif first < last and part.kind in TABLE_KINDS:
            blocks += [*(row for row in header if row.part.table == part.table), block]
            header = []
        elif first < last:
            own_marks = clip_marks(block.marks, first, last)
            kind = BlockKind.PARAGRAPH if part.kind is BlockKind.FOOTNOTE else part.kind
            blocks.append(_Block(replace(part, kind=kind), text[first:last].rstrip(), own_marks))
    rendered = "\n\n".join(_render_blocks(blocks))
    for mark in marks:
        if mark.kind == "note_reference" and mark.target:
            rendered = rendered.replace(_note_label(mark.target), "")
    return rendered


def prompt_text(passage: Passage) -> str:
    """A passage for a language model. Rows need their header, and prose is shorter as it is."""
    has_rows = any(part.kind in TABLE_KINDS for part in passage.parts)
    return passage.markdown if has_rows else passage.text


def _blocks(nodes: Sequence[Node], depth: int) -> Iterator[str]:
    return _render_blocks(_exported_blocks(nodes, depth), is_export=True)


def _exported_blocks(nodes: Sequence[Node], depth: int) -> Iterator[_Block | str]:
    """Yield blocks to be rendered, and strings of finished Markdown."""
    end = _comment(ExportFields("end"))
    for node in nodes:
        if node.level:
            level = node.level + depth
            fields = ExportFields(
                "section",
                level=level if level > _MAX_HEADING_LEVEL else 0,
                summary=node.own_summary or "",
                keywords=node.own_keywords or (),
                questions=node.questions,
                excluded=node.excluded,
            )
            if fields != ExportFields("section"):
                yield _comment(fields)
            yield _heading(node.text, level)
        elif node.added:
            yield _comment(ExportFields("note", excluded=node.excluded))
            yield "> Note: " + render_paragraph(escape_markdown(node.text)).replace("\n", "\n> ")
            yield end
        else:
            if node.excluded:
                yield _comment(ExportFields("passage", excluded=True))
            # An export holds no pictures.
            marks = tuple(mark for mark in node.marks if mark.kind != "figure")
            yield from _split_parts(msgspec.structs.replace(node, marks=marks))
            if node.excluded:
                yield end


def _split_parts(node: Node) -> Iterator[_Block]:
    for part, end in node.part_spans():
        is_table = part.kind in TABLE_KINDS
        lines = ROW_LINE.finditer(node.text, part.start, end) if is_table else ()
        for start, stop in [line.span() for line in lines] or [(part.start, end)]:
            yield _Block(part, node.text[start:stop], clip_marks(node.marks, start, stop), start)


def _render_blocks(blocks: Iterable[_Block | str], is_export: bool = False) -> Iterator[str]:
    # Blocks are grouped across passages, since a long table or list fills several.
    for group, members in groupby(blocks, _group):
        if group is None:
            yield from (each if isinstance(each, str) else _render_block(each) for each in members)
            continue
        rows = [each for each in members if isinstance(each, _Block)]
        if group == "list":
            yield _list(rows)
            continue
        kinds = enumerate(pairwise(row.part.kind for row in rows), start=1)
        starts = [n for n, pair in kinds if pair == _TABLE_BOUNDARY]
        for start, end in pairwise([0, *starts, len(rows)]):
            yield from _table_comments(rows[start:end]) if is_export else ()
            yield _table(rows[start:end])


def _table_comments(rows: Sequence[_Block]) -> Iterator[str]:
    """Yield a comment with a table's layout, if Markdown cannot show it."""
    fields = ExportFields(
        "table",
        header_rows=sum(row.part.kind is BlockKind.TABLE_HEADER for row in rows),
        hidden_rows=tuple(n for n, row in enumerate(rows) if row.part.hidden),
        cells={n: row.part.cells for n, row in enumerate(rows) if row.part.cells},
    )
    if fields.header_rows > 1 or fields.hidden_rows or fields.cells:
        yield _comment(fields)


def _group(block: _Block | str) -> int | str | None:
    if isinstance(block, str):
        return None
    if block.part.kind in TABLE_KINDS:
        return block.part.table
    return "list" if block.part.kind is BlockKind.LIST_ITEM else None


def _render_block(block: _Block) -> str:
    part, text, marks, _ = block
    figures = [f"![]({m.target})" for m in marks if m.kind == "figure" and m.target]
    if part.kind is BlockKind.CODE:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        language = re.sub(r"[^\w+#.-]", "", part.label or "")
        return "\n\n".join([*figures, f"{fence}{language}\n{text}\n{fence}"])
    formulas = [m for m in marks if m.kind == "formula" and m.target]
    if (
        part.kind is BlockKind.FORMULA
        and formulas
        and formulas[0].end - formulas[0].start == len(text)
    ):
        return f"$$\n{formulas[0].target}\n$$"
    if part.kind is BlockKind.FOOTNOTE and part.label and (number := _NOTE_NUMBER.match(text)):
        body = render_paragraph(_inline(text, marks, number.end(), len(text)))
        return f"{_note_label(part.label)}: " + body.replace("\n", "\n    ")
    body = render_paragraph(_inline(text, marks, 0, len(text)))
    return "> " + body.replace("\n", "\n> ") if part.kind is BlockKind.QUOTE else body


def _inline(text: str, marks: Sequence[Mark], start: int, end: int) -> str:
    """Render a range of a text. Of two marks that overlap, the later is cut to fit."""
    if not marks:
        return escape_markdown(text[start:end])
    within = sorted(
        (m for m in marks if start <= m.start <= end and (m.start < end or m.kind == "figure")),
        key=lambda m: (m.start, m.kind != "figure", -m.end),
    )
    rendered = ""
    while within:
        mark = within.pop(0)
        stop = min(mark.end, end)
        inner = [m for m in within if m.start < stop]
        within = within[len(inner) :]
        rendered += escape_markdown(text[start : mark.start]) + _marked(
            text, replace(mark, end=stop), inner
        )
        start = stop
    return rendered + escape_markdown(text[start:end])


def _marked(text: str, mark: Mark, inner: Sequence[Mark]) -> str:
    start, end, words = mark.start, mark.end, text[mark.start : mark.end]
    match mark.kind:
        case "figure":
            return f"![]({mark.target})" if mark.target else ""
        case "code" if "\n" not in words:
            ticks = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
            return f"{ticks} {words} {ticks}" if "`" in words else f"`{words}`"
        case "formula" if mark.target:
            return f"${' '.join(mark.target.split())}$"
        case "note_reference" if mark.target:
            return _note_label(mark.target)
        case "link" if mark.target:
            return f"[{_inline(text, inner, start, end)}]({quote(mark.target, _SAFE_IN_URL)})"
        case "superscript" | "subscript" if script := re.fullmatch(r"[\^_]\((.+)\)", words):
            return f"<{mark.kind[:3]}>{escape_markdown(script[1])}</{mark.kind[:3]}>"
        case "struck":  # A passage may hold only a part of it, and so only one pair of tildes.
            start, end = start + 2 * words.startswith("~~"), end - 2 * words.endswith("~~")
    body = _inline(text, inner, start, end)
    if mark.kind not in _DELIMITERS or not body:
        return body
    # Markdown takes a delimiter for text if it stands between a letter and punctuation.
    before, after = text[: mark.start][-1:], text[mark.end :][:1]
    fits = (body[0].isalnum() or not before.strip()) and (body[-1].isalnum() or not after.isalnum())
    delimiter, tag = _DELIMITERS[mark.kind]
    return f"{delimiter}{body}{delimiter}" if fits else f"<{tag}>{body}</{tag}>"


def _note_label(label: str) -> str:
    return "[^" + re.sub(r"[\s\[\]\\]", "-", label) + "]"


def _comment(fields: ExportFields) -> str:
    encoded = msgspec.json.encode(fields).decode().replace("-->", r"--\u003e")
    return f"{MARKDOWN_COMMENT_START}{encoded} -->"


def escape_markdown(text: str) -> str:
    return _INLINE_MARKUP.sub(lambda markup: f"\\{markup[0]}", text)


def _heading(title: str, level: int) -> str:
    return "#" * min(level, _MAX_HEADING_LEVEL) + " " + escape_markdown(title).replace("#", r"\#")


def render_paragraph(inline: str) -> str:
    paragraphs = re.split(r"\n\s*\n", _LINE_MARKUP.sub(r"\1\\\2", inline))
    return "\n\n".join("\\\n".join(map(str.strip, each.split("\n"))) for each in paragraphs)


def _list(items: Sequence[_Block]) -> str:
    lines = []
    open_items: list[tuple[int, int]] = []  # each one's depth, and the column of its text
    for part, text, marks, _ in items:
        open_items = [item for item in open_items if item[0] < part.depth]
        marker = _LIST_MARKER.match(text)
        bullet = " " * (open_items[-1][1] if open_items else 0) + ((marker and marker[1]) or "-")
        open_items.append((part.depth, len(bullet) + 1))
        start = marker.end() if marker else 0
        marks = clip_marks(marks, start, len(text), keep_figures=True)
        body = render_paragraph(_inline(text[start:], marks, 0, len(text) - start))
        lines.append(f"{bullet} " + body.replace("\n", "\n" + " " * (len(bullet) + 1)))
    return "\n".join(lines)


def _table(rows: Sequence[_Block]) -> str:
    grid = [[_cell(row, *span) for span in slot_spans(row.text)] for row in rows]
    width = max(map(len, grid))
    grid = [cells + [""] * (width - len(cells)) for cells in grid]
    for row, cells in zip(rows, grid, strict=True):
        if row.part.hidden:
            cells[-1] += HIDDEN_ROW
    if rows[0].part.kind is not BlockKind.TABLE_HEADER:  # Markdown has no table without a header.
        grid.insert(0, [""] * width)
    grid.insert(1, ["---"] * width)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in grid)


def _cell(row: _Block, start: int, end: int) -> str:
    return _inline(row.text, row.marks, start, end).replace("\u00a0", " ").replace("|", r"\|")
