"""Messages on the pipes between the library and its child processes."""

import struct
from typing import IO

_HEADER = struct.Struct("<?Q")  # whether it is a failure; the length


def send(pipe: IO[bytes], payload: bytes, *, failed: bool = False) -> None:
    pipe.write(_HEADER.pack(failed, len(payload)))
    pipe.write(payload)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[bool, bytes]:
    """Raises `EOFError` if the other side has gone."""
    failed, length = _HEADER.unpack(_exactly(pipe, _HEADER.size))
    return failed, _exactly(pipe, length)


def _exactly(pipe: IO[bytes], count: int) -> bytes:
    if len(data := pipe.read(count)) < count:
        raise EOFError
    return data
