"""Reading this machine's configuration from its file and the environment."""

import dataclasses
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_origin, get_type_hints

import msgspec
import platformdirs

from treeshelf.core.config import Config
from treeshelf.core.errors import InvalidRequestError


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
