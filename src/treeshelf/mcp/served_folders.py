"""The documents that `treeshelf mcp FOLDER` serves."""

import hashlib
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from treeshelf.assistant.scoped_library import ScopedLibrary
from treeshelf.library import Library
from treeshelf.services.access import Caller
from treeshelf.sources import local

_QUICK_LISTING_SECONDS = 0.25
_REUSE_FACTOR = 10  # A slower listing is reused for this many times as long as it took.


class ServedFolders:
    """A document is served if an import of the folders would take its file now.

    Its address is not enough: one that came through a link, or that Git ignores, has an address
    in the folder too.
    """

    def __init__(self, library: Library, folders: Sequence[str | Path]) -> None:
        self._services = library.services
        self._paths = sorted({local.resolve_path(folder, strict=False) for folder in folders})
        # An agent's active documents are its own, so it can neither see nor change the user's.
        guest_id = hashlib.sha256(repr(self._paths).encode()).hexdigest()
        self._caller = Caller(library.user_id, guest_id)
        self._lock = threading.Lock()
        self._uris: list[str] = []
        self._expires_at = 0.0
        self._latest: tuple[object, ScopedLibrary] | None = None

    def view(self) -> ScopedLibrary:
        """Ask for it at each request, since files come and go."""
        state, latest = (self._listed_uris(), self._services.listing.version()), self._latest
        if latest is None or latest[0] != state:
            served = self._services.sources.local_documents(self._caller.user_id, state[0])
            self._latest = latest = state, ScopedLibrary(self._services, self._caller, served)
        return latest[1]

    def _listed_uris(self) -> list[str]:
        sources, owner = self._services.sources, self._caller.user_id
        with self._lock:
            if (started := time.monotonic()) >= self._expires_at:
                self._uris = [uri for p in self._paths for uri in sources.importable_uris(owner, p)]
                if (seconds := time.monotonic() - started) > _QUICK_LISTING_SECONDS:
                    self._expires_at = time.monotonic() + _REUSE_FACTOR * seconds
            return self._uris
