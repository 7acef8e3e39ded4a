"""One library's database, originals and cache folder."""

import re
from collections.abc import Iterable
from pathlib import Path

from treeshelf.core.config import Config
from treeshelf.core.errors import StorageError
from treeshelf.store import documents, postgres
from treeshelf.store.database import Database
from treeshelf.store.home import find_home
from treeshelf.store.originals import Originals
from treeshelf.store.upgrade import upgrade

DATABASE_FILE = "library.db"

_URL = re.compile(r"[A-Za-z][\w+.-]+://")


class Store:
    location: str  # fit to show: it holds no password
    database: Database
    originals: Originals
    cache: Path  # this machine's indexes: deleting it loses nothing

    def __init__(self, location: str | Path, config: Config | None = None) -> None:
        if isinstance(location, str) and _URL.match(location):
            server = postgres.Server(location)
            self.location, self.database = server.location, Database(server)
        else:
            folder = _make_folder(location)
            self.location, self.database = str(folder), Database(folder / DATABASE_FILE)
        self.read = self.database.read
        self.write = self.database.write
        try:
            self._prepare(config or Config())
        except BaseException:
            self.close()
            raise

    def release_originals(self, content_hashes: Iterable[str | None]) -> None:
        """Delete those that no document uses, after the commit that stopped using them."""
        if candidates := set(filter(None, content_hashes)):
            with self.write(durable=False) as tx:
                for content_hash in candidates:
                    if not documents.holds_content(tx, content_hash):
                        self.originals.discard(content_hash)

    def close(self) -> None:
        self.database.close()

    def _prepare(self, config: Config) -> None:
        if file := self.database.file:
            self.originals, self.cache = Originals(file.parent / "originals"), file.parent / "cache"
            upgrade(self.database)
            return
        with self.read() as tx:
            equipped = postgres.has_pgvector(tx)
        if not equipped:
            with self.write() as tx:
                postgres.add_pgvector(tx)
        upgrade(self.database)
        self.originals, self.cache = find_home(self.database, config)


def _make_folder(location: str | Path) -> Path:
    folder = Path(location).expanduser().absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(
            f"{folder} cannot hold a library: {error.strerror}. Name a folder that you can write."
        ) from error
    return folder
