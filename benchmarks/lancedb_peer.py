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
    table, given = lancedb.connect(folder / "lancedb").open_table("passages"), json.load(sys.stdin)
    assert len(table.list_indices()) == 2
    seconds, found = [], []
    for text, vector in zip(given["texts"], np.array(given["vectors"], np.float32), strict=True):
        started = time.perf_counter()
        query = table.search(query_type="hybrid").vector(vector).text(text)
        hits = query.distance_type("cosine").select(["id", "text"]).limit(given["hits"]).to_list()
        seconds.append(time.perf_counter() - started)
        found.append([hit["id"] for hit in hits])
    print(json.dumps({"seconds": seconds, "found": found}))


if __name__ == "__main__":
    {"fill": fill, "search": search}[sys.argv[1]](Path(sys.argv[2]))
