"""The commands that keep running: `serve`, `mcp` and `worker`."""

import json
import logging
import re
import signal
import socket
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from treeshelf.cli.arguments import GlobalOptions, open_library
from treeshelf.cli.client_configs import CONFIG_FILES, Client, render_config
from treeshelf.cli.output import warn
from treeshelf.errors import InvalidRequestError, TreeshelfError

JsonLogs = Annotated[
    bool,
    typer.Option(
        "--json-logs",
        envvar="TREESHELF_JSON_LOGS",
        help="Log every request and import task to stderr, as a line of JSON.",
    ),
]
AllowWrites = Annotated[
    bool, typer.Option("--allow-writes", help="Offer agents the tools that add and edit.")
]


def mcp(
    context: typer.Context,
    folders: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FOLDER]...", help="Serve only these folders, and watch them meanwhile."
        ),
    ] = None,
    project: Annotated[
        str | None,
        typer.Option(
            metavar="FOLDER", help="Serve a software project's docs and source to a coding agent."
        ),
    ] = None,
    print_config: Annotated[
        Client | None,
        typer.Option(help="Print this client's configuration. Default: for the project here."),
    ] = None,
    allow_writes: AllowWrites = False,
) -> None:
    """Serve the library, some folders or a project to an agent, with MCP over stdio."""
    project = context.obj.project if project is None else project
    context.obj = context.obj._replace(project=project)
    if project is not None and (folders or allow_writes):
        raise InvalidRequestError(
            "--project serves one folder, with tools that only read. "
            "Leave out the other folders and --allow-writes."
        )
    if print_config:
        _print_config(print_config, context.obj, folders or [], allow_writes)
        return
    from treeshelf.mcp.server import serve_project, serve_stdio

    if project is not None:
        serve_project(partial(open_library, context, create=True), project, warn=warn)
    else:
        opener = partial(open_library, context, create=bool(folders) or allow_writes)
        serve_stdio(opener, folders or (), allow_writes=allow_writes, warn=warn)


def _print_config(
    client: Client, options: GlobalOptions, folders: list[str], allow_writes: bool
) -> None:
    """Paths are absolute, since clients start a server in different folders."""
    is_project = not (folders or allow_writes)
    named = [options.project or "."] if is_project else folders
    paths = [Path(each).expanduser().resolve() for each in named]
    if missing := [path for path in paths if not path.is_dir()]:
        raise InvalidRequestError(f"{missing[0]} is not a folder. Check the path.")
    arguments = ["--user", options.user] * (options.user != "default")
    if (library := options.library) and "://" in library:
        address = re.sub(r"(?<=://)([^:/@]*):[^/]*(?=@)|(?<=[?&])password=[^&]*&?", r"\1", library)
        if address != library:
            warn("The database's password is left out. Give it to the client as PGPASSWORD.")
        arguments += ["--library", address]
    elif library:
        arguments += ["--library", str(Path(library).expanduser().resolve())]
    arguments += ["mcp", *["--project"] * is_project, *map(str, paths)]
    warn(f"Put this in {CONFIG_FILES[client]} in your project, beside any other servers:")
    print(render_config(client, [*arguments, *["--allow-writes"] * allow_writes]))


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
    no_auth: Annotated[
        bool,
        typer.Option(
            "--no-auth",
            help="Ask for no token: every account on this machine may then act as any user.",
        ),
    ] = False,
    json_logs: JsonLogs = False,
) -> None:
    """Serve the web app, the HTTP API and MCP, and print a link that signs you in."""
    import uvicorn

    from treeshelf.server.app import create_app
    from treeshelf.server.auth import is_loopback

    if no_auth and not is_loopback(host):
        raise InvalidRequestError(
            f"With --no-auth, anyone who reaches {host} would have the whole library. "
            "Leave out --no-auth, or --host."
        )
    log = _start_logging(as_json=json_logs)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The library is then closed cleanly.
    with (
        suppress(KeyboardInterrupt),
        _listen(host, port) as listener,
        open_library(context, create=True) as library,
    ):
        library.start(folders or ())
        library.services.listing.prepare(library.user_id)
        app = create_app(library, allow_writes=allow_writes, require_token=not no_auth)
        access = library.services.access
        query = "" if no_auth else f"?token={access.sign_in_secret(library.user_id)}"
        port = listener.getsockname()[1]
        purpose = "to use it" if no_auth else "to sign in"
        log.info("Treeshelf is on port %d (Ctrl-C stops it). Open the link %s.", port, purpose)
        print(f"http://{_link_host(host)}:{port}/{query}", flush=True)  # Keep tokens out of logs.
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3)
        uvicorn.Server(config).run([listener])


def worker(context: typer.Context, json_logs: JsonLogs = False) -> None:
    """Run the imports that any server or command has queued, until stopped."""
    log = _start_logging(as_json=json_logs)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Its tasks then return to the queue.
    with suppress(KeyboardInterrupt), open_library(context, create=True) as library:
        library.start()
        log.info("Working on %s (Ctrl-C stops it)", library.location)
        while True:
            time.sleep(3600)


def _link_host(host: str) -> str:
    """A browser cannot open the address that stands for all interfaces."""
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]" if ":" in host else host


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


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def _start_logging(*, as_json: bool) -> logging.Logger:
    """Set up logging. Returns the logger for the command's own messages, which always show."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter() if as_json else logging.Formatter("%(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("treeshelf").setLevel(logging.INFO if as_json else logging.WARNING)
    log = logging.getLogger("treeshelf.cli")
    log.setLevel(logging.INFO)
    return log
