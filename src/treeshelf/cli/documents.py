"""The commands for whole documents: `list`, `tree`, `text`, `move`, `remove`, `trash`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from treeshelf.bibliography.names import author_year
from treeshelf.cli.arguments import (
    Doc,
    find_document,
    is_node_id,
    match_document,
    open_library,
    select_documents,
)
from treeshelf.cli.output import (
    Json,
    format_time,
    pluralize,
    print_json,
    print_line,
    print_list,
    print_result,
    replace_controls,
    warn,
)
from treeshelf.cli.queries import join_query
from treeshelf.document.text import shorten
from treeshelf.errors import AlreadyExistsError
from treeshelf.types import Document, Passage, ReadingPlace, Section

trash_app = typer.Typer(no_args_is_help=True, help="List, restore and erase removed documents.")

_PASSAGE_CHARS = 72
_EMPTY_LIBRARY = "The library is empty. Import a folder with `treeshelf add FOLDER`."


def list_documents(
    context: typer.Context,
    query: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[QUERY]", help="Filters such as author:darwin, or words of a title."
        ),
    ] = None,
    sort: Annotated[
        str,
        typer.Option(metavar="FIELD", help="Such as title, author, year or added; -year reverses."),
    ] = "path",
    limit: Annotated[int | None, typer.Option(min=0, help="The most documents to give.")] = None,
    offset: Annotated[int, typer.Option(min=0, help="Skip this many.")] = 0,
    json: Json = False,
) -> None:
    """List the documents, or those that match a query."""
    with open_library(context) as library:
        text = join_query(query or [])
        documents = library.documents(query=text, sort=sort, limit=limit, offset=offset)
        if_empty = "No document matches." if library.documents(limit=1) else _EMPTY_LIBRARY
    _print_documents(documents, json=json, if_empty=if_empty)


def _print_documents(documents: Sequence[Document], *, json: bool, if_empty: str = "") -> None:
    has_credits = any(document.authors or document.year for document in documents)
    header = ("ID", "STATUS", "PAGES", "PASSAGES", *["AUTHOR, YEAR"] * has_credits, "PATH")

    def row(document: Document) -> tuple[str, ...]:
        path = document.library_path + (f"  ({document.error})" if document.error else "")
        counts = (f"{document.page_count:>5}", f"{document.chunk_count:>8}")
        credit = author_year(document.authors, document.year)
        return document.id, document.status, *counts, *[credit] * has_credits, path

    print_list(documents, header, row, json=json, if_empty=if_empty)


def tree(
    context: typer.Context,
    doc: Doc,
    depth: Annotated[int | None, typer.Option(min=1, help="Show this many levels.")] = None,
    passages: Annotated[bool, typer.Option("--passages", help="Show passages too.")] = False,
    json: Json = False,
) -> None:
    """Show a document's sections, with the ids that edits take."""
    with open_library(context) as library:
        document = find_document(library, doc)
        outline = library.outline(document.id)
        by_section: dict[str | None, list[Passage]] = {}
        for passage in library.passages(document.id) if passages else ():
            by_section.setdefault(passage.section_id, []).append(passage)
        if json:
            print_json(library.contents(document.id) if passages else outline)
            return
    print_line((document.title, "bold"), (f"  {document.id}", "dim"))
    _print_branches([*by_section.get(None, ()), *outline], by_section, "", depth)
    if document.error:
        warn(document.error)


def _print_branches(
    nodes: Sequence[Section | Passage],
    by_section: dict[str | None, list[Passage]],
    indent: str,
    depth: int | None,
) -> None:
    for node in nodes if depth != 0 else ():
        is_last = node is nodes[-1]
        branch = (indent + ("└─ " if is_last else "├─ "), "dim")
        notes = [f"p. {node.page_num}"] if node.page_num else []
        notes += [
            mark for mark in ("edited", "invisible", "excluded") if getattr(node, mark, False)
        ]
        if isinstance(node, Passage):
            label = (shorten(node.text, _PASSAGE_CHARS), "italic")
            print_line(branch, label, ("  ".join(["", *notes, node.chunk_id]), "dim"))
        else:
            print_line(branch, node.title, ("  ".join(["", *notes, node.id]), "dim"))
            below = [*by_section.get(node.id, ()), *node.children]
            deeper = indent + ("   " if is_last else "│  ")
            _print_branches(below, by_section, deeper, depth and depth - 1)


