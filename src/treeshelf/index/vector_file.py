"""One model's vectors in the cache folder, as a matrix of bytes that every process maps.

`NAME.matrix` holds the vectors, and `NAME.rows` the passage and the document of each. Rows are
appended, or overwritten with zeros. `state.json` is written last, and says how many of them count.
"""

import hashlib
import os
import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
import numpy as np
import simsimd
from numpy.typing import NDArray

from treeshelf.index.snapshot import SearchScope
from treeshelf.index.vectors import check_dimensions, first_distinct, quantise
from treeshelf.providers.base import Floats
from treeshelf.storage.change_feed import Checkpoint
from treeshelf.storage.files import create_file, make_folder, new_file

_FORMAT = 1  # Raise it when the files or the static vectors change, so that they are rebuilt.
_STATE_FILE = "state.json"
_KINDS = ("matrix", "rows")
_ROW = np.dtype([("passage", "<i8"), ("document", "<u8"), ("scale", "<f4")], align=True)
_MIN_SHARE_IN_PLACE = 0.2  # If fewer rows are in scope, copying them out beats scanning all.
_BLOCK_BYTES = 1 << 20
_SAMPLE_STEP = 16
_SPARE_RANKS = 8


class PassageVectors(NamedTuple):
    row_id: int
    doc_id: str
    windows: NDArray[np.int8]


class _State(msgspec.Struct):
    format: int
    name: str
    checkpoint: Checkpoint
    dimensions: int = 0
    count: int = 0
    zeroed: int = 0


