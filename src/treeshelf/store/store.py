"""One library's database, originals and cache folder."""

from collections.abc import Iterable
from pathlib import Path

from treeshelf.core.errors import StorageError
from treeshelf.store import documents
from treeshelf.store.database import Database
from treeshelf.store.originals import Originals
from treeshelf.store.upgrade import upgrade

DATABASE_FILE = "library.db"


class Store:
    def __init__(self, location: str | Path) -> None:
        folder = _make_folder(location)
        self.location = str(folder)
        self.database = Database(folder / DATABASE_FILE)
        self.originals = Originals(folder / "originals")
        self.cache = folder / "cache"  # indexes: deleting it loses nothing
        self.read = self.database.read
        self.write = self.database.write
        try:
            upgrade(self.database)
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


def _make_folder(location: str | Path) -> Path:
    folder = Path(location).expanduser().absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(
            f"{folder} cannot hold a library: {error.strerror}. Name a folder that you can write."
        ) from error
    return folder
