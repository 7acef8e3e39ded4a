"""Title, author, dates and page labels, from what a PDF says of itself where that is sensible."""

import re
from collections.abc import Mapping
from datetime import date
from pathlib import PurePath

import pymupdf
from rapidfuzz.fuzz import partial_ratio

from treeshelf.formats.pdf.characters import LETTER, UNSPACED, letters, mend
from treeshelf.formats.pdf.headings.cover import Cover

# What programs write when nobody gave a title: a file's name, a template's, or a serial number.
PLACEHOLDER_TITLE = re.compile(
    r"(?i)^microsoft (?:word|powerpoint|excel)\b|^[a-z]:\\|^(?:/|file:|https?:|about:)"
    r"|\.(?:docx?|rtf|odt|pptx?|xlsx?|pdf|dvi|tex|e?ps|indd|qx[dp]|fm|txt|html?|md|tiff?|jpe?g|png)$"
    r"|^\W*(?:untitled|unbenannt|sans titre|sin título|unknown|unspecified|anonymous|no title|title"
    r"|none|null|document[oe]?|dokument|doc|slide|folie|layout|print|scan|scanned document|image"
    r"|(?:powerpoint[ -])?presentation|powerpoint-präsentation|présentation powerpoint|book"
    r"|untitled document|no job name)[\W\d_]*$"
)
PLACEHOLDER_AUTHOR = re.compile(
    r"(?i)^\W*(?:unknown|anonymous|author|admin(?:istrator)?|owner|default|none|null|unspecified"
    r"|(?:microsoft office |windows |valued \w+ )?(?:user|customer))[\W\d]*$"
)
ACCOUNT_NAME = re.compile(r"[a-z._\\-]+|\S*\d\S*")
PDF_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
LABEL_BYTES = 64


def title_of(info: Mapping[str, str | None], cover: Cover, filename: str) -> str | None:
    """The declared title if the first pages bear it out, else the printed one."""
    declared = mend(info.get("title") or "")
    if not _is_title(declared, filename, cover):
        return cover.title
    if not cover.title or cover.is_section:
        return declared
    if len(letters(cover.title)) > 1.5 * len(letters(declared)) and _opens(cover.title, declared):
        return cover.title  # the declared one was cut short
    words = [key for word in declared.split() if len(key := letters(word)) > 2]
    printed = sum(word in cover.text for word in words)
    is_borne_out = (
        2 * printed >= len(words) > 0 or partial_ratio(letters(declared), cover.text) > 80
    )
    return declared if is_borne_out else cover.title


def author_of(info: Mapping[str, str | None], cover: Cover) -> str | None:
    declared = mend(info.get("author") or "")
    program = f"{info.get('creator')} {info.get('producer')}".split()
    if declared.partition(" ")[0] in program and letters(declared) not in cover.text:
        return cover.author  # the maker of the program that wrote the file
    if not declared or PLACEHOLDER_AUTHOR.match(declared) or ACCOUNT_NAME.fullmatch(declared):
        return cover.author
    return cover.author if cover.author and letters(declared) not in cover.text else declared


def details_of(document: pymupdf.Document) -> dict[str, str]:
    info = document.metadata or {}
    kind, language = document.xref_get_key(document.pdf_catalog(), "Lang")
    details = {
        "language": language if kind == "string" else "",
        "created": _iso_date(info.get("creationDate")),
        "modified": _iso_date(info.get("modDate")),
        **{name: info.get(name) for name in ("subject", "keywords", "creator", "producer")},
    }
    return {name: text for name, value in details.items() if (text := mend(value or ""))}


def catalog_has(document: pymupdf.Document, key: str) -> bool:
    return bool(document.xref_get_key(document.pdf_catalog(), key)[0] != "null")


def page_label(page: pymupdf.Page) -> str | None:
    """`Page.get_label` would parse the whole table of labels again for each page."""
    label = pymupdf.mupdf.fz_page_label(page.this, " " * LABEL_BYTES, LABEL_BYTES)
    return mend(label or "") or None


def _is_title(declared: str, filename: str, cover: Cover) -> bool:
    if len(LETTER.findall(declared)) < 2 or PLACEHOLDER_TITLE.search(declared):
        return False
    is_one_token = " " not in declared and not UNSPACED.search(declared)
    if is_one_token or declared == PurePath(filename).stem:
        return letters(declared) in cover.text or (
            declared.isalpha() and (not cover.title or cover.is_section)
        )
    return True


def _opens(title: str, start: str) -> bool:
    return letters(title).startswith(letters(start))


def _iso_date(stamp: str | None) -> str | None:
    found = PDF_DATE.match(stamp or "")
    try:
        return date(*map(int, found.groups())).isoformat() if found else None
    except ValueError:
        return None
