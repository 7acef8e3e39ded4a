"""What is particular to SQLite: connecting on a full disk, the write lock and error messages."""

import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from treeshelf.errors import StorageError
from treeshelf.storage.files import create_file

ErrorTranslator = Callable[[sqlite3.Error], Exception]
"""A function that gives the exception to raise for a failure of one database file."""

_LOCK_POLL_SECONDS = 0.005
_MIN_FREE_BYTES = 1 << 16
_DISK_FULL_CODES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


class ReadOnlyConnection(sqlite3.Connection):
    """A connection that needs no room on the disk. It serves one transaction."""

    unlocked = False
    """Whether it takes no locks, and so reads correctly only while nobody writes."""


def connect(file: Path, busy_seconds: float) -> sqlite3.Connection:
    """Connect to an existing file, for reading only if its disk is full.

    Even a reader must make the write-ahead log and its 32 kB index. With `readonly_shm`, SQLite
    keeps that index in memory. See "Read-Only Databases" in https://sqlite.org/wal.html.
    """
    try:
        return _open(file, "mode=rw", busy_seconds, sqlite3.Connection)
    except sqlite3.Error as error:
        if not file.exists() or result_code(error) not in (
            *_DISK_FULL_CODES,
            sqlite3.SQLITE_READONLY,
        ):
            raise
        with suppress(sqlite3.Error):
            return _open(file, "mode=ro&readonly_shm=1", busy_seconds, ReadOnlyConnection)
        if wal_size(file):
            raise
    # Not even empty files can be made. Without a log, the file itself holds every commit.
    connection = _open(file, "immutable=1", busy_seconds, ReadOnlyConnection)
    assert isinstance(connection, ReadOnlyConnection)
    connection.unlocked = True
    return connection


def result_code(error: BaseException | None) -> int:
    """Return SQLite's primary result code, or 0 for any other error."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_damage(error: BaseException) -> bool:
    return result_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def wal_size(file: Path) -> int:
    try:
        return file.with_name(f"{file.name}-wal").stat().st_size
    except OSError:
        return 0


def zero_unused_space(file: Path) -> bool:
    """Return whether that could be done. The write-ahead log must be empty."""
    program = Path(__file__).with_name("unused_space.py")
    command = [sys.executable, "-I", "-S", str(program), str(file.absolute())]
    return not subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode


def build_error(file: Path, cause: object) -> StorageError:
    with suppress(OSError):
        if shutil.disk_usage(file.parent).free < _MIN_FREE_BYTES:
            return StorageError(f"The disk of {file.parent} is full. Make room, then try again.")
    return StorageError(
        f"The library's database failed: {cause}. Check that {file.parent} can be written and "
        "that its disk has room, then try again."
    )


@contextmanager
def write_lock(file: Path, busy_seconds: float) -> Iterator[None]:
    """Keep other processes from writing or checkpointing.

    SQLite up to 3.51.2 can lose a commit that resets the log while another connection starts a
    checkpoint (https://sqlite.org/wal.html#walresetbug). Its own write lock is released before the
    checkpoint that follows a commit, so this one is held across both. Every version takes it,
    since processes that share a library may link different ones.
    """
    from filelock import FileLock, Timeout

    path = file.with_suffix(".lock")
    with ExitStack() as held:
        try:
            _make_lock_file(path, file)
            held.enter_context(FileLock(path, busy_seconds, poll_interval=_LOCK_POLL_SECONDS))
        except Timeout:
            raise StorageError("The library's database is too busy. Try again.") from None
        except OSError as error:
            raise build_error(file, error.strerror) from error
        yield


def _make_lock_file(path: Path, database: Path) -> None:
    with suppress(FileExistsError):
        create_file(path).close()
        if sys.platform != "win32":
            with suppress(OSError):  # A command run with sudo must not lock the owner out.
                os.chown(path, database.stat().st_uid, -1)


def _open(
    file: Path, options: str, busy_seconds: float, factory: type[sqlite3.Connection]
) -> sqlite3.Connection:
    # SQLite takes no host in a URI, so a Windows share's goes into the path.
    path = file.absolute().as_uri().removeprefix("file:").removeprefix("///")
    connection = sqlite3.connect(
        f"file://{path if path.startswith('//') else '/' + path}?{options}",
        busy_seconds,
        isolation_level=None,
        check_same_thread=False,
        factory=factory,
        uri=True,
    )
    try:
        connection.execute("PRAGMA secure_delete=ON")
        connection.execute("PRAGMA temp_store=MEMORY")  # A large sort must not need the disk.
        connection.execute("PRAGMA schema_version")  # The first read opens the log.
    except sqlite3.Error:
        connection.close()
        raise
    return connection
