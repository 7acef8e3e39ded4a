"""`treeshelf serve`."""

import signal
import socket
from contextlib import suppress
from typing import Annotated

import typer

from treeshelf.cli.logs import JsonLogs, start_logging
from treeshelf.cli.mcp import AllowWrites
from treeshelf.cli.opening import open_library
from treeshelf.core.errors import TreeshelfError


def serve(
    context: typer.Context,
    folders: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FOLDER]...", help="Folders to import and watch in the background."
        ),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    allow_writes: AllowWrites = False,
    json_logs: JsonLogs = False,
) -> None:
    """Serve the web app, the HTTP API and MCP."""
    import uvicorn

    from treeshelf.server.app import create_app
    from treeshelf.server.guard import is_loopback

    log, exposed = start_logging(as_json=json_logs), not is_loopback(host)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the library is closed
    with (
        suppress(KeyboardInterrupt),
        _listen(host, port) as listener,
        open_library(context) as library,
    ):
        library.start(folders or ())
        app = create_app(library, allow_writes=allow_writes, exposed=exposed)
        if exposed and not library.tokens():
            log.warning("Nobody can sign in yet. Make a token: `treeshelf token create default`.")
        name = f"[{host}]" if ":" in host else host
        log.info("Treeshelf is at http://%s:%d (Ctrl-C stops it)", name, listener.getsockname()[1])
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3)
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
