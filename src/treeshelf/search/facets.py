"""Counts documents by author, year, tag and type."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from heapq import nsmallest

from treeshelf.bibliography.names import OTHERS, family_name
from treeshelf.document.paths import list_ancestors
from treeshelf.search.filters import is_named, name_words
from treeshelf.storage.change_feed import DocumentChange, SearchableDocument
from treeshelf.types import Facet, Facets

_MAX_VALUES = 300


class FacetCounts:
    """The counts of some documents, kept up to date change by change."""

    def __init__(self) -> None:
        self._years: Counter[int | None] = Counter()
        self._types: Counter[str] = Counter()
        self._tag_spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._ids_by_author: defaultdict[str, set[str]] = defaultdict(set)
        self._authors_by_word: defaultdict[str, set[str]] = defaultdict(set)
        self._authors: list[Facet] | None = None

    def apply(self, changes: Sequence[DocumentChange], version: int) -> None:
        for old, new in changes:
            for document, step in ((old, -1), (new, 1)):
                if document:
                    self._count(document, step)
            before, after = (set(each.authors if each else ()) - {OTHERS} for each in (old, new))
            if before != after and (document := old or new):
                self._authors = None
                for name in before ^ after:
                    self._toggle_author(name, document.id)

    def to_facets(self, folders: list[Facet]) -> Facets:
        if self._authors is None:
            self._authors = _most_common(self._count_authors())
        years = sorted(filter(None, +self._years), reverse=True)
        tags = {
            min(each, key=lambda tag: (-each[tag], tag)): each.total()
            for each in self._tag_spellings.values()
        }
        return Facets(
            authors=list(self._authors),
            years=[Facet(str(year), self._years[year]) for year in years],
            tags=_most_common(tags),
            types=_most_common(self._types),
            folders=folders,
        )

    def _count(self, document: SearchableDocument, step: int) -> None:
        """Tags count as `tag:` matches: in any case, and `biology/cells` for `biology` too."""
        self._years[document.year] += step
        self._types[document.doc_format] += step
        paths = {p.casefold(): p for tag in document.tags for p in list_ancestors(f"{tag}/")}
        for folded, path in paths.items():
            self._tag_spellings[folded][path] += step

    def _toggle_author(self, name: str, doc_id: str) -> None:
        self._ids_by_author[name] ^= {doc_id}
        for word in name_words(name):
            if self._ids_by_author[name]:
                self._authors_by_word[word].add(name)
            else:
                self._authors_by_word[word].discard(name)
        if not self._ids_by_author[name]:
            del self._ids_by_author[name]

    def _count_authors(self) -> dict[str, int]:
        """Count as `author:` matches. Of spellings that match each other, the fullest is listed."""
        ids = self._ids_by_author
        common = nsmallest(_MAX_VALUES, ids, key=lambda name: (-len(ids[name]), name))
        counts, covered = dict[str, int](), set[str]()
        for name in sorted(common, key=lambda name: (-len("".join(name_words(name))), "," in name)):
            if name not in covered and (family := name_words(family_name(name))):
                wanted = name_words(name)
                namesakes = min(map(self._authors_by_word.__getitem__, family), key=len)
                spellings = [other for other in namesakes if is_named(other, wanted)]
                counts[name] = len({doc_id for other in spellings for doc_id in ids[other]})
                covered.update(spellings)
        return counts


def _most_common(counts: Mapping[str, int]) -> list[Facet]:
    found = (Facet(value, count) for value, count in counts.items() if value and count)
    return nsmallest(_MAX_VALUES, found, key=lambda each: (-each.count, each.value.casefold()))
