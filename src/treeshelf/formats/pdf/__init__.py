"""PDFs and page images, read into blocks from what is printed on them."""

from treeshelf.formats.pdf.reader import read

__all__ = ["read"]
