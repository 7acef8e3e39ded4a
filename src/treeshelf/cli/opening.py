"""Opening the library that the global options name, and finding documents in it."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from treeshelf.core.errors import InvalidRequestError, NotFoundError

if TYPE_CHECKING:
    from treeshelf.core.documents import Document
    from treeshelf.library import Library

Doc = Annotated[str, typer.Argument(metavar="DOC", help="An id, or a part of a library path.")]

_MOST_SUGGESTED = 8


@dataclass(frozen=True, slots=True)
class Target:
    library: str | None
    user: str


def open_library(context: typer.Context) -> "Library":
    import platformdirs

    from treeshelf.library import Library

    target: Target = context.obj
    default = platformdirs.user_data_path("treeshelf", appauthor=False) / "library"
    return Library(target.library or default, target.user)


def find_document(documents: Sequence["Document"], name: str) -> "Document":
    """By id, by whole path or file name, or by a part of the path that only one has."""
    part = unicodedata.normalize("NFC", name).casefold()
    found = (
        [d for d in documents if d.id == name]
        or [d for d in documents if d.library_path.casefold() == part]
        or [d for d in documents if d.filename.casefold() == part]
        or [d for d in documents if part in d.library_path.casefold()]
    )
    if not found:
        raise NotFoundError(f"No document matches {name!r}. `treeshelf list` shows them all.")
    if len(found) > 1:
        some = "".join(f"\n  {d.id}  {d.library_path}" for d in found[:_MOST_SUGGESTED])
        raise InvalidRequestError(f"{len(found)} documents match {name!r}. Give one's id:{some}")
    return found[0]
