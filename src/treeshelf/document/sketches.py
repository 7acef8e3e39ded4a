"""A sketch of a text, from which its overlap with another is estimated (bottom-k MinHash)."""

import heapq
import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, pairwise
from zlib import crc32

from treeshelf.document.text import CJK, batch_by_size

Sketch = tuple[int, ...]
"""The smallest hashes of a text's runs of three words, in rising order."""

_SIZE = 256
_MIN_SIZE = 20  # Shorter texts are alike by chance.
_INDEXED = 16
_MIN_SHARED = 2  # of the indexed hashes
_MAX_BUCKET = 30
_BATCH_CHARS = 200_000  # A list of words takes many times the memory of its text.
_WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")


def build_sketch(texts: Iterable[str]) -> bytes:
    """This is a stored format."""
    smallest: list[int] = []
    words: list[bytes] = []
    for batch in batch_by_size(texts, len, _BATCH_CHARS):
        words = words[-2:] + " ".join(_WORD.findall(" ".join(batch).casefold())).encode().split()
        runs = map(b" ".join, zip(words, words[1:], words[2:], strict=False))
        smallest = heapq.nsmallest(_SIZE, {*smallest, *map(crc32, runs)})
    return struct.pack(f"<{len(smallest)}I", *smallest)


def unpack_sketch(data: bytes, limit: int = _SIZE) -> Sketch:
    return struct.unpack_from(f"<{min(limit, len(data) // 4)}I", data)


def estimate_overlap(one: bytes, other: bytes) -> float:
    """The Jaccard index of the two texts' runs of words, from 0 to 1."""
    ours, theirs = set(unpack_sketch(one)), set(unpack_sketch(other))
    sample = sorted(ours | theirs)[:_SIZE]
    return len((ours & theirs).intersection(sample)) / len(sample)


def list_likely_pairs(sketches: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """Find the pairs worth comparing, without going through all."""
    buckets = defaultdict(list)
    for key, data in sorted(sketches.items(), key=lambda item: item[1]):
        for value in unpack_sketch(data, _INDEXED) if len(data) >= 4 * _MIN_SIZE else ():
            buckets[value].append(key)
    shared: Counter[tuple[str, str]] = Counter()
    for keys in buckets.values():
        if len(keys) > 1:  # In a large bucket, like sketches are neighbours.
            shared.update(combinations(keys, 2) if len(keys) <= _MAX_BUCKET else pairwise(keys))
    return (pair for pair, count in shared.items() if count >= _MIN_SHARED)
