"""The library's copies of imported files, named by their hash, in a folder or at an fsspec URL.

A new file is first *staged* under a temporary name, and then *kept*. A file that no document uses,
but that may be the only copy of something, is *quarantined* in the folder `recovered`.
"""

import hashlib
import os
import re
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import urlsplit

from treeshelf.errors import LimitError, SourceError, StorageError, TreeshelfError
from treeshelf.retries import retry_while_locked
from treeshelf.storage.files import delete_stale_scratch_folders, make_folder, scratch_folder
from treeshelf.types import Readable

_INCOMING = "incoming-"  # A staged file's name is this, the time of its start, and a random id.
_HASH = re.compile("[0-9a-f]{64}")
_RECOVERED = "recovered"
_ABANDONED_SECONDS = 86_400  # No live process leaves a staged file untouched for so long.
NO_LIMIT_MB = 1 << 30

_BLOCK_BYTES = 1 << 20
_SYNC_THREADS = 8
_IN_USE_SECONDS = 60  # A cached file stays for at least this long after its path was asked for.
_EVICTIONS_PER_FILL = 16  # Eviction looks at every cached file, so it is not done for each one.


@dataclass(frozen=True, slots=True)
class StagedFile:
    """A copy that is not yet among the originals."""

    path: Path
    content_hash: str
    size: int


class StagingArea:
    """A temporary folder of staged files. They may be kept only after `syncing`."""

    def __init__(self, folder: Path, mode: int) -> None:
        self._folder = folder
        self._mode = mode
        self._files: list[StagedFile] = []

    def add(self, stream: Readable, max_mb: int) -> StagedFile:
        with _translate_write_errors():
            self._files.append(_copy(stream, self._folder / uuid.uuid4().hex, self._mode, max_mb))
        return self._files[-1]

    @contextmanager
    def syncing(self) -> Iterator[None]:
        """Write the files to the disk while the block runs. Syncs that overlap share a flush."""
        with ThreadPoolExecutor(_SYNC_THREADS, "treeshelf-sync") as threads:
            shares = (self._files[start::_SYNC_THREADS] for start in range(_SYNC_THREADS))
            synced = threads.map(_sync, filter(None, shares))
            yield
            list(synced)


