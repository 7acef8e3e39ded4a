"""Keyword search beside SQLite FTS5, hybrid search beside LanceDB, and the default search.

The peers have no reranker, so Treeshelf's is off in the comparisons. Each side gives ten whole
passages for the same queries, on a library that synthetic.py grew. The sides take turns, so that a
machine whose speed drifts favours none. The peers' tables are made beside the library, once.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any

import numpy as np
from peers import PYTHON
from synthetic import WordSums, queries, synthetic_vectors

from treeshelf import Library, Passage
from treeshelf.document.languages import ENGLISH_STOPWORDS
from treeshelf.providers.base import TitledText

HITS = 10
TURN_QUERIES = 20  # Each side's first turn only warms it up.
FTS5_QUERIES = 100  # FTS5 takes about a second for each.
DEFAULT_INDEX = "IVF_PQ"
LANCEDB = [PYTHON, Path(__file__).with_name("lancedb_peer.py")]

Result = tuple[float, list[str]]  # These are the seconds taken and the ids found.
Side = Callable[[Sequence[str]], list[Result]]


def compare(sides: dict[str, Side], asked: Sequence[tuple[str, Passage]]) -> None:
    """Print each side's times and recall. The first side is Treeshelf."""
    results: dict[str, list[Result]] = {name: [] for name in sides}
    for start in range(0, len(asked), TURN_QUERIES):
        for name, side in sides.items():
            results[name] += side([text for text, _ in asked[start : start + TURN_QUERIES]])
    wanted, ours = [passage.chunk_id for _, passage in asked[TURN_QUERIES:]], 0.0
    for name, run in results.items():
        seconds, found = zip(*run[TURN_QUERIES:], strict=True)
        recall = mean(one in ids for one, ids in zip(wanted, found, strict=True))
        p95 = quantiles(seconds, n=20)[-1]
        times = f"median {1e3 * median(seconds):.1f} ms, p95 {1e3 * p95:.1f} ms"
        ratio = f"; Treeshelf is {p95 / ours:.2f} times as fast" if ours else ""
        print(f"  {name}: {times}, recall@{HITS} {recall:.3f}{ratio}", flush=True)
        ours = ours or p95


def timed(search: Callable[[str], list[str]]) -> Side:
    def result(text: str) -> Result:
        started = time.perf_counter()
        found = search(text)
        return time.perf_counter() - started, found

    return lambda texts: list(map(result, texts))


def treeshelf(library: Library, **options: Any) -> Side:
    return timed(lambda text: [hit.chunk_id for hit in library.search(text, top_k=HITS, **options)])


def fill_peers(folder: Path, library: Library, embedder: WordSums) -> None:
    passages = [each for document in library.documents() for each in library.passages(document.id)]
    rows = {"id": [p.chunk_id for p in passages], "text": [p.text for p in passages]}
    folder.mkdir()
    with closing(sqlite3.connect(folder / "fts5.db")) as database, database:
        database.execute("CREATE VIRTUAL TABLE t USING fts5(id UNINDEXED, text, tokenize=porter)")
        database.executemany("INSERT INTO t VALUES (?, ?)", zip(*rows.values(), strict=True))
        database.execute("INSERT INTO t (t) VALUES ('optimize')")
    vectors = embedder.embed_passages([TitledText("", passage.text) for passage in passages])
    np.save(folder / "vectors.npy", np.concatenate(vectors))
    (folder / "rows.json").write_text(json.dumps(rows))
    subprocess.run([*LANCEDB, "fill", folder, DEFAULT_INDEX], check=True)


def fts5(database: sqlite3.Connection, left_out: frozenset[str] = frozenset()) -> Side:
    query = f"SELECT id, text FROM t WHERE t MATCH ? ORDER BY rank LIMIT {HITS}"

    def search(text: str) -> list[str]:
        words = [word for word in text.split() if word not in left_out] or text.split()
        any_word = " OR ".join(f'"{word}"' for word in words)
        return [chunk_id for chunk_id, _ in database.execute(query, [any_word])]

    return timed(search)


@contextmanager
def lancedb(
    folder: Path, vectors: dict[str, list[float]], index: str = DEFAULT_INDEX
) -> Iterator[Side]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    quiet = os.environ | {"LANCEDB_LOG": "error"}  # It warns twice for every query otherwise.
    with subprocess.Popen([*LANCEDB, "search", folder, index], env=quiet, **pipes) as peer:

        def search(texts: Sequence[str], hits: int = HITS) -> list[Result]:
            given = {"texts": texts, "vectors": [vectors[text] for text in texts], "hits": hits}
            print(json.dumps(given), file=peer.stdin, flush=True)
            return json.loads(peer.stdout.readline())

        yield search


def main(location: Path, count: int, modes: Sequence[str]) -> None:
    peers = location.with_name(f"{location.name}-peers")
    with synthetic_vectors() as embedder, Library(location) as library:
        if not peers.exists():
            fill_peers(peers, library, embedder)
        asked = queries(library, TURN_QUERIES + count)
        print(f"At {library.stats().passages:,} passages:")
        if "hybrid" in modes:
            vectors = {text: embedder.embed_query(text).tolist() for text, _ in asked}
            with lancedb(peers, vectors) as theirs:
                ours = treeshelf(library, rerank=False)
                compare({"Treeshelf, hybrid": ours, "LanceDB": theirs}, asked)
            compare({"Treeshelf, default (hybrid and reranked)": treeshelf(library)}, asked)
        if "text" in modes:
            with closing(sqlite3.connect(peers / "fts5.db")) as database:
                sides = {
                    "Treeshelf, keyword": treeshelf(library, mode="text"),
                    "FTS5": fts5(database),
                    # Treeshelf and LanceDB leave out words such as "the". FTS5 has no such list.
                    "FTS5 less function words": fts5(database, ENGLISH_STOPWORDS),
                }
                compare(sides, asked[: TURN_QUERIES + FTS5_QUERIES])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--queries", type=int, default=500)
    parser.add_argument("--mode", choices=["hybrid", "text"], action="append", help="default: both")
    arguments = parser.parse_args()
    main(arguments.library, arguments.queries, arguments.mode or ["hybrid", "text"])
