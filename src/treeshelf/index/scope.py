"""Where a search looks."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Scope:
    """The passages of `doc_ids`, or just `row_ids` among them. The rest only saves work."""

    doc_ids: frozenset[str]
    row_ids: frozenset[int] | None = None
    owner: str | None = None  # set if these are all of that user's documents
    everything: bool = False  # and no other user has any


EVERYTHING = Scope(frozenset(), everything=True)
"""For counts over the whole index."""
