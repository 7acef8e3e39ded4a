"""Which rows one edit can change, so that only those are built and stored again."""

from collections.abc import Iterable, Iterator, Set
from itertools import islice

from treeshelf.document.anchors import NEARBY_NODES
from treeshelf.document.draft import DraftTree
from treeshelf.document.exclusions import list_hidden
from treeshelf.document.long_tables import find_heads, list_table_numbers
from treeshelf.document.nodes import Node


def find_changed(old: DraftTree, new: DraftTree) -> set[int] | None:
    """The numbers of the nodes whose rows may differ, or None if all may.

    The drafts must be copies of one draft. The sections above those nodes are not listed.
    """
    if old.title != new.title:  # It starts the path of every passage.
        return None
    placed, was, now = list_placed(old, new), old.nodes.edited, new.nodes.edited
    touched = placed | {number for number in {*was, *now} if was.get(number) != now.get(number)}
    inherited = placed | {
        number
        for number in touched - placed
        if _passed_down(old.nodes.get(number)) != _passed_down(new.nodes.get(number))
    }
    touched |= _list_named_boilerplate(new, inherited)
    changed: set[int] = set()
    tables: set[int] = set()
    for draft in (old, new):
        spans = (
            (index, draft.subtree_end(index) if draft.number(index) in inherited else index + 1)
            for index in draft.nodes.indexes_of(touched)
        )
        changed |= (numbers := surround(draft, spans))
        tables |= list_table_numbers(map(draft.nodes.get, numbers))
    if 0 in tables:  # Where a table has no number, any row may be the first of one.
        return None
    old_heads, new_heads = find_heads(old, tables), find_heads(new, tables)
    for table in tables:
        if old_heads.get(table) != new_heads.get(table):
            changed.update(old.edition.index.table_rows.get(table, ()))
            changed.update(n.number for n in now.values() if table in list_table_numbers([n]))
    return changed


def list_placed(old: DraftTree, new: DraftTree) -> set[int]:
    """All other nodes are in both drafts, in the same order."""
    return old.nodes.placed | new.nodes.placed


def surround(draft: DraftTree, spans: Iterable[tuple[int, int]]) -> set[int]:
    """The numbers in spans of indexes, and of the neighbours that take something from them.

    A highlight shows the text around it. The next searchable passage is indexed with the end of
    the one before, and with what was written about the sections that it opens.
    """
    hidden, numbers = list_hidden(draft), set[int]()
    for start, end in spans:
        first = min(islice(draft.shown_before(start), NEARBY_NODES), default=max(start, 0))
        last = max(_list_following(draft, end, hidden), default=end - 1)
        numbers.update(draft.nodes.numbers[first : last + 1])
    return numbers


def _list_named_boilerplate(draft: DraftTree, headings: Set[int]) -> set[int]:
    """The passages whose role rests on these headings. A licence may run past its own section."""
    named = {n for n, heading in draft.edition.index.legal_headings.items() if heading in headings}
    parts = (node for node in draft.nodes.edited.values() if not named.isdisjoint(node.made_of))
    return named.union(node.number for node in parts)


def _list_following(draft: DraftTree, start: int, hidden: Set[int]) -> Iterator[int]:
    has_searchable = False
    for count, index in enumerate(draft.shown_from(start), start=1):
        yield index
        has_searchable |= draft.is_passage(index) and draft.number(index) not in hidden
        if has_searchable and count >= NEARBY_NODES:
            return


def _passed_down(node: Node) -> object:
    """What the nodes in a section take from its heading."""
    return node.level, node.text, node.excluded_at