class OriginalStore:
    """Call `keep` and `discard` inside a write transaction: then neither can undo the other."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.recovered_location = str(folder / _RECOVERED)

    def path(self, content_hash: str) -> Path:
        """Return a file on this machine, which does not exist if the original is lost."""
        return self._local_path(content_hash)

    def open(self, content_hash: str) -> IO[bytes]:
        """Open it for one pass, or raise `FileNotFoundError` if it is lost."""
        return self._local_path(content_hash).open("rb")

    def has(self, content_hash: str) -> bool:
        return self._local_path(content_hash).exists()

    def hashes(self) -> list[str]:
        return [file.name for file in self._folder.glob("??/*") if _HASH.fullmatch(file.name)]

    @contextmanager
    def stage(self, stream: Readable, max_mb: int) -> Iterator[StagedFile]:
        incoming = self._folder / f"{_INCOMING}{time.time():.0f}-{uuid.uuid4().hex}"
        try:
            with _translate_write_errors():
                make_folder(self._folder)
                staged = _copy(stream, incoming, self._mode(), max_mb)
            _sync([staged])
            yield staged
        finally:
            with suppress(OSError):  # If it is held, `delete_abandoned` deletes it later.
                incoming.unlink()

    @contextmanager
    def staging_area(self) -> Iterator[StagingArea]:
        """Like `stage`, for many files. They cannot be kept in a remote store."""
        with ExitStack() as stack:
            with _translate_write_errors():
                make_folder(self._folder)
                area = StagingArea(stack.enter_context(scratch_folder(self._folder)), self._mode())
            yield area

    def delete_stale_staging_areas(self) -> None:
        """Delete those that killed processes left, which hold the text of documents."""
        delete_stale_scratch_folders(self._folder)

    def keep(self, staged: StagedFile) -> None:
        target = self._local_path(staged.content_hash)
        with _translate_write_errors():
            try:
                self._move(staged.path, target)  # Replacing repairs a copy that was damaged.
            except PermissionError:
                # Windows replaces no file that is open, but the name vouches for its content.
                if not target.exists():
                    retry_while_locked(lambda: self._move(staged.path, target))

    def discard(self, content_hash: str) -> bool:
        """Delete it, and return whether it is gone. Windows deletes no file that is open."""
        try:
            for file in (self._local_path(content_hash), self._folder / _RECOVERED / content_hash):
                retry_while_locked(partial(file.unlink, missing_ok=True))
        except PermissionError:
            return False
        return True

    def quarantine(self, content_hash: str) -> None:
        with suppress(FileNotFoundError, PermissionError):  # The next check tells if it stayed.
            self._move(self._local_path(content_hash), self._folder / _RECOVERED / content_hash)

    def is_quarantined(self, content_hash: str) -> bool:
        return (self._folder / _RECOVERED / content_hash).exists()

    def unquarantine(self, content_hash: str) -> None:
        with suppress(FileNotFoundError, PermissionError):
            self._move(self._folder / _RECOVERED / content_hash, self._local_path(content_hash))

    def delete_abandoned(self) -> None:
        """Delete the staged files that killed processes left behind."""
        for file in self._folder.glob(f"{_INCOMING}*"):
            with suppress(OSError):
                if _is_abandoned(file.stat().st_mtime):
                    file.unlink()

    def _move(self, file: Path, target: Path) -> None:
        target.parent.mkdir(self._mode(), exist_ok=True)
        file.replace(target)

    def _mode(self) -> int:
        """Stored files are as private as their folder, which several accounts may share."""
        return self._folder.stat().st_mode & 0o777

    def _local_path(self, content_hash: str) -> Path:
        return self._folder / _relative_path(content_hash)


def without_secrets(url: str) -> str:
    scheme, separator, rest = url.partition("://")
    if not separator:
        return url
    credentials, at, place = rest.rpartition("@")
    return f"{scheme}://{credentials.partition(':')[0]}{at}{place.partition('?')[0]}"


class RemoteFolder:
    """A folder on any file system that fsspec knows. Names are relative to it."""

    def __init__(self, url: str, name: str) -> None:
        self.location = f"{without_secrets(url).rstrip('/')}/{name}"
        self._url = url
        with self.translate_errors():
            from fsspec.core import url_to_fs

            # Other machines change the folder, so no listing of it may be cached.
            self.files: Any
            self.files, parent = url_to_fs(url, use_listings_cache=False)
        self.root = f"{parent.rstrip('/')}/{name}"

    def has(self, name: str) -> bool:
        with self.translate_errors(), suppress(FileNotFoundError):
            self.files.info(f"{self.root}/{name}")  # `exists` would take an outage for a no.
            return True
        return False

    def list_files(self) -> list[PurePosixPath]:
        with self.translate_errors():
            return list(map(PurePosixPath, self.files.find(self.root)))

    def open(self, name: str) -> IO[bytes]:
        with self.translate_errors():
            stream: IO[bytes] = self.files.open(f"{self.root}/{name}", "rb")
        return stream

    def read(self, name: str) -> bytes:
        """A missing file reads as empty."""
        with self.translate_errors(), suppress(FileNotFoundError):
            return bytes(self.files.cat_file(f"{self.root}/{name}"))
        return b""

    def write(self, name: str, content: bytes) -> None:
        with self.translate_errors():
            self.files.pipe_file(self._make_parent(name), content)

    def upload(self, file: Path) -> None:
        with self.translate_errors():
            self.files.put_file(str(file), f"{self.root}/{file.name}")

    def rename(self, name: str, new_name: str) -> None:
        with self.translate_errors():
            self.files.mv(f"{self.root}/{name}", self._make_parent(new_name))

    def delete(self, name: str) -> None:
        with self.translate_errors(), suppress(FileNotFoundError):
            self.files.rm_file(f"{self.root}/{name}")

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        """Each file system has errors of its own, with no common base."""
        try:
            yield
        except TreeshelfError:
            raise
        except Exception as error:
            cause = str(error).replace(self._url, self.location).rstrip(".")
            with suppress(ValueError):
                if password := urlsplit(self._url).password:
                    cause = cause.replace(password, "***")
            raise StorageError(
                f"The originals at {self.location} cannot be used: {cause}. Check the `originals` "
                "option, its credentials, and that the fsspec package for it is installed."
            ) from None

    def _make_parent(self, name: str) -> str:
        key = f"{self.root}/{name}"
        self.files.makedirs(key.rpartition("/")[0], exist_ok=True)
        return key


class RemoteOriginalStore(OriginalStore):
    """Originals at an fsspec URL. The local folder caches the recently used ones.

    A file is uploaded outside the write lock, and only renamed under it.
    """

    def __init__(self, remote: RemoteFolder, cache: Path, cache_mb: int) -> None:
        super().__init__(cache)
        self._remote = remote
        self.recovered_location = f"{remote.location}/{_RECOVERED}"
        self._max_cache_bytes = cache_mb << 20
        self._bytes_since_eviction = self._max_cache_bytes  # Earlier processes may have filled it.

    def path(self, content_hash: str) -> Path:
        copy = self._local_path(content_hash)
        try:
            os.utime(copy, ns=(time.time_ns(), copy.stat().st_mtime_ns))
        except FileNotFoundError:
            with suppress(FileNotFoundError):
                self._download(content_hash)
        return copy

    def open(self, content_hash: str) -> IO[bytes]:
        if not self.has(content_hash):
            raise FileNotFoundError(content_hash)
        return self._remote.open(_relative_path(content_hash))

    def has(self, content_hash: str) -> bool:
        return self._remote.has(_relative_path(content_hash))

    def hashes(self) -> list[str]:
        return list(filter(_HASH.fullmatch, self._list_file_names()))

    @contextmanager
    def stage(self, stream: Readable, max_mb: int) -> Iterator[StagedFile]:
        with super().stage(stream, max_mb) as staged:
            try:
                self._remote.upload(staged.path)
                yield staged
            finally:
                with suppress(StorageError):
                    self._remote.delete(staged.path.name)  # It is gone already if it was kept.
                self._evict_if_due()

    def keep(self, staged: StagedFile) -> None:
        if not self.has(staged.content_hash):
            self._remote.rename(staged.path.name, _relative_path(staged.content_hash))
        self._add_to_cache(staged)

    def discard(self, content_hash: str) -> bool:
        self._remote.delete(_relative_path(content_hash))
        self._remote.delete(f"{_RECOVERED}/{content_hash}")
        return super().discard(content_hash)

    def quarantine(self, content_hash: str) -> None:
        if self.has(content_hash):
            self._remote.rename(_relative_path(content_hash), f"{_RECOVERED}/{content_hash}")

    def is_quarantined(self, content_hash: str) -> bool:
        return self._remote.has(f"{_RECOVERED}/{content_hash}")

    def unquarantine(self, content_hash: str) -> None:
        if self.is_quarantined(content_hash):
            self._remote.rename(f"{_RECOVERED}/{content_hash}", _relative_path(content_hash))

    def delete_abandoned(self) -> None:
        """Also delete this machine's copies of what other machines have erased."""
        super().delete_abandoned()
        cached, names = super().hashes(), self._list_file_names()
        for content_hash in set(cached).difference(names):
            super().discard(content_hash)
        for name in names:
            # The age is read from the name, since not every file system reports it.
            if name.startswith(_INCOMING) and _is_abandoned(int(name.split("-")[1])):
                self._remote.delete(name)

    def _download(self, content_hash: str) -> None:
        with (
            self.open(content_hash) as stream,
            self._remote.translate_errors(),
            super().stage(stream, NO_LIMIT_MB) as staged,
        ):
            if staged.content_hash != content_hash:
                raise FileNotFoundError(content_hash)
            self._add_to_cache(staged)
        self._evict_if_due()

    def _add_to_cache(self, staged: StagedFile) -> None:
        super().keep(staged)
        self._bytes_since_eviction += staged.size

    def _evict_if_due(self) -> None:
        """Delete the least recently used copies until the cache is within its size."""
        if self._bytes_since_eviction * _EVICTIONS_PER_FILL < self._max_cache_bytes:
            return
        self._bytes_since_eviction = 0
        copies = []
        for copy in map(self._local_path, super().hashes()):
            with suppress(FileNotFoundError):
                status = copy.stat()
                copies.append((max(status.st_atime, status.st_mtime), status.st_size, copy))
        excess = sum(size for _, size, _ in copies) - self._max_cache_bytes
        for used_at, size, copy in sorted(copies):
            if excess <= 0 or used_at > time.time() - _IN_USE_SECONDS:
                break
            with suppress(OSError):
                copy.unlink()
            excess -= size

    def _list_file_names(self) -> list[str]:
        return [path.name for path in self._remote.list_files() if path.parent.name != _RECOVERED]


