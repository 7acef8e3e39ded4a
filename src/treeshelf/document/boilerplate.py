"""Recognising copyright notices and licences that are attached to a document on another subject.

Only set phrases count as evidence, so that text which discusses licensing is not mistaken for it.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from treeshelf.document.text import collapse_spaces, split_sentences

# Every notice has one of these, and looking for them is far quicker than a pattern.
_CUES = (
    *("©", "⃝", "copyright", "licen", "lizen", "reserv", "réserv", "permi", "public domain"),
    *("gutenberg", "trademark", "isbn", "creative commons", "vorbehalten", "版权", "защищены"),
)
_NOTICE = re.compile(
    r"(?:©|c⃝|\bcopyright:? (?:\(c\) ?|© ?)?) ?(?:by )?(?:19|20)\d\d|copyright (?:©|\(c\))"
    r"|all rights reserved|alle rechte vorbehalten|tous droits réservés|版权所有|права защищены"
    r"|todos (?:los derechos|os direitos) reservados|tutti i diritti riservati"
    r"|\bno part of this \w+ may be|cataloging.in.publication|catalogue record for this"
    r"|\bthis (?:\w+ ){1,2}(?:is|has been|are) (?:licen[sc]ed|released|distributed|published"
    r"|(?:made )?available|placed|dedicated) (?:under|in the public domain|to the public domain)"
    r"|^(?:licen[sc]ed|released|distributed|published) under (?:the|a)\b"
    r"|open.access article,? (?:distributed|licen[sc]ed|under)"
    r"|permission (?:is (?:hereby )?granted|to make digital or hard copies|to use, copy, modify)"
    r"|redistribution and use in source and binary|is free software[;:] you can redistribute"
    r"|(?:trademarks|property) of their respective (?:owners|holders|companies)"
    r"|ebook is for the use of anyone|spdx-license-identifier|permits unrestricted use"
    r"|under the terms of the creative commons",
    re.M,
)
_LEGAL_WORD = re.compile(
    r"©|copyright|licen[cs]|lizenz|warrant|liab(?:le|ilit)|permi(?:ssion|t)|trademark|gutenberg"
    r"|public domain|redistribut|creative ?commons|rights|isbn|publishe[dr]|printed|reproduc"
    r"|endorse|misrepresented|e-?book"
)
_LICENCE_START = re.compile(
    r"\*\*\* ?end of th(?:e|is) project gutenberg|^end of (?:the )?project gutenberg"
    r"|full project gutenberg licen|permitted to copy and distribute verbatim copies"
    r"|terms and conditions for use, reproduction,? and distribution"
    r"|by exercising (?:the licensed rights|any rights to the work)"
    r"|creative commons corporation .{0,25}is not a law firm"
    r"|mozilla public license,? version 2\.0\W+1\. definitions"
    r"|permission is hereby granted, free of charge|redistribution and use in source and binary"
)
# A licence speaks of itself and its parties in capitals. Text about a licence does not.
_LICENCE_VOICE = re.compile(
    r"[Tt]his (?:Public )?Licen[cs]e|Licensor|Gutenberg|GUTENBERG|\bthe (?:Work|Program|Document)\b"
    r"|Covered Software|Corresponding Source|Licensed Material|WARRANT|LIAB(?:LE|ILITY)|DAMAGE"
    r"|Free Software Foundation|General Public License|the License\b|Affirmer"
)
_LICENCE_HEADING = re.compile(
    r"\b(?:GNU|Apache|MIT|BSD|Mozilla|Eclipse|Creative Commons|Gutenberg)\b.{0,40}licen[cs]e", re.I
)
_OWN_NAME = re.compile(r"[Tt]his (?:Public )?License")
_BOOK_START = re.compile(r"\*\*\* ?start of th(?:e|is) project gutenberg")
_NOTICE_HEADING = re.compile(
    r"[\d. ]*(?:(?:copyright|licen[cs](?:e|es|ing)|legal|trademarks?|notices?|and|&|information"
    r"|statement|full|lizenz|urheberrecht|版权(?:声明)?|授权条款|许可证?)[ ,:.]*)+",
    re.I,
)
_PUBLISHER_HEADING = re.compile(
    r"colophon|uncopyright|imprint|impressum|copyright page|mentions légales|奥付"
    r"|(?:original )?transcriber.s notes?:?",
    re.I,
)
_LICENCE_NAME = re.compile(r"(?:The )?(?:MIT|BSD|ISC|MPL|[AL]?GPL|Apache|CC[ -]?(?:BY|0))")
_LEGAL_TITLE = re.compile(
    r"\b(?:licen[cs](?:e|es|ing)|agreement|contract|eula|terms (?:of|and|&)|copying)\b", re.I
)
_MAX_NOTICE_PASSAGES = 3
_MAX_HEADER_PASSAGES = 5
_MAX_GAP_PASSAGES = 2  # So many passages in a row of a licence may lack its voice.
_MAX_PREAMBLE_CHARS = 200
_MIN_LEGAL_SHARE = 0.6
_MAX_ATTACHED_SHARE = 0.8  # With more of its text in licences, the document is one.
_SHORT_LINE_CHARS = 60


class Boilerplate(NamedTuple):
    """Passages, by their indexes."""

    found: set[int]
    by_heading: set[int]  # those of them that their text alone would not give away
    is_gutenberg: bool


def is_notice(text: str) -> bool:
    """Whether the text has a set phrase of a copyright or licence notice."""
    lowered = text.lower()
    return _has_cue(lowered) and bool(_NOTICE.search(lowered))


def is_legal_title(title: str) -> bool:
    """Under such a title, legal text is the document itself and not attached to it."""
    return bool(_LEGAL_TITLE.search(title))


def is_legal_heading(title: str) -> bool:
    """Whether such a heading is evidence of boilerplate."""
    is_notice_name = _NOTICE_HEADING.fullmatch(title) or _PUBLISHER_HEADING.fullmatch(title)
    return bool(is_notice_name or _LICENCE_HEADING.search(title))


def has_legal_word(text: str) -> bool:
    return bool(_LEGAL_WORD.search(text.lower()))


def find_boilerplate(headings: Sequence[str], texts: Sequence[str]) -> Boilerplate:
    """Each passage has a heading and a text."""
    lowered = (text.lower() for text in texts)
    cued = {index: text for index, text in enumerate(lowered) if _has_cue(text)}
    starts = [n for n in range(_MAX_HEADER_PASSAGES) if _BOOK_START.search(cued.get(n, ""))]
    by_text = {index for index in cued if _is_mostly_notice(texts[index])}
    by_text.update(range(min(starts, default=0)))
    found = by_text.union(
        _licence_passages(cued, headings, texts), _notice_sections(headings, texts)
    )
    attached = sum(len(texts[index]) for index in found)
    # Project Gutenberg's licence may well be longer than the book.
    if not starts and attached > _MAX_ATTACHED_SHARE * sum(map(len, texts)):
        return Boilerplate(set(), set(), is_gutenberg=False)
    if by_heading := found - by_text:
        by_heading.difference_update(_licence_passages(cued, [""] * len(texts), texts))
    return Boilerplate(found, by_heading, is_gutenberg=bool(starts))


def _has_cue(lowered: str) -> bool:
    return any(map(lowered.__contains__, _CUES))


def _is_mostly_notice(text: str) -> bool:
    """Short lines count for half, since a copyright page has addresses and dates."""
    if not _NOTICE.search(text.lower()):
        return False
    legal = other = 0.0
    for sentence in map(str.lower, split_sentences(text)):
        if _LEGAL_WORD.search(sentence) or _NOTICE.search(sentence):
            legal += len(sentence)
        else:
            other += len(sentence) / (2 if len(sentence) < _SHORT_LINE_CHARS else 1)
    return legal >= _MIN_LEGAL_SHARE * (legal + other)


def _licence_passages(
    cued: dict[int, str], headings: Sequence[str], texts: Sequence[str]
) -> Iterator[int]:
    """The passages of a well-known licence, which its heading or its opening words give away."""
    last = -1
    for first, lowered in cued.items():
        flat = collapse_spaces(lowered)
        start = _LICENCE_START.search(flat)
        is_titled = _LICENCE_HEADING.search(headings[first]) and _OWN_NAME.search(texts[first])
        if first <= last or not (start or is_titled):
            continue
        last = index = first
        while (index := index + 1) < len(texts) and index <= last + 1 + _MAX_GAP_PASSAGES:
            if _LICENCE_VOICE.search(texts[index]):
                last = index
        # A passage that opens with other text, such as a book's last lines, is kept.
        is_shared = bool(start and start.start() > _MAX_PREAMBLE_CHARS) and not is_titled
        yield from range(first + is_shared, last + 1)


def _notice_sections(headings: Sequence[str], texts: Sequence[str]) -> Iterator[int]:
    """The passages of short sections that both heading and text show to be notices."""
    for heading, group in groupby(range(len(texts)), headings.__getitem__):
        indexes = list(group)
        if len(indexes) > _MAX_NOTICE_PASSAGES:
            continue
        if _PUBLISHER_HEADING.fullmatch(heading):
            yield from (n for n in indexes if has_legal_word(texts[n]))
        elif _NOTICE_HEADING.fullmatch(heading):
            for index in indexes:
                is_bare_name = _LICENCE_NAME.match(texts[index]) and len(texts[index].split()) < 8
                if is_bare_name or is_notice(texts[index]):
                    yield index