class VectorFile:
    """The rows of one commit, less those zeroed since. A search scans them all, without a lock."""

    def __init__(self, folder: Path, model: str, state: _State) -> None:
        self._folder, self._model, self._state = folder, model, state
        self.checkpoint = state.checkpoint
        self._matrix = self._map("matrix", np.int8, state.count, state.dimensions)
        self._rows = self._map("rows", _ROW, state.count)
        self._changed_at = self._read_stamp()[1]

    @classmethod
    def open(cls, folder: Path, model: str) -> "VectorFile | None":
        """Return None if the files are missing or damaged."""
        with suppress(FileNotFoundError, ValueError, msgspec.DecodeError):
            state = msgspec.json.decode((folder / _STATE_FILE).read_bytes(), type=_State)
            if state.format == _FORMAT:
                return cls(folder, model, state)
        return None

    @classmethod
    def create(cls, folder: Path, model: str) -> "VectorFile":
        """Return an empty one. It has a new name, since others may still map the old files."""
        return cls(folder, model, _State(_FORMAT, secrets.token_hex(8), Checkpoint()))

    @property
    def live_count(self) -> int:
        return self._state.count - self._state.zeroed

    @property
    def is_mostly_zeros(self) -> bool:
        return self._state.zeroed > self.live_count

    def has_lost_rows(self) -> bool:
        """Whether a later commit has zeroed rows. Their replacements would be out of sight here."""
        is_untouched = self._read_stamp() == (self._rows.nbytes, self._changed_at)
        return not is_untouched and self._count_zeroed() > self._state.zeroed

    def keep_present(self, doc_ids: Sequence[str]) -> set[str]:
        """Return the documents that have a row."""
        keys = _hash_ids(doc_ids)
        return {d for d, found in zip(doc_ids, np.isin(keys, self._runs[0]), strict=True) if found}

    def search(self, query: Floats, scope: SearchScope, limit: int) -> list[int]:
        matrix, rows, mask = self._matrix, self._rows, self._build_mask(scope)
        if not (selected := len(rows) if mask is None else int(np.count_nonzero(mask))):
            return []
        check_dimensions(self._model, len(query), self._state.dimensions)
        if selected < _MIN_SHARE_IN_PLACE * len(rows):
            matrix, rows, mask = matrix[mask], rows[mask], None
        products = simsimd.cdist(quantise(query)[None], matrix, "dot", out_dtype="float32")
        scores = np.asarray(products).ravel() * rows["scale"]
        if mask is not None:
            scores[~mask] = -np.inf
        best = _find_top_k(scores, min(2 * limit, selected))
        row_ids = rows["passage"][best]
        ordered = row_ids[np.lexsort((row_ids, -scores[best]))].tolist()
        return first_distinct(filter(None, ordered), limit)  # A row may just have been zeroed.

    def write(
        self,
        removed: Sequence[int],
        added: Iterable[Sequence[PassageVectors]],
        checkpoint: Checkpoint,
    ) -> "VectorFile":
        """Commit changes, under the caller's lock. A passage's new rows replace its old ones."""
        make_folder(self._folder.parent)
        make_folder(self._folder)
        for path in _list_data_files(self._folder, but=self._state.name):
            with suppress(OSError):  # Windows deletes no file that is mapped, so it goes later.
                path.unlink()
        try:
            state = self._write_rows(removed, added)
            state.checkpoint = checkpoint
            with new_file(self._folder / _STATE_FILE, overwrite=True) as file:
                file.write(msgspec.json.encode(state))
        except Exception:  # On a full disk, the database needs the room more.
            for kind, committed in zip(_KINDS, (self._matrix, self._rows), strict=True):
                with suppress(OSError):
                    os.truncate(self._path(kind), committed.nbytes)
            raise
        return VectorFile(self._folder, self._model, state)

    def erase_earlier_files(self) -> None:
        _erase_files(_list_data_files(self._folder, but=self._state.name))

    def _write_rows(
        self, removed: Sequence[int], added: Iterable[Sequence[PassageVectors]]
    ) -> _State:
        state, outdated = copy(self._state), [*removed]
        with (
            self._open_at("matrix", self._matrix.nbytes) as matrix,
            self._open_at("rows", self._rows.nbytes) as rows,
        ):
            for batch in filter(None, added):
                state.dimensions = state.dimensions or batch[0].windows.shape[1]
                for new in batch:
                    check_dimensions(self._model, new.windows.shape[1], state.dimensions)
                vectors = np.concatenate([new.windows for new in batch])
                matrix.write(vectors.tobytes())
                rows.write(_build_rows(batch, vectors).tobytes())
                state.count += len(vectors)
                outdated += (n.row_id for n in batch if n.row_id <= self.checkpoint.marks.passage)
            for first, length in _list_runs(self._find_rows(outdated)):
                for file, size in (matrix, state.dimensions), (rows, _ROW.itemsize):
                    file.seek(first * size)
                    _write_zeros(file, length * size)
        if outdated:  # They are counted anew, since a killed writer may have zeroed some.
            state.zeroed = self._count_zeroed()
        return state

    def _count_zeroed(self) -> int:
        return len(self._rows) - int(np.count_nonzero(self._rows["passage"]))

    def _read_stamp(self) -> tuple[int, int]:
        with suppress(OSError):
            status = self._path("rows").stat()
            return status.st_size, status.st_mtime_ns
        return 0, 0

    def _map(self, kind: str, dtype: Any, *shape: int) -> NDArray[Any]:
        if not shape[0]:
            return np.empty(shape, dtype)
        return np.asarray(np.memmap(self._path(kind), dtype, "r", shape=shape))

    def _path(self, kind: str) -> Path:
        return self._folder / f"{self._state.name}.{kind}"

    @contextmanager
    def _open_at(self, kind: str, end: int) -> Iterator[IO[bytes]]:
        if not end:  # A file that has been deleted must not come back as zeros.
            with suppress(FileExistsError):
                create_file(self._path(kind)).close()
        with self._path(kind).open("r+b") as file:
            # A killed writer may have left vectors here, and Windows cannot shorten a mapped file.
            uncommitted = file.seek(0, os.SEEK_END) - end
            file.seek(end)
            _write_zeros(file, uncommitted)
            file.seek(end)
            yield file
            file.flush()
            os.fsync(file.fileno())

    def _find_rows(self, row_ids: Sequence[int]) -> NDArray[np.intp]:
        if not row_ids:
            return np.arange(0)
        passages = self._rows["passage"]
        near = np.flatnonzero((passages >= min(row_ids)) & (passages <= max(row_ids)))
        return near[np.isin(passages[near], row_ids)]

    def _build_mask(self, scope: SearchScope) -> NDArray[np.bool_] | None:
        """Return None if every row is to be searched."""
        if scope.row_ids is not None:
            mask = np.zeros(len(self._rows), np.bool_)
            mask[self._find_rows(list(scope.row_ids))] = True
            return mask if scope.is_whole_library else mask & self._select(scope.doc_ids)
        if not scope.is_whole_library:
            return self._select(scope.doc_ids)
        return self._live if self._state.zeroed else None

    def _select(self, doc_ids: frozenset[str]) -> NDArray[np.bool_]:
        keys, lengths = self._runs
        return np.isin(keys, _hash_scope(doc_ids)).repeat(lengths)

    @cached_property
    def _live(self) -> NDArray[np.bool_]:
        return self._rows["passage"] > 0

    @cached_property
    def _runs(self) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
        """The document and the length of each run of rows. There are far fewer runs than rows."""
        keys = self._rows["document"]
        starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]][: len(keys)])
        return keys[starts], np.diff(starts, append=len(keys))


