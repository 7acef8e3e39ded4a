"""LanceDB's side of searching.py, with its default indexes. It runs in the peers' environment."""

import json
import sys
import time
from pathlib import Path

import lancedb
import numpy as np
import pyarrow as pa


def main(scratch: Path) -> None:
    given = json.loads((scratch / "texts.json").read_text())
    vectors = np.load(scratch / "vectors.npz")
    matrix = vectors["passages"]
    column = pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
    rows = pa.table(given["rows"] | {"vector": column})
    table = lancedb.connect(scratch / "lancedb").create_table("passages", rows)
    table.create_index(metric="cosine")
    table.create_fts_index("text")
    seconds, found = [], []
    for text, vector in zip(given["queries"], vectors["queries"], strict=True):
        started = time.perf_counter()
        search = table.search(query_type="hybrid").vector(vector).text(text)
        hits = search.distance_type("cosine").select(["id", "text"]).limit(given["hits"]).to_list()
        seconds.append(time.perf_counter() - started)
        found.append([hit["id"] for hit in hits])
    print(json.dumps({"seconds": seconds, "found": found}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
