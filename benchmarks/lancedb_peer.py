"""LanceDB's side of searching.py, with its default indexes. It runs in the peers' environment."""

import json
import sys
import time
from pathlib import Path

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import FTS, IvfPq


def fill(folder: Path) -> None:
    matrix, rows = np.load(folder / "vectors.npy"), json.loads((folder / "rows.json").read_text())
    vectors = pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
    database = lancedb.connect(folder / "lancedb")
    table = database.create_table("passages", pa.table(rows | {"vector": vectors}))
    table.create_index("vector", config=IvfPq(distance_type="cosine"))
    table.create_index("text", config=FTS())


def search(folder: Path) -> None:
    """A line of queries in, and a line of timed results out, until the input ends."""
    table = lancedb.connect(folder / "lancedb").open_table("passages")
    assert len(table.list_indices()) == 2
    for given in map(json.loads, sys.stdin):
        results, vectors = [], np.array(given["vectors"], np.float32)
        for text, vector in zip(given["texts"], vectors, strict=True):
            started = time.perf_counter()
            query = table.search(query_type="hybrid").vector(vector).text(text)
            query = query.distance_type("cosine").select(["id", "text"]).limit(given["hits"])
            hits = query.to_list()
            results.append((time.perf_counter() - started, [hit["id"] for hit in hits]))
        print(json.dumps(results), flush=True)


if __name__ == "__main__":
    {"fill": fill, "search": search}[sys.argv[1]](Path(sys.argv[2]))
