"""The keyword and vector indexes: caches that catch up from the database by themselves."""

from treeshelf.index.indexes import Indexes

__all__ = ["Indexes"]
