"""The tool table over the Model Context Protocol, on stdio and at `/mcp`."""
