"""Turns arguments into what they name: the library, and documents in it."""

import unicodedata
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from treeshelf.errors import InvalidRequestError, NotFoundError

if TYPE_CHECKING:
    from treeshelf.library import Library
    from treeshelf.types import Document

Doc = Annotated[str, typer.Argument(metavar="DOC", help="An id, or a part of a path or title.")]

_MAX_SUGGESTIONS = 8


class GlobalOptions(NamedTuple):
    library: str | None
    user: str
    project: str | None


def open_library(context: typer.Context, *, create: bool = False) -> "Library":
    """Only a command that adds something may `create` it, so that a mistyped path is reported."""
    from treeshelf.library import Library

    options: GlobalOptions = context.obj
    location = options.library or default_location(options.project)
    return Library(location, options.user, create=create)


def default_location(project: str | None) -> Path:
    """A project has a library of its own, so that its files stay out of the user's searches."""
    import platformdirs

    data = platformdirs.user_data_path("treeshelf", appauthor=False)
    if project is None:
        return data / "library"
    folder = Path(project).expanduser().resolve()
    if not folder.is_dir():
        raise InvalidRequestError(f"{project!r} is not a folder. Name the project's folder.")
    return data / "projects" / f"{folder.name[:40]}-{sha256(bytes(folder)).hexdigest()[:12]}"


def find_doc_id(library: "Library", name: str) -> str:
    return find_document(library, name).id


def find_doc_ids(library: "Library", names: Sequence[str] | None) -> list[str] | None:
    """The documents of a repeatable option, or None if it was not given."""
    return [find_doc_id(library, name) for name in names] if names else None


def is_node_id(library: "Library", name: str) -> bool:
    """Whether it is the id of a section or passage, and not the name of a document."""
    doc_id, _, node = name.partition("-")
    return node.isdecimal() and bool(select_documents(library, doc_ids=frozenset([doc_id])))


def select_documents(
    library: "Library", limit: int | None = None, **chosen: Any
) -> list["Document"]:
    """`chosen` are the fields of a `DocumentFilter`."""
    from treeshelf.services.listing import DocumentFilter

    return library.services.listing.page(library.user_id, DocumentFilter(**chosen), limit=limit)


def find_document(library: "Library", name: str, also: Sequence["Document"] = ()) -> "Document":
    """Find a document by `match_document`, among those of the library and `also`."""
    named = library.services.listing.named(library.user_id, unicodedata.normalize("NFC", name))
    return match_document([*named, *also], name)


def match_document(documents: Sequence["Document"], name: str) -> "Document":
    """Match an id, a whole path or file name, or a part of a path or title that only one has."""
    part = unicodedata.normalize("NFC", name).casefold()
    found = (
        [d for d in documents if d.id == name]
        or [d for d in documents if d.library_path.casefold() == part]
        or [d for d in documents if d.filename.casefold() == part]
        or [d for d in documents if part in d.library_path.casefold()]
        or [d for d in documents if d.title.casefold() == part]
        or [d for d in documents if part in d.title.casefold()]
    )
    if not found:
        raise NotFoundError(f"No document matches {name!r}. `treeshelf list` shows them all.")
    if len(found) > 1:
        suggestions = "".join(f"\n  {d.id}  {d.library_path}" for d in found[:_MAX_SUGGESTIONS])
        raise InvalidRequestError(
            f"{len(found)} documents match {name!r}. Give one's id:{suggestions}"
        )
    return found[0]
