"""How much each stage has done for each user, and how fast. It is stored for other processes."""

import math
import time
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import bindparam, delete, insert, select, update

from treeshelf.storage.database import Transaction
from treeshelf.storage.schema import documents, tasks, throughput

_DECAY_SECONDS = 120  # Work that is this much older counts about a third as much.
_MAX_GAP_SECONDS = 3  # A longer time without a task is a pause or a stop, and is not measured.

_FILES = select(*documents.c["id", "owner", "size"]).where(
    documents.c.id.in_(bindparam("ids", expanding=True))
)
_IS_OWN = (throughput.c.owner == bindparam("user"), throughput.c.stage == bindparam("name"))
_ANY_TASK = (
    select(tasks.c.id)
    .join(documents)
    .where(tasks.c.stage == bindparam("name"), documents.c.owner == bindparam("user"))
    .limit(1)
)


class Throughput(NamedTuple):
    """`done` counts since the stage last had no task. The next three are sums over recent work."""

    done: int = 0
    items: float = 0.0
    size: float = 0.0
    seconds: float = 0.0
    updated_at: float = 0.0

    @property
    def is_recent(self) -> bool:
        return time.time() - self.updated_at < _MAX_GAP_SECONDS


_COLUMNS = throughput.c[Throughput._fields]
_LOAD = select(*_COLUMNS).where(*_IS_OWN)
_UPDATE = update(throughput).where(*_IS_OWN)


def record(tx: Transaction, stage: str, done: Mapping[str, int], claimed_at: float) -> None:
    """Add files, pages or passages, by document. Call it after finishing their tasks."""
    files, now = tx.execute(_FILES, {"ids": list(done)}).all(), time.time()
    for owner in {file.owner for file in files}:
        key, own = {"user": owner, "name": stage}, [file for file in files if file.owner == owner]
        if tx.scalar(_ANY_TASK, key) is None:
            tx.execute(delete(throughput).where(*_IS_OWN), key)
            continue
        row = tx.execute(_LOAD, key).first()
        old = Throughput(*row or ())
        is_continued = claimed_at - old.updated_at < _MAX_GAP_SECONDS
        seconds = max(0.0, now - (old.updated_at if is_continued else claimed_at))
        items, kept = sum(done[file.id] for file in own), math.exp(-seconds / _DECAY_SECONDS)
        new = Throughput(
            old.done + items,
            old.items * kept + items,
            old.size * kept + sum(file.size for file in own),
            old.seconds * kept + seconds,
            now,
        )._asdict()
        if row:
            tx.execute(_UPDATE, key | new)
        else:
            tx.execute(insert(throughput), {"owner": owner, "stage": stage, **new})


def load(tx: Transaction, owner: str, stage: str) -> Throughput:
    return Throughput(*tx.execute(_LOAD, {"user": owner, "name": stage}).first() or ())


def is_any_recent(tx: Transaction) -> bool:
    return any(Throughput(*row).is_recent for row in tx.execute(select(*_COLUMNS)))
