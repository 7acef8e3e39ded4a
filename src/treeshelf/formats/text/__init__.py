"""Formats that people write by hand in a text editor."""
