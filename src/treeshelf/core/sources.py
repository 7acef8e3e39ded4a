"""What a source hands to the import pipeline."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import BinaryIO

from treeshelf.core.documents import SourceType


@dataclass(frozen=True, slots=True)
class SourceItem:
    """One file that a source offers. Its owner, `type` and `uri` identify the document."""

    type: SourceType
    uri: str
    library_path: str
    stamp: str | None = None  # changes when the content may have; None means "fetch and see"
    size: int = 0
    content_hash: str | None = None  # set if the content is already among the stored originals
    origin_id: str | None = None  # the registered folder that the item belongs to


@dataclass(frozen=True, slots=True)
class Listing:
    items: list[SourceItem]
    unsupported: int = 0
    problems: list[str] = field(default_factory=list)  # if any, the listing is incomplete


@dataclass(frozen=True, slots=True)
class FetchRequest:
    owner: str
    uri: str
    stamp: str | None  # of the content that the library has


@dataclass(frozen=True, slots=True)
class Fetched:
    stream: BinaryIO
    stamp: str | None
    charset: str | None = None


Fetcher = Callable[[FetchRequest], AbstractContextManager[Fetched | None]]
"""Opens a source's content, or gives None if it is unchanged. Raises `SourceError`."""
