"""PDFs to a full tree that is searchable by keyword, beside PageIndex and bare PyMuPDF.

Treeshelf and PageIndex have every core, and PyMuPDF has one. The ratios are of elapsed time, so
they need an idle machine. CPU time, child processes included, is given beside it.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pymupdf
from peers import PYTHON

from treeshelf import Library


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


def page_count(path: Path) -> int:
    with pymupdf.open(path) as document:
        return len(document)


def main(folder: Path, peers: Path | None = PYTHON) -> None:
    if peers and not peers.exists():
        sys.exit(f"There is no {peers}. Install benchmarks/peers.txt there, or pass --no-peers.")
    # The longest first, so that none of PageIndex's processes is left waiting for the other.
    paths = sorted(folder.rglob("*.pdf"), key=page_count, reverse=True)
    pages = sum(map(page_count, paths))

    def report(name: str, cost: Cost) -> Cost:
        rate = f"{pages / cost.elapsed:.0f} pages/s"
        print(f"{name}: {cost.elapsed:.1f} s, {rate}, {cost.cpu:.1f} s of CPU", flush=True)
        return cost

    ours = report("Treeshelf", treeshelf(folder))
    bare = report("PyMuPDF", bare_pymupdf(paths))
    print(f"Parsing: {ours.elapsed / bare.elapsed:.2f} times PyMuPDF's time, on {pages:,} pages")
    if peers:
        theirs = report("PageIndex", pageindex(paths, peers))
        print(f"Parsing: {theirs.elapsed / ours.elapsed:.1f} times as fast as PageIndex")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that holds only PDFs")
    parser.add_argument("--peers", type=Path, default=PYTHON, help="a Python with PageIndex")
    parser.add_argument("--no-peers", dest="peers", action="store_const", const=None)
    main(**vars(parser.parse_args()))
