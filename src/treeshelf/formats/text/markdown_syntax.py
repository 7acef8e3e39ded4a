"""Builds the Markdown parser, with rules for admonitions, wikilinks, displayed formulas and MDX."""

import re
from functools import lru_cache, partial
from typing import Literal
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from treeshelf.config import Limits
from treeshelf.formats.normalisation import word_set

Dialect = Literal["export", "extended", "mdx"]
"""In Treeshelf's own exports, what looks like another program's syntax is only text."""

ADMONITIONS = word_set(
    """abstract attention bug caution danger deprecated error example failure hint important info
    note question seealso success summary tip todo versionadded versionchanged warning"""
)
_INLINE_NESTING = 20
_COLON_FENCE = re.compile(r":{3,}\s*(?:\{?\.?(?:callout-)?([\w:-]+)(?![\w.]))?(.*)")
_CALLOUT = re.compile(r"\[!([\w-]+)(?:\|[^\]]*)?\][+-]?(?:\s+(.*))?")
_MKDOCS_BLOCK = re.compile(r"""(?:!!!|\?\?\?\+?|===[!+]?(?= ")) +([\w-]*)[\w -]*(?:"(.*)")?""")
_MYST_LABEL_OR_OPTION = re.compile(r"\([\w:.-]+\)=|:(?:class|name|open|sync|width|align):.*")
_DISPLAYED_MATH = re.compile(
    r"\$\$((?:(?!\$\$).)+)\$\$|(\\begin\{((?:equation|align|gather|eqnarray)\*?)\}.*\\end\{\3\})",
    re.S,
)
_MAX_FORMULA_LINES = 100
_WIKILINK = re.compile(r"(!?)\[\[([^\s\[\]|][^\[\]|\n]{0,300})(?:\|([^\[\]\n]{0,300}))?\]\](?!\()")
_PICTURE_NAME = re.compile(r"(?i).*\.(?:png|jpe?g|gif|svg|webp|bmp|avif)")
_FENCED_CODE = re.compile(r"^[ >]*(```|~~~).*?(?:^[ >]*\1|\Z)", re.M | re.S)
_IMPORT = re.compile(r"""^import [\w{}*, ]+ from ['"]\S+['"];?$""", re.M)
_MODULE_CODE = re.compile(
    r"""import\s+(?:['"{*]|\w+(?:,|\s+from\b))|export\s+(?:const|default|function|let|var|async|\{)"""
)
_JSX_START = re.compile(r"</?(?:[A-Z][\w.]*(?=[\s/>])|>)|<[a-z]+\s(?=[^<>]{0,300}=\{)|\{/\*")
_JSX_PIECE = re.compile(r""""[^"]*"|'[^'\n]*'|`[^`]*`|[{}]|>""")
_JSX_TITLE = re.compile(r"""\s(?:title|label|summary|caption|description)=(["'])(.*?)\1""")
_MAX_JSX_CHARS = 5_000


@lru_cache  # Building a parser takes longer than reading a short note.
def build_parser(limits: Limits, dialect: Dialect) -> MarkdownIt:
    parser = MarkdownIt("commonmark")
    parser.enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=False)
    # The plugin's own blocks would let a stray "$$" swallow headings. "$5 and $6" is text.
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.disable("math_block")
    block_rules = [_displayed_math]
    if dialect != "export":
        block_rules += [_admonition_line, _mkdocs_block]
        parser.use(myst_role_plugin).inline.ruler.before("link", "wikilink", _wikilink)
    if dialect == "mdx":
        block_rules += [_module_code, _jsx_lines]
        parser.disable("code").inline.ruler.before("autolink", "jsx", _jsx_tag)
    for rule in block_rules:
        parser.block.ruler.before(
            "fence", rule.__name__, rule, {"alt": ["paragraph", "blockquote"]}
        )

    # Within a paragraph the limit is lower, as the cost of an unclosed bracket grows with it.
    for stage, depth in (("block", limits.nesting + 2), ("inline", _INLINE_NESTING)):
        parser.core.ruler.before(stage, f"{stage}_nesting", partial(_limit_nesting, depth))
    return parser


def _limit_nesting(depth: int, state: StateCore) -> None:
    state.md.options["maxNesting"] = depth


def has_imports(text: str) -> bool:
    """Whether a text imports components, as Docusaurus lets a `.md` file do."""
    return bool(_IMPORT.search(text) and _IMPORT.search(_FENCED_CODE.sub("", text)))


def admonition_title(name: str, title: str) -> str:
    """The Markdown that stands for an admonition's first line, as in "**Warning:** Hot"."""
    if name.lower() not in ADMONITIONS:
        return title
    is_repeated = title.lower() == name.lower()
    return f"**{name.capitalize()}:** {'' if is_repeated else title}".strip()


def _line(state: StateBlock, line: int) -> str:
    if state.is_code_block(line):
        return ""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()


def _push(state: StateBlock, kind: str, content: str, start: int, end: int) -> bool:
    """Take the lines from `start` up to `end` as one token, or as none if there is no content."""
    if content:
        token = state.push(kind, "", 0)
        token.content, token.map, token.children = content, [start, end], []
    state.line = end
    return True


