"""One model's vectors in memory, searched by an exact scan."""

import threading
from collections.abc import Sequence

import numkong
import numpy as np
from numpy.typing import NDArray

from treeshelf.core.models import Floats
from treeshelf.index.packing import quantise, unpack
from treeshelf.index.scope import Scope
from treeshelf.index.vectors import covers, size_changed
from treeshelf.store import feed
from treeshelf.store.feed import Marks
from treeshelf.store.store import Store

# The matrix grows by blocks, so it is never copied. Unwritten rows take no memory, and a large
# block is scanned in one call, without waiting for the interpreter in between.
_BLOCK_ROWS = 262_144
_SAMPLE_STEP = 16
_ROW = np.dtype([("passage", np.int64), ("document", np.int32), ("scale", np.float32)])


class _Block:
    """Rows are only appended, so a search needs no lock. A removed row's scale is 0."""

    def __init__(self, dimensions: int) -> None:
        self.matrix = np.empty((_BLOCK_ROWS, dimensions), np.int8)
        self.rows = np.empty(_BLOCK_ROWS, _ROW)
        self.count = 0


class MatrixIndex:
    def __init__(self, store: Store, model: str) -> None:
        self.model = model
        self._store = store
        self._lock = threading.Lock()
        self._seen = Marks()
        self._blocks: list[_Block] = []
        self._numbers: dict[str, int] = {}  # of documents
        self._removed = 0

    def catch_up(self, marks: Marks) -> None:
        with self._lock:
            if covers(self._seen, marks):
                return
            with self._store.read() as tx:
                seen, blocks = self._seen, self._blocks
                if blocks and (removed := feed.removals_after(tx, seen.removal)):
                    self._remove(removed)
                if 2 * self._removed > sum(block.count for block in blocks):
                    seen, blocks, self._removed = Marks(), [], 0
                for batch in feed.vectors_after(tx, self.model, seen):
                    self._append(blocks, batch)
                self._blocks, self._seen = blocks, Marks(*map(max, seen, feed.marks(tx)))

    def nearest(self, query: Floats, scope: Scope, limit: int) -> list[int]:
        probe = quantise(query)[None]
        allowed = None if scope.everything else self._allowed(scope)
        found = [self._scan(b, probe, scope, allowed, 2 * limit) for b in list(self._blocks)]
        if not found:
            return []
        ids, scores = (np.concatenate(column) for column in zip(*found, strict=True))
        return list(dict.fromkeys(ids[np.lexsort((ids, -scores))].tolist()))[:limit]

    def _allowed(self, scope: Scope) -> NDArray[np.bool_]:
        """By document number. The last place stands for documents that come in meanwhile."""
        numbers = [self._numbers[doc] for doc in scope.doc_ids if doc in self._numbers]
        allowed = np.zeros(len(self._numbers) + 1, np.bool_)
        allowed[numbers] = True
        return allowed

    def _scan(
        self,
        block: _Block,
        probe: NDArray[np.int8],
        scope: Scope,
        allowed: NDArray[np.bool_] | None,
        limit: int,
    ) -> tuple[NDArray[np.int64], Floats]:
        count = block.count
        matrix, rows = block.matrix[:count], block.rows[:count]
        self._check_dimensions(block, probe)
        if allowed is not None:
            wanted = allowed.take(rows["document"], mode="clip")
            if scope.row_ids is not None:
                wanted &= np.isin(rows["passage"], list(scope.row_ids))
            matrix, rows = matrix[wanted], rows[wanted]
        if not len(rows):
            return np.empty(0, np.int64), np.empty(0, np.float32)
        scores = np.asarray(numkong.cdist(probe, matrix, metric="dot", out_dtype="float32")).ravel()
        scores *= rows["scale"]
        best = _highest(scores, limit)
        best = best[rows["scale"][best] > 0]
        return rows["passage"][best], scores[best]

    def _append(self, blocks: list[_Block], batch: Sequence[tuple[int, str, bytes]]) -> None:
        windows = [unpack(data) for _, _, data in batch]
        if not blocks:
            blocks.append(_Block(windows[0].shape[1]))
        for vectors in windows:
            self._check_dimensions(blocks[0], vectors)
        numbers = self._numbers
        labels = [(row_id, numbers.setdefault(doc, len(numbers)), 0) for row_id, doc, _ in batch]
        rows = np.array(labels, _ROW).repeat(list(map(len, windows)))
        matrix = np.concatenate(windows)
        squares = np.einsum("ij,ij->i", matrix, matrix, dtype=np.int32)
        rows["scale"] = 1 / np.sqrt(np.maximum(squares, 1))
        while len(rows):
            if blocks[-1].count == _BLOCK_ROWS:
                blocks.append(_Block(matrix.shape[1]))
            block = blocks[-1]
            taken = min(len(rows), _BLOCK_ROWS - block.count)
            free = slice(block.count, block.count + taken)
            block.matrix[free], block.rows[free] = matrix[:taken], rows[:taken]
            block.count += taken
            matrix, rows = matrix[taken:], rows[taken:]

    def _remove(self, row_ids: Sequence[int]) -> None:
        for block in self._blocks:
            rows = block.rows[: block.count]
            gone = np.isin(rows["passage"], row_ids)
            rows["scale"][gone] = 0
            self._removed += int(gone.sum())

    def _check_dimensions(self, block: _Block, vectors: NDArray[np.int8]) -> None:
        if vectors.shape[1] != block.matrix.shape[1]:
            raise size_changed(self.model)


def _highest(scores: Floats, limit: int) -> NDArray[np.intp]:
    """Their places. What is among the best of all is no worse than the best few of a sample."""
    sample = scores[::_SAMPLE_STEP]
    floor = np.partition(sample, -limit)[-limit] if len(sample) > limit else -np.inf
    places = np.flatnonzero(scores >= floor)
    return places[np.argpartition(scores[places], -min(limit, len(places)))[-limit:]]
