"""The one table of tools, for MCP, the built-in chat and Python callers' own agents."""

from treeshelf.core.errors import InvalidRequestError
from treeshelf.core.text import shorten
from treeshelf.librarian.tools import finding, reading, writing
from treeshelf.librarian.tools.tool import Caller, Tool

__all__ = ["TOOLS", "Caller", "Tool", "named", "offered"]

TOOLS = {
    tool.function.__name__: tool
    for tool in (
        Tool("Retrieve context", finding.retrieve_context),
        Tool("Search the library", finding.library_search),
        Tool("Get a passage", reading.library_get_chunk),
        Tool("List documents", reading.list_sources),
        Tool("Library statistics", reading.get_knowledge_base_stats),
        Tool("Read a document", reading.get_source_content),
        Tool("Get an outline", reading.get_outline),
        Tool("Ask the Librarian", finding.librarian),
        Tool("Add a document", writing.add_source, writes=True),
        Tool("Edit a passage or section", writing.edit_node, writes=True),
    )
}


def offered(*, allow_writes: bool) -> list[Tool]:
    return [tool for tool in TOOLS.values() if allow_writes or not tool.writes]


def named(name: str, *, allow_writes: bool) -> Tool:
    if name not in TOOLS:
        names = ", ".join(tool.schema.name for tool in offered(allow_writes=allow_writes))
        raise InvalidRequestError(f"No tool is named {shorten(name, 60)!r}. Call one of {names}.")
    if TOOLS[name].writes and not allow_writes:
        raise InvalidRequestError(
            f"{name} changes the library, and writing is off. Turn it on with --allow-writes."
        )
    return TOOLS[name]
