"""Every table. Importing a module that defines tables adds them to the shared metadata."""

from treeshelf.store import conversations, schema, sessions  # noqa: F401

metadata = schema.metadata
