"""TreeListy trees: JSON, alone or as `tree.json` in a ZIP."""

import html
import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from treeshelf.core.blocks import Block, BlockKind, Parse
from treeshelf.core.errors import UnreadableError
from treeshelf.core.limits import Limits
from treeshelf.formats import wording
from treeshelf.formats.archive import open_archive
from treeshelf.formats.decoding import decode, read_text
from treeshelf.formats.failures import damaged, too_deep
from treeshelf.formats.html.elements import BLOCK_TAGS, INLINE_TAGS
from treeshelf.formats.html.walker import fragment_blocks
from treeshelf.formats.request import ReadRequest

_CHILD_KEYS = ("children", "items", "subItems", "subtasks")
_TAG = re.compile(r"</?([A-Za-z][A-Za-z0-9]*)(?:\s[^<>]*)?/?>")
_LINE_BREAK = re.compile(r"<br\s*/?>\n?", re.I)
_MARKUP_TAGS = BLOCK_TAGS | INLINE_TAGS | {"script", "style", "iframe", "svg"}

_Node = dict[str, Any]


def read(request: ReadRequest) -> Parse:
    root = _root(_load(request))
    blocks = list(_description(root, request.limits))
    children = list(_children(root))
    if (
        len(children) == 1
        and children[0].get("type") == "phase"
        and _name(children[0]) == _name(root)
    ):
        # The export of one document: its only source is the document itself.
        blocks += _description(children[0], request.limits)
        children = list(_children(children[0]))
    for child in children:
        blocks += _blocks(child, 1, request.limits)
    return Parse("treelisty", tuple(blocks), _name(root))


def _load(request: ReadRequest) -> object:
    if zipfile.is_zipfile(request.path):
        with open_archive(request.path, request.limits) as archive:
            text = decode(archive.read("tree.json"))
    else:
        text = read_text(request)
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise damaged(f"it is not valid JSON at line {error.lineno}") from error


def _root(content: object) -> _Node:
    if isinstance(content, dict) and isinstance(content.get("tree"), dict):
        content = content["tree"]
    if isinstance(content, dict):
        has_children = any(_name(child) or child.get("description") for child in _children(content))
        if has_children or (
            _name(content) and ("pattern" in content or content.get("type") == "root")
        ):
            return content
    raise UnreadableError(
        "The file is JSON but not a TreeListy tree: it has no named nodes under `children`. "
        "Export the tree from TreeListy again, or rename the file to .txt to add it as text."
    )


def _children(node: _Node) -> Iterator[_Node]:
    lists = [node[key] for key in _CHILD_KEYS if isinstance(node.get(key), list)]
    for index, children in enumerate(lists):
        if children not in lists[:index]:  # some files repeat the list under a second key
            for child in children:
                if isinstance(child, dict | str):
                    yield child if isinstance(child, dict) else {"description": child}


def _name(node: _Node) -> str:
    name = node.get("name") or node.get("title")
    return wording.one_line(str(name)) if isinstance(name, str | int | float) else ""


def _is_passage(node: _Node) -> bool:
    marks = node.get("_rag")
    chunk = marks.get("chunk") if isinstance(marks, dict) else None
    is_marked = isinstance(chunk, dict) and bool(chunk.get("isLeaf"))
    return is_marked and bool(node.get("description")) and not any(True for _ in _children(node))


def _blocks(node: _Node, level: int, limits: Limits, depth: int = 1) -> Iterator[Block]:
    if depth > limits.nesting:
        raise too_deep(limits)
    is_section = bool(_name(node)) and not _is_passage(node)
    if is_section:
        yield Block(BlockKind.HEADING, _name(node), level=level)
    yield from _description(node, limits)
    for child in _children(node):
        yield from _blocks(child, level + is_section, limits, depth + 1)


def _description(node: _Node, limits: Limits) -> Iterator[Block]:
    """It is shown as HTML, but much of it is typed as plain text, `<` and line breaks included."""
    source = node.get("description")
    if not isinstance(source, str):
        return
    if {name.lower() for name in _TAG.findall(source)} & _MARKUP_TAGS - {"br"}:
        for block in fragment_blocks(source, limits):
            is_heading = block.kind is BlockKind.HEADING  # only nodes shape the tree
            yield replace(block, kind=BlockKind.PARAGRAPH, level=0) if is_heading else block
        return
    text = html.unescape(_LINE_BREAK.sub("\n", source.replace("\r\n", "\n")))
    for paragraph in re.split(r"\n\s*\n", text):
        if words := wording.code(paragraph) if "\n " in paragraph else wording.verse(paragraph):
            yield Block(BlockKind.CODE if "\n " in words else BlockKind.PARAGRAPH, words)
