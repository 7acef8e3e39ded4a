"""Files on this machine. They are only ever read."""

import hashlib
import os
import signal
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote_to_bytes

from treeshelf.core.errors import NotFoundError, SourceError
from treeshelf.core.paths import clean_path, path_parts
from treeshelf.core.sources import Fetched, FetchRequest, SourceItem
from treeshelf.core.text import storable

QUIET_SECONDS = 2.0
"""How long a file must have been left alone to count as written."""

_STALLED_SECONDS = 60.0  # the same for a file that its writer still holds open


def locate(source: str | Path, *, strict: bool = True) -> Path:
    try:
        return Path(source).expanduser().resolve(strict=strict)
    except (OSError, ValueError, RuntimeError) as error:
        raise _not_found(source, error) from error


def shelved_name(path: Path) -> str:
    return "-".join(path_parts(path.name.lstrip("."))) or "Files"


def named_file(path: Path) -> SourceItem:
    try:
        status = path.stat()
    except OSError as error:
        raise _not_found(path, error) from error
    if not stat.S_ISREG(status.st_mode):
        raise NotFoundError(f"{str(path)!r} is neither a file nor a folder. Check the path.")
    return item(str(path), shelved_name(path), status)


def _not_found(source: str | Path, error: Exception) -> NotFoundError:
    reason = getattr(error, "strerror", None) or error
    return NotFoundError(f"{str(source)!r} cannot be added: {reason}. Check the path.")


def item(path: str, library_path: str, status: os.stat_result) -> SourceItem:
    return SourceItem(
        "local", uri_of(path), clean_path(library_path), _stamp(status), status.st_size
    )


def _stamp(status: os.stat_result) -> str:
    """With the change time, since copying tools put the modification time back."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def lasting_part(stamp: str | None) -> str:
    """What a move leaves of a stamp."""
    return (stamp or "").rpartition(":")[0]


def uri_of(path: str) -> str:
    """The path itself, unless it is not UTF-8 and so cannot be stored."""
    return path if storable(path) == path else Path(path).as_uri()


def path_of(uri: str) -> str:
    if uri.startswith("file://"):
        return os.fsdecode(unquote_to_bytes(uri.removeprefix("file://")))
    return uri


@contextmanager
def fetch(request: FetchRequest) -> Iterator[Fetched | None]:
    path = Path(path_of(request.uri))
    try:
        stream = path.open("rb")
    except OSError as error:
        raise SourceError(
            f"{path.name} could not be opened: {error.strerror}. "
            "Put it back or check its permissions, then add it again."
        ) from error
    with stream:
        stamp = _stamp(os.fstat(stream.fileno()))
        yield None if stamp == request.stamp else Fetched(stream, stamp)


def content_hash(uri: str) -> str | None:
    try:
        with Path(path_of(uri)).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


def is_missing(uri: str) -> bool:
    """Known to be gone. A file that merely cannot be looked at is not."""
    try:
        return stat.S_ISDIR(os.lstat(path_of(uri)).st_mode)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)


def is_being_written(file: SourceItem) -> bool:
    assert file.stamp
    age = abs(time.time() - int(file.stamp.split(":")[1]) / 1e9)
    return age < QUIET_SECONDS or (age < _STALLED_SECONDS and _has_writer(path_of(file.uri)))


def _has_writer(path: str) -> bool:
    """Linux refuses a read lease on a file that any process holds open for writing."""
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        with Path(path).open("rb") as file:  # closing it ends the lease
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # the default, SIGIO, would kill us
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
