"""The commands `cite` and `lookup`."""

from typing import Annotated

import typer

from treeshelf.cli.arguments import find_doc_id, find_doc_ids, is_node_id, open_library
from treeshelf.cli.output import Json, print_json, print_line, warn
from treeshelf.errors import InvalidRequestError, NotFoundError
from treeshelf.types import CitationStyle


def cite(
    context: typer.Context,
    doc: Annotated[str, typer.Argument(metavar="DOC", help="A document, or the id of a passage.")],
    style: Annotated[CitationStyle, typer.Option(help="The citation style.")] = "apa",
    quote: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Quote these, with their printed page.")
    ] = None,
    json: Json = False,
) -> None:
    """Print a formatted reference. `export` writes BibTeX and CSL-JSON."""
    with open_library(context) as library:
        node_id = doc if is_node_id(library, doc) else find_doc_id(library, doc)
        cited = library.cite(node_id, style, quote=quote)
    if json:
        print_json(cited)
    else:
        print_line("\n\n".join(filter(None, (cited.quote, cited.reference))))


def lookup(
    context: typer.Context,
    docs: Annotated[list[str], typer.Argument(metavar="DOC...", help="The documents.")],
    identifier: Annotated[
        str | None, typer.Option("--id", help="A DOI, arXiv id or ISBN. Default: its own.")
    ] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Drop what a lookup gave.")] = False,
    json: Json = False,
) -> None:
    """Fill in documents' facts from Crossref, arXiv or Open Library. It is off by default."""
    if identifier and len(docs) > 1:
        raise InvalidRequestError("An identifier belongs to one work. Name one document.")
    found = []
    with open_library(context) as library:
        for doc_id in find_doc_ids(library, docs) or ():
            try:
                document = (
                    library.forget_lookup(doc_id) if forget else library.look_up(doc_id, identifier)
                )
            except (InvalidRequestError, NotFoundError) as error:
                if len(docs) == 1 or not library.settings().lookup:
                    raise
                warn(str(error))
                continue
            found.append(document)
            if not json:
                print_line(library.cite(doc_id).reference)
    if json:
        print_json(found)
    if len(found) < len(docs):
        raise typer.Exit(1)
