"""Configuration of this machine: what is never stored in a library or set over HTTP."""

from dataclasses import dataclass, field

from treeshelf.core.drive import DriveConfig
from treeshelf.core.limits import Limits
from treeshelf.core.providers import Providers

NO_READER = "none"


@dataclass(frozen=True, slots=True)
class Config:
    """Read from `config.toml`. `TREESHELF_WORKERS` or `TREESHELF_LIMITS_PAGES` overrides a key."""

    workers: int | None = None  # imports that run at once; one per core if unset
    limits: Limits = field(default_factory=Limits)
    # For libraries in PostgreSQL. One in a folder keeps its originals and caches there.
    originals: str | None = field(default=None, repr=False)  # a shared folder or an fsspec URL
    cache_folder: str | None = None  # under the user's cache folder if unset
    cache_mb: int = 2_000  # for this machine's copies of originals that are at a URL
    # Hosted models are named `provider:model`. None is used unless it is named.
    language_model: str | None = None
    vision_model: str | None = None  # for OCR; the language model if unset
    transcription_model: str | None = None  # or a local Whisper, or "none"
    transcription_language: str | None = None  # such as "de"; detected if unset
    providers: Providers = field(default_factory=Providers)
    allow_private_urls: bool = False  # also those that arrive over HTTP or MCP
    drive: DriveConfig = field(default_factory=DriveConfig)
    reader_model: str = "deepset/tinyroberta-squad2"  # local; finds answers in passages
