"""Loads a content document, the same way for the reader and the viewer so that anchors agree."""

from urllib.parse import quote

from lxml import etree

from treeshelf.formats.decoding import is_binary
from treeshelf.formats.epub.package import Item, Package
from treeshelf.formats.failures import damaged
from treeshelf.formats.html.elements import starts_block
from treeshelf.formats.markup import Element, decode_markup, parse_html, parse_xml

_TAGS_WITH_OWN_TYPE = frozenset({"ol", "ul", "link", "style", "script", "source", "input"})
EPUB_TYPE = "data-epub-type"


def load_body(package: Package, item: Item) -> Element:
    """The `body`, inside its `html`, with an id on every element that can give a block."""
    root = _parse(package, item)
    for element in root.iter("*"):
        _normalise(element)
    body = root.find("body")
    if body is None:
        body = _wrap(root)
    body.extend(list(body.itersiblings()))
    _assign_ids(body)
    return body


def _parse(package: Package, item: Item) -> Element:
    if item.media_type.startswith("image/") and not item.is_markup:
        return etree.Element("img", src=quote(f"/{item.name}"), alt="")
    content = package.encryption.read(item.name)
    if is_binary(content[:4096]):
        raise damaged(f"its part {item.name} is not text")
    text, limits = decode_markup(content), package.archive.limits
    root = parse_xml(text, limits)
    return parse_html(text, limits) if root is None else root


def _normalise(element: Element) -> None:
    """Smooth over the differences between the XML and the HTML parser."""
    name = str(element.tag).rpartition(":")[2].lower()
    element.tag = name if name.replace("-", "").isalnum() and name[0].isalpha() else "span"
    if not element.attrib:
        return
    plain_type = None if name in _TAGS_WITH_OWN_TYPE else element.get("type")
    if epub_type := element.get("ns-type") or element.get("epub:type") or plain_type:
        element.set(EPUB_TYPE, epub_type)
    for prefixed, plain in (("xlink:href", "href"), ("xml:lang", "lang")):
        if value := element.get(prefixed):
            element.set(plain, value)


def _wrap(root: Element) -> Element:
    """Give a body to a picture, an SVG page or a document that lacks one."""
    if root.tag == "html":
        content = [child for child in root if child.tag != "head"]
    else:
        content, root = [root], etree.Element("html")
    body = etree.SubElement(root, "body")
    body.extend(content)
    return body


def _assign_ids(body: Element) -> None:
    taken = {element.get("id") for element in body.iter("*")}
    seen = {""}
    for position, element in enumerate(body.iter("*")):
        own = element.get("id", "") or (element.get("name", "") if element.tag == "a" else "")
        if own not in seen:
            seen.add(own)
            element.set("id", own)
        elif starts_block(element):
            generated = f"ts-{position}"
            while generated in taken:
                generated += "x"
            element.set("id", generated)
        elif own:
            element.attrib.pop("id", None)
