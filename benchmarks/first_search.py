"""The first search of a new process, in a small library and in a large one: its time and memory.

A run imports Treeshelf, opens the library and searches with the default settings and real models.
The libraries take turns. Their text and vectors are synthetic (synthetic.py), their indexes are up
to date, and their files are in the system's cache.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

from synthetic import grow, grow_for_search

SIZES = 20_000, 1_000_000
QUERIES = (
    "Which datasets were used to evaluate the model?",
    "how is attention computed in the decoder",
    "agreement between annotators on hate speech",
    "What baselines does the sumarization system beat?",
    "word embeddings for low-resource languages in BERT",
)
SEARCH = """
import json, sys, time
started = time.perf_counter()
from treeshelf import Library
with Library(sys.argv[1]) as library:
    hits = library.search(sys.argv[2])
    seconds = time.perf_counter() - started
    assert hits and hits.mode == "hybrid" and "rerank" not in (hits.notice or ""), hits.notice
    import psutil
    memory = psutil.Process().memory_info()
    private = memory.rss - getattr(memory, "shared", 0)
    print(json.dumps([seconds, time.process_time(), memory.rss / 1e6, private / 1e6]))
"""
MEASURES = ("seconds", "CPU seconds", "resident MB", "without mapped files")


def search(library: Path, query: str) -> list[float]:
    return json.loads(subprocess.check_output([sys.executable, "-c", SEARCH, library, query]))


def main(scratch: Path, texts: Path) -> None:
    small, large = libraries = [scratch / str(size) for size in SIZES]
    if not large.exists():
        grow(small, texts, SIZES[0])
        grow_for_search(shutil.copytree(small, large), texts, SIZES[1])
    for library in libraries:
        search(library, "catch up")
    runs = [[search(library, query) for library in libraries] for query in QUERIES]
    print(f"{'Median':22}{SIZES[0]:>10,}{SIZES[1]:>10,}     ratio")
    for column, name in enumerate(MEASURES):
        few, many = (median(run[side][column] for run in runs) for side in (0, 1))
        print(f"{name:22}{few:10.2f}{many:10.2f}{many / few:10.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path, help="a folder that keeps the libraries between runs")
    parser.add_argument("texts", type=Path, help="a folder of English Markdown files")
    arguments = parser.parse_args()
    main(arguments.scratch, arguments.texts)
