"""The parts of an open library. All its users share them."""

from contextlib import ExitStack
from pathlib import Path

from treeshelf.editing.editor import Editor
from treeshelf.index import Indexes
from treeshelf.inference.models import Models
from treeshelf.ingest.importer import Importer
from treeshelf.librarian.librarian import Librarian
from treeshelf.library.configuration import load_config
from treeshelf.search import Searcher
from treeshelf.sources import local
from treeshelf.store.store import Store


class Wiring:
    def __init__(self, location: str | Path) -> None:
        self.config = config = load_config()
        self.store = store = Store(location)
        self.models = Models(config)
        self.indexes = Indexes(store)
        self.searcher = Searcher(store, self.indexes, self.models, config)
        self.librarian = Librarian(config, self.models)
        self.editor = Editor(store, config.limits)
        self.importer = Importer(store, self.models, self.indexes, {"local": local.fetch}, config)
        self._closing = ExitStack()
        for part in (store, self.indexes, self.searcher, self.importer):  # closed in reverse
            self._closing.callback(part.close)

    def close(self) -> None:
        self._closing.close()
