"""Rewrites a book's CSS so that it loads nothing but the book's own files."""

from collections.abc import Callable, Iterator, Sequence

import tinycss2
from tinycss2 import ast
from tinycss2.serializer import serialize_string_value

from treeshelf.formats.epub.content import EPUB_TYPE

Relink = Callable[[str], str | None]
"""Gives the address to use for a link in the book, or None to drop the link."""

_URL_FUNCTIONS = frozenset({"url", "src"})
# These run code, or take addresses as plain strings.
_DROPPED_FUNCTIONS = frozenset({"expression", "image", "image-set", "-webkit-image-set"})
_BRACKETS = {"() block": ("(", ")"), "[] block": ("[", "]"), "{} block": ("{", "}")}
_STANDARD_NAMES = {"-epub-text-combine": "-webkit-text-combine"}
_MAX_DEPTH = 32


def rewrite_css(css: str, relink: Relink) -> str:
    """A stylesheet or the value of an attribute, safe also inside a `style` element."""
    tokens = tinycss2.parse_component_value_list(css)
    return "".join(_rewrite(tokens, relink, 0)).replace("</", "<\\/")


def _rewrite(tokens: Sequence[ast.Node], relink: Relink, depth: int) -> Iterator[str]:
    rule = ""  # the at-rule whose prelude is being read
    for token in tokens if depth < _MAX_DEPTH else ():
        if token.type == "at-keyword":
            rule = token.lower_value
        elif token == ";" or token.type == "{} block":
            rule = ""
        link = _link(token, rule)
        if link is None:
            yield from _rewrite_other(token, relink, depth)
        elif rule == "namespace":  # a name, never fetched
            yield f'"{serialize_string_value(link)}"'
        elif address := relink(link):
            yield f'url("{serialize_string_value(address)}")'
        else:
            yield " none "


def _link(token: ast.Node, rule: str) -> str | None:
    if token.type == "url" or (token.type == "string" and rule == "import"):
        return str(token.value)
    if token.type == "function" and token.lower_name in _URL_FUNCTIONS:
        return next((str(part.value) for part in token.arguments if part.type == "string"), "")
    return None


def _rewrite_other(token: ast.Node, relink: Relink, depth: int) -> Iterator[str]:
    """Dropped tokens leave a space, so that their neighbours can't join into something new."""
    if token.type == "comment":
        yield "/**/"
    elif token.type == "error":
        yield " "
    elif token.type == "function":
        if token.lower_name in _DROPPED_FUNCTIONS:
            yield " none "
        else:
            yield f"{tinycss2.serialize_identifier(token.name)}("
            yield from _rewrite(token.arguments, relink, depth + 1)
            yield ")"
    elif token.type in _BRACKETS:
        opening, closing = _BRACKETS[token.type]
        inner = "".join(_rewrite(token.content, relink, depth + 1))
        if opening == "[" and inner.startswith("epub|type"):  # HTML has no namespaced attributes
            inner = EPUB_TYPE + inner.removeprefix("epub|type")
        yield f"{opening}{inner}{closing}"
    elif token.type == "ident" and token.lower_value.startswith("-epub-"):
        name = _STANDARD_NAMES.get(token.lower_value, token.lower_value.removeprefix("-epub-"))
        yield tinycss2.serialize_identifier(name or "none")
    elif token.type == "string":
        yield f'"{serialize_string_value(token.value)}"'
    else:
        yield token.serialize()
