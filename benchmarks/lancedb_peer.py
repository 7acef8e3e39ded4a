"""LanceDB's side of searching.py and hybrid.py. It runs in the peers' environment."""

import json
import sys
import time
from pathlib import Path

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import FTS, IvfHnswSq, IvfPq, IvfSq

VECTOR_INDEXES = {"flat": None, "IVF_PQ": IvfPq, "IVF_SQ": IvfSq, "IVF_HNSW_SQ": IvfHnswSq}


def fill(folder: Path, index: str) -> None:
    matrix, rows = np.load(folder / "vectors.npy"), json.loads((folder / "rows.json").read_text())
    vectors = pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
    database = lancedb.connect(folder / "lancedb")
    table = database.create_table(index, pa.table(rows | {"vector": vectors}))
    if config := VECTOR_INDEXES[index]:
        table.create_index("vector", config=config(distance_type="cosine"))
    table.create_index("text", config=FTS())


def search(folder: Path, index: str) -> None:
    """A line of queries in, and a line of timed results out, until the input ends."""
    table = lancedb.connect(folder / "lancedb").open_table(index)
    assert len(table.list_indices()) == (2 if VECTOR_INDEXES[index] else 1)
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
    {"fill": fill, "search": search}[sys.argv[1]](Path(sys.argv[2]), sys.argv[3])
