"""From lines to drafts of blocks: furniture, columns, tables and paragraphs."""
