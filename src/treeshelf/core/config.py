"""Configuration of this machine: what is never stored in a library or set over HTTP."""

from dataclasses import dataclass, field

from treeshelf.core.limits import Limits


@dataclass(frozen=True, slots=True)
class Config:
    """Read from `config.toml`. `TREESHELF_WORKERS` or `TREESHELF_LIMITS_PAGES` overrides a key."""

    workers: int | None = None  # imports that run at once; one per core if unset
    limits: Limits = field(default_factory=Limits)
