"""The tool table, the answer loop and quote checking."""
