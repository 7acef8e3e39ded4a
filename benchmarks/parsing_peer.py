"""PageIndex's side of parsing.py, run in the peers' environment: one process a core."""

import json
import multiprocessing
import os
import sys
import time

from pageindex.flash.api import page_index_flash


def build_tree(path: str) -> float:
    started = sum(os.times()[:4])
    page_index_flash(path, summary=False, optimize=False)
    return sum(os.times()[:4]) - started


def main(paths: list[str]) -> None:
    # Forked, so that its imports are not timed.
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        started = time.perf_counter()
        cpu = sum(pool.imap_unordered(build_tree, paths))
        print(json.dumps({"elapsed": time.perf_counter() - started, "cpu": cpu}))


if __name__ == "__main__":
    main(sys.argv[1:])
