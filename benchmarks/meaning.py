"""PDFs until they are searchable by meaning, against until they are searchable by keyword.

The first import has the default settings, and is timed until a search by meaning covers every
passage, and then until it has all its full vectors. The second makes no vectors.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from treeshelf import Library
from treeshelf.types import SearchMode

RUNS = 2


def time_import(folder: Path, mode: SearchMode, full: bool) -> tuple[float, float]:
    """Return the seconds until the search has answered, and until the import is waited out."""
    with TemporaryDirectory() as location, Library(location) as library:
        started = time.perf_counter()
        job = library.submit(folder, embed=mode == "semantic")
        library.wait(job.job_id, vectors=False)
        hits = library.search("how is the work organised", mode=mode, rerank=False)
        searchable = time.perf_counter() - started
        assert (hits.mode, bool(hits)) == (mode, True), hits.notice
        assert "missed" not in (hits.notice or ""), hits.notice
        if full:
            library.wait(job.job_id)
        return searchable, time.perf_counter() - started


def main(folder: Path) -> None:
    with TemporaryDirectory() as location, Library(location) as library:
        library.add_text("Models are downloaded and converted before anything is timed.")
    by_keyword, by_meaning = [], []
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for run in range(RUNS):
            by_keyword.append(pool.submit(time_import, folder, "text", False).result()[0])
            static, full = pool.submit(time_import, folder, "semantic", run == RUNS - 1).result()
            by_meaning.append(static)
    keyword, meaning = mean(by_keyword), mean(by_meaning)
    print(f"By keyword: {keyword:.1f} s")
    print(f"By meaning: {meaning:.1f} s, {meaning / keyword:.2f} times as long")
    print(f"With full vectors: {full:.1f} s, {full / keyword:.1f} times as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that holds only PDFs")
    main(parser.parse_args().folder)
