"""A passage under consideration, and the evidence gathered for it."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from treeshelf.core.languages import ENGLISH
from treeshelf.core.models import Floats
from treeshelf.index.packing import unit, unpack
from treeshelf.index.wording import passage_terms
from treeshelf.store.feed import Entry, PassageText


class Candidate:
    def __init__(self, row: PassageText, document: Entry) -> None:
        self.row, self.document = row, document
        self.place = document.library_path, row.doc_id, row.position  # breaks ties
        self.language, self.headings, self.body = passage_terms(row.path, row.lead, row.text)
        self.question = ""  # the wording of the query that it was weighed against
        self.keyword = 0.0
        self.fragments = 0.0
        self.vector: float | None = None
        self.rerank: float | None = None  # log-odds
        self.evidence = 0.0  # all but the reranker's: about 0.3 if weak, and over 1 if strong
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

    @cached_property
    def vectors(self) -> "Floats | None":
        """Of unit length, one for each window."""
        return unit(unpack(self.row.vectors)) if self.row.vectors else None

    def is_readable(self, *, english_only: bool) -> bool:
        return not english_only or self.language == ENGLISH


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: (-candidate.odds, candidate.place))
