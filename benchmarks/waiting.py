"""How long a person waits while the library is busy, against the same request when it is idle.

It times a paste during the import of a folder, and then searches while full vectors are made.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from statistics import median

from treeshelf import Library

_PASTES = 7
_GAP_SECONDS = 0.4  # Background work has started again by the next request.
_CONSTANT_SECONDS = 9
_numbers = count()


def paste(library: Library) -> tuple[float, float]:
    """Return the seconds until the text is read, and until it has its full vector."""
    time.sleep(_GAP_SECONDS)
    started = time.perf_counter()
    document = library.add_text(f"Note {next(_numbers)}: quokkas live on Rottnest Island.")
    read = time.perf_counter() - started
    while not library.document(document.id).embedded_count:
        time.sleep(0.005)
    return read, time.perf_counter() - started


def search(library: Library, query: str) -> float:
    time.sleep(_GAP_SECONDS)
    started = time.perf_counter()
    library.search(query)
    return time.perf_counter() - started


def compare(name: str, idle: Sequence[float], busy: Sequence[float]) -> None:
    print(
        f"{name}: {1e3 * median(busy):.0f} ms against {1e3 * median(idle):.0f} ms when idle, "
        f"{median(busy) / median(idle):.1f} times (median of {len(busy)}; "
        f"slowest {1e3 * max(busy):.0f} ms against {1e3 * max(idle):.0f} ms)",
        flush=True,
    )


def time_pastes(library: Library, folder: Path) -> None:
    idle = [paste(library) for _ in range(1 + _PASTES)][1:]
    job, busy = library.submit(folder, ocr=False), []
    while library.job(job.job_id).stage == "text":
        busy.append(paste(library))
    for index, name in enumerate(["A paste, to searchable", "A paste, to its full vector"]):
        compare(f"{name}, during an import", [t[index] for t in idle], [t[index] for t in busy])
    library.wait(job.job_id, vectors=False)


def time_searches(library: Library, number: int) -> None:
    """Each query is timed during a pause and during embedding, in turns."""
    sections = [s.title for d in library.documents() for s in library.outline(d.id) if s.title]
    queries = sections[:: max(1, len(sections) // number)][:number]
    idle, busy = [], []
    library.search(queries[0])
    for index, query in enumerate(queries):
        turns = [(library.pause, idle), (library.resume, busy)]
        for switch, seconds in turns[:: 1 if index % 2 else -1]:  # Neither always goes first.
            switch()
            seconds.append(search(library, query))
    library.resume()
    compare("A default search during embedding", idle, busy)

    def measure_rate(*, is_searching: bool) -> float:
        before, started = library.stats().embedded, time.perf_counter()
        while (seconds := time.perf_counter() - started) < _CONSTANT_SECONDS:
            if is_searching:
                library.search(queries[next(_numbers) % len(queries)])
            else:
                time.sleep(0.1)
        return (library.stats().embedded - before) / seconds

    alone, beside = measure_rate(is_searching=False), measure_rate(is_searching=True)
    assert library.stats().embedded_share < 1, "The embedding ended first. Give more PDFs."
    print(
        f"Embedding under constant searching: {beside / alone:.2f} of {alone:.0f} passages a second"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="PDFs, with a few thousand passages or more")
    parser.add_argument("--searches", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Library(scratch) as library:
        library.start()
        time_pastes(library, arguments.folder)
        time_searches(library, arguments.searches)


if __name__ == "__main__":
    main()
