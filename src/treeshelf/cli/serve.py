"""`treeshelf serve`."""

import socket
from typing import Annotated

import typer

from treeshelf.cli.mcp import AllowWrites
from treeshelf.cli.opening import open_library
from treeshelf.cli.output import counted, warn
from treeshelf.core.errors import InvalidRequestError, TreeshelfError


def serve(
    context: typer.Context,
    folders: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FOLDER]...", help="Folders to import in the background."),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    allow_writes: AllowWrites = False,
) -> None:
    """Serve the web app, the HTTP API and MCP."""
    import uvicorn

    from treeshelf.server.app import create_app
    from treeshelf.server.guard import is_loopback

    if not is_loopback(host):
        raise InvalidRequestError(f"{host} is not a loopback address. Use 127.0.0.1.")
    with _listen(host, port) as listener, open_library(context) as library:
        library.start()
        if folders:
            warn(f"Importing {counted(library.submit(*folders).total_files, 'file')}.")
        app = create_app(library, allow_writes=allow_writes)
        name = f"[{host}]" if ":" in host else host
        warn(f"Treeshelf is at http://{name}:{listener.getsockname()[1]} (Ctrl-C stops it)")
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise TreeshelfError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
