"""What a caller asks of a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from treeshelf.config import Limits
from treeshelf.errors import InvalidRequestError, LimitError
from treeshelf.types import SearchMode


@dataclass(frozen=True, slots=True)
class SearchRequest:
    """`doc_ids`, `folder` and `section_id` each narrow the search further.

    With `rerank=None` the library's setting applies, and a keyword search is not reranked.
    """

    query: str
    mode: SearchMode = "hybrid"
    top_k: int = 5
    doc_ids: Sequence[str] | None = None
    min_score: float = 0.0
    folder: str | None = None
    section_id: str | None = None
    rerank: bool | None = None
    with_notes: bool = False  # Only one who may read the owner's notes may find passages by them.

    def validate(self, limits: Limits) -> None:
        if self.mode not in get_args(SearchMode):
            raise InvalidRequestError(f"mode is {self.mode!r}. Give text, semantic or hybrid.")
        if not 1 <= self.top_k <= limits.top_k:
            raise InvalidRequestError(f"top_k is {self.top_k}. Give 1 to {limits.top_k}.")
        if not 0 <= self.min_score <= 1:
            raise InvalidRequestError(f"min_score is {self.min_score}. Give 0 to 1.")
        if isinstance(self.doc_ids, str):
            raise InvalidRequestError("doc_ids is one string. Give a list of document ids.")
        if len(self.query) > limits.query_chars:
            raise LimitError(f"A query may have {limits.query_chars:,} characters. Shorten it.")

    @property
    def has_folder(self) -> bool:
        """Whether it names a folder below the root. `.notes` does, although none can exist."""
        return bool(self.folder and self.folder.strip("./\\ "))
