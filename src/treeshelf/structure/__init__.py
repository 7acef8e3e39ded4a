"""Pure functions on blocks and nodes: passages, replay of edits, alignment of editions."""
