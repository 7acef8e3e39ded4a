"""The commands for a document's facts and connections: `show`, `update`, `related` and others."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from treeshelf.bibliography.names import author_year
from treeshelf.cli.arguments import Doc, find_doc_id, find_document, open_library
from treeshelf.cli.output import (
    Json,
    pluralize,
    print_json,
    print_line,
    print_list,
    print_result,
    warn,
)
from treeshelf.errors import InvalidRequestError
from treeshelf.types import CitationLink, Document, Facts

_REASONS = {
    "file": "the same file",
    "doi": "the same DOI",
    "arxiv": "the same arXiv id",
    "text": "nearly the same text",
}

Text = Annotated[str | None, typer.Option(metavar="TEXT")]
Names = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Repeat it for several.")]


def show(context: typer.Context, doc: Doc, json: Json = False) -> None:
    """Show a document's authors, year and other facts, and who gave each."""
    with open_library(context) as library:
        document = find_document(library, doc)
    _print_facts(document, json=json)


def update(
    context: typer.Context,
    doc: Doc,
    title: Text = None,
    author: Names = None,
    editor: Names = None,
    year: Annotated[str | None, typer.Option(metavar="NUMBER")] = None,
    doi: Text = None,
    arxiv_id: Text = None,
    isbn: Text = None,
    venue: Text = None,
    abstract: Text = None,
    item_type: Annotated[str | None, typer.Option(help="A type of CSL, such as book.")] = None,
    volume: Text = None,
    issue: Text = None,
    pages: Text = None,
    publisher: Text = None,
    url: Text = None,
    citation_key: Text = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Add a tag.")] = None,
    untag: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Remove a tag.")] = None,
    reset: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Go back to the file's value.")
    ] = None,
    json: Json = False,
) -> None:
    """Set a document's authors, year, tags or other facts. An empty value empties the field."""
    given = context.params | {"authors": author or None, "editors": editor or None}
    facts: dict[str, Any] = {
        name: given[name] for name in Facts.__annotations__ if given.get(name) is not None
    }
    if not (facts or tag or untag or reset):
        raise InvalidRequestError(
            "Say what to change, such as --year 1859. --help lists the fields."
        )
    with open_library(context) as library:
        document = find_document(library, doc)
        if tag or untag:
            removed = {each.casefold() for each in untag or ()}
            facts["tags"] = [
                t for t in (*document.tags, *(tag or ())) if t.casefold() not in removed
            ]
        plurals = {"author": "authors", "editor": "editors", "tag": "tags"}
        fields = [plurals.get(name, name.replace("-", "_")) for name in reset or ()]
        document = library.update(document.id, reset=fields, **facts)
    _print_facts(document, json=json)


def related(
    context: typer.Context,
    doc: Doc,
    top_k: Annotated[int, typer.Option(help="The most documents to give.")] = 5,
    json: Json = False,
) -> None:
    """List the documents on the same subject as one."""
    with open_library(context) as library:
        found = library.related(find_doc_id(library, doc), top_k=top_k)
    print_list(found, ("ID", "TITLE"), _row, json=json, if_empty="No document is like it.")


def cites(context: typer.Context, doc: Doc, json: Json = False) -> None:
    """List the library's documents that a document's references name."""
    with open_library(context) as library:
        links = library.cites(find_doc_id(library, doc))
    _print_links(links, "Its references name no document of the library.", json=json)


def cited_by(context: typer.Context, doc: Doc, json: Json = False) -> None:
    """List the library's documents whose references name a document."""
    with open_library(context) as library:
        links = library.cited_by(find_doc_id(library, doc))
    _print_links(links, "No document of the library cites it.", json=json)


def duplicates(context: typer.Context, json: Json = False) -> None:
    """List the documents with the same file, the same DOI or nearly the same text."""
    with open_library(context) as library:
        groups = library.services.connections.duplicates(library.user_id)
    if json:
        print_json(groups)
        return
    for group in groups:
        reasons = " or ".join(_REASONS[reason] for reason in group.reasons)
        print_line((group.documents[0].title, "bold"), (f"  {reasons}", "dim"))
        for document in group.documents:
            print_line(f"  {document.id}  {document.library_path}")
    warn("Merge them with `treeshelf merge KEEP OTHER`." if groups else "There are no duplicates.")


def merge(
    context: typer.Context,
    keep: Annotated[str, typer.Argument(help="The document to keep.")],
    others: Annotated[list[str], typer.Argument(metavar="OTHER", help="Its duplicates.")],
    json: Json = False,
) -> None:
    """Move duplicates' highlights, notes and tags to one document, and put them in the trash."""
    with open_library(context) as library:
        doc_id, *other_ids = (find_document(library, name).id for name in (keep, *others))
        merged = library.merge_documents(doc_id, other_ids)
        lost = sum(each.orphaned for each in library.annotations(doc_id))
    count = pluralize(len(set(other_ids)), "document")
    print_result(merged, f"Merged {count} into {merged.library_path}.", json=json)
    if lost:
        warn(f"Its text lacks the words of {pluralize(lost, 'highlight')}, kept as orphaned.")


def _print_facts(document: Document, *, json: bool) -> None:
    if json:
        print_json(document)
        return
    print_line(("id".ljust(14), "dim"), document.id)
    print_line(("path".ljust(14), "dim"), document.library_path)
    for name in Facts.__annotations__:
        if value := getattr(document, name):
            origin = document.origins.get(name, "file")
            text = "; ".join(value) if isinstance(value, list) else str(value)
            print_line((name.ljust(14), "dim"), text, (f"  ({origin})" * (origin != "file"), "dim"))


def _row(document: Document) -> tuple[str, str]:
    credit = author_year(document.authors, document.year)
    return document.id, f"{document.title} ({credit})" if credit else document.title


def _print_links(links: Sequence[CitationLink], if_empty: str, *, json: bool) -> None:
    def row(link: CitationLink) -> tuple[str, ...]:
        doc_id, title = _row(link.document)
        return doc_id, link.chunk_id, title

    print_list(links, ("ID", "REFERENCE", "TITLE"), row, json=json, if_empty=if_empty)
