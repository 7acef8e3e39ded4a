"""A document's tree as a flat list of headings and passages. This is a stored format."""

from collections.abc import Iterator

from msgspec import Struct, field

from treeshelf.types import BlockKind, Location, Mark, Part


class Node(Struct, frozen=True, omit_defaults=True, gc=False):
    """A heading or a passage.

    A heading's section holds all the nodes after it, up to the next heading that is no deeper.
    """

    number: int  # given once, never reused within the document
    text: str
    level: int = 0  # depth of a heading, from 1; 0 for a passage
    locations: tuple[Location, ...] = ()
    parts: tuple[Part, ...] = ()
    tokens: int = 0  # 0 once an edit has made the count stale
    marks: tuple[Mark, ...] = ()
    summary: str = ""
    keywords: tuple[str, ...] = ()
    summarised: int = 0  # checksum of the text that summary and keywords were extracted from
    # Only edits set the remaining fields.
    source_text: str | None = None  # what the source says, if `text` was corrected
    own_summary: str | None = None  # written by a person or a model; it replaces `summary`
    own_keywords: tuple[str, ...] | None = None
    questions: tuple[str, ...] = ()
    added: bool = False  # The node is a note or a heading that the source lacks.
    lifted: bool = False  # The heading was a line of a passage.
    rearranged: bool = False  # The node was moved, split, joined or given another level.
    excluded_at: float = 0  # the time of the edit that excluded it
    included: bool = False  # Its owner has included it, which matters if it is invisible.
    made_of: tuple[int, ...] = ()  # the nodes that were split or joined to make it
    generated: tuple[tuple[str, float], ...] = ()  # each field that a model wrote, with the time

    @property
    def invisible(self) -> bool:
        return bool(self.parts) and self.parts[0].kind is BlockKind.INVISIBLE

    @property
    def withheld(self) -> bool:
        """Whether it is invisible text that its owner has not included."""
        return self.invisible and not self.included

    @property
    def excluded(self) -> bool:
        return bool(self.excluded_at) or self.withheld

    def part_spans(self) -> Iterator[tuple[Part, int]]:
        """Each part, with the offset at which its text ends."""
        stops = [*(part.start for part in self.parts[1:]), len(self.text)]
        for part, stop in zip(self.parts, stops, strict=False):
            yield part, part.start + len(self.text[part.start : stop].rstrip())

    @property
    def origins(self) -> tuple[int, ...]:
        """The nodes whose text this one holds."""
        return self.made_of or (self.number,)

    @property
    def uncorrected_text(self) -> str:
        return self.text if self.source_text is None else self.source_text

    @property
    def first_page(self) -> int | None:
        return next((at.page for at in self.locations if at.page is not None), None)


class Successor(Struct, frozen=True, array_like=True, gc=False):
    """The node that replaced another. If the text is `gone`, it is the node before the gap."""

    node: int
    gone: bool


class CarriedExclusions(Struct, frozen=True):
    """What earlier editions excluded, each with the time of the edit that excluded it."""

    after: float  # the time of the last edit that was made before this edition
    nodes: dict[int, float]  # nodes with excluded text that replaying the edits would miss
    sentences: dict[str, float]  # excluded sentences, in case a later edition brings them back


class EditionIndex(Struct, frozen=True):
    """What an edit needs to know about the nodes that it does not read. It names them by number."""

    numbers: list[int] = []
    levels: bytes = b""
    pages: list[int] = []  # the first page of each, or 0
    titles: dict[int, str] = {}  # of the headings
    invisible: list[int] = []
    boilerplate: set[int] = set()
    legal_headings: dict[int, int] = {}  # for a passage that is boilerplate only by a heading
    is_gutenberg: bool = False
    table_rows: dict[int, dict[int, int]] = {}  # for each table, how many rows each node has
    captions: dict[int, list[int]] = {}  # for each table, the nodes with its captions


class ParsedEdition(Struct, frozen=True):
    """One parse of a source, as nodes. Edits are replayed over it and never change it."""

    title: str
    nodes: tuple[Node, ...]
    passage_tokens: int
    overlap_tokens: int
    next_node: int
    page_labels: dict[int, str]
    successors: dict[int, Successor]  # for every node of an earlier edition that is not in this one
    absent: tuple[Node, ...]  # such nodes that edits refer to, in case their text comes back
    carried: CarriedExclusions | None = None
    index: EditionIndex = field(default_factory=EditionIndex)  # `with_index` makes it of `nodes`.

    @property
    def text(self) -> str:
        return "\n".join(node.text for node in self.nodes)


EditionText = list[tuple[int, str]]
"""An edition's headings and passages in order, each with its depth: 0 for a passage."""
