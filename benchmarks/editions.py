"""The cost of a new edition against that of the first import, without vectors.

One file is imported, and then changed four times. Each import runs in a new process. Time is the
processor time of that process and its parser, and memory the peak of each, as Linux reports it.
"""

import argparse
import csv
import multiprocessing
import random
import re
import tempfile
import textwrap
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple, TypeVar

import psutil

from treeshelf import Library

T = TypeVar("T")

_SCATTERED = 10
_PAGE_LINES = 50
_PDF_SHARE = 0.25  # A PDF gets this share of the text, since it is much slower to read.


class Cost(NamedTuple):
    seconds: float
    main_mb: int
    parser_mb: int


def read_paragraphs(folder: Path, size: float) -> list[str]:
    """Real paragraphs and headings. If they run out, they come again with their words shuffled."""
    texts = (path.read_text("utf-8") for path in sorted(folder.rglob("*.md")))
    real = [" ".join(each.split()) for text in texts for each in text.split("\n\n") if each.strip()]
    rng = random.Random(0)

    def shuffled() -> Iterator[str]:
        for turn in count(2):
            for text in real:
                words = text.split()
                is_heading = text.startswith("#")
                yield f"{text} {turn}" if is_heading else " ".join(rng.sample(words, len(words)))

    paragraphs = []
    for text in chain(real, shuffled()):
        if (size := size - len(text)) < 0:
            break
        paragraphs.append(text)
    return paragraphs


def write(path: Path, paragraphs: Sequence[str]) -> None:
    if path.suffix == ".md":
        path.write_text("\n\n".join(paragraphs), "utf-8")
        return
    plain = [text.lstrip("# ") for text in paragraphs]
    if path.suffix == ".txt":
        path.write_text("\n\n".join(map(textwrap.fill, plain)), "utf-8")
    elif path.suffix == ".csv":
        sentences = (each for text in plain for each in re.split(r"(?<=\.) ", text))
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = ((len(each), each.count(" "), each) for each in sentences)
            csv.writer(file).writerows([("Characters", "Spaces", "Sentence"), *rows])
    else:
        write_pdf(path, [line for text in plain for line in (*textwrap.wrap(text, 90), "")])


def write_pdf(path: Path, lines: Sequence[str]) -> None:
    """A new line moves all later ones, and so changes every later page."""
    import pymupdf

    with pymupdf.open() as pdf:
        for start in range(0, len(lines), _PAGE_LINES):
            pdf.new_page().insert_text((72, 72), lines[start : start + _PAGE_LINES], fontsize=10)
        pdf.save(path)


def peak_mb(process: psutil.Process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) >> 10


def measure(path: Path) -> Cost:
    main = psutil.Process()
    with Library(path.parent / "library") as library:
        before = sum(main.cpu_times()[:2])
        (document,) = library.add(path, embed=False)
        assert not document.error, document.error
        parsers = main.children()
        seconds = sum(sum(process.cpu_times()[:2]) for process in (main, *parsers)) - before
        return Cost(seconds, peak_mb(main), max(map(peak_mb, parsers)))


def edit(path: Path) -> list[str]:
    """Correct, exclude and annotate passages all over. Returns words from some of each kind."""
    with Library(path.parent / "library") as library:
        passages = library.passages(library.documents()[0].id)
        passages = [passage for passage in passages if len(passage.text) > 400]
        chosen = passages[:: len(passages) // _SCATTERED][:_SCATTERED]
        for number, passage in enumerate(chosen):
            if number % 3 == 0:
                library.edit(passage.chunk_id, text=f"{passage.text} Corrected.")
            elif number % 3 == 1:
                library.edit(passage.chunk_id, excluded=True)
            else:
                library.annotate(passage.chunk_id, passage.text[:60], note="Look at this again")
        return [max(re.findall(r"[A-Za-z ]+", passage.text), key=len).strip() for passage in chosen]


def in_new_process(function: Callable[[Path], T], path: Path) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, path).result()


def compare(path: Path, paragraphs: list[str]) -> None:
    def run(change: str) -> Cost:
        write(path, paragraphs)
        cost = in_new_process(measure, path)
        print(f"{path.suffix:5}{change:28}", end="")
        print("{:5.1f} s, main {:4} MB, parser {:4} MB".format(*cost), end="")
        return cost

    def run_again(change: str) -> None:
        ratios = (new / old for new, old in zip(run(change), first, strict=True))
        print("   time {:.2f}, main {:.2f}, parser {:.2f}".format(*ratios), flush=True)

    first = run("first import")
    print(f"   {path.stat().st_size / 1e6:.1f} MB", flush=True)
    for place, share in (("end", 1), ("start", 0), ("middle", 0.5)):
        paragraphs.insert(int(share * len(paragraphs)), f"This line was added at the {place}.")
        run_again(f"a line at the {place}")
    for words in in_new_process(edit, path):
        index = next((n for n, text in enumerate(paragraphs) if words in text), 0)
        paragraphs[index] += " This sentence is new."
    run_again(f"{_SCATTERED} edited passages changed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, help="a folder of Markdown files")
    parser.add_argument("--mb", type=float, default=4, help="megabytes of text")
    parser.add_argument("--formats", nargs="+", default=["txt", "md", "csv", "pdf"])
    arguments = parser.parse_args()
    for suffix in arguments.formats:
        size = arguments.mb * 1e6 * (_PDF_SHARE if suffix == "pdf" else 1)
        with tempfile.TemporaryDirectory() as scratch:
            compare(Path(scratch, f"book.{suffix}"), read_paragraphs(arguments.texts, size))


if __name__ == "__main__":
    main()
