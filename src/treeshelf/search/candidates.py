"""A passage under consideration, and the evidence gathered for it."""

from collections import Counter
from collections.abc import Iterable

from treeshelf.core.languages import ENGLISH
from treeshelf.index.wording import PassageTerms, passage_terms
from treeshelf.store.feed import Entry, PassageText


class Candidate:
    def __init__(self, row: PassageText, document: Entry, analysed: PassageTerms | None) -> None:
        self.row, self.document = row, document
        self.place = document.library_path, row.doc_id, row.position  # breaks ties
        # A passage that the vectors offer may be newer than the view of the keyword index.
        analysed = analysed or passage_terms(row.path, row.lead, row.text)
        self.language, self.headings, self.body = analysed
        self.body_counts = Counter(self.body.all())
        self.heading_terms = {term for heading in self.headings for term in heading.all()}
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

    def is_readable(self, *, english_only: bool) -> bool:
        return not english_only or self.language == ENGLISH


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: (-candidate.odds, candidate.place))
