"""PDFs to a full tree that is searchable by keyword, beside PageIndex and bare PyMuPDF.

Treeshelf and PageIndex have every core, and PyMuPDF has one. The ratios are of elapsed time, so
they need an idle machine. CPU time, child processes included, is given beside it.

Treeshelf and PyMuPDF finish within one swing of a machine's speed, so they run several times, both
before and after PageIndex, and the mean counts. Each run has a new process, with empty caches.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import pymupdf
from peers import PYTHON

from treeshelf import Library

RUNS = 3  # on each side of PageIndex's


@dataclass
class Cost:
    """In seconds."""

    elapsed: float = 0
    cpu: float = 0


@contextmanager
def measured() -> Iterator[Cost]:
    cost, started, used = Cost(), time.perf_counter(), sum(os.times()[:4])
    yield cost
    cost.elapsed, cost.cpu = time.perf_counter() - started, sum(os.times()[:4]) - used


def bare_pymupdf(paths: list[Path]) -> Cost:
    with measured() as cost:
        for path in paths:
            with pymupdf.open(path) as document:
                for page in document:
                    page.get_text("dict")
    return cost


def treeshelf(folder: Path) -> Cost:
    """From no library to a closed one that has answered a search."""
    with TemporaryDirectory() as location, measured() as cost, Library(location) as library:
        for document in library.add(folder, embed=False, ocr=False):
            if document.status != "ready":
                sys.exit(f"{document.filename}: {document.error}")
        library.search("introduction", mode="text")
    return cost


def pageindex(paths: list[Path], python: Path) -> Cost:
    command = [python, Path(__file__).with_name("parsing_peer.py"), *paths]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return Cost(**json.loads(output.splitlines()[-1]))


def take_turns(folder: Path, paths: list[Path]) -> list[tuple[Cost, Cost]]:
    """Treeshelf's cost and PyMuPDF's, for each run."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return [
            (pool.submit(treeshelf, folder).result(), pool.submit(bare_pymupdf, paths).result())
            for _ in range(RUNS)
        ]


def page_count(path: Path) -> int:
    with pymupdf.open(path) as document:
        return len(document)


def main(folder: Path, peers: Path | None = PYTHON) -> None:
    if peers and not peers.exists():
        sys.exit(f"There is no {peers}. Install benchmarks/peers.txt there, or pass --no-peers.")
    # The longest first, so that none of PageIndex's processes is left waiting for the other.
    paths = sorted(folder.rglob("*.pdf"), key=page_count, reverse=True)
    pages = sum(map(page_count, paths))

    def report(name: str, costs: list[Cost]) -> float:
        elapsed, cpu = mean(c.elapsed for c in costs), mean(c.cpu for c in costs)
        runs = ", ".join(f"{cost.elapsed:.1f}" for cost in costs)
        print(
            f"{name}: {elapsed:.1f} s ({runs}), {pages / elapsed:.0f} pages/s, {cpu:.1f} s of CPU"
        )
        return elapsed

    runs, theirs = take_turns(folder, paths), None
    if peers:
        theirs = pageindex(paths, peers)
        runs += take_turns(folder, paths)
    ours = report("Treeshelf", [cost for cost, _ in runs])
    bare = report("PyMuPDF", [cost for _, cost in runs])
    print(f"Parsing: {ours / bare:.2f} times PyMuPDF's time, on {pages:,} pages")
    if theirs:
        print(f"Parsing: {report('PageIndex', [theirs]) / ours:.1f} times as fast as PageIndex")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that holds only PDFs")
    parser.add_argument("--peers", type=Path, default=PYTHON, help="a Python with PageIndex")
    parser.add_argument("--no-peers", dest="peers", action="store_const", const=None)
    main(**vars(parser.parse_args()))
