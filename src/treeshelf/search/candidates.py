"""A passage under consideration, and the evidence gathered for it."""

from collections import Counter
from functools import cached_property

from treeshelf.index.wording import passage_terms
from treeshelf.store.feed import PassageText


class Candidate:
    def __init__(self, row: PassageText, library_path: str) -> None:
        self.row = row
        self.place = library_path, row.doc_id, row.position  # breaks ties, as row ids may not
        self.language, self.headings, self.body = passage_terms(row.path, row.lead, row.text)
        self.keyword: float | None = None
        self.vector: float | None = None
        self.rerank: float | None = None  # log-odds
        self.odds = 0.0  # log-odds that it is what was asked for
        self.reasons: list[str] = []
        self.duplicates: list[Candidate] = []
        self.matched: set[str] = set()  # terms

    @cached_property
    def body_counts(self) -> Counter[str]:
        return Counter(self.body.all())

    @cached_property
    def heading_terms(self) -> set[str]:
        return {term for heading in self.headings for term in heading.all()}


def best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: (-candidate.odds, candidate.place))
