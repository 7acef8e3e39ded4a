"""Connections and transactions, on SQLite or PostgreSQL."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from sqlalchemy import URL, Connection, Engine, Result, Table, create_engine, event, make_url
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError, IntegrityError, ProgrammingError

from treeshelf.core.errors import StorageError

Transaction = Connection
T = TypeVar("T")

_BUSY_SECONDS = 120
_WRITE_LOCK = 0x74726565  # any number will do, if every process uses the same
_MOST_PARAMETERS = 5_000


class Database:
    """Readers see one snapshot. Writers take turns, so row ids commit in rising order."""

    def __init__(self, location: Path | str) -> None:
        self.file = location if isinstance(location, Path) else None
        self.engine = _sqlite(location) if isinstance(location, Path) else _postgres(location)
        # SQLite's busy handler polls, which starves a thread that waits behind busy ones.
        self._turn = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._connect() as tx:
            snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            tx.exec_driver_sql("BEGIN" if self.file else snapshot)
            yield tx

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Transaction]:
        """Commit on success. A write that is not `durable` survives a crash, not a power cut."""
        with self._turn, self._connect() as tx:
            if self.file:
                tx.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                tx.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                tx.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
            yield tx
            tx.commit()

    def scrub(self) -> None:
        """Empty SQLite's write-ahead log, which still holds the text of deleted rows."""
        if self.file:
            with self._turn, self._connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (IntegrityError, ProgrammingError):
            raise  # a fault of ours, not of the storage
        except DBAPIError as error:
            raise StorageError(
                f"The library's database failed: {str(error.orig).strip()}. Check that it can be "
                "reached and written and that its disk has room, then try again."
            ) from error


def insert_into(tx: Transaction, table: Table) -> sqlite.Insert:
    """An insert with the `on_conflict_...` clauses, which both databases spell alike."""
    if tx.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)  # type: ignore[return-value]


def as_dicts(result: Result[Any]) -> list[dict[str, Any]]:
    names = list(map(str, result.keys()))  # they are a subclass of str, which msgspec refuses
    return [dict(zip(names, row, strict=True)) for row in result]


def batches(values: Sequence[T]) -> Iterator[Sequence[T]]:
    """Slices that are short enough for one `IN (...)`."""
    for start in range(0, len(values), _MOST_PARAMETERS):
        yield values[start : start + _MOST_PARAMETERS]


def _engine(url: URL, **options: Any) -> Engine:
    return create_engine(
        url,
        json_serializer=lambda value: msgspec.json.encode(value).decode(),
        json_deserializer=msgspec.json.decode,
        hide_parameters=True,
        **options,
    )


def _sqlite(file: Path) -> Engine:
    engine = _engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _record: Any) -> None:
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute("PRAGMA secure_delete=ON")

    return engine


def _postgres(url: str) -> Engine:
    try:
        return _engine(make_url(url).set(drivername="postgresql+psycopg"), pool_pre_ping=True)
    except ImportError as error:
        raise StorageError(
            "A PostgreSQL library needs a driver. Install Treeshelf with its `postgres` extra."
        ) from error
