"""Finds the headings and the table of contents of a plain text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from treeshelf.formats import heading_labels as labels
from treeshelf.formats.text.lines import MAX_WRAP_WIDTH, Line, Run

_RULE = re.compile(r"([=\-~*^+#_─═])\1{2,}")
_MARKED = re.compile(r"(#{1,6}|={2,6}) +(\w.*?)[ #=]*")
_LONE_NUMBER = re.compile(r"(?:[IVXLC]{1,7}|\d{1,3})\.?")
_ROMAN_TITLE = re.compile(r"[IVXLC]{1,7}\.\s+[^\W\d]")
_SENTENCE_ENDS = tuple(".,;:!\"”’'。，；：！」』…—-")
_MIN_PROSE_CHARS = 60
_MAX_BARE_TITLE_CHARS = 60
_MAX_NUMBER_LOOKBACK = 200

Style = tuple[str, int]
"""The evidence for a heading, and its rank among headings with the same kind of evidence."""


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    style: Style
    line_count: int  # taken from the start of its run, or on from the next run if that is too short


def contents_runs(runs: Sequence[Run]) -> set[int]:
    """The runs that list headings: those with dot leaders, or under a title such as "Contents"."""
    found = {
        index
        for index, run in enumerate(runs)
        if 2 * sum(bool(labels.LEADER.search(line.text)) for line in run.lines) >= len(run.lines)
    }
    last_seen = {
        labels.entry_key(line.text): index
        for index, run in enumerate(runs)
        for line in run.lines[:2]
    }
    for title, run in enumerate(runs):
        if not labels.CONTENTS_TITLE.fullmatch(run.lines[0].text):
            continue
        listed: set[str] = set()
        for index in range(title if len(run.lines) > 2 else title + 1, len(runs)):
            lines = runs[index].lines
            keys = [labels.entry_key(line.text) for line in lines]
            recurring = sum(
                last_seen.get(key, 0) > index or labels.division_rank(line.text) is not None
                for key, line in zip(keys, lines, strict=True)
            )
            is_body = keys[0] in listed or (len(listed) > 2 and runs[index].gap > 2)
            if is_body or (3 * recurring < len(keys) and index not in found):
                break
            found.add(index)
            listed.update(keys)
    return found


def find_headings(runs: Sequence[Run], contents: set[int]) -> dict[int, Heading]:
    """Headings by the index of their run."""
    candidates = [index for index in range(len(runs)) if index not in contents]
    found = _numbered(runs, candidates)
    for index in candidates:
        if heading := _marked(runs[index]) or _division(runs, index):
            number = labels.section_number(heading.text)
            is_kept = index in found and heading.style[0] == "division"
            if not is_kept and (len(number) < 2 or index not in found):
                found[index] = heading
    listed = {labels.entry_key(line.text) for index in contents for line in runs[index].lines}
    judge = _BareLines(runs, listed, {heading.style[0] for heading in found.values()})
    for index in candidates:
        before = found.get(index - 1)
        is_taken = before is not None and before.line_count > len(runs[index - 1].lines)
        if index not in found and not is_taken and (style := judge.style(index)):
            found[index] = Heading(runs[index].lines[0].text, style, 1)
    return dict(sorted(found.items()))


def _marked(run: Run) -> Heading | None:
    """Underlined, or marked as in Markdown or a wiki."""
    texts = [line.text for line in run.lines[:3]]
    if marked := _MARKED.fullmatch(texts[0]):
        is_comment = len(texts) > 1 and texts[1].startswith(marked[1][0])
        return None if is_comment else Heading(marked[2], ("marked", len(marked[1])), 1)
    overlined = int(_RULE.fullmatch(texts[0]) is not None)
    if len(texts) < 2 + overlined:
        return None
    title, rule = texts[overlined : overlined + 2]
    fits = len(title) / 2 <= len(rule) and len(title) <= labels.MAX_HEADING_CHARS
    if fits and _RULE.fullmatch(rule) and re.search(r"\w", title) and "   " not in title:
        return Heading(title, (f"rule {rule[0]}{overlined}", 0), 2 + overlined)
    return None


def _division(runs: Sequence[Run], index: int) -> Heading | None:
    lines = runs[index].lines
    rank = labels.division_rank(lines[0].text)
    if rank is None:
        return None
    title = lines[:1]
    if len(lines) == 1 and labels.is_bare_label(lines[0].text) and index + 2 < len(runs):
        following = runs[index + 1].lines
        is_wrapped = 1 < len(following) <= 3 and all(line.text.isupper() for line in following)
        if is_wrapped or (len(following) == 1 and _is_subtitle(following[0].text)):
            title = lines + following
    elif 1 < len(lines) <= 3 and (lines[0].width > 60 or _is_subtitle(lines[-1].text)):
        title = lines
    elif len(lines) > 1 and lines[0].width > 60 and lines[1].width < 100:
        return None
    if any(labels.division_rank(line.text) == rank for line in lines[1:2]):
        return None  # a list of chapters
    return Heading(" ".join(line.text for line in title), ("division", rank), len(title))


def _is_subtitle(text: str) -> bool:
    if labels.division_rank(text) is not None or not text[0].isalpha() or len(text) > 80:
        return False
    words = [word for word in text.split() if len(word) > 3]
    is_capitalised = bool(words) and "," not in text and all(word[0].isupper() for word in words)
    return (
        text.isupper() or not text.endswith(_SENTENCE_ENDS) or (is_capitalised and text[-1] == ".")
    )


def _numbered(runs: Sequence[Run], candidates: Sequence[int]) -> dict[int, Heading]:
    """The longest sequence of lone numbered lines that counts up as sections do."""
    lines = [(i, title) for i in candidates if (title := _numbered_title(runs[i]))]
    numbers = [labels.section_number(title[0].text) for _, title in lines]
    chains: list[tuple[float, int]] = []  # the best one to end at each line: its score, its link
    for at, number in enumerate(numbers):
        weight = 1 / (1 + lines[at][1][0].indent) if len(number) == 1 else 1
        options = [
            (chains[before][0] + weight, before)
            for before in range(max(0, at - _MAX_NUMBER_LOOKBACK), at)
            if _follows(numbers[before], number)
        ]
        chains.append(max(options, default=(weight, -1)))
    found = {}
    at = max(range(len(chains)), key=lambda end: chains[end][0], default=-1)
    while at >= 0:
        index, title = lines[at]
        text = " ".join(line.text for line in title)
        found[index] = Heading(text, ("number", len(numbers[at])), len(title))
        at = chains[at][1]
    with_body = sum(
        index + 1 not in found or len(runs[index].lines) > heading.line_count
        for index, heading in found.items()
    )
    return found if with_body >= max(2, len(found) / 3) else {}


def _numbered_title(run: Run) -> list[Line]:
    first, *rest = run.lines
    number = labels.section_number(first.text)
    if not number or len(first.text) > labels.MAX_HEADING_CHARS or first.text[-1] in ",;。":
        return []
    words = first.text.split()
    is_sentence = _is_sentence(first.text)
    is_code = re.search(r"\S {3,}\S.* {3,}\S| = |[|{}]", first.text)
    if is_sentence or is_code or not any(map(str.isalpha, first.text[2:])):
        return []
    if len(number) == 1 and len(words) > 1 and words[1].islower():
        return []
    if not rest:
        return [first]
    if len(rest) == 1 and first.width > 55 and rest[0].indent > first.indent:
        return [] if rest[0].text.endswith(_SENTENCE_ENDS) else run.lines
    stands_out = first.width < 0.7 * rest[0].width and not labels.section_number(rest[0].text)
    return [first] if stands_out and not rest[0].text[0].islower() else []


def _is_sentence(text: str) -> bool:
    words = text.split()
    lower = sum(word.islower() for word in words if len(word) > 3)
    return text[-1] in ".:" and len(words) > 5 and lower > 1


def _follows(before: tuple[int, ...], number: tuple[int, ...]) -> bool:
    """Whether `number` can come next, allowing for one heading that was missed."""
    for depth, part in enumerate(number):
        previous = before[depth] if depth < len(before) else 0
        if part != previous:
            is_next = 0 < part - previous <= 2 or (depth == 0 and previous < 100 <= part)
            return is_next and all(rest <= 1 for rest in number[depth + 1 :])
    return False


class _BareLines:
    """Judges lines that stand alone with no mark or number. Better evidence raises the bar."""

    def __init__(self, runs: Sequence[Run], listed: set[str], evidence: set[str]) -> None:
        self._runs = runs
        self._listed = listed
        self._evidence = evidence
        self._repeats = Counter(run.lines[0].text for run in runs)
        prose = [line for run in runs if len(run.lines) > 1 for line in run.lines[1:]]
        self._is_body_indented = sum(line.indent > 1 for line in prose) > 0.8 * len(prose) > 8

    def style(self, index: int) -> Style | None:
        run = self._runs[index]
        line, text = run.lines[0], run.lines[0].text
        peer: Style = ("number", 1) if "number" in self._evidence else ("capitals", 0)
        if "division" in self._evidence and "number" not in self._evidence:
            peer = ("matter", 0)
        if labels.CONTENTS_TITLE.fullmatch(text):
            return peer
        if not self._stands_alone(index) or len(text) > 80:
            return None
        if labels.is_front_or_back_matter(text) and (self._evidence or text.isupper()):
            return peer if self._evidence & {"number", "division"} or text.isupper() else None
        if labels.entry_key(text) in self._listed or (self._is_body_indented and line.indent == 0):
            depth = len(labels.section_number(text))
            is_title = re.match(r"\w", text) and "   " not in text and not _is_sentence(text)
            return (("number", depth) if depth > 1 else peer) if is_title else None
        return self._style_by_looks(index, text)

    def _style_by_looks(self, index: int, text: str) -> Style | None:
        if not self._leads_into_prose(index):
            return None
        if _LONE_NUMBER.fullmatch(text) or (_ROMAN_TITLE.match(text) and text[-1] not in ",;"):
            return None if "number" in self._evidence else ("numeral", 0)
        if self._repeats[text] > 2 or not text[0].isalpha() or re.search(r"   |[=|@<>]|://", text):
            return None
        if text.isupper() and sum(map(str.isalpha, text)) > 2 and text[-1] not in ',;!”"':
            is_set_off = self._runs[index].gap > 1 or not (self._evidence or text[-1] == ".")
            return ("capitals", 0) if is_set_off else None
        limit = _MAX_BARE_TITLE_CHARS if text[0].isupper() else _MAX_BARE_TITLE_CHARS // 3
        is_title = len(text) <= limit and not text[0].islower() and ": " not in text
        if is_title and not self._evidence and not text.endswith(_SENTENCE_ENDS):
            return ("bare", 0)
        return None

    def _stands_alone(self, index: int) -> bool:
        first, *rest = self._runs[index].lines
        if not rest:
            return index + 1 < len(self._runs)
        is_outdented = self._is_body_indented and first.indent == 0 < rest[0].indent
        is_capitals = first.text.isupper() and not rest[0].text.isupper()
        is_over_paragraph = rest[0].width > MAX_WRAP_WIDTH
        return (
            (is_outdented or is_capitals or is_over_paragraph)
            and first.width < 50
            and not rest[0].text[0].islower()
        )

    def _leads_into_prose(self, index: int) -> bool:
        own = self._runs[index].lines[1:]
        following = [own] if own else [run.lines for run in self._runs[index + 1 : index + 3]]
        is_wide = not self._runs[index].lines[0].text[0].isascii()
        lengths = [sum(len(line.text) for line in lines) for lines in following]
        is_first = index == 0 or self._runs[index].lines[0].text.isupper()
        reach = max(lengths) if is_first else lengths[0]
        return reach >= _MIN_PROSE_CHARS // (3 if is_wide else 1)


def levels(headings: Sequence[Heading]) -> list[int]:
    """Nest by rank where the evidence has ranks, else by the order in which styles appear."""
    open_styles: list[Style] = []
    result = []
    for heading in headings:
        kind, rank = style = heading.style
        if kind == "division" and open_styles[:1] == [("number", 1)]:
            kind, rank = style = ("number", 1)  # an appendix to numbered sections
        if kind == "matter":
            open_styles.clear()
        if open_styles[:1] == [("matter", 0)] and kind != "capitals":
            open_styles.clear()
        peers = [
            at for at, other in enumerate(open_styles) if other[0] == kind and other[1] >= rank
        ]
        if peers:
            del open_styles[peers[0] :]
        elif kind == "division" or style == ("number", 1):
            while open_styles and open_styles[-1][0] in {"capitals", "bare", "numeral"}:
                open_styles.pop()
        open_styles.append(style)
        result.append(len(open_styles))
    return result
