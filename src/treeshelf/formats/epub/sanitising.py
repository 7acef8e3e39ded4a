"""Makes a chapter or an SVG picture safe to show: no script, and nothing from outside the book."""

import html
import re
from collections.abc import Callable, Iterator
from urllib.parse import quote, unquote

import nh3
from lxml import etree

from treeshelf.formats.decoding import decode
from treeshelf.formats.epub import allowed
from treeshelf.formats.epub.content import EPUB_TYPE
from treeshelf.formats.epub.css import rewrite_css
from treeshelf.formats.epub.package import Package
from treeshelf.formats.html.elements import starts_block
from treeshelf.formats.markup import Element, remove, text_of

_HAS_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*:|[/\\]{2}", re.I)
_OPENED_OUTSIDE = re.compile(r"https?://|mailto:", re.I)
_EMBEDDED = re.compile(r"data:(?:image/(?:png|jpeg|gif|webp)|font/|application/(?:x-)?font)", re.I)
_CSS_CHARSET = re.compile(rb'@charset "([\w-]+)"')
_ROOT_ATTRIBUTES = ("id", "class", "lang", "dir", "style", EPUB_TYPE)
_KNOWN_TAGS = {tag.lower() for tag in allowed.TAGS}
_KEPT_ATTRIBUTES = {
    name.lower() for name in allowed.ATTRIBUTES - {"data-href", "target", "rel"}
} - (allowed.CSS_ATTRIBUTES | allowed.LINK_ATTRIBUTES)
# Before the book's own styles, which override it.
_BASE_STYLE = "img,svg,video{max-width:100%;object-fit:contain}pre{white-space:pre-wrap}"


class Sanitiser:
    """Rewrites what one member of a book links to."""

    def __init__(self, package: Package, name: str, resource_url: Callable[[str], str]) -> None:
        self._package = package
        self._name = name
        self._resource_url = resource_url

    def stylesheet(self) -> str:
        content = self._package.encryption.read(self._name)
        declared = _CSS_CHARSET.match(content)
        return rewrite_css(decode(content, declared and declared[1].decode()), self._relink)

    def page(self, body: Element) -> str:
        root = body.getparent()
        assert root is not None
        title = html.escape(text_of(root.find("head/title")).strip())
        styles = "".join(self._styles(root))
        self._rewrite_tree(body)
        inner = html.escape(body.text or "") + "".join(
            etree.tostring(child, method="html", encoding="unicode") for child in body
        )
        # What is served has been parsed as a browser will parse it, and filtered after that.
        inner = nh3.clean(
            inner,
            tags=set(allowed.TAGS),
            attributes={"*": set(allowed.ATTRIBUTES)},
            url_schemes={"http", "https", "mailto", "data", "blob"},
            link_rel=None,
        )
        return (
            f'<!DOCTYPE html>\n<html{self._root_attributes(root)}><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{title}</title><style>{_BASE_STYLE}</style>{styles}</head>"
            f"<body{self._root_attributes(body)}>{inner}</body></html>"
        )

    def picture(self, svg: Element) -> bytes:
        for element in list(svg.iter("*")):
            if element.tag == "style":
                css = rewrite_css(text_of(element), self._relink)
                element.clear(keep_tail=True)
                element.text = css
            elif element.tag in allowed.SVG_TAGS or element.tag == "a":
                self._rewrite_attributes(element)
                if element.tag == "a":
                    element.tag = "g"
            else:
                remove(element)
        svg.set("xmlns", "http://www.w3.org/2000/svg")
        return etree.tostring(svg, encoding="utf-8")

    def _styles(self, root: Element) -> Iterator[str]:
        """Stylesheets are written into the page, so that their links pass `resource_url` too."""
        for element in root.iter("style", "link"):
            if element.tag == "style":
                css = rewrite_css(text_of(element), self._relink)
            elif element.get("rel", "").lower().split() == ["stylesheet"] and (
                name := self._member(element.get("href", ""))
            ):
                css = Sanitiser(self._package, name, self._resource_url).stylesheet()
            else:
                continue
            yield f'<style media="{html.escape(element.get("media", "all"))}">{css}</style>'

    def _root_attributes(self, element: Element) -> str:
        values = {name: value for name in _ROOT_ATTRIBUTES if (value := element.get(name))}
        if "style" in values:
            values["style"] = rewrite_css(values["style"], self._relink)
        if element.tag == "html" and "lang" not in values:
            values["lang"] = next(iter(self._package.values("language")), "")
        return "".join(f' {name}="{html.escape(value)}"' for name, value in values.items())

    def _rewrite_tree(self, body: Element) -> None:
        for element in list(body.iterdescendants("*")):
            if element.tag in allowed.REMOVED_TAGS:
                remove(element)
                continue
            if element.tag == "object" and "image/" in element.get("type", "") and not len(element):
                element.tag = "img"
                element.set("src", element.get("data", ""))
            if element.tag not in _KNOWN_TAGS:
                element.tag = _plain_tag(element)
            if element.tag == "mfenced":
                _spell_out_fences(element)
            self._rewrite_attributes(element)

    def _rewrite_attributes(self, element: Element) -> None:
        given = dict(element.items())
        element.attrib.clear()
        for name, value in given.items():
            if name in allowed.CSS_ATTRIBUTES:
                element.set(name, rewrite_css(value, self._relink))
            elif name == "href" and element.tag == "a":
                element.attrib.update(self._link_attributes(value.strip()))
            elif name in allowed.LINK_ATTRIBUTES:
                if address := self._relink(value):
                    element.set(name, address)
            elif name.lower() in _KEPT_ATTRIBUTES:
                element.set(name, value)

    def _link_attributes(self, link: str) -> dict[str, str]:
        if _OPENED_OUTSIDE.match(link):
            return {"href": link, "target": "_blank", "rel": "noopener noreferrer"}
        if (name := self._member(link)) is None:
            return {}
        fragment = unquote(link.partition("#")[2])
        href = self._package.href(name) + (f"#{fragment}" if fragment else "")
        return {"href": f"#{quote(fragment)}" if name == self._name else "#", "data-href": href}

    def _relink(self, link: str) -> str | None:
        link = link.strip()
        if link.startswith("#") or _EMBEDDED.match(link):
            return link
        name = self._member(link) if link else None
        return self._resource_url(self._package.href(name)) if name else None

    def _member(self, link: str) -> str | None:
        if _HAS_ORIGIN.match(link):
            return None
        name = self._package.follow(self._name, link)
        return name if name in self._package.archive else None


def _plain_tag(element: Element) -> str:
    """What an unknown element becomes, so that its text and id stay."""
    if next(element.iterancestors("math"), None) is not None:
        return "mrow"
    if next(element.iterancestors("svg"), None) is not None:
        return "g"
    return "div" if starts_block(element) else "span"


def _spell_out_fences(fenced: Element) -> None:
    """Browsers no longer draw `mfenced`."""

    def operator(text: str) -> Element:
        made = etree.Element("mo")
        made.text = text
        return made

    for child in list(fenced)[:-1]:
        child.addnext(operator(fenced.get("separators", ",").strip()[:1]))
    fenced.insert(0, operator(fenced.get("open", "(")))
    fenced.append(operator(fenced.get("close", ")")))
    fenced.tag = "mrow"
