"""Every table. Importing a module that defines tables adds them to the shared metadata."""

from treeshelf.store import conversations, replies, schema, sessions, usage  # noqa: F401

metadata = schema.metadata
