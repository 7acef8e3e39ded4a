"""OpenDocument's styles, with what each inherits, and its list numbering."""

from collections.abc import Iterable

from treeshelf.formats.markup import Element
from treeshelf.formats.office.counters import Counters
from treeshelf.formats.office.paragraphs import Run
from treeshelf.formats.office.style_names import Role, role_named
from treeshelf.formats.wording import BULLET, whole_number


class Styles:
    def __init__(self, roots: Iterable[Element]) -> None:
        self._styles: dict[str | None, Element] = {}
        self._lists: dict[str | None, Element] = {}
        self.outline: Element | None = None  # how headings are numbered
        for root in roots:
            self._styles |= {style.get("name"): style for style in root.iter("style")}
            self._lists |= {style.get("name"): style for style in root.iter("list-style")}
            self.outline = next(root.iter("outline-style"), self.outline)

    def list_style(self, name: str | None) -> Element | None:
        return self._lists.get(name)

    def role(self, element: Element) -> Role:
        names = [element.get("style-name", "")]
        names += [style.get("parent-style-name", "") for style in self._chain(element)]
        return next(filter(None, map(role_named, names)), Role())

    def look(self, element: Element, outer: Run) -> Run:
        """The weight and size of text in `element`, where the text around it is like `outer`."""
        is_bold, size = outer.is_bold, outer.size
        for style in reversed(self._chain(element)):
            for settings in style.iterfind("text-properties"):
                if weight := settings.get("font-weight"):
                    is_bold = weight == "bold" or whole_number(weight) >= 600
                if given := whole_number(text := settings.get("font-size", "")):
                    size = size * given / 100 if text.endswith("%") else given
        return Run("", is_bold, size)

    def _chain(self, element: Element) -> list[Element]:
        chain: list[Element] = []
        name = element.get("style-name")
        while name and (style := self._styles.get(name)) is not None and style not in chain:
            chain.append(style)
            name = style.get("parent-style-name")
        return chain


def next_marker(style: Element | None, depth: int, counters: Counters, restart: str | None) -> str:
    """Count an item of a list, or a heading, and write its number."""
    levels = {whole_number(level.get("level")): level for level in (() if style is None else style)}
    level = levels.get(depth)
    if level is None or str(level.tag).endswith(("bullet", "image")):
        return BULLET
    if restart:
        counters.restart(depth, whole_number(restart, 1))
    else:
        counters.advance(depth, whole_number(level.get("start-value"), 1))
    if not level.get("num-format"):
        return ""
    first = depth - whole_number(level.get("display-levels"), 1) + 1
    numbers = [
        counters.written(at, whole_number(shown.get("start-value"), 1), shown.get("num-format", ""))
        for at, shown in sorted(levels.items())
        if first <= at <= depth and shown.get("num-format")
    ]
    return level.get("num-prefix", "") + ".".join(numbers) + level.get("num-suffix", "")
