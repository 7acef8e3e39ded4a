"""The commands under `editions`, for the versions of a document's source."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from treeshelf.cli.arguments import Doc, find_document, open_library
from treeshelf.cli.imports import Password
from treeshelf.cli.jobs import finish_import
from treeshelf.cli.output import (
    Json,
    StyledText,
    format_time,
    pluralize,
    print_json,
    print_line,
    print_list,
    print_result,
    warn,
)
from treeshelf.errors import InvalidRequestError, UnreadableError
from treeshelf.types import HELD, Edition, SectionChange

if TYPE_CHECKING:
    from treeshelf.library import Library

editions_app = typer.Typer(
    no_args_is_help=True, help="List, compare, restore and erase the editions of a document."
)

_CONTEXT_CHARS = 60
_DIFF_MARKS = {"added": ("{+", "+}", "green"), "removed": ("[-", "-]", "red")}


@editions_app.command("list")
def list_editions(context: typer.Context, doc: Doc, json: Json = False) -> None:
    """List a document's editions, newest first."""
    with open_library(context) as library:
        editions = library.editions(_find_id(library, doc))
    print_list(editions, ("ID", "WHEN", "WORDS", "STATE"), _edition_row, json=json)


def _edition_row(edition: Edition) -> tuple[str, ...]:
    words = "" if edition.word_count is None else f"{edition.word_count:,}"
    state = f"{edition.state}: {edition.reason}" if edition.reason else edition.state
    return str(edition.id), format_time(edition.created_at), words, state


@editions_app.command()
def diff(
    context: typer.Context,
    doc: Doc,
    old: Annotated[int | None, typer.Argument(help="Default: the second newest.")] = None,
    new: Annotated[int | None, typer.Argument(help="Default: the newest.")] = None,
    json: Json = False,
) -> None:
    """Show what changed between two editions, by section."""
    with open_library(context) as library:
        doc_id = _find_id(library, doc)
        ids = [edition.id for edition in library.editions(doc_id)]
        if len(ids) < 2:
            raise InvalidRequestError("The document has no earlier edition to compare.")
        changes = library.diff_editions(doc_id, old or ids[1], new or ids[0])
    if json:
        print_json(changes)
        return
    for change in changes:
        print_line(
            (" > ".join(change.path) or "(before the first heading)", "bold"), f"  {change.kind}"
        )
        print_line(*_word_diff(change), "\n")
    if not changes:
        warn("The two editions have the same text.")


@editions_app.command()
def restore(
    context: typer.Context,
    doc: Doc,
    edition: Annotated[int, typer.Argument(help="An edition's id.")],
    json: Json = False,
) -> None:
    """Make an earlier or a held edition the newest. Your file is not touched."""
    with open_library(context) as library:
        document = library.restore_edition(_find_id(library, doc), edition)
    if json:
        print_json(document)
    if document.source.state == "failed" and document.error_code != HELD:
        raise UnreadableError(document.error)
    if not json:
        print_line(f"Restored edition {edition} of {document.library_path}.")


@editions_app.command()
def upload(
    context: typer.Context,
    doc: Doc,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The new edition.")],
    password: Password = None,
    json: Json = False,
) -> None:
    """Make a file the new edition of a document, keeping your edits."""
    with open_library(context) as library, file.open("rb") as content:
        job = library.upload_edition(_find_id(library, doc), file.name, content, password=password)
        finish_import(library, job, json=json)


@editions_app.command()
def erase(
    context: typer.Context,
    doc: Doc,
    edition: Annotated[int | None, typer.Argument(help="An edition's id.")] = None,
    erase_all: Annotated[bool, typer.Option("--all", help="All but the current one.")] = False,
    json: Json = False,
) -> None:
    """Erase earlier or held editions for good."""
    if (edition is None) != erase_all:
        raise InvalidRequestError("Give either an edition's id or --all.")
    with open_library(context) as library:
        erased = library.erase_editions(_find_id(library, doc), edition)
    print_result({"erased": erased}, f"Erased {pluralize(erased, 'edition')}.", json=json)


def _find_id(library: "Library", name: str) -> str:
    """A failed URL counts too, since its download may be held for review."""
    return find_document(library, name, library.failed_urls()).id


def _word_diff(change: SectionChange) -> Iterator[StyledText]:
    """Mark changes as `git diff --word-diff` does, and shorten long unchanged text."""
    for span in change.spans:
        if span.kind != "equal":
            opening, closing, colour = _DIFF_MARKS[span.kind]
            words = span.text.rstrip()
            yield opening + words + closing, colour
            yield span.text.removeprefix(words)
        elif len(span.text) > 3 * _CONTEXT_CHARS:
            head, tail = span.text[:_CONTEXT_CHARS], span.text[-_CONTEXT_CHARS:]
            yield f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"
        else:
            yield span.text
