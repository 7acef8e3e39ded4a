"""The commands for many documents at once: `facets`, `bulk`, `searches` and `folder`."""

from typing import TYPE_CHECKING, Annotated

import typer

from treeshelf.cli.arguments import open_library
from treeshelf.cli.output import Json, pluralize, print_json, print_line, print_list
from treeshelf.errors import InvalidRequestError, NotFoundError

if TYPE_CHECKING:
    from treeshelf.library import Library

bulk_app = typer.Typer(no_args_is_help=True, help="Tag, move or remove all that match a query.")
searches_app = typer.Typer(no_args_is_help=True, help="Keep queries for documents under a name.")
folder_app = typer.Typer(no_args_is_help=True, help="Make and remove empty folders.")

Query = Annotated[str, typer.Argument(help="As for `list`, such as 'author:darwin year:1859'.")]
Name = Annotated[str, typer.Argument(help="The search's name.")]
Folder = Annotated[str, typer.Argument(help="A path in the library.")]

_MAX_SHOWN = 10


def facets(
    context: typer.Context,
    query: Annotated[str | None, typer.Argument(help="Default: all documents.")] = None,
    json: Json = False,
) -> None:
    """Count the documents by author, year, tag, type and folder."""
    with open_library(context) as library:
        counts = library.facets(query)
    if json:
        print_json(counts)
        return
    for name in ("authors", "years", "tags", "types", "folders"):
        if values := getattr(counts, name):
            print_line((name.capitalize(), "bold"))
            for facet in values[:_MAX_SHOWN]:
                print_line(f"{facet.count:>7,}  {facet.value}")
            if len(values) > _MAX_SHOWN:
                print_line(("         and more, which --json lists", "dim"))


def find_matching_ids(library: "Library", query: str) -> list[str]:
    from treeshelf.services.listing import DocumentFilter

    if not query.strip():
        raise InvalidRequestError("The query is empty. For all documents, give `in:/`.")
    if doc_ids := library.services.listing.ids(library.user_id, DocumentFilter(query)):
        return doc_ids
    raise NotFoundError(f"No document matches {query!r}. Try it with `treeshelf list`.")


@bulk_app.command("tag")
def tag_matching(
    context: typer.Context,
    query: Query,
    add: Annotated[list[str] | None, typer.Option(metavar="TAG", help="May be repeated.")] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="TAG", help="Likewise.")] = None,
) -> None:
    """Add and remove tags."""
    if not (add or remove):
        raise InvalidRequestError("No tag was given. Give --add TAG or --remove TAG.")
    with open_library(context) as library:
        changed = library.tag(find_matching_ids(library, query), add=add or (), remove=remove or ())
    print_line(f"Changed the tags of {pluralize(changed, 'document')}.")


@bulk_app.command("move")
def move_matching(context: typer.Context, query: Query, folder: Folder) -> None:
    """Move documents into a folder. Your files stay where they are."""
    with open_library(context) as library:
        moved = library.move_documents(find_matching_ids(library, query), folder)
    print_line(f"Moved {pluralize(moved, 'document')}.")


@bulk_app.command("remove")
def remove_matching(context: typer.Context, query: Query) -> None:
    """Put documents in the trash. Your files are not touched."""
    with open_library(context) as library:
        library.remove(doc_ids := find_matching_ids(library, query))
    print_line(f"Moved {pluralize(len(doc_ids), 'document')} to the trash.")


@searches_app.command("list")
def list_searches(context: typer.Context, json: Json = False) -> None:
    """List the saved searches."""
    with open_library(context) as library:
        saved = library.saved_searches()
    nothing = "No search is saved. Save one with `treeshelf searches save NAME QUERY`."
    print_list(saved, ("NAME", "QUERY"), lambda s: (s.name, s.query), json=json, if_empty=nothing)


@searches_app.command("save")
def save_search(context: typer.Context, name: Name, query: Query) -> None:
    """Save a query. One of the same name is replaced."""
    with open_library(context) as library:
        print_line(f"Saved {library.save_search(name, query).name}.")


@searches_app.command("remove")
def remove_search(context: typer.Context, name: Name) -> None:
    """Remove a saved search. Its documents stay."""
    with open_library(context) as library:
        library.remove_search(name)
    print_line(f"Removed {name}.")


@folder_app.command("create")
def create_folder(context: typer.Context, path: Folder) -> None:
    """Make a folder, which stays while it is empty."""
    with open_library(context) as library:
        print_line(f"Made {library.create_folder(path)}.")


@folder_app.command("remove")
def remove_folder(context: typer.Context, path: Folder) -> None:
    """Remove an empty folder."""
    with open_library(context) as library:
        library.remove_folder(path)
    print_line(f"Removed {path}.")
