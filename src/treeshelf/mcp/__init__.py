"""The tool table over the Model Context Protocol, on stdio and at `/mcp`."""

from treeshelf.mcp.http import HttpEndpoint
from treeshelf.mcp.stdio import serve_stdio

__all__ = ["HttpEndpoint", "serve_stdio"]
