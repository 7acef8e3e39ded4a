"""Google Drive, as the configuration and callers see it."""

from dataclasses import dataclass
from typing import Literal

DriveState = Literal["unconfigured", "signed_out", "signing_in", "signed_in", "expired"]


@dataclass(frozen=True, slots=True)
class DriveConfig:
    client_file: str | None = None  # of a desktop OAuth client, as Google Cloud offers it
    token_folder: str | None = None  # for a library in PostgreSQL; one in a folder holds its own
    url: str = "https://www.googleapis.com/drive/v3"
    retries: int = 6
    retry_seconds: float = 1.0  # the first wait, which doubles


@dataclass(frozen=True, slots=True)
class DriveStatus:
    state: DriveState
    account: str | None = None
    detail: str | None = None  # what went wrong, or what to do


@dataclass(frozen=True, slots=True)
class DriveEntry:
    """A file or folder to pick. A shortcut has the id of its target."""

    id: str
    name: str
    is_folder: bool
    supported: bool
    size: int | None = None
    modified: str | None = None  # RFC 3339
