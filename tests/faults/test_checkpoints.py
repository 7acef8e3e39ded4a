"""SQLite up to 3.51.2 can lose a commit that overlaps another connection's checkpoint."""

import pytest
from sqlalchemy import Engine, event
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite

from treeshelf import Library, StorageError


@pytest.fixture
def two(saved_library, monkeypatch):
    """Two openings of a library, which share as little as two processes, and do not wait."""
    monkeypatch.setattr("treeshelf.storage.database._BUSY_SECONDS", 0)
    with Library(saved_library) as first, Library(saved_library) as second:
        yield first, second


def writes(library):
    try:
        return bool(library.create_token())
    except StorageError:
        return False


def test_nobody_writes_until_the_checkpoint_after_a_commit_is_over(two, monkeypatch):
    first, second = two
    outcomes = []

    def commit(_dialect, connection):
        monkeypatch.undo()
        monkeypatch.setattr("treeshelf.storage.database._BUSY_SECONDS", 0)
        connection.commit()  # SQLite's own lock is free from here on, as during that checkpoint.
        outcomes.append(writes(second))

    monkeypatch.setattr(SQLiteDialect_pysqlite, "do_commit", commit)

    assert (writes(first), outcomes, writes(second)) == (True, [False], True)


def test_nobody_writes_during_the_checkpoint_of_an_erasure(two):
    first, second = two
    outcomes = []

    def before(_connection, _cursor, statement, *_details):
        if "wal_checkpoint" in statement:
            outcomes.append(writes(second))

    event.listen(Engine, "before_cursor_execute", before)
    try:
        first.empty_trash()
    finally:
        event.remove(Engine, "before_cursor_execute", before)

    assert (set(outcomes), writes(second)) == ({False}, True)
