"""Bring a database to the current format."""

from treeshelf.store.database import Database
from treeshelf.store.tables import metadata


def upgrade(database: Database) -> None:
    if database.file:
        with database.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    with database.write() as tx:
        metadata.create_all(tx)
