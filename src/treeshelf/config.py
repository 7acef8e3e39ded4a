"""This machine's configuration, from its file and the environment. Libraries have `Settings`."""

import dataclasses
import math
import os
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_origin, get_type_hints

import msgspec
import platformdirs

from treeshelf.errors import InvalidRequestError

_HANG_FACTOR = 20
_CGROUP = Path("/sys/fs/cgroup")
# The files that hold a container's CPU quota and its period, in cgroups v2 and v1.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


@dataclass(frozen=True, slots=True)
class Limits:
    file_mb: int = 2_048
    download_mb: int = 512  # from a URL
    download_seconds: int = 600
    pages: int = 20_000
    unpacked_mb: int = 2_048  # all that is read from one ZIP-based file
    nesting: int = 256  # depth of markup, and of the section tree
    image_megapixels: int = 200
    dpi: int = 600
    query_chars: int = 4_000
    top_k: int = 200
    evidence_cells: int = 500  # questions times documents, in one evidence table
    edit_chars: int = 200_000
    request_mb: int = 64  # an HTTP request that is not an upload
    renders_per_second: int = 40  # page images for one user, over HTTP
    parse_seconds: int = 900  # of CPU time, for one parse or the OCR of one page
    parse_memory_mb: int = 4_096

    @property
    def hang_seconds(self) -> int:
        """The wall-clock timeout. Parsers run at a low priority, and may wait long for a core."""
        return self.parse_seconds * _HANG_FACTOR


@dataclass(frozen=True, slots=True)
class ProviderConfig:
    """How to reach one provider. Nothing is sent to it until a model of its is named."""

    url: str | None = field(default=None, repr=False)  # it may hold a password
    api_key: str | None = field(default=None, repr=False)
    context_tokens: int | None = None  # of its language model
    output_tokens: int | None = None  # the cap on a reply, hidden reasoning included


@dataclass(frozen=True, slots=True)
class ProvidersConfig:
    venice: ProviderConfig = field(default_factory=ProviderConfig)
    openai: ProviderConfig = field(default_factory=ProviderConfig)
    anthropic: ProviderConfig = field(default_factory=ProviderConfig)
    gemini: ProviderConfig = field(default_factory=ProviderConfig)
    ollama: ProviderConfig = field(default_factory=ProviderConfig)
    voyage: ProviderConfig = field(default_factory=ProviderConfig)
    compatible: ProviderConfig = field(
        default_factory=ProviderConfig
    )  # any OpenAI-compatible server
    timeout_seconds: float = 120.0  # of silence from a provider
    retries: int = 3  # A rate limit gets more, unless this is 0.
    retry_seconds: float = 1.0  # the first wait, which doubles


@dataclass(frozen=True, slots=True)
class DriveConfig:
    client_file: str | None = None  # of a desktop OAuth client, as Google Cloud offers it
    token_folder: str | None = None  # only for a library in PostgreSQL
    url: str = "https://www.googleapis.com/drive/v3"
    retries: int = 6
    retry_seconds: float = 1.0  # the first wait, which doubles


@dataclass(frozen=True, slots=True)
class LookupConfig:
    email: str | None = None  # The services ask programs for an address at which to reach the user.
    crossref_url: str = "https://api.crossref.org"
    arxiv_url: str = "https://export.arxiv.org"
    open_library_url: str = "https://openlibrary.org"


@dataclass(frozen=True, slots=True)
class Config:
    """Read from `config.toml`. `TREESHELF_WORKERS` or `TREESHELF_LIMITS_PAGES` overrides a key."""

    workers: int | None = None  # imports that run at once; one per core if unset
    limits: Limits = field(default_factory=Limits)
    # These three are only for PostgreSQL. A SQLite library keeps all its files in its own folder.
    originals: str | None = field(default=None, repr=False)  # a shared folder or an fsspec URL
    cache_folder: str | None = None  # under the user's cache folder if unset
    cache_mb: int = 2_000  # for this machine's copies of originals that are at a URL
    # Hosted models are named `provider:model`. None is used unless it is named.
    language_model: str | None = None
    vision_model: str | None = None  # for OCR; the language model if unset
    transcription_model: str | None = None  # or a local Whisper, or "none"
    transcription_language: str | None = None  # such as "de"; detected if unset
    providers: ProvidersConfig = field(default_factory=ProvidersConfig)
    allow_private_urls: bool = False  # If set, HTTP and MCP callers may add private addresses.
    drive: DriveConfig = field(default_factory=DriveConfig)
    zotero_base_folder: str | None = None  # Zotero's base directory for linked attachments
    lookup: LookupConfig = field(default_factory=LookupConfig)
    accelerator: str = "auto"  # for embedding; or "cpu", or a provider of ONNX Runtime


def config_file() -> Path:
    if named := os.environ.get("TREESHELF_CONFIG"):
        return Path(named).expanduser()
    return platformdirs.user_config_path("treeshelf", appauthor=False) / "config.toml"


def load_config() -> Config:
    file = config_file()
    try:
        values = tomllib.loads(file.read_text("utf-8-sig")) if file.exists() else {}
    except (OSError, ValueError) as error:
        raise InvalidRequestError(f"{file} cannot be read: {error}. Correct it.") from error
    keys = dict(_keys(Config))
    if unknown := [".".join(key) for key in _leaves(values) if key not in keys]:
        raise InvalidRequestError(f"{file} sets {unknown[0]!r}, which is no option. Correct it.")
    for key, is_list in keys.items():
        if text := os.environ.get("_".join(("treeshelf", *key)).upper()):
            table = values
            for name in key[:-1]:
                table = table.setdefault(name, {})
            table[key[-1]] = [item.strip() for item in text.split(",")] if is_list else text
    try:
        return msgspec.convert(values, Config, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidRequestError(
            f"The configuration is wrong: {error}. Correct {file} or the TREESHELF_ variable."
        ) from None


def _keys(table: type, prefix: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], bool]]:
    """Each option's path, and whether it holds a list."""
    for name, kind in get_type_hints(table).items():
        if dataclasses.is_dataclass(kind) and isinstance(kind, type):
            yield from _keys(kind, (*prefix, name))
        else:
            yield (*prefix, name), get_origin(kind) is tuple


def _leaves(values: dict[str, Any], prefix: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*prefix, name))
        else:
            yield (*prefix, name)


def cores() -> int:
    """Return how many cores this process can keep busy. A container may be allowed fewer."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # No quota is written as "max" or -1.
            quota, period = (int(n) for name in names for n in (_CGROUP / name).read_text().split())
            if count and quota > 0:
                count = min(count, math.ceil(quota / period))
    return count or 1
