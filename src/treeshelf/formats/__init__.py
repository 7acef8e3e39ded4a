"""File to blocks. Nothing above this package knows a format."""
