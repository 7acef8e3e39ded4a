"""The one writer of a document's revisions."""
