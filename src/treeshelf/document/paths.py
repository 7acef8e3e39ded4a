"""Library paths, such as `Papers/Notes.md`, and places in a document. None is a file on disk."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate, chain, count
from pathlib import PurePosixPath

from treeshelf.document.text import shorten, to_storable
from treeshelf.errors import InvalidRequestError
from treeshelf.types import Annotation, Citation, Passage

MAX_PATH_CHARS = 2_000
_MAX_NAME_CHARS = 200
_MAX_MODEL_TITLES = 3
_MAX_MODEL_TITLE_CHARS = 200
_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,9}$")
_CONTROL_CHARS = re.compile("[\x00-\x1f]")


def path_parts(path: str) -> list[str]:
    """The names in a path, without empty ones and those that start with a dot."""
    text = unicodedata.normalize("NFC", to_storable(path)).replace("\\", "/")
    names = map(str.strip, _CONTROL_CHARS.sub("", text).split("/"))
    return [name for name in names if name and not name.startswith(".")]


def clean_path(path: str) -> str:
    cleaned = "/".join(path_parts(path))
    if not cleaned:
        raise InvalidRequestError(
            f"The path {path!r} has no usable name. Give one that does not start with a dot."
        )
    if len(cleaned) > MAX_PATH_CHARS:
        raise InvalidRequestError(f"A path may have {MAX_PATH_CHARS:,} characters. Shorten it.")
    return cleaned


def resolve_file_path(library_path: str, name: str) -> str:
    """Clean a library path. One that ends with a slash is a folder, so `name` is added to it."""
    return clean_path(library_path + name if library_path.endswith(("/", "\\")) else library_path)


def to_path_name(text: str, fallback: str) -> str:
    """Make any text, such as a title, usable as one name in a path."""
    name = "".join(path_parts(text.replace("/", "-").replace("\\", "-").lstrip(". \t")))
    if len(name) > _MAX_NAME_CHARS:  # The end is kept, because it holds the suffix.
        name = f"{name[: _MAX_NAME_CHARS - 20]}…{name[-19:]}"
    return name or fallback


def file_name(library_path: str) -> str:
    return library_path.rpartition("/")[2]


def list_ancestors(library_path: str) -> list[str]:
    """The folders that hold a path, the outermost first."""
    return list(accumulate(library_path.split("/")[:-1], "{}/{}".format))


def title_from_filename(filename: str) -> str:
    return PurePosixPath(filename).stem or filename


def split_suffix(path: str) -> tuple[str, str]:
    """The path without its extension, and the extension. "Notes v1.2" has none."""
    found = _SUFFIX.search(path)
    return (path[: found.start()], found[0]) if found else (path, "")


def numbered_paths(stem: str, suffix: str) -> Iterator[str]:
    """Yield "Name.md", "Name (2).md", "Name (3).md" and so on."""
    return chain([stem + suffix], (f"{stem} ({number}){suffix}" for number in count(2)))


def unused_path(path: str, used: Container[str]) -> str:
    """The path itself if it is free, or else the first free one with a number."""
    return next(each for each in numbered_paths(*split_suffix(path)) if each not in used)


def breadcrumb(path: list[str]) -> list[str]:
    """A passage's heading path without repeats, since a top heading often repeats the title."""
    return [title for n, title in enumerate(path) if n == 0 or title != path[n - 1]]


def model_heading(path: Sequence[str]) -> str:
    """The nearest titles of a breadcrumb, which are all of it that a model is given."""
    titles = breadcrumb(list(path))[-_MAX_MODEL_TITLES:]
    return " > ".join(shorten(name, _MAX_MODEL_TITLE_CHARS) for name in titles)


def page_name(source: Passage | Citation | Annotation) -> str:
    """Such as "page 12" or "page iv (PDF 6)". An EPUB has only the pages that it labels."""
    number, label = source.page_num, source.page_label
    if number is None or (source.locations and source.locations[0].href):
        return f"page {label}" if label else ""
    return f"page {label} (PDF {number})" if label and label != str(number) else f"page {number}"