def _paragraph_end(state: StateBlock, start: int, end: int) -> int:
    return next((line for line in range(start, end) if state.isEmpty(line)), end)


def _displayed_math(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not _line(state, start).startswith(("$$", "\\begin")):
        return False
    source = ""
    for line in range(start, _paragraph_end(state, start, min(end, start + _MAX_FORMULA_LINES))):
        text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
        source += text.rstrip() + "\n"
        if text.startswith("#"):
            break
        if ("$$" in text or "\\end" in text) and (math := _DISPLAYED_MATH.fullmatch(source[:-1])):
            return silent or _push(state, "math_block", math[1] or math[2], start, line + 1)
    return False


def _admonition_line(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take a line that opens or closes an admonition. What lies between is read as usual."""
    line = _line(state, start)
    if callout := _CALLOUT.fullmatch(line):
        title = admonition_title(callout[1], callout[2] or "") or callout[1].capitalize()
    elif fence := _COLON_FENCE.fullmatch(line):
        stated = re.search(r'title="(.*?)"', fence[2])
        rest = stated[1] if stated else re.sub(r"^[^{}]*\}|\{.*\}|:+$", "", fence[2]).strip()
        title = admonition_title(fence[1] or "", re.sub(r"^\[(.*)\]$", r"\1", rest))
    elif not silent and _MYST_LABEL_OR_OPTION.fullmatch(line):
        title = ""
    else:
        return False
    return silent or _push(state, "inline", title, start, start + 1)


def _mkdocs_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take an admonition or a tab, whose content is indented as code would be."""
    opening = _MKDOCS_BLOCK.fullmatch(_line(state, start))
    if not opening or not (
        opening[2] or opening[1].lower() in ADMONITIONS or opening[0].count(" ") == 1
    ):
        return False
    if not silent:
        title = admonition_title(opening[1], opening[2] or "") or opening[1].capitalize()
        _push(state, "inline", title, start, start + 1)
        indent, state.blkIndent = state.blkIndent, state.sCount[start] + 4
        state.push("admonition_open", "", 1)
        state.md.block.tokenize(state, start + 1, end)
        state.push("admonition_close", "", -1)
        state.blkIndent = indent
    return True


def _wikilink(state: StateInline, silent: bool) -> bool:
    if not (link := _WIKILINK.match(state.src, state.pos, state.posMax)):
        return False
    is_embedded, page, alias = link.groups()
    if not silent and is_embedded and _PICTURE_NAME.fullmatch(page):
        image = state.push("image", "img", 0)
        description = re.sub(r"\|?\d+(?:x\d+)?$", "", alias or "")  # A number sets its width.
        image.attrs, image.children = {"src": page}, [Token("text", "", 0, content=description)]
    elif not silent:
        state.push("link_open", "a", 1).attrs = {"href": quote(page.strip(), "/#")}
        name = re.sub(r"#\^[\w-]+", "", page).strip("#").replace("#", " > ")
        state.push("text", "", 0).content = alias or name
        state.push("link_close", "a", -1)
    state.pos = link.end()
    return True


def _module_code(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if silent or state.sCount[start] or state.level or not _MODULE_CODE.match(_line(state, start)):
        return False
    stop = _paragraph_end(state, start, end)
    while stop < end and (
        state.isEmpty(stop) or state.sCount[stop] or _line(state, stop)[0] in ")}]"
    ):
        stop += 1  # The code goes on after a blank line.
    return _push(state, "", "", start, stop)


def _jsx_end(source: str, start: int) -> int | None:
    """Where the JSX tag or comment that begins at `start` ends, if one does."""
    if not _JSX_START.match(source, start):
        return None
    if source.startswith("{/*", start):
        return end + 3 if (end := source.find("*/}", start, start + _MAX_JSX_CHARS)) > 0 else None
    depth = 0
    for piece in _JSX_PIECE.finditer(source, start, start + _MAX_JSX_CHARS):
        depth += (piece[0] == "{") - (piece[0] == "}")
        if piece[0] == ">" and depth == 0:
            return piece.end()
    return None


def _jsx_title(tag: str) -> str:
    return ": ".join(title for _, title in _JSX_TITLE.findall(tag))


def _jsx_lines(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take a tag that has lines of its own. A title or label in it is kept."""
    first = state.bMarks[start] + state.tShift[start]
    if (stop := _jsx_end(state.src, first)) is None:
        return False
    last = start + state.src.count("\n", first, stop)
    if last >= end or state.src[stop : state.eMarks[last]].strip():
        return False
    return silent or _push(state, "inline", _jsx_title(state.src[first:stop]), start, last + 1)


def _jsx_tag(state: StateInline, silent: bool) -> bool:
    stop = _jsx_end(state.src, state.pos)
    if stop is None or stop > state.posMax:
        return False
    if not silent and (title := _jsx_title(state.src[state.pos : stop])):
        state.push("text", "", 0).content = f"{title} "
    state.pos = stop
    return True
