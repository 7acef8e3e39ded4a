"""`treeshelf mcp`."""

from typing import Annotated

import typer

from treeshelf.cli.opening import opening_later
from treeshelf.cli.output import warn
from treeshelf.core.errors import TreeshelfError

AllowWrites = Annotated[
    bool, typer.Option("--allow-writes", help="Offer agents the tools that add and edit.")
]


def mcp(
    context: typer.Context,
    folders: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FOLDER]...", help="Folders to import and watch in the background."
        ),
    ] = None,
    allow_writes: AllowWrites = False,
) -> None:
    """Serve the library's tools to an agent, with MCP over stdio."""
    from treeshelf.mcp.stdio import serve_stdio

    with opening_later(context) as library:

        def import_folders() -> None:
            try:
                opened = library()
                if folders:
                    opened.start(folders)
            except TreeshelfError as error:  # what the library already holds is still served
                warn(str(error))

        serve_stdio(library, allow_writes=allow_writes, on_start=import_folders)
        library()  # if it still cannot be opened, the exit status says so
