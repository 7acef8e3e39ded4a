"""The stored form of vectors, and the interface of a vector index.

A passage has a vector for each *window*, which is as much of its text as the model reads at once.
"""

from collections.abc import Iterable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from treeshelf.errors import ModelError
from treeshelf.index.snapshot import SearchScope
from treeshelf.providers.base import Floats
from treeshelf.storage.change_feed import Watermarks

_HEADER_BYTES = 2  # The header holds the number of dimensions.


def quantise(vectors: Floats) -> NDArray[np.int8]:
    """Round each vector to bytes at its own scale, which does not change a cosine."""
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    return np.asarray(np.round(vectors * (127 / largest)), np.int8)


def pack(vectors: Floats) -> bytes:
    return int(vectors.shape[1]).to_bytes(_HEADER_BYTES, "little") + quantise(vectors).tobytes()


def unpack(data: bytes) -> NDArray[np.int8]:
    dimensions = int.from_bytes(data[:_HEADER_BYTES], "little")
    return np.frombuffer(data, np.int8, offset=_HEADER_BYTES).reshape(-1, dimensions)


def normalise(vectors: NDArray[np.float32 | np.int8]) -> Floats:
    floats = vectors.astype(np.float32)
    lengths = np.sqrt((floats * floats).sum(axis=-1, keepdims=True))
    return np.asarray(floats / np.maximum(lengths, 1e-12), np.float32)


class VectorIndex(Protocol):
    model: str

    def catch_up(self, watermarks: Watermarks) -> None:
        """Take in every change up to `watermarks`."""

    def search(self, query: Floats, scope: SearchScope, limit: int) -> list[int]:
        """Return the row ids of the passages with the closest windows, closest first."""


def first_distinct(row_ids: Iterable[int], limit: int) -> list[int]:
    """Keep each passage once, although several of its windows may have been found."""
    return list(dict.fromkeys(row_ids))[:limit]


def check_dimensions(model: str, dimensions: int, expected: int) -> None:
    if dimensions != expected:
        raise ModelError(
            f"The model {model} now gives vectors of another size than the library holds. "
            "Set the embedding model under a new name, so that everything is embedded again."
        )
