"""Building an edition from a parse, so that unchanged text keeps its node numbers.

If the parse is of one of Treeshelf's own exports, its marks fix the bounds of its passages.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, count

from msgspec import Struct
from msgspec.structs import replace

from treeshelf.document.alignment import NodeMatch, align
from treeshelf.document.blocks import ParseResult
from treeshelf.document.chunking import Span, TextFlow, chunk_span
from treeshelf.document.edition_index import with_index
from treeshelf.document.exports import ExportFields, ExportMark
from treeshelf.document.ids import ROOT
from treeshelf.document.nodes import Node, ParsedEdition, Successor
from treeshelf.document.packing import PackedEdition, unpack_edition
from treeshelf.document.summaries import summarise
from treeshelf.document.text import WORD
from treeshelf.types import BlockKind

MAX_DEPTH = 32


class ChunkingOptions(Struct, frozen=True):
    """The passage sizes for a new edition, and what it needs to know of the previous one."""

    passage_tokens: int
    overlap_tokens: int
    next_node: int = 1
    previous: PackedEdition | None = None
    edited: frozenset[int] = frozenset()  # the nodes that edits refer to


def build_edition(parse: ParseResult, title: str, chunking: ChunkingOptions) -> ParsedEdition:
    """Chunk a parse into nodes. A node keeps its number exactly if it keeps its words.

    An edited passage also keeps its bounds, whatever the passage size, so its edits still apply.
    """
    flow, previous = TextFlow(parse.blocks), _unpack_previous(chunking)
    edited: set[int] = set()
    absent: list[Node] = []
    matches: dict[int, NodeMatch] = {}
    if previous:
        replaced = _find_replaced(previous)
        edited = {*chunking.edited, *(replaced[n] for n in chunking.edited if n in replaced)}
        absent = [node for node in previous.absent if node.number in chunking.edited]
        matches = align(previous.nodes, flow, edited, absent)
    same_size = previous is not None and previous.passage_tokens == chunking.passage_tokens
    fixed_spans = sorted(
        flow.trim(match.start, match.end)
        for number, match in matches.items()
        if number in edited or (same_size and match.same_words and _is_whole_blocks(flow, match))
    )
    fixed_spans = _add_marked_spans(fixed_spans, flow, parse)
    kept_numbers = {(m.start, m.end): number for number, m in matches.items() if m.same_words}
    old_nodes = {node.number: node for node in previous.nodes} if previous else {}
    new_numbers = count(chunking.next_node)
    nodes, starts = [], []
    for start, end, tokens, level in _node_spans(flow, fixed_spans, chunking.passage_tokens):
        text = flow.text[start:end] if kept_numbers else ""
        indent = len(text) - len(text.lstrip())  # A match starts at a word, even in indented code.
        number = kept_numbers.get((start + indent, end)) or next(new_numbers)
        if level:
            nodes.append(flow.heading(number, flow.indexes(start, end)[0], level))
        elif (old := old_nodes.get(number)) and old.text == text:  # The two share one string.
            nodes.append(replace(flow.passage(number, start, end, old.tokens), text=old.text))
        else:
            nodes.append(flow.passage(number, start, end, tokens))
        starts.append(start)
    successors = _find_successors(previous, matches, nodes, starts) if previous else {}
    earlier = (*absent, *previous.nodes) if previous else ()
    edition = ParsedEdition(
        title=title,
        nodes=tuple(summarise(nodes)),
        passage_tokens=chunking.passage_tokens,
        overlap_tokens=chunking.overlap_tokens,
        next_node=next(new_numbers),
        page_labels={page.number: page.label for page in parse.pages if page.label},
        successors=successors,
        absent=tuple(n for n in earlier if n.number in chunking.edited and n.number in successors),
    )
    return with_index(edition)


def find_marked_nodes(parse: ParseResult, edition: ParsedEdition) -> list[tuple[int, ExportMark]]:
    """Pair each mark with the number of its node. For a note, that is the node before it."""
    title_mark = ExportMark(0, 0, ExportFields("document"), parse.own_title)
    found = [(ROOT, title_mark)] if parse.own_title else []
    if not parse.marks:
        return found
    flow = TextFlow(parse.blocks)
    starts = list(_node_starts(flow, edition))
    numbers = [ROOT, *(node.number for node in edition.nodes)]
    for mark, start, end in _mark_spans(flow, parse):
        before, last = bisect_left(starts, start), bisect_left(starts, end)
        first = before if mark.fields.kind == "note" else before + 1
        found += [(number, mark) for number in numbers[first : last + 1]]
    return found


def heading_depths(levels: Mapping[int, int]) -> Iterator[tuple[int, int]]:
    """Yield each heading's key with its depth. Levels may skip numbers, but depths never do."""
    open_levels: list[int] = []
    for key, level in levels.items():
        while open_levels and open_levels[-1] >= level:
            open_levels.pop()
        open_levels.append(level)
        yield key, min(len(open_levels), MAX_DEPTH)


