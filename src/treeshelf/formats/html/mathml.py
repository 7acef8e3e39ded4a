"""A MathML formula as one line of text."""

from treeshelf.formats.markup import Element
from treeshelf.formats.wording import one_line

_JOINERS = {
    "msup": ("^",),
    "msub": ("_",),
    "msubsup": ("_", "^"),
    "munderover": ("_", "^"),
    "munder": ("_",),
    "mfrac": ("/",),
}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", "}
_SPACED_OPERATORS = frozenset("=<>≤≥≠≈∈→⇒⟺+×")
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065))


def formula_text(math: Element) -> str:
    return one_line(_linear(math).translate(_INVISIBLE_OPERATORS)) or math.get("alttext", "")


def _linear(element: Element) -> str:
    tag = str(element.tag)
    if tag.startswith("annotation") or tag == "mphantom":
        return ""
    if len(element) == 0:
        text = (element.text or "").strip()
        return f" {text} " if tag in {"mtext", "mspace"} or text in _SPACED_OPERATORS else text
    parts = [_linear(child) for child in element]
    if tag in _JOINERS:
        joined = zip(("", *_JOINERS[tag]), map(_grouped, parts), strict=False)
        return "".join(joiner + part for joiner, part in joined)
    if tag in _SEPARATORS:
        text = _SEPARATORS[tag].join(filter(None, map(str.strip, parts)))
        if tag == "mfenced":
            return f"{element.get('open', '(')}{text}{element.get('close', ')')}"
        return text
    return f"√{_grouped(''.join(parts))}" if tag == "msqrt" else "".join(parts)


def _grouped(part: str) -> str:
    part = part.strip()
    return part if len(part) <= 1 or part.isalnum() or part[-1] in ")]" else f"({part})"
