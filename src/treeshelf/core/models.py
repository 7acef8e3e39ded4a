"""What search asks of a model. Every method may be called from several threads at once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float32]"


class Titled(NamedTuple):
    """A text under its heading. If the text outgrows a model's window, each window repeats it."""

    heading: str
    text: str


class Embedder(Protocol):
    """Failures raise `ModelError`. Vectors need not have unit length."""

    @property
    def english_only(self) -> bool: ...

    def embed_query(self, query: str) -> Floats:
        """One vector."""

    def embed_passages(self, passages: Sequence[Titled]) -> list[Floats]:
        """A matrix for each passage, with a row for each window that it takes: nothing is cut."""


class Reranker(Protocol):
    @property
    def english_only(self) -> bool: ...

    def score(self, query: str, passages: Sequence[Titled]) -> list[float]:
        """Log-odds, about -11 to 11, that a passage answers the query: that of its best window."""
