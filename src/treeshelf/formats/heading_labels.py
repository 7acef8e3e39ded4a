"""What the wording of a line says about its being a heading: "Chapter 3", "2.1 Scope"."""

import re

_SPELLED = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]+teen(?:th)?"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)(?:[- ][a-z]+)?|first|second|third"
    "|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|last|premi[eè]re?|primero"
)
_NUMBER = rf"(?:\d{{1,3}}|(?-i:[IVXLC]+|[A-Z])|(?:the )?(?:{_SPELLED}))"
_CJK_NUMBER = r"[\d一二三四五六七八九十百千零〇两]+"
# From the largest division to the smallest.
_DIVISION_WORDS = (
    ("volume|vol\\.|tome|band|том", "卷巻"),
    ("book|livre|buch|libro|livro|księga|книга", "篇编編"),
    ("part|partie|teil|parte|deel|część|часть|act|acte|akt|dział", "部幕"),
    (
        "chapter|chapitre|kapitel|cap[ií]tulo|capitolo|hoofdstuk|rozdział|глава|letter|canto|stave"
        "|scene|scène|lesson|appendix|annex|annexe|anhang|anexo|załącznik|приложение",
        "章回話话",
    ),
    ("section|abschnitt|sección|раздел|article|artikel|art[ií]culo|статья|§", "节節"),
)
_DIVISIONS = [
    re.compile(
        rf"(?:(?:{words})\s*(?<![a-z]){_NUMBER}(?=$|[\s.:)—–-])(?!\.\d)"
        rf"|\w+(?:tes|ter|ième|ière) (?:{words})\b)[.:]?|第\s*{_CJK_NUMBER}\s*[{signs}]",
        re.I,
    )
    for words, signs in _DIVISION_WORDS
]
CHAPTER_RANK = 3
_MATTER = re.compile(
    r"(?:(?:table of )?contents|preface|foreword|introduction|prologue|epilogue|afterword|abstract"
    r"|conclusions?|appendix|index|glossary|bibliography|references|acknowledge?ments|footnotes"
    r"|vorwort|einleitung|inhalt|préface|prólogo|前言|序言?|后记|楔子)[.:]?",
    re.I,
)
CONTENTS_TITLE = re.compile(
    r"(?:(?:table of )?contents|inhalt(?:sverzeichnis)?|table des matières|sommaire|[ií]ndice"
    r"|spis treści|содержание|оглавление|目\s*[录錄次])[.:]?",
    re.I,
)
_SECTION_NUMBER = re.compile(
    r"(\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+)(?:\.?\s+|[.、](?=[^\W\d]))\S"
)
LEADER = re.compile(r"(?:\. ?){4}\s*[\divx]+$")  # dots up to a page number
_ENTRY_EXTRAS = re.compile(r"^\s*(?:chapter\s+)?(?:[ivxlc]+|[\d.]+)\b|(?:\s\s|\t)\d+\s*$", re.I)
MAX_HEADING_CHARS = 120


def entry_key(text: str) -> str:
    """What a heading and its entry in the contents have in common."""
    letters = re.sub(r"[\W_]+", "", _ENTRY_EXTRAS.sub("", LEADER.sub("", text)))
    return (letters or re.sub(r"\W+", "", text)).casefold()


def division_rank(text: str) -> int | None:
    """0 for "Volume II", down to 4 for "Section 5". None for a sentence that merely starts so."""
    for rank, pattern in enumerate(_DIVISIONS):
        if label := pattern.match(text):
            rest = text[label.end() :].strip()
            is_sentence = rest[:1].islower() or rest.endswith((",", ";", "。"))
            return None if is_sentence or len(text) > MAX_HEADING_CHARS else rank
    return None


def is_bare_label(text: str) -> bool:
    """A division's number alone, whose title may follow on the next line."""
    return any(pattern.fullmatch(text) for pattern in _DIVISIONS)


def is_front_or_back_matter(text: str) -> bool:
    return _MATTER.fullmatch(text) is not None


def section_number(text: str) -> tuple[int, ...]:
    """(2, 1) for "2.1 Scope". An appendix's letter counts on from 100."""
    match = _SECTION_NUMBER.match(text)
    parts = match[1].split(".") if match else []
    return tuple(int(part) if part.isdigit() else ord(part) - ord("A") + 100 for part in parts)