def _unpack_previous(chunking: ChunkingOptions) -> ParsedEdition | None:
    """Only what alignment reads is kept, since a table's layout takes more memory than its text."""

    def shrink(node: Node) -> Node:
        is_kept = node.number in chunking.edited or node.invisible
        return node if is_kept else Node(node.number, node.text, node.level, tokens=node.tokens)

    return unpack_edition(chunking.previous, shrink) if chunking.previous else None


def _find_replaced(edition: ParsedEdition) -> dict[int, int]:
    """For each earlier node whose text changed but is not gone, the node that replaced it."""
    return {number: each.node for number, each in edition.successors.items() if not each.gone}


def _is_whole_blocks(flow: TextFlow, match: NodeMatch) -> bool:
    """Whether an unchanged passage is still whole blocks on one page."""
    indexes = flow.indexes(match.start, match.end)
    start, end = flow.starts[indexes[0]], flow.ends[indexes[-1]]
    if WORD.search(flow.text, start, match.start) or WORD.search(flow.text, match.end, end):
        return False
    pages = {location.page for index in indexes for location in flow.blocks[index].locations}
    return flow.trim(start, end) == (match.start, match.end) and len(pages) <= 1


def _node_spans(
    flow: TextFlow, fixed_spans: Sequence[Span], max_tokens: int
) -> Iterator[tuple[int, int, int, int]]:
    """Each node's start, end, token count (0 if unknown) and depth (0 for a passage)."""
    fixed = {start: (end, 0) for start, end in fixed_spans}
    levels = {n: b.level for n, b in enumerate(flow.blocks) if b.kind is BlockKind.HEADING}
    for index, depth in heading_depths(levels):
        start, end = flow.trim(flow.starts[index], flow.ends[index])
        fixed[start] = (end, depth)
    for index, block in enumerate(flow.blocks):
        if block.kind is BlockKind.INVISIBLE:  # It must share no passage with visible text.
            fixed[flow.starts[index]] = (flow.ends[index], 0)
    offset, last = 0, len(flow.text)
    for start, (end, depth) in [*sorted(fixed.items()), (last, (last, 0))]:
        for chunk in chunk_span(flow, offset, start, max_tokens):
            yield chunk.start, chunk.end, chunk.tokens, 0
        if start < end:
            yield start, end, 0, depth
        offset = end


def _find_successors(
    previous: ParsedEdition,
    matches: Mapping[int, NodeMatch],
    nodes: Sequence[Node],
    starts: Sequence[int],
) -> dict[int, Successor]:
    """Find the successor of every earlier node that the new edition lacks."""
    successors = {ROOT: Successor(ROOT, gone=False)}
    last = ROOT
    # Where an earlier text has come back, it succeeds the node that had replaced it.
    replaced = _find_replaced(previous)
    returned = {replaced[number]: match for number, match in matches.items() if number in replaced}
    for node in previous.nodes:
        if match := matches.get(node.number) or returned.get(node.number):
            last = nodes[bisect_right(starts, (match.start + match.end) // 2) - 1].number
        successors[node.number] = Successor(last, gone=match is None)
    for number, earlier in previous.successors.items():
        successor = successors[earlier.node]
        successors[number] = Successor(successor.node, gone=earlier.gone or successor.gone)
    present = {ROOT, *(node.number for node in nodes)}
    return {number: successor for number, successor in successors.items() if number not in present}


def _add_marked_spans(
    fixed_spans: Sequence[Span], flow: TextFlow, parse: ParseResult
) -> list[Span]:
    """The spans of the marked passages, and those fixed spans that overlap none of them.

    A note's span is empty, and only keeps a passage from running across it.
    """
    marked = [
        flow.trim(start, end) if start < end else (start, start)
        for mark, start, end in _mark_spans(flow, parse)
        if mark.fields.kind in ("passage", "note")
    ]
    starts, ends = [start for start, _ in marked], [end for _, end in marked]
    others = (
        span for span in fixed_spans if bisect_right(ends, span[0]) == bisect_left(starts, span[1])
    )
    return sorted([*marked, *others])


def _mark_spans(flow: TextFlow, parse: ParseResult) -> Iterator[tuple[ExportMark, int, int]]:
    """Yield each mark with its span. A mark counts all blocks, but the flow leaves some out."""
    searchable = set(map(id, flow.blocks)) if parse.marks else set()
    indexes = [0, *accumulate(id(block) in searchable for block in parse.blocks)]
    for mark in parse.marks:
        first, end = indexes[mark.first], indexes[mark.end]
        start = flow.starts[first] if first < len(flow.starts) else len(flow.text)
        yield mark, start, flow.ends[end - 1] if first < end else start


def _node_starts(flow: TextFlow, edition: ParsedEdition) -> Iterator[int]:
    headings = (n for n, block in enumerate(flow.blocks) if block.kind is BlockKind.HEADING)
    end = 0
    for node in edition.nodes:
        if node.level:
            index = next(headings)
            start, end = flow.starts[index], flow.ends[index]
        else:
            start = flow.text.index(node.text, end)
            end = start + len(node.text)
        yield start
