"""A self-hosted document library that people can edit and agents can search."""

from typing import TYPE_CHECKING, Any

from treeshelf.core.access import Token
from treeshelf.core.answers import Citation, Conversation, LibrarianResult
from treeshelf.core.blocks import Location
from treeshelf.core.documents import Defect, Document, Page, Passage, Resolved, Section, Stats
from treeshelf.core.drive import DriveEntry, DriveStatus
from treeshelf.core.errors import (
    InvalidRequestError,
    LimitError,
    ModelError,
    NotFoundError,
    SourceError,
    StaleRevisionError,
    StorageError,
    TreeshelfError,
    UnreadableError,
)
from treeshelf.core.history import Change, Conflict, HistoryEntry
from treeshelf.core.hits import Context, Hit, Hits
from treeshelf.core.jobs import Job
from treeshelf.core.settings import Settings
from treeshelf.core.sources import SourceFolder

if TYPE_CHECKING:
    from treeshelf.library import Library

__all__ = [
    "Change",
    "Citation",
    "Conflict",
    "Context",
    "Conversation",
    "Defect",
    "Document",
    "DriveEntry",
    "DriveStatus",
    "HistoryEntry",
    "Hit",
    "Hits",
    "InvalidRequestError",
    "Job",
    "LibrarianResult",
    "Library",
    "LimitError",
    "Location",
    "ModelError",
    "NotFoundError",
    "Page",
    "Passage",
    "Resolved",
    "Section",
    "Settings",
    "SourceError",
    "SourceFolder",
    "StaleRevisionError",
    "Stats",
    "StorageError",
    "Token",
    "TreeshelfError",
    "UnreadableError",
]


def __getattr__(name: str) -> Any:
    """`Library` loads on first use, which keeps `--help` and the parser processes quick."""
    if name == "Library":
        from treeshelf.library import Library

        return Library
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
