"""Choosing, by the indexes' own scores, the few passages that a hurried search reads."""

from collections.abc import Mapping

from treeshelf.search import evidence

DEPTH = 64
"""The passages that each index scores for this."""


def most_promising(
    keyword: Mapping[int, float], vector: Mapping[int, float], depth: int, limit: int
) -> list[int]:
    """Row ids. A passage that is missing from a full list may be as good as that list's last."""
    no_keyword = min(keyword.values()) if len(keyword) >= depth else 0.0
    no_vector = min(vector.values(), default=0.0)
    estimates = {
        row_id: keyword.get(row_id, no_keyword) + evidence.VECTOR * vector.get(row_id, no_vector)
        for row_id in {**keyword, **vector}
    }
    return sorted(estimates, key=estimates.__getitem__, reverse=True)[:limit]
