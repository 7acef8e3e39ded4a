"""Finding passages: retrieve, fuse, rerank, and fit to a budget."""

from treeshelf.search.request import Request
from treeshelf.search.searcher import Searcher

__all__ = ["Request", "Searcher"]
