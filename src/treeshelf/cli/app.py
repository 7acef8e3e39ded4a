"""The commands, in the order that `--help` lists them."""

from typing import Annotated

import typer

from treeshelf.cli import (
    admin,
    annotations,
    asking,
    browsing,
    citations,
    corrections,
    documents,
    editions,
    edits,
    enrichment,
    exports,
    facts,
    imports,
    search,
    servers,
    sources,
    tables,
    words,
)
from treeshelf.cli.arguments import GlobalOptions
from treeshelf.cli.queries import QueryCommand

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"treeshelf {version('treeshelf')}")
        raise typer.Exit


@app.callback()
def set_global_options(
    context: typer.Context,
    library: Annotated[
        str | None,
        typer.Option(
            envvar="TREESHELF_LIBRARY",
            metavar="DIR|URL",
            help="The library. Default: your user data folder.",
        ),
    ] = None,
    project: Annotated[
        str | None,
        typer.Option(
            metavar="FOLDER", help="Default to the library that `mcp --project` keeps for it."
        ),
    ] = None,
    user: Annotated[str, typer.Option(metavar="NAME", help="Act as this user.")] = "default",
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """A document library that you can see and edit, and that your agents can search."""
    context.obj = GlobalOptions(library, user, project)


app.command()(servers.serve)
app.command()(imports.add)
app.command()(imports.paste)
app.add_typer(sources.drive_app, name="drive")
app.command()(sources.sync)
app.command("sources")(sources.list_sources)
app.command()(sources.forget)
app.command()(imports.reimport)
app.command(cls=QueryCommand)(search.search)
app.command(cls=QueryCommand)(asking.ask)
app.command()(asking.chat)
app.command()(asking.conversations)
app.command()(asking.evidence)
app.command()(servers.mcp)
app.add_typer(corrections.corrections_app, name="corrections")
app.command("list", cls=QueryCommand)(documents.list_documents)
app.command()(facts.show)
app.command()(facts.update)
app.command()(browsing.facets)
app.add_typer(browsing.searches_app, name="searches")
app.command()(citations.cite)
app.command()(citations.lookup)
app.command()(facts.related)
app.command()(facts.cites)
app.command()(facts.cited_by)
app.command()(facts.duplicates)
app.command()(facts.merge)
app.command()(documents.tree)
app.command()(documents.text)
app.command()(documents.reading)
app.command()(tables.tables)
app.command()(tables.figures)
app.command()(words.words)
app.command()(annotations.annotate)
app.add_typer(annotations.annotations_app, name="annotations")
app.command()(admin.status)
app.command()(admin.pause)
app.command()(admin.resume)
app.add_typer(edits.edit_app, name="edit")
app.command()(edits.history)
app.command()(edits.undo)
app.command()(edits.redo)
app.command()(edits.conflicts)
app.command()(edits.settle)
app.add_typer(editions.editions_app, name="editions")
app.command()(documents.move)
app.command()(documents.remove)
app.add_typer(browsing.bulk_app, name="bulk")
app.add_typer(browsing.folder_app, name="folder")
app.add_typer(documents.trash_app, name="trash")
app.command()(exports.export)
app.command()(exports.backup)
app.command()(exports.restore)
app.command()(enrichment.enrich)
app.command("eval")(search.evaluate)
app.command()(admin.settings)
app.add_typer(admin.token_app, name="token")
app.command()(servers.worker)
app.command()(admin.doctor)
