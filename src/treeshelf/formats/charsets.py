"""Guesses the encoding of text that is not Unicode and does not say what it is."""

import re
from itertools import islice

import chardet

_WESTERN = "cp1252"
_CANDIDATES = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258"),
    *("cp874", "cp850", "cp866", "iso8859-2", "iso8859-5", "koi8-r", "koi8-u", "mac-roman"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)
# French, German, Spanish, Portuguese, Italian, Catalan, Dutch, the Nordic ones, Icelandic, Finnish
_WESTERN_ALPHABETS = (
    *("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü", "áâãàçéêíóôõúü", "àèéìòù", "àçèéíïòóúü"),
    *("áéèëïóöü", "åæøäöé", "áðéíóúýþæö", "åäöšž"),
)
# Estonian, Latvian, Lithuanian. Their bytes read as plausible Western letters, of mixed languages.
_BALTIC = "cp1257"
_BALTIC_ALPHABETS = ("äõöüšž", "āčēģīķļņšūž", "ąčęėįšųūž")
# What text in another encoding looks like when it is read as Western.
_MISREAD = re.compile(
    r"\ufffd|[^\x00-\x7f\xa0—–…·•]{4}|[a-z][À-ÖØ-ÞŠŒŽŸ]|[ƒˆ˜¤¦¨¯¸]"
    r"|[^\W\d_][¡-¬®-³¶¹-¿‚„†‡‰‹›™÷][^\W\d_]"
)
_LONG_ASCII = re.compile(rb"([!-~]{8})[!-~]+([!-~]{8})")
_SAMPLE_WORDS = 4_000
_HANDICAP = 0.75  # a code page that reads well wins with this share of the best confidence


def guess_encoding(content: bytes) -> str:
    """Statistics are weak on a few accents, so text that reads well as Western is taken as such."""
    sample = _telling_words(content)
    western = sample.decode(_WESTERN, "replace")
    reads_well = _MISREAD.search(western) is None
    if reads_well and _fits(western, _WESTERN_ALPHABETS):
        return _WESTERN
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_CANDIDATES, compat_names=False
    )
    confidence = {guess["encoding"]: guess["confidence"] for guess in reversed(guesses)}
    best = guesses[0]
    least = _HANDICAP * best["confidence"]
    is_baltic = _fits(sample.decode(_BALTIC, "replace"), _BALTIC_ALPHABETS)
    if reads_well and is_baltic and confidence.get(_BALTIC, 0) >= least:
        return _BALTIC
    if reads_well and confidence.get(_WESTERN, 0) >= least:
        return _WESTERN
    return best["encoding"] or _WESTERN


def _fits(text: str, alphabets: tuple[str, ...]) -> bool:
    letters = {char for char in text.lower() if char.isalpha() and char > "º"}
    return any(letters <= set(alphabet) for alphabet in alphabets)


def _telling_words(content: bytes) -> bytes:
    """The words that are not ASCII. Markup and English around them would drown them out."""
    words = (word for line in content.splitlines() if not line.isascii() for word in line.split())
    telling = (_LONG_ASCII.sub(rb"\1 \2", word) for word in words if not word.isascii())
    return b" ".join(islice(telling, _SAMPLE_WORDS))
