"""A self-hosted document library that people can edit and agents can search."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Type checkers find the names of `__all__` here, so that they need to be listed only once.
# ruff: noqa: F403, F405
if TYPE_CHECKING:
    from treeshelf.assistant.evidence_table import EvidenceCell, EvidenceRow, EvidenceTable
    from treeshelf.config import Config, Limits
    from treeshelf.errors import *
    from treeshelf.library import Library
    from treeshelf.settings import Settings
    from treeshelf.types import *

# These libraries read their switches when they load, and child processes inherit them.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__all__ = [
    "AlreadyExistsError",
    "Annotation",
    "Cell",
    "Change",
    "Citation",
    "CitationLink",
    "Config",
    "Conflict",
    "Context",
    "Conversation",
    "Corrections",
    "Defect",
    "Document",
    "DriveEntry",
    "DriveStatus",
    "Edition",
    "EvidenceCell",
    "EvidenceRow",
    "EvidenceTable",
    "Facet",
    "Facets",
    "Figure",
    "FormattedCitation",
    "HistoryEntry",
    "Hit",
    "Hits",
    "InvalidRequestError",
    "Job",
    "LibrarianResult",
    "Library",
    "LimitError",
    "Limits",
    "Location",
    "LockedError",
    "Mark",
    "ModelError",
    "NotFoundError",
    "Page",
    "Passage",
    "Progress",
    "ReadingPlace",
    "Resolved",
    "SavedSearch",
    "Section",
    "SectionChange",
    "Settings",
    "SkippedFile",
    "SourceError",
    "SourceFolder",
    "StageProgress",
    "StaleRevisionError",
    "Stats",
    "StorageError",
    "Table",
    "Token",
    "TreeshelfError",
    "UnreadableError",
    "Word",
]
_MODULES = ("errors", "types", "config", "settings", "library", "assistant.evidence_table")


def __getattr__(name: str) -> Any:
    """Names load on first use, which keeps `--help` and the parser processes quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (import_module(f"{__name__}.{module}") for module in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return __all__
