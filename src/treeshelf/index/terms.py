"""Text analysis: how text becomes terms for the keyword index, and input for the models.

Case and accents are folded and words are stemmed. A *compound* such as `foo-bar`, `A/B` or `FY2018`
gives its parts and, as one more term, the parts joined. A script without spaces is *unspaced*, and
gives each character and each pair of characters.

The joined parts are one of the *extra* terms, which stand outside the text's order, so that no
phrase has them. The others are the parts of a word in camel case, a word with its umlauts written
out, a number without its spaces or its cents, and a program's option with its hyphen.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from treeshelf.document.blocks import CELL_SEPARATOR
from treeshelf.document.languages import ENGLISH, OTHER_LANGUAGE, detect_language, stem
from treeshelf.document.paths import breadcrumb, model_heading
from treeshelf.index.numbers import find_grouped_numbers, find_whole_number, normalise_numbers
from treeshelf.index.variants import expand_umlauts, split_camel_case, to_american
from treeshelf.providers.base import TitledText

_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
)
_APOSTROPHES = "'`´‘’‛′ʹʻʼʽ＇"
_LETTER = f"(?:[^\\W\\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff])"
_PART = re.compile(f"{_LETTER}{{1,48}}(?:\\+\\+|[+#](?!\\w))?|\\d{{1,48}}(?:[.,]\\d{{1,48}})*")
COMPOUND = re.compile(
    f"(?P<unspaced>[{_UNSPACED}]+)|(?:{_PART.pattern})"
    f"(?:(?:[-‐‑_/.&{_APOSTROPHES}\u00ad]*|\\^-?)(?:{_PART.pattern}))*"
)
_PLAIN_PART = re.compile("[a-z]{1,48}|[0-9]{1,48}")
_NEEDS_COMPOUNDS = re.compile("[+#'`]|[.,](?<=[0-9].)[0-9]")
_DIACRITICS = re.compile(
    "(?<=[a-z\u0370-\u03ff])[\u0300-\u036f]+|(?<=\u0435)\u0308"  # The breve of й is no accent.
    "|[\u00ad\u200c\u200d\u2060\u0591-\u05bd\u05bf-\u05c2\u0640\u064b-\u0652]"
)
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_APOSTROPHE = re.compile(f"[{_APOSTROPHES}]")
# Normalising would turn 10⁶ into 106, and 101₂ into 1012.
_SMALL_DIGIT = re.compile("[⁰¹²³⁴-⁹₀-₉]")
_RAISED = re.compile("(?<=[0-9])⁻?[⁰¹²³⁴-⁹]+")
_OFF_THE_LINE = re.compile("(?<=[0-9])(?=[₀-₉])|(?<=[⁰¹²³⁴-⁹₀-₉])(?=[0-9])")
_POWER = re.compile(r"[\d.]+\^-?\d+")
_OPTION = re.compile(r"[(\[`'\"“‘]?(-[A-Za-z]{1,48}+)(?![+#])")
_SYMBOLS = re.compile("[™℠¼-¾⅐-⅞]")  # Normalising would attach their letters to a word.
_POSSESSIVE = re.compile(r"['`]s$")
_OUTER_PUNCTUATION = '.,;:!?"()[]'
_EXTRA_MARK = "\0"
_MAX_CACHED_WORDS = 60_000
_MAX_CACHED_CHARS = 40


Phrase = tuple[str, ...]
"""Terms that follow each other."""


class Compound(NamedTuple):
    parts: list[str]
    joined: str  # This is empty if there is one part.
    unspaced: bool = False


class Terms(NamedTuple):
    """The terms of a text, and its extra terms. Each is one string, with spaces between."""

    in_order: str
    extra: str

    def all(self) -> list[str]:
        return f"{self.in_order} {self.extra}".split()


def fold_text(text: str) -> str:
    if text.isascii():
        return text.lower()
    if _SMALL_DIGIT.search(text):
        text = _OFF_THE_LINE.sub(" ", text)
        text = _RAISED.sub(lambda power: f"^{power[0].replace('⁻', '-')}", text)
    text = _APOSTROPHE.sub("'", _SYMBOLS.sub(" ", text))
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", _DIACRITICS.sub("", decomposed)).translate(_PLAIN_LETTERS)


@lru_cache(maxsize=20_000)
def to_term(word: str, language: str) -> str:
    """Stem a folded word. A British spelling gives the same term as the American one."""
    return stem(to_american(word) if language in (ENGLISH, OTHER_LANGUAGE) else word, language)


def find_option(word: str) -> str | None:
    """Return the start of a word such as `-k` or `-name`, folded and with its hyphen."""
    option = _OPTION.match(word)
    return option[1].lower() if option else None


def split_compounds(text: str) -> Iterator[Compound]:
    """Yield the words of the text, folded but not yet stemmed."""
    for match in COMPOUND.finditer(fold_text(text)):
        if run := match["unspaced"]:
            grams = [run[start : start + size] for start in range(len(run)) for size in (1, 2)]
            yield Compound(grams[:-1], "", unspaced=True)
        elif len(word := match[0]) <= _MAX_CACHED_CHARS and word.isascii() and word.isalpha():
            yield Compound([word], "")
        else:
            parts = _PART.findall(normalise_numbers(_POSSESSIVE.sub("", word)))
            joined = "".join(parts) if len(parts) > 1 else ""
            if "^" in word and (power := _POWER.search(word)):
                joined = power[0]
            yield Compound(parts, joined if len(joined) <= 64 else "")


def split_parts(text: str, *, unspaced: bool = True) -> list[str]:
    """Return the parts of all compounds, or only of those in scripts that have spaces."""
    if text.isascii() and not _NEEDS_COMPOUNDS.search(lower := text.lower()):
        return _PLAIN_PART.findall(lower)
    compounds = (each for each in split_compounds(text) if unspaced or not each.unspaced)
    return [part for compound in compounds for part in compound.parts]


def analyse(text: str, language: str) -> Terms:
    entries = "".join(map(_term_cache(language).__getitem__, text.split()))
    pieces = entries.split(_EXTRA_MARK)
    in_order, extra = "".join(pieces[::2]).rstrip(), pieces[1::2]
    if numbers := [term for number in find_grouped_numbers(text) for term in number.terms()]:
        known = {*in_order.split(), *extra}
        extra += [term for term in numbers if term not in known]
    return Terms(in_order, " ".join(extra))


def find_words_with(wanted: Collection[str], text: str, language: str) -> list[str]:
    """Return the distinct words of the text, as it spells them, that give any of these terms."""
    words = text.split()
    entries = map(_term_cache(language).__getitem__, words)
    # Searching one string, with a line for each word, is much quicker than a loop over the words.
    lines = " " + "\n ".join(entries).replace(_EXTRA_MARK, " ")
    line_numbers = set()
    for term in wanted:
        start = line_number = 0
        while (found := lines.find(f" {term} ", start)) >= 0:
            line_number += lines.count("\n", start, found)
            line_numbers.add(line_number)
            start = found + 1
    return list(dict.fromkeys(words[number] for number in sorted(line_numbers)))


class _TermCache(dict[str, str]):
    """The terms of each word, as whitespace splits them. Nearly all words have been seen before.

    An entry is one string, so that a whole text is looked up and put together in one pass: each
    term and a space, then any extra terms between two `_EXTRA_MARK`.
    """

    def __init__(self, language: str) -> None:
        self._language = language

    def __missing__(self, word: str) -> str:
        if len(word) > _MAX_CACHED_CHARS:
            return self._build_entry(word)
        bare = word.strip(_OUTER_PUNCTUATION)
        is_one_case = bare[1:].islower() or bare.isupper() or len(bare) == 1
        if word.isascii() and bare.isalpha() and is_one_case:  # Most words need no pattern.
            bare = bare.lower()
            entry = f"{to_term(word, self._language)} " if bare == word else self[bare]
        elif word.isascii() and bare.isdigit():
            entry = f"{bare} "
        elif bare != word and bare[:1].isalnum():
            entry = self[bare]
        else:
            entry = self._build_entry(word)
        if len(self) >= _MAX_CACHED_WORDS:
            self.clear()
        self[word] = entry
        return entry

    def _build_entry(self, word: str) -> str:
        entry, language, compounds = "", self._language, list(split_compounds(word))
        for parts, _, unspaced in compounds:
            stems = parts if unspaced else [to_term(part, language) for part in parts]
            entry += " ".join([*stems, ""])
        if extra := [to_term(each, language) for each in _list_extras(word, compounds, language)]:
            entry += f"{_EXTRA_MARK}{' '.join(extra)}{_EXTRA_MARK}"
        return entry


def _list_extras(word: str, compounds: Sequence[Compound], language: str) -> Iterator[str]:
    """Yield the extra terms of a word, not yet stemmed."""
    yield from (compound.joined for compound in compounds if compound.joined)
    if option := find_option(word):
        yield option
    if not (word[1:].islower() or word.isupper() or word.istitle()):
        yield from (fold_text(part) for part in split_camel_case(word) if len(part) > 1)
    if word.isascii() and "." not in word and "," not in word:
        return
    own = [part for compound in compounds if not compound.unspaced for part in compound.parts]
    if own and (expanded := expand_umlauts(word)) != word.lower():
        spelt_out = (c.parts for c in split_compounds(expanded) if not c.unspaced)
        yield from (part for parts in spelt_out for part in parts if part not in own)
    for part in own:
        if "." in part and (
            whole := find_whole_number(part, dots_group_thousands=language != ENGLISH)
        ):
            yield whole


_term_cache = cache(_TermCache)

NEAREST_SECTIONS = 2
_MIN_LANGUAGE_CHARS = 100  # A shorter text is too little to tell its language from.
_ANY_LETTER = re.compile(r"[^\W\d_]")

PassageTerms = tuple[str, list[Terms], Terms]
"""A passage's language, the terms of each title in its breadcrumb, and those of its body."""


def analyse_passage(path: Sequence[str], lead: str, text: str) -> PassageTerms:
    language = detect_language(
        text if len(text) > _MIN_LANGUAGE_CHARS else " ".join([text, lead, *path])
    )
    headings = [analyse(title, language) for title in breadcrumb(list(path))]
    return language, headings, analyse(f"{lead}\n{text}", language)


def build_model_input(path: Sequence[str], lead: str, text: str) -> TitledText:
    """Put a passage under the nearest titles of its breadcrumb, for an embedder or reranker."""
    return TitledText(model_heading(path), _drop_numeric_cells(f"{lead}\n{text}".strip()))


def _drop_numeric_cells(text: str) -> str:
    """Leave out table cells that hold only figures, which keyword search finds.

    To a model they mean nothing, and they are most of a table's tokens.
    """
    if CELL_SEPARATOR not in text:
        return text
    lines = (
        "; ".join(filter(_ANY_LETTER.search, line.split(CELL_SEPARATOR)))
        if CELL_SEPARATOR in line
        else line
        for line in text.split("\n")
    )
    return "\n".join(filter(None, lines)) or text
