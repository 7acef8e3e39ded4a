"""A program that zeroes the unused middle of each B-tree page in a SQLite file.

When SQLite moves rows between pages, old copies can stay there, in spite of `secure_delete`. SQLite
never reads those bytes, so neither a reader nor a crash is affected. The layout is described in
https://sqlite.org/fileformat2.html#b_tree_pages.

It is a process of its own, because closing a file drops every POSIX lock that a process has on it,
and so would drop those of the library's connections.
"""

import mmap
import sqlite3
import struct
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # These are by the page's first byte, its type.
# Overflow and free pages begin with a page number, whose first byte is no type below this.
_MAX_PAGES = 1 << 25


def main(path: str) -> None:
    """Exit with an error, and change nothing, unless the write-ahead log is empty."""
    with (
        Path(path).open("r+b") as file,
        closing(sqlite3.connect(path, isolation_level=None)) as database,
    ):
        database.execute("BEGIN IMMEDIATE")
        page_size, page_count, auto_vacuum, version = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_size", "page_count", "auto_vacuum", "user_version")
        )
        if Path(f"{path}-wal").stat().st_size or auto_vacuum or page_count >= _MAX_PAGES:
            sys.exit(1)
        with mmap.mmap(file.fileno(), page_count * page_size) as pages:
            _zero_unused_space(pages, page_size)
            pages.flush()
            # A commit makes other connections drop their cached pages, which have the old bytes.
            database.execute(f"PRAGMA user_version={version}")
            database.execute("COMMIT")


def _zero_unused_space(pages: mmap.mmap, page_size: int) -> None:
    """The first page is passed over. It begins with the file's header, and holds the schema."""
    headers, zeros = struct.iter_unpack(f">BxxHH{page_size - 7}x", pages), bytes(page_size)
    for page, (kind, cell_count, first_cell) in zip(count(0, page_size), headers):
        if kind in _HEADER_BYTES and first_cell <= page_size:
            start, end = page + _HEADER_BYTES[kind] + 2 * cell_count, page + first_cell
            if not zeros.startswith(pages[start:end]):
                pages[start:end] = zeros[: end - start]


if __name__ == "__main__":
    main(sys.argv[1])
