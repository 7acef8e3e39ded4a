"""Binary deltas: Zstandard compression with a similar file as its prefix.

Both files are taken piece by piece, so memory does not grow with them. Each piece is a frame, whose
prefix is the base's piece at the same place with its neighbours. This is a stored format.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from backports import zstd

MAX_DELTA_BYTES = 256 << 20
"""A delta is held in memory and may be as large as its file, so larger files are stored whole."""

PIECE_BYTES = 2 << 20

_MIN_PREFIX_BYTES = 8
_MIN_WINDOW_LOG = 20


def encode(content: Iterable[bytes], base: Iterable[bytes] = ()) -> bytes:
    """Each file is given as parts of any size."""
    parameter, frames = zstd.CompressionParameter, []
    for piece, near in zip(_cut(content), _list_near(base), strict=False):
        options: dict[int, int] = {
            parameter.enable_long_distance_matching: 1,
            parameter.window_log: max(_MIN_WINDOW_LOG, (len(near) + len(piece)).bit_length()),
            parameter.checksum_flag: 1,
        }
        frames.append(zstd.compress(piece, options=options, zstd_dict=_prefix(near)))
    return b"".join(frames)


def decode(delta: bytes, base: Iterable[bytes] = ()) -> Iterator[bytes]:
    """Raise `ValueError` if the delta is damaged or was made from another base."""
    rest, prefixes = memoryview(delta), map(_prefix, _list_near(base))
    try:
        while True:
            size = zstd.get_frame_size(rest)
            yield zstd.decompress(rest[:size], zstd_dict=next(prefixes))
            if not (rest := rest[size:]):
                return
    except zstd.ZstdError as error:
        raise ValueError(str(error)) from error


def _cut(parts: Iterable[bytes]) -> Iterator[bytes]:
    """The last piece is short or empty."""
    held = bytearray()
    for part in parts:
        held += part
        while len(held) >= PIECE_BYTES:
            yield bytes(held[:PIECE_BYTES])
            del held[:PIECE_BYTES]
    yield bytes(held)


def _list_near(base: Iterable[bytes]) -> Iterator[bytes]:
    pieces = chain(_cut(base), repeat(b""))
    before, here = b"", next(pieces)
    for after in pieces:
        yield b"".join((before, here, after))
        before, here = here, after


def _prefix(near: bytes) -> tuple[zstd.ZstdDict, int]:
    return zstd.ZstdDict(near.ljust(_MIN_PREFIX_BYTES), is_raw=True).as_prefix
