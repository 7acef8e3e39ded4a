"""Connections and transactions, on SQLite or PostgreSQL."""

import logging
import re
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from sqlalchemy import (
    JSON,
    URL,
    ColumnElement,
    Connection,
    Engine,
    Result,
    Select,
    Table,
    bindparam,
    column,
    create_engine,
    event,
    func,
    literal,
    select,
)
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.dialects.sqlite import dialect as sqlite_dialect
from sqlalchemy.dialects.sqlite import insert as sqlite_insert
from sqlalchemy.exc import DBAPIError, IntegrityError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from treeshelf.errors import StorageError
from treeshelf.storage import postgres, sqlite
from treeshelf.storage.sqlite import ErrorTranslator, ReadOnlyConnection

Transaction = Connection
T = TypeVar("T")

_BUSY_SECONDS = 120
_WRITE_LOCK = 0x74726565  # Any number will do, if every process uses the same.
_MAX_PARAMETERS = 5_000
_POOL_SIZE = 10  # Under load, as many connections again are opened.
_ESCAPED_NUL = re.compile(r"(\\\\)|\\u0000")
_SQLITE_DIALECT = sqlite_dialect(paramstyle="named", json_deserializer=msgspec.json.decode)

log = logging.getLogger(__name__)


class Database:
    """Readers see one snapshot. Writers take turns, so row ids commit in rising order."""

    def __init__(
        self,
        location: Path | postgres.PostgresServer,
        translate_error: ErrorTranslator | None = None,
    ) -> None:
        """A SQLite file must exist already, but may be empty."""
        self.file = location if isinstance(location, Path) else None
        if isinstance(location, Path):
            self.engine = _create_sqlite_engine(
                location, translate_error or partial(sqlite.build_error, location)
            )
        else:
            self.engine = _create_postgres_engine(location)
        # SQLite's busy handler polls, which starves a thread that waits behind busy ones.
        self._write_lock = threading.Lock()
        # `PRAGMA data_version` counts only other connections' commits, so this one never writes.
        self._version_connection: sqlite3.Connection | None = None
        self._version_lock = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.connect() as tx:
            snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            tx.exec_driver_sql("BEGIN" if self.file else snapshot)
            connection = tx.connection.dbapi_connection
            if not (isinstance(connection, ReadOnlyConnection) and connection.unlocked):
                yield tx
                return
            before = self._file_stamp()
            yield tx
            if self._file_stamp() != before:
                raise StorageError("The library changed while it was being read. Try again.")

    @contextmanager
    def write(
        self, *, durable: bool = True, check_foreign_keys: bool = True
    ) -> Iterator[Transaction]:
        """Commit on success. A write that is not `durable` survives a crash, not a power cut.

        Migrations turn foreign keys off: SQLite alters a table by dropping it, which would cascade.
        """
        with self.exclusive() as tx:
            if self.file:
                tx.exec_driver_sql(f"PRAGMA foreign_keys={'ON' if check_foreign_keys else 'OFF'}")
                tx.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                tx.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                relaxed = "" if durable else "SET LOCAL synchronous_commit = off; "
                tx.exec_driver_sql(f"{relaxed}SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
            yield tx
            tx.commit()

    @contextmanager
    def exclusive(self) -> Iterator[Connection]:
        """Take the write lock, and yield a connection that has begun no transaction."""
        lock = sqlite.write_lock(self.file, _BUSY_SECONDS) if self.file else nullcontext()
        with self._write_lock, lock, self.connect() as connection:
            yield connection

    def scrub(self) -> bool:
        """Leave no deleted text in SQLite's files, and return whether that succeeded.

        The file is rewritten only to give back much free space, since that takes long.
        """
        if not self.file:
            return True
        with self.exclusive() as connection:
            if not _empty_log(connection):
                return False
            is_sparse = (
                _pragma(connection, "freelist_count") > _pragma(connection, "page_count") / 4
            )
            is_clean = (not is_sparse and sqlite.zero_unused_space(self.file)) or _rewrite(
                connection
            )
            return _empty_log(connection) and is_clean

    def version(self) -> object:
        """Return a value that differs after any process commits. On PostgreSQL it always does."""
        if self.file:
            with self._version_lock, suppress(sqlite3.Error):  # The next read reports it.
                connection = self._version_connection or sqlite.connect(self.file, _BUSY_SECONDS)
                if not isinstance(connection, ReadOnlyConnection):
                    self._version_connection = connection
                    return connection, connection.execute("PRAGMA data_version").fetchall()
                connection.close()
        return object()

    def close(self) -> None:
        with self._version_lock:
            if connection := self._version_connection:
                self._version_connection = None
                connection.close()
        self.engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Yield a connection with neither a snapshot nor the write lock."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except PoolTimeoutError as error:
            raise StorageError("The library's database is too busy. Try again.") from error
        except StorageError as error:
            if sqlite.result_code(error.__cause__) == sqlite3.SQLITE_READONLY:
                # A connection made beside a read-only one shares its mode, even once there is room.
                self.close()
            raise
        except DBAPIError as error:
            if self.file or isinstance(error.orig, sqlite3.Error):
                raise  # SQLite's own failures have been translated already.
            if refusal := postgres.translate_error(error):
                raise refusal from error
            if isinstance(error, IntegrityError | ProgrammingError):
                raise  # This is a bug of ours, and no failure of the storage.
            raise StorageError(
                f"The library's database failed: {str(error.orig).strip()}. Check that it can be "
                "reached and written and that its disk has room, then try again."
            ) from error

    def _file_stamp(self) -> tuple[int, int]:
        assert self.file
        return self.file.stat().st_mtime_ns, sqlite.wal_size(self.file)


class RowLookup:
    """Reads rows by id through SQLite's driver, since SQLAlchemy would take longer than SQLite."""

    def __init__(self, query: Select[Any], key: ColumnElement[int]) -> None:
        self._query = query.where(key.in_(bindparam("ids", expanding=True)))
        listed = select(func.json_each(bindparam("ids")).table_valued("value"))
        self._sql = str(query.where(key.in_(listed)).compile(dialect=_SQLITE_DIALECT))
        types = (column.type.dialect_impl(_SQLITE_DIALECT) for column in query.selected_columns)
        converters = enumerate(each.result_processor(_SQLITE_DIALECT, None) for each in types)
        self._converters = [(index, convert) for index, convert in converters if convert]

    def load(
        self, database: Database, ids: Sequence[int], **values: str
    ) -> Sequence[Sequence[Any]]:
        if database.file:
            with suppress(sqlite3.Error):  # SQLAlchemy will meet it too, and translate it.
                encoded_ids = msgspec.json.encode(ids).decode()
                return self._load_with_driver(database, {"ids": encoded_ids, **values})
        with database.connect() as connection:  # A single statement needs no snapshot.
            return connection.execute(self._query, {"ids": ids, **values}).all()

    def _load_with_driver(self, database: Database, values: dict[str, str]) -> list[list[Any]]:
        with closing(database.engine.raw_connection()) as connection:
            rows = list(map(list, connection.cursor().execute(self._sql, values)))
        for row in rows:
            for index, convert in self._converters:
                row[index] = convert(row[index])
        return rows


def insert_into(tx: Transaction, table: Table) -> Insert:
    """Build an insert with the `on_conflict_...` clauses, which both databases spell alike."""
    if tx.dialect.name == "sqlite":
        return sqlite_insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)  # type: ignore[return-value]


