"""Frozen types, errors, settings and protocols. No I/O."""
