"""MCP on standard input and output."""

from collections.abc import Callable

import anyio
from mcp.server.stdio import stdio_server

from treeshelf.library import Library
from treeshelf.mcp.server import build


def serve_stdio(library: Library, *, allow_writes: bool, on_start: Callable[[], object]) -> None:
    """Until the client closes the input.

    `on_start` runs once the SDK has diverted stdout, so that nothing it starts can write there.
    """
    server = build(lambda _context: library, allow_writes=allow_writes)

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
            tasks.start_soon(anyio.to_thread.run_sync, on_start)
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)