def text(
    context: typer.Context,
    doc: Annotated[
        str, typer.Argument(metavar="DOC", help="A document, or the id of a section or passage.")
    ],
    page: Annotated[int | None, typer.Option(help="Only this page.")] = None,
    json: Json = False,
) -> None:
    """Print a document's current text."""
    with open_library(context) as library:
        if not is_node_id(library, doc):
            doc_id = find_document(library, doc).id
            content = library.text(doc_id, page)
        else:
            doc_id = doc.partition("-")[0]
            found = library.resolve(doc)
            if found.state != "current":
                warn(f"{doc} {'is gone' if found.state == 'gone' else 'has changed to this:'}")
            if found.section:
                content = library.text(found.section.id, page)
            elif found.passage:
                content = found.passage.text
            else:
                raise typer.Exit(1)
    if json:
        print_json({"doc_id": doc_id, "page_num": page, "text": content})
    else:
        print(replace_controls(content))


def reading(context: typer.Context, json: Json = False) -> None:
    """List where you left each document in the web app, the latest first."""
    with open_library(context) as library:
        places = library.reading_places()
        opened = select_documents(library, doc_ids=frozenset(place.doc_id for place in places))
    paths = {document.id: document.library_path for document in opened}

    def row(place: ReadingPlace) -> tuple[str, ...]:
        counts = (f"{place.page_num:>4}", f"{place.progress:>4.0%}")
        return place.doc_id, format_time(place.updated_at), *counts, paths.get(place.doc_id, "")

    nothing = "You have not opened a document yet. `treeshelf serve` starts the web app."
    print_list(places, ("ID", "WHEN", "PAGE", "READ", "PATH"), row, json=json, if_empty=nothing)


def move(
    context: typer.Context,
    source: Annotated[str, typer.Argument(metavar="DOC|FOLDER", help="What to move.")],
    path: Annotated[str, typer.Argument(help="The new path, or a folder for the document.")],
    merge: Annotated[
        bool, typer.Option("--merge", help="Merge a folder into one that exists.")
    ] = False,
    json: Json = False,
) -> None:
    """Move or rename a document or folder in the library. Your files stay where they are."""
    with open_library(context) as library:
        if (folder := source.rstrip("/")) and select_documents(library, limit=1, folder=folder):
            try:
                moved = library.move_folder(source, path, merge=merge)
            except AlreadyExistsError as error:
                raise AlreadyExistsError(f"{error} --merge merges them.") from None
        else:
            moved = [library.move_document(find_document(library, source).id, path)]
    _print_documents(moved, json=json)


def remove(context: typer.Context, doc: Doc, json: Json = False) -> None:
    """Put a document in the trash. Your file is not touched."""
    with open_library(context) as library:
        failed = library.failed_urls()
        by_address = next((each for each in failed if each.source.uri == doc), None)
        document = by_address or find_document(library, doc, failed)
        library.remove(document.id)
    if json:
        print_json(document)
    elif document in failed:
        print_line(f"Removed the address {document.source.uri}.")
    else:
        print_line(
            f"Removed {document.library_path}. Undo with `treeshelf trash restore {document.id}`."
        )


@trash_app.command("list")
def list_trash(context: typer.Context, json: Json = False) -> None:
    """List the documents in the trash."""
    with open_library(context) as library:
        documents = library.trash()
    _print_documents(documents, json=json, if_empty="The trash is empty.")


@trash_app.command()
def restore(context: typer.Context, doc: Doc, json: Json = False) -> None:
    """Take a document out of the trash, with its edits."""
    with open_library(context) as library:
        document = library.restore(match_document(library.trash(), doc).id)
    print_result(document, f"Restored {document.library_path}.", json=json)


@trash_app.command()
def empty(
    context: typer.Context,
    doc: Annotated[str | None, typer.Argument(metavar="[DOC]", help="Only this one.")] = None,
    json: Json = False,
) -> None:
    """Erase the trash for good: text, edits, vectors and stored originals."""
    with open_library(context) as library:
        doc_ids = None if doc is None else [match_document(library.trash(), doc).id]
        erased = library.empty_trash(doc_ids)
    print_result({"erased": erased}, f"Erased {pluralize(erased, 'document')}.", json=json)
