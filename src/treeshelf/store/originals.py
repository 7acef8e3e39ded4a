"""Copies of the imported files, named by their hash."""

import hashlib
import os
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from treeshelf.core.errors import LimitError, SourceError, StorageError
from treeshelf.core.sources import Readable

INCOMING = "incoming-"
"""Starts the name of a copy that is still being made. The time of its start follows."""
HASH = re.compile("[0-9a-f]{64}")
ABANDONED_SECONDS = 86_400  # no live process leaves an incoming copy untouched for so long
NO_LIMIT_MB = 1 << 30

_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Staged:
    """A copy that is not yet among the originals."""

    path: Path
    content_hash: str
    size: int


class Originals:
    """Call `keep` and `discard` inside a write transaction: then neither can undo the other."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, content_hash: str) -> Path:
        """A file on this machine, which does not exist if the original is lost."""
        return self._place(content_hash)

    def open(self, content_hash: str) -> IO[bytes]:
        """For one pass over it. Raises `FileNotFoundError` if it is lost."""
        return self._place(content_hash).open("rb")

    def has(self, content_hash: str) -> bool:
        return self._place(content_hash).exists()

    def hashes(self) -> list[str]:
        return [file.name for file in self._folder.glob("??/*") if HASH.fullmatch(file.name)]

    @contextmanager
    def stage(self, stream: Readable, most_mb: int) -> Iterator[Staged]:
        digest, size = hashlib.sha256(), 0
        with _writing():
            self._folder.mkdir(parents=True, exist_ok=True)
        incoming = self._folder / f"{INCOMING}{time.time():.0f}-{uuid.uuid4().hex}"
        try:
            # Made with the usual permissions: on a shared folder, other accounts must read it.
            with _writing(), incoming.open("xb") as copy:
                while block := _read(stream):
                    if (size := size + len(block)) > most_mb << 20:
                        raise LimitError(
                            f"The file is larger than {most_mb:,} MB. "
                            "Split it, or raise `limits.file_mb` in the configuration."
                        )
                    digest.update(block)
                    copy.write(block)
                copy.flush()
                os.fsync(copy.fileno())
            yield Staged(incoming, digest.hexdigest(), size)
        finally:
            incoming.unlink(missing_ok=True)

    def keep(self, staged: Staged) -> None:
        target = self._place(staged.content_hash)
        with _writing():
            target.parent.mkdir(exist_ok=True)
            staged.path.replace(target)

    def discard(self, content_hash: str) -> None:
        self._place(content_hash).unlink(missing_ok=True)

    def sweep(self) -> None:
        """Delete the incoming copies that killed processes left behind."""
        for file in self._folder.glob(f"{INCOMING}*"):
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                    file.unlink()

    def _place(self, content_hash: str) -> Path:
        return self._folder / content_hash[:2] / content_hash


def _read(stream: Readable) -> bytes:
    try:
        return stream.read(_BLOCK_BYTES)
    except OSError as error:
        raise SourceError(f"The file could not be read: {error}. Add it again.") from error


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"The library could not keep a copy of the file: {error.strerror}. "
            "Make room on its disk or check its permissions, then add the file again."
        ) from error
