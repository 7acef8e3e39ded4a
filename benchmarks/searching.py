"""Keyword search beside SQLite FTS5, and hybrid search without rerank beside LanceDB.

Each side gives ten whole passages for the same queries, on a library that synthetic.py grew.
The peers' tables are made beside it, once.
"""

import argparse
import json
import sqlite3
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from statistics import mean, median, quantiles
from typing import NamedTuple

import numpy as np
from synthetic import WordSums, queries, synthetic_vectors

from treeshelf import Library
from treeshelf.core.english import FUNCTION_WORDS
from treeshelf.core.models import Titled

HITS = 10
WARM_UPS = 20
HERE = Path(__file__).parent
LANCEDB = [HERE.parent / ".peers/bin/python", HERE / "lancedb_peer.py"]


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


def fill_peers(folder: Path, library: Library, embedder: WordSums) -> None:
    passages = [each for document in library.documents() for each in library.passages(document.id)]
    rows = {"id": [p.chunk_id for p in passages], "text": [p.text for p in passages]}
    folder.mkdir()
    with closing(sqlite3.connect(folder / "fts5.db")) as database, database:
        database.execute("CREATE VIRTUAL TABLE t USING fts5(id UNINDEXED, text, tokenize=porter)")
        database.executemany("INSERT INTO t VALUES (?, ?)", zip(*rows.values(), strict=True))
        database.execute("INSERT INTO t (t) VALUES ('optimize')")
    vectors = embedder.embed_passages([Titled("", passage.text) for passage in passages])
    np.save(folder / "vectors.npy", np.concatenate(vectors))
    (folder / "rows.json").write_text(json.dumps(rows))
    subprocess.run([*LANCEDB, "fill", folder], check=True)


def fts5(folder: Path, texts: Sequence[str]) -> Run:
    query = f"SELECT id, text FROM t WHERE t MATCH ? ORDER BY rank LIMIT {HITS}"
    with closing(sqlite3.connect(folder / "fts5.db")) as database:

        def search(text: str) -> list[str]:
            any_word = " OR ".join(f'"{word}"' for word in text.split())
            return [chunk_id for chunk_id, _ in database.execute(query, [any_word])]

        return timed(search, texts)


def lancedb(folder: Path, texts: Sequence[str], vectors: list[list[float]]) -> Run:
    given = json.dumps({"texts": texts, "vectors": vectors, "hits": HITS}).encode()
    return Run(**json.loads(subprocess.check_output([*LANCEDB, "search", folder], input=given)))


def main(location: Path, count: int) -> None:
    peers = location.with_name(f"{location.name}-peers")
    with synthetic_vectors() as embedder, Library(location) as library:
        if not peers.exists():
            fill_peers(peers, library, embedder)
        asked = queries(library, count + WARM_UPS)
        texts, wanted = [text for text, _ in asked], [passage.chunk_id for _, passage in asked]
        vectors = [embedder.embed_query(text).tolist() for text in texts]
        # Treeshelf and LanceDB leave out words such as "the". FTS5 has no such list.
        bare = [" ".join(w for w in text.split() if w not in FUNCTION_WORDS) for text in texts]
        print(f"At {library.stats().passages:,} passages:")
        for mode, theirs in (
            ("hybrid", {"LanceDB": lancedb(peers, texts, vectors)}),
            ("text", {"FTS5": fts5(peers, texts), "FTS5 less function words": fts5(peers, bare)}),
        ):
            (ours := treeshelf(library, texts, mode)).report(f"Treeshelf, {mode}", wanted)
            for name, run in theirs.items():
                run.report(name, wanted)
                print(f"  Treeshelf is {run.p95 / ours.p95:.1f} times as fast")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--queries", type=int, default=100)
    arguments = parser.parse_args()
    main(arguments.library, arguments.queries)