def erase_folder(folder: Path) -> None:
    """It needs no room on the disk. The state goes first, so that nobody opens the rest."""
    (folder / _STATE_FILE).unlink(missing_ok=True)
    _erase_files(_list_data_files(folder))


def _list_data_files(folder: Path, but: str | None = None) -> list[Path]:
    return [path for kind in _KINDS for path in folder.glob(f"*.{kind}") if path.stem != but]


def _erase_files(paths: Iterable[Path]) -> None:
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except PermissionError:  # Windows deletes no file that is mapped, but lets it be written.
            with path.open("r+b") as file:
                _write_zeros(file, path.stat().st_size)


def _write_zeros(file: IO[bytes], size: int) -> None:
    for written in range(0, size, _BLOCK_BYTES):
        file.write(bytes(min(_BLOCK_BYTES, size - written)))


def _hash_ids(doc_ids: Collection[str]) -> NDArray[np.uint64]:
    digests = (hashlib.blake2b(doc_id.encode(), digest_size=8).digest() for doc_id in doc_ids)
    return np.frombuffer(b"".join(digests), "<u8")


_hash_scope = lru_cache(maxsize=8)(_hash_ids)


def _build_rows(batch: Sequence[PassageVectors], vectors: NDArray[np.int8]) -> NDArray[Any]:
    rows = np.zeros(len(batch), _ROW)
    rows["passage"] = [new.row_id for new in batch]
    rows["document"] = _hash_ids([new.doc_id for new in batch])
    rows = rows.repeat([len(new.windows) for new in batch])
    rows["scale"] = 1 / np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32).clip(1))
    return rows


def _list_runs(places: NDArray[np.intp]) -> list[tuple[int, int]]:
    """Return the start and the length of each run of consecutive numbers."""
    runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
    return [(int(run[0]), len(run)) for run in runs if len(run)]


def _find_top_k(scores: Floats, k: int) -> NDArray[np.intp]:
    """Return the indices of the `k` highest scores, in no order.

    A sample gives a threshold that a few times `k` scores reach, so only those are partitioned.
    """
    indices = np.arange(0)
    if len(sample := scores[::_SAMPLE_STEP]) > (rank := 2 * k // _SAMPLE_STEP + _SPARE_RANKS):
        indices = np.flatnonzero(scores >= np.partition(sample, -rank)[-rank])
    if len(indices) < k:
        indices = np.arange(len(scores))
    return indices[np.argpartition(scores[indices], -min(k, len(indices)))[-k:]]
