"""An edition as it is stored and as it is sent to a parser: compressed, in segments of nodes."""

import zlib
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from treeshelf.document.edition_index import with_index
from treeshelf.document.nodes import Node, ParsedEdition
from treeshelf.errors import UnreadableError

T = TypeVar("T")

SEGMENT_NODES = 32


class PackedEdition(NamedTuple):
    """`data` has the edition. If that is long, its nodes are in `segments` instead."""

    data: bytes
    segments: list[bytes]


def pack_edition(edition: ParsedEdition) -> PackedEdition:
    if len(nodes := edition.nodes) <= SEGMENT_NODES:
        return PackedEdition(_pack(edition), [])
    segments = (nodes[n : n + SEGMENT_NODES] for n in range(0, len(nodes), SEGMENT_NODES))
    return PackedEdition(_pack(replace(edition, nodes=())), list(map(_pack, segments)))


def unpack_edition(
    packed: PackedEdition, shrink: Callable[[Node], Node] = lambda node: node
) -> ParsedEdition:
    """Each node of a long edition is given to `shrink` as it is read, to save memory."""
    edition = unpack(packed.data, ParsedEdition)
    if len(edition.nodes) == len(edition.index.numbers):
        return edition
    if edition.nodes:  # The first release stored no index.
        return with_index(edition)
    nodes = tuple(shrink(node) for data in packed.segments for node in unpack(data, list[Node]))
    if len(nodes) != len(edition.index.numbers):
        raise _damage_error()
    return replace(edition, nodes=nodes)


def unpack_beside(packed: PackedEdition, later: ParsedEdition) -> ParsedEdition:
    """Unpack an edition for its text. An unchanged node is the later one's, and has its places."""
    by_number = {node.number: node for node in later.nodes}

    def share(old: Node) -> Node:
        new = by_number.get(old.number, old)
        is_same = (new.text, new.level, new.invisible) == (old.text, old.level, old.invisible)
        return new if is_same else old

    return unpack_edition(packed, share)


def unpack(data: bytes | None, kind: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(zlib.decompress(data or b""), type=kind)
    except (zlib.error, msgspec.DecodeError) as error:
        raise _damage_error() from error


def _pack(value: object) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(value), level=1)


def _damage_error() -> UnreadableError:
    return UnreadableError(
        "The library's parse of this document is damaged. Restore a backup, or export the "
        "document, erase it and add it again."
    )
