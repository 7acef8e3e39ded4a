"""Keyword search beside SQLite FTS5, and hybrid search without rerank beside LanceDB.

Each side gives ten whole passages for the same queries, on a library that synthetic.py grew.
"""

import argparse
import json
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from statistics import mean, median, quantiles
from typing import NamedTuple

import numpy as np
from synthetic import WordSums, queries, synthetic_vectors

from treeshelf import Library, Passage
from treeshelf.core.models import Titled

HITS = 10
WARM_UPS = 20
PEERS = Path(__file__).parents[1] / ".peers/bin/python"


class Run(NamedTuple):
    seconds: list[float]
    found: list[list[str]]

    @property
    def p95(self) -> float:
        return quantiles(self.seconds[WARM_UPS:], n=20)[-1]

    def report(self, name: str, wanted: Sequence[str]) -> None:
        recall = mean(one in ids for one, ids in zip(wanted, self.found, strict=True))
        middle = median(self.seconds[WARM_UPS:])
        print(f"{name}: median {1e3 * middle:.1f} ms, p95 {1e3 * self.p95:.1f} ms", end="")
        print(f", recall@{HITS} {recall:.3f}", flush=True)


def timed(search: Callable[[str], list[str]], texts: Sequence[str]) -> Run:
    run = Run([], [])
    for text in texts:
        started = time.perf_counter()
        run.found.append(search(text))
        run.seconds.append(time.perf_counter() - started)
    return run


def treeshelf(library: Library, texts: Sequence[str], mode: str) -> Run:
    options = {"mode": mode, "top_k": HITS, "rerank": False}
    return timed(lambda text: [hit.chunk_id for hit in library.search(text, **options)], texts)


def fts5(scratch: Path, passages: Sequence[Passage], texts: Sequence[str]) -> Run:
    with closing(sqlite3.connect(scratch / "fts5.db")) as database:
        with database:
            database.execute(
                "CREATE VIRTUAL TABLE t USING fts5(id UNINDEXED, text, tokenize=porter)"
            )
            rows = ((passage.chunk_id, passage.text) for passage in passages)
            database.executemany("INSERT INTO t VALUES (?, ?)", rows)
            database.execute("INSERT INTO t (t) VALUES ('optimize')")

        def search(text: str) -> list[str]:
            any_word = " OR ".join(f'"{word}"' for word in text.split())
            query = f"SELECT id, text FROM t WHERE t MATCH ? ORDER BY rank LIMIT {HITS}"
            return [chunk_id for chunk_id, _ in database.execute(query, [any_word])]

        return timed(search, texts)


def lancedb(
    scratch: Path, passages: Sequence[Passage], texts: Sequence[str], embedder: WordSums
) -> Run:
    vectors = embedder.embed_passages([Titled("", passage.text) for passage in passages])
    np.savez(
        scratch / "vectors.npz",
        passages=np.concatenate(vectors),
        queries=list(map(embedder.embed_query, texts)),
    )
    rows = {"id": [p.chunk_id for p in passages], "text": [p.text for p in passages]}
    (scratch / "texts.json").write_text(json.dumps({"rows": rows, "queries": texts, "hits": HITS}))
    peer = Path(__file__).with_name("lancedb_peer.py")
    return Run(**json.loads(subprocess.check_output([PEERS, peer, scratch])))


def main(location: Path, count: int) -> None:
    with (
        synthetic_vectors() as embedder,
        Library(location) as library,
        tempfile.TemporaryDirectory() as scratch,
    ):
        asked = queries(library, count + WARM_UPS)
        texts, wanted = [text for text, _ in asked], [passage.chunk_id for _, passage in asked]
        for text in texts:
            embedder.embed_query(text)
        ours = {mode: treeshelf(library, texts, mode) for mode in ("text", "hybrid")}
        passages = [each for d in library.documents() for each in library.passages(d.id)]
        for mode, name, theirs in (
            ("text", "FTS5", fts5(Path(scratch), passages, texts)),
            ("hybrid", "LanceDB", lancedb(Path(scratch), passages, texts, embedder)),
        ):
            theirs.report(name, wanted)
            ours[mode].report("Treeshelf", wanted)
            ratio = theirs.p95 / ours[mode].p95
            print(f"Search, {mode}, {len(passages):,} passages: {ratio:.1f} times as fast")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--queries", type=int, default=300)
    arguments = parser.parse_args()
    main(arguments.library, arguments.queries)
