"""Recognising the passages that mention much and say little: references, an index and so on.

A heading alone does not decide, since a book on C++ has a chapter named "References". It only
lowers the evidence that the text itself must give.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

from treeshelf.document.boilerplate import has_legal_word, is_legal_heading, is_legal_title
from treeshelf.document.draft import DraftTree
from treeshelf.document.nodes import Node
from treeshelf.document.section_kinds import promised_role, promises_links
from treeshelf.types import BlockKind, PassageRole

_YEAR = re.compile(r"[12](?<![\d.$].)(?:[5-9]|0)\d\d[a-z]?(?=[).,;:]|$)", re.M)
_CITATION_SIGN = re.compile(
    r"(?:, |\. ?)[A-Z]\.[,; ]|\b[A-Z]\. [A-Z][\w-]+(?:[,.]| and)|[a-z] [A-Z]{1,3}[,:] "
    r"|[a-z] [A-Z]{2,3}\. |\bpp?\. ?\d|\d+ ?\(\d+\)|\d: ?\d+[–-]\d|doi|arXiv|ISBN|https?://"
    r"|\bIn Proc|\bPress\b|\bJournal\b|\bRetrieved\b"
)
_PROSE_WORD = re.compile(r" (?:is|are|was|were|be|been|has|have|can|will|this|that|it|we|you) ")
_OPENING_PROSE = re.compile(r"[A-Z][a-z]*(?: [a-z]+){4}[^\n0-9]*\n")  # Its notes cite.
_LISTED_PAGE = re.compile(
    r"(?:[,.…] |(?<!\d)[,.…])\d{1,4}(?:[–-]\d+|f{1,2}|n)?(?=[,;]\s|\s|$)|\s\d{1,4}$", re.M
)
_INDEX_ENTRY = re.compile(r"[^\W\d][^|\d]*, (\d{1,4}(?:[–-]\d+)?(?:, )?)+")
_NOT_WORDS = re.compile(r"[\W\d_]+")
_WORDS_PER_ENTRY = 60  # A reference, with all its authors, is seldom longer.
_MAX_PROSE_SHARE = 0.025  # Prose has about three times this share of `_PROSE_WORD`.
_MIN_PAGES_PER_WORD = 0.08
_MIN_UNTITLED_LINES = 8
_LIST_KINDS = (BlockKind.LIST_ITEM, BlockKind.FOOTNOTE)


def detect_roles(draft: DraftTree, nodes: Sequence[Node]) -> list[PassageRole]:
    """What each of some nodes is for, given with the headings above them. Theirs is `body`.

    What takes the whole document to tell is told from its edition, so that no edit has to read it.
    """
    index = draft.edition.index
    known_headings = cache(lambda: set(map(_bare_words, index.titles.values())) - {""})
    is_attached = index.is_gutenberg or not is_legal_title(draft.title)
    roles: list[PassageRole] = []
    path: list[str] = []
    for node in nodes:
        role: PassageRole = "body"
        if node.level:
            path[node.level - 1 :] = [node.text]
        elif not node.added:
            role = _list_role(path, node, known_headings)
            if role == "body" and is_attached and _is_boilerplate(draft, node):
                role = "boilerplate"
        roles.append(role)
    return roles


def _is_boilerplate(draft: DraftTree, node: Node) -> bool:
    """It is so if it was in the edition, and no edit has taken the evidence away."""
    index = draft.edition.index
    if not index.boilerplate.issuperset(node.origins):
        return False
    if (node.source_text is not None or node.rearranged) and not has_legal_word(node.text):
        return False
    headings = map(draft.nodes.index_of, filter(None, map(index.legal_headings.get, node.origins)))
    return all(at is not None and is_legal_heading(draft.text(at)) for at in headings)


def _list_role(
    titles: Sequence[str], node: Node, known_headings: Callable[[], set[str]]
) -> PassageRole:
    text = node.text
    if _share_of_parts(node, (BlockKind.INDEX_ENTRY,)) > 0.5:
        return "index"
    named = next(filter(None, map(promised_role, titles[-2:])), None)
    words = text.count(" ") + text.count("\n") + 1
    if named in ("contents", "index") and _lists_pages(text, words):
        return named
    if named == "contents" or words < 10 * text.count("\n") >= 10 * _MIN_UNTITLED_LINES:
        lines = list(filter(None, text.split("\n")))
        is_named = named == "contents"
        if (is_named or len(lines) >= _MIN_UNTITLED_LINES) and (known := known_headings()):
            listed = sum(_bare_words(line) in known for line in lines)
            if listed >= (0.5 if is_named else 0.8) * len(lines):
                return "contents"
        if _is_untitled_index(lines):
            return "index"
    return "references" if _lists_references(titles, named, node, words) else "body"


def _lists_pages(text: str, words: int) -> bool:
    """A list of figures has long entries, so there it is lines that count."""
    pages = len(_LISTED_PAGE.findall(text))
    lines = text.count("\n") - text.count("\n\n") + 1
    return pages > _MIN_PAGES_PER_WORD * words or pages >= max(2, 0.6 * lines)


def _is_untitled_index(lines: Sequence[str]) -> bool:
    """Whether most lines are terms with pages, some with several, in alphabetical order."""
    if sum(line[-1].isdigit() and ", " in line for line in lines) < _MIN_UNTITLED_LINES:
        return False
    entries = [line.lower() for line in lines if len(line) < 200 and _INDEX_ENTRY.fullmatch(line)]
    in_order = sum(one <= other for one, other in pairwise(entries))
    with_several = sum(bool(re.search(r"\d, \d", entry)) for entry in entries)
    return in_order > 0.7 * len(lines) and 0.1 < with_several / len(entries) < 0.9


def _lists_references(
    titles: Sequence[str], named: PassageRole | None, node: Node, words: int
) -> bool:
    text = node.text
    years = len(_YEAR.findall(text))
    if named != "references" and (years < 3 or years * _WORDS_PER_ENTRY < words):
        return False
    prose_share = len(_PROSE_WORD.findall(text)) / words
    signs = len(_CITATION_SIGN.findall(text))
    if named != "references":
        is_dense = signs > 0.08 * words and prose_share < _MAX_PROSE_SHARE
        return is_dense and not _OPENING_PROSE.match(text)
    is_list = _share_of_parts(node, _LIST_KINDS) > 0.6
    if prose_share >= _MAX_PROSE_SHARE * (2 if is_list else 1.5):
        return False
    if is_list and promises_links(titles[-1]):
        return True
    return (years + signs) * _WORDS_PER_ENTRY >= words


def _share_of_parts(node: Node, kinds: Sequence[BlockKind]) -> float:
    if not any(part.kind in kinds for part in node.parts):
        return 0
    spans = node.part_spans()
    return sum(end - part.start for part, end in spans if part.kind in kinds) / len(node.text)


def _bare_words(text: str) -> str:
    return _NOT_WORDS.sub("", text.lower())
