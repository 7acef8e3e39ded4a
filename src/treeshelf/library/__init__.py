"""The facade and its wiring."""

from treeshelf.library.facade import Library

__all__ = ["Library"]