def _copy(stream: Readable, path: Path, folder_mode: int, max_mb: int) -> StagedFile:
    digest, size = hashlib.sha256(), 0
    with open(path, "xb", opener=partial(os.open, mode=folder_mode & 0o666)) as copy:
        while block := _read_block(stream):
            if (size := size + len(block)) > max_mb << 20:
                raise LimitError(
                    f"The file is larger than {max_mb:,} MB. "
                    "Split it, or raise `limits.file_mb` in the configuration."
                )
            digest.update(block)
            copy.write(block)
    return StagedFile(path, digest.hexdigest(), size)


def _sync(staged: Sequence[StagedFile]) -> None:
    with _translate_write_errors():
        for each in staged:
            with each.path.open("r+b", buffering=0) as file:  # Windows needs write access to sync.
                os.fsync(file.fileno())


def _relative_path(content_hash: str) -> str:
    return f"{content_hash[:2]}/{content_hash}"


def _is_abandoned(last_touched: float) -> bool:
    return last_touched < time.time() - _ABANDONED_SECONDS


def _read_block(stream: Readable) -> bytes:
    try:
        return stream.read(_BLOCK_BYTES)
    except OSError as error:
        raise SourceError(f"The file could not be read: {error}. Add it again.") from error


@contextmanager
def _translate_write_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"The library could not keep a copy of the file: {error.strerror}. "
            "Make room on its disk or check its permissions, then add the file again."
        ) from error
