"""Every table. Importing a module that defines tables adds them to the shared metadata."""

from treeshelf.store import (  # noqa: F401
    conversations,
    replies,
    schema,
    sessions,
    source_folders,
    tokens,
    transcripts,
    usage,
)

metadata = schema.metadata
