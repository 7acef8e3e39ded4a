"""Which drafts are headings, and how they nest."""
