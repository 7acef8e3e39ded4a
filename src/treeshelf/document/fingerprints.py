"""Hashes that find words in a text without quoting them. Users commit these: it is a stored format.

A hash reads `#12:9f2c41d07b`: the number of tokens that it covers, and their digest.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from treeshelf.document.text import CJK, Span, word_runs

_TOKEN = re.compile(rf"[^\W{CJK}]+|\S")
_HASH = re.compile(r"#([1-9][0-9]{0,6}):[0-9a-f]{10}")
_SAMPLES = 8
_SAMPLE_TOKENS = 10
_MIN_DISTINCTIVE_TOKENS = 5


def hash_words(text: str) -> str:
    return _hash(_TOKEN.findall(text))


def is_hash(text: str) -> bool:
    return _HASH.fullmatch(text) is not None


def find_hash(wanted: str, text: str) -> list[Span]:
    tokens, length = list(_TOKEN.finditer(text)), _length(wanted)
    return [
        (tokens[first].start(), tokens[first + length - 1].end())
        for first, each in enumerate(_hash_runs([token[0] for token in tokens], length))
        if each == wanted
    ]


def build_fingerprint(text: str) -> tuple[str, ...]:
    """The hashes of a few runs of words, spread evenly from the text's start to its end."""
    tokens = _TOKEN.findall(text)
    count, last = min(_SAMPLES, -(-len(tokens) // _SAMPLE_TOKENS)), len(tokens) - _SAMPLE_TOKENS
    starts = (last * n // max(1, count - 1) for n in range(count))
    return tuple(dict.fromkeys(_hash(tokens[at : at + _SAMPLE_TOKENS]) for at in starts))


def has_fingerprint(text: str, fingerprint: Sequence[str]) -> bool:
    """Whether a text has at least half of the runs."""
    tokens, by_length = _TOKEN.findall(text), defaultdict(set)
    for each in fingerprint:
        by_length[_length(each)].add(each)
    found = sum(len(own.intersection(_hash_runs(tokens, n))) for n, own in by_length.items())
    return 2 * found >= len(fingerprint) > 0


def opens_with(text: str, fingerprint: Sequence[str]) -> bool:
    length = _length(fingerprint[0])
    tokens = [token[0] for token, _ in zip(_TOKEN.finditer(text), range(length), strict=False)]
    return _hash(tokens) == fingerprint[0]


def is_distinctive(fingerprint: Sequence[str]) -> bool:
    """Whether it is too long to turn up in an unrelated text by chance."""
    return sum(map(_length, fingerprint)) >= _MIN_DISTINCTIVE_TOKENS


def _hash(tokens: Sequence[str]) -> str:
    return f"#{len(tokens)}:{hashlib.blake2b(' '.join(tokens).encode(), digest_size=5).hexdigest()}"


def _hash_runs(tokens: Sequence[str], length: int) -> Iterator[str]:
    return map(_hash, word_runs(tokens, length) if length <= len(tokens) else ())


def _length(each: str) -> int:
    return int(each[1:].partition(":")[0])
