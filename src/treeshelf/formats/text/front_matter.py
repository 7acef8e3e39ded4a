"""The YAML or TOML header that site generators and note apps put above a text."""

import re
import tomllib

import yaml

_HEADER = re.compile(
    r"\A\s*?^(---|\+\+\+)[ \t]*\n(?![ \t]*\n[^:=\n]*\n)(.*?)^(?:\1|\.\.\.)[ \t]*$", re.S | re.M
)
_FIELD = re.compile(r"^([\w-]+)[ \t]*[:=][ \t]*(.*)$", re.M)
_FIELD_NAMES = {
    **{name: name for name in ("title", "author", "date", "description", "language")},
    "authors": "author",
    "lang": "language",
    "tags": "keywords",
    "keywords": "keywords",
}
_MAX_HEADER_CHARS = 50_000
_MAX_VALUES = 100


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """The fields worth keeping, and the text with the header blanked so that lines keep count."""
    header = _HEADER.match(text[:_MAX_HEADER_CHARS])
    fields = header and _fields(header[2], is_toml=header[1] == "+++")
    if not header or not fields:
        return {}, text
    kept = {
        _FIELD_NAMES[name]: worded
        for key, value in fields.items()
        if (name := str(key).lower()) in _FIELD_NAMES and (worded := _worded(value))
    }
    return kept, "\n" * header[0].count("\n") + text[header.end() :]


def _fields(source: str, *, is_toml: bool) -> dict[str, object]:
    try:
        # The base loader builds nothing but strings, lists and mappings.
        fields = tomllib.loads(source) if is_toml else yaml.load(source, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError):  # most often a colon in an unquoted title
        if not _FIELD.match(source.lstrip()):
            return {}
        return {key: value.strip("\"' ") for key, value in _FIELD.findall(source)}
    is_header = isinstance(fields, dict) and _FIELD.search(source)
    return fields if is_header else {}


def _worded(value: object) -> str:
    values = value[:_MAX_VALUES] if isinstance(value, list) else [value]
    named = (item.get("name", "") if isinstance(item, dict) else item for item in values)
    return ", ".join(str(item) for item in named if item and not isinstance(item, list | dict))
