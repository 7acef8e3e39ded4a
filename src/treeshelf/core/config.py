"""Configuration of this machine: what is never stored in a library or set over HTTP."""

from dataclasses import dataclass, field

from treeshelf.core.limits import Limits
from treeshelf.core.providers import Providers

NO_READER = "none"


@dataclass(frozen=True, slots=True)
class Config:
    """Read from `config.toml`. `TREESHELF_WORKERS` or `TREESHELF_LIMITS_PAGES` overrides a key."""

    workers: int | None = None  # imports that run at once; one per core if unset
    limits: Limits = field(default_factory=Limits)
    # Hosted models are named `provider:model`. None is used unless it is named.
    language_model: str | None = None
    vision_model: str | None = None  # for OCR; the language model if unset
    transcription_model: str | None = None
    providers: Providers = field(default_factory=Providers)
    reader_model: str = "deepset/tinyroberta-squad2"  # local; finds answers in passages
