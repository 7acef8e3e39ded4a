"""Copies of the imported files, named by their hash."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from treeshelf.core.errors import LimitError, SourceError, StorageError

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
        return self._folder / content_hash[:2] / content_hash

    @contextmanager
    def stage(self, stream: IO[bytes], most_mb: int) -> Iterator[Staged]:
        digest, size = hashlib.sha256(), 0
        with _writing():
            self._folder.mkdir(parents=True, exist_ok=True)
            handle, name = tempfile.mkstemp(dir=self._folder, prefix="incoming-")
        try:
            with _writing(), os.fdopen(handle, "wb") as copy:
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
            yield Staged(Path(name), digest.hexdigest(), size)
        finally:
            Path(name).unlink(missing_ok=True)

    def keep(self, staged: Staged) -> None:
        target = self.path(staged.content_hash)
        with _writing():
            target.parent.mkdir(exist_ok=True)
            staged.path.replace(target)

    def discard(self, content_hash: str) -> None:
        self.path(content_hash).unlink(missing_ok=True)


def _read(stream: IO[bytes]) -> bytes:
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
