"""File to blocks. Nothing above this package knows a format."""

from treeshelf.formats.detection import SUFFIXES
from treeshelf.formats.dispatch import read
from treeshelf.formats.request import ReadRequest

__all__ = ["SUFFIXES", "ReadRequest", "read"]
