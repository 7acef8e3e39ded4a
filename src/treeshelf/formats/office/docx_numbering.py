"""Works out the numbers and bullets that Word draws before paragraphs."""

import re
from collections import defaultdict

from treeshelf.formats.markup import Element
from treeshelf.formats.office.counters import Counters
from treeshelf.formats.office.docx_styles import Styles
from treeshelf.formats.office.parts import is_on, value_of
from treeshelf.formats.wording import BULLET, whole_number

_NUMBER_STYLES = {
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
    "russianLower": "а",
    **dict.fromkeys(("decimalEnclosedCircle", "decimalEnclosedCircleChinese"), "①"),
    **dict.fromkeys(("chineseCounting", "chineseCountingThousand", "japaneseCounting"), "一"),
    **dict.fromkeys(("taiwaneseCounting", "taiwaneseCountingThousand"), "一"),
}


class Numbering:
    def __init__(self, root: Element | None, styles: Styles) -> None:
        children = [] if root is None else list(root)
        self._styles = styles
        self._lists = {each.get("numId"): each for each in children if each.tag == "num"}
        self._definitions = {
            each.get("abstractNumId"): each for each in children if each.tag == "abstractNum"
        }
        # Lists that share a definition count on from each other, unless they ask to restart.
        self._counters: defaultdict[Element, Counters] = defaultdict(Counters)
        self._restarted: set[Element] = set()

    def marker(self, paragraph: Element) -> str:
        """Call once for each paragraph, in order."""
        list_id = self._styles.of_paragraph(paragraph, "pPr/numPr/numId")
        listed = self._lists.get(list_id)
        if listed is None or (definition := self._definition(listed)) is None:
            return ""
        levels = {
            whole_number(level.get("ilvl")): level
            for level in (*definition.iter("lvl"), *listed.iter("lvl"))
        }
        depth = self._depth(paragraph, levels)
        if (level := levels.get(depth)) is None:
            return ""
        counters = self._counters[definition]
        restart = listed.find(f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart is not None and restart not in self._restarted:
            self._restarted.add(restart)
            counters.restart(depth, whole_number(restart.get("val"), 1))
        else:
            counters.advance(depth, _start(level))
        if value_of(level, "numFmt") == "bullet":
            return BULLET

        def number(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            style = value_of(levels.get(at), "numFmt") or ""
            written = "1" if is_on(value_of(level, "isLgl")) else _NUMBER_STYLES.get(style, "1")
            return "" if style == "none" else counters.written(at, _start(levels.get(at)), written)

        return re.sub(r"%([1-9])", number, value_of(level, "lvlText") or "")

    def _definition(self, listed: Element) -> Element | None:
        definition = self._definitions.get(value_of(listed, "abstractNumId"))
        if style_id := value_of(definition, "numStyleLink"):
            linked = self._lists.get(self._styles.inherited(style_id, "pPr/numPr/numId"))
            return self._definitions.get(value_of(linked, "abstractNumId"))
        return definition

    def _depth(self, paragraph: Element, levels: dict[int, Element]) -> int:
        if (depth := self._styles.of_paragraph(paragraph, "pPr/numPr/ilvl")) is not None:
            return whole_number(depth)
        style_id = self._styles.style_id(paragraph)
        return next(
            (
                at
                for at, level in levels.items()
                if style_id and value_of(level, "pStyle") == style_id
            ),
            0,
        )


def _start(level: Element | None) -> int:
    return whole_number(value_of(level, "start"), 1)