def insert_rows(tx: Transaction, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        tx.execute(table.insert(), rows)


def json_rows(tx: Transaction, values: Sequence[Any]) -> ColumnElement[Any]:
    """Build a JSON column with a row for each value, so that all are sent as one parameter.

    Rows that are sent one by one each wait for the interpreter lock, which slows other threads.
    """
    elements = func.json_each if tx.dialect.name == "sqlite" else func.json_array_elements
    return elements(literal(values, JSON)).table_valued(column("value", JSON)).c.value


def as_dicts(result: Result[Any]) -> list[dict[str, Any]]:
    names = list(map(str, result.keys()))  # msgspec refuses subclasses of str, which these are.
    return [dict(zip(names, row, strict=True)) for row in result.all()]


def batches(values: Sequence[T]) -> Iterator[Sequence[T]]:
    """Yield slices that are short enough for one `IN (...)`."""
    for start in range(0, len(values), _MAX_PARAMETERS):
        yield values[start : start + _MAX_PARAMETERS]


def find_damage(tx: Transaction) -> str | None:
    """Return the first fault that SQLite finds. A PostgreSQL server checks its own files."""
    if tx.dialect.name != "sqlite":
        return None
    verdict = tx.exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()
    return None if verdict == "ok" else " ".join(verdict.split())


def _pragma(connection: Connection, name: str) -> int:
    return int(connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())


def _empty_log(connection: Connection) -> bool:
    """Return False if a reader kept SQLite from emptying the write-ahead log."""
    return not _pragma(connection, "wal_checkpoint(TRUNCATE)")


def _rewrite(connection: Connection) -> bool:
    connection.exec_driver_sql("PRAGMA temp_store=FILE")
    try:
        connection.exec_driver_sql("VACUUM")
    except StorageError as error:
        log.warning("Traces of erased text may remain until there is room. %s", error)
        return False
    finally:
        connection.exec_driver_sql("PRAGMA temp_store=MEMORY")
    return True


def _encode_json(value: object) -> str:
    """Leave out NUL: PostgreSQL would store it, and then fail to read any field beside it."""
    text = msgspec.json.encode(value).decode()
    return _ESCAPED_NUL.sub(r"\1", text) if "\\u0000" in text else text


def _create_engine(url: URL, **options: Any) -> Engine:
    return create_engine(
        url,
        json_serializer=_encode_json,
        json_deserializer=msgspec.json.decode,
        hide_parameters=True,
        **options,
    )


def _create_sqlite_engine(file: Path, translate_error: ErrorTranslator) -> Engine:
    engine = _create_engine(
        URL.create("sqlite", database=str(file)),
        creator=lambda: sqlite.connect(file, _BUSY_SECONDS),
        max_overflow=-1,
    )

    @event.listens_for(engine, "checkin")
    def discard_if_read_only(connection: Any, record: Any) -> None:
        if isinstance(connection, ReadOnlyConnection):  # Next time the disk may have room.
            record.close()

    @event.listens_for(engine, "handle_error")
    def translate(context: Any) -> Exception | None:
        """Translate here, where the failing file is known: a backup has two databases open."""
        error = context.original_exception
        is_our_bug = isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError)
        if is_our_bug or not isinstance(error, sqlite3.Error):
            return None
        return translate_error(error)

    return engine


def _create_postgres_engine(server: postgres.PostgresServer) -> Engine:
    engine = _create_engine(
        URL.create("postgresql+psycopg"),  # The password stays out of the engine and its logs.
        isolation_level="READ COMMITTED",  # A writer must see what was written while it waited.
        pool_size=_POOL_SIZE,
        max_overflow=_POOL_SIZE,
        pool_timeout=_BUSY_SECONDS,
        pool_pre_ping=True,
        use_native_hstore=False,
    )

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: Any, _record: Any, _arguments: Any, options: dict[str, Any]) -> Any:
        adapters = options["context"]  # These hold SQLAlchemy's JSON encoder and decoder.
        return server.connect(adapters, _BUSY_SECONDS)

    return engine
