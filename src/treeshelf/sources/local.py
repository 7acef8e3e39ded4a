"""Files and folders on this machine. They are only ever read."""

import hashlib
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote_to_bytes

from treeshelf.core.errors import NotFoundError, SourceError
from treeshelf.core.paths import clean_path
from treeshelf.core.sources import Fetched, FetchRequest, Listing, SourceItem
from treeshelf.core.text import storable

_SKIPPED_NAMES = frozenset({"node_modules", "__pycache__", "__MACOSX", "$RECYCLE.BIN"})
_SKIPPED_PREFIXES = (".", "~$")  # hidden files, and the lock files of Microsoft Office


def list_path(source: str | Path, suffixes: Collection[str], library_folder: str) -> Listing:
    """A file of any name, or the supported files under a folder, in the order of their paths."""
    root = Path(source).expanduser()
    try:
        root = root.resolve(strict=True)
        name = root.name.lstrip(".") or "Files"
        if root.is_file():
            return Listing([_item(str(root), name, root.stat())])
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise NotFoundError(
            f"{str(source)!r} cannot be added: {reason}. Check the path."
        ) from error
    walk = _Walk(suffixes, library_folder)
    walk.folder(str(root), name)
    return Listing(walk.items, walk.unsupported, walk.problems)


class _Walk:
    def __init__(self, suffixes: Collection[str], library_folder: str) -> None:
        self.items: list[SourceItem] = []
        self.unsupported = 0
        self.problems: list[str] = []
        self._suffixes = tuple(suffixes)
        self._seen = {os.path.realpath(library_folder)}

    def folder(self, path: str, library_path: str) -> None:
        # Links are followed last and once, so a folder keeps its own place and loops end.
        pending, linked = [(path, library_path)], list[tuple[str, str]]()
        while pending or linked:
            path, library_path = pending.pop() if pending else linked.pop()
            if (real := os.path.realpath(path)) in self._seen:
                continue
            self._seen.add(real)
            for entry in self._entries(path):
                shelved = f"{library_path}/{entry.name}"
                try:
                    if entry.is_dir():
                        (linked if entry.is_symlink() else pending).append((entry.path, shelved))
                    elif entry.is_file() and entry.name.lower().endswith(self._suffixes):
                        self.items.append(_item(entry.path, shelved, entry.stat()))
                    else:
                        self.unsupported += 1
                except OSError as error:
                    self.problems.append(f"{entry.path} was skipped: {error.strerror}.")
        self.items.sort(key=lambda item: item.library_path)

    def _entries(self, path: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(path) as entries:
                return [
                    entry
                    for entry in entries
                    if not entry.name.startswith(_SKIPPED_PREFIXES)
                    and entry.name not in _SKIPPED_NAMES
                ]
        except OSError as error:
            self.problems.append(f"{path} was skipped: {error.strerror}. Check its permissions.")
            return []


def _item(path: str, library_path: str, status: os.stat_result) -> SourceItem:
    # A name that is not UTF-8 cannot be stored as it is.
    uri = path if storable(path) == path else Path(path).as_uri()
    return SourceItem("local", uri, clean_path(library_path), _stamp(status), status.st_size)


def _stamp(status: os.stat_result) -> str:
    """With the change time, since copying tools put the modification time back."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def path_of(uri: str) -> Path:
    if uri.startswith("file://"):
        return Path(os.fsdecode(unquote_to_bytes(uri.removeprefix("file://"))))
    return Path(uri)


@contextmanager
def fetch(request: FetchRequest) -> Iterator[Fetched | None]:
    path = path_of(request.uri)
    try:
        stream = path.open("rb")
    except OSError as error:
        raise SourceError(
            f"{path.name} could not be opened: {error.strerror}. "
            "Put it back or check its permissions, then add it again."
        ) from error
    with stream:
        stamp = _stamp(os.fstat(stream.fileno()))
        yield None if stamp == request.stamp else Fetched(stream, stamp)


def content_hash(uri: str) -> str | None:
    try:
        with path_of(uri).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


def is_missing(uri: str) -> bool:
    return not os.path.lexists(path_of(uri))
