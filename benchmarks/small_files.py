"""Many small files, from the call that adds their folder until a search can find each of them.

The settings are the defaults. "Notes" are the synthetic ones of `recheck.py`. "Real text" is cut
from TEXTS and from Treeshelf's source, and saved as Markdown, plain text, HTML and Python in turn.
"""

import argparse
import html
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import cycle
from pathlib import Path

from recheck import FILES_PER_FOLDER, write_notes

from treeshelf import Library

PIECE_CHARS = 800  # A note has about as many.
CHECKED_FILES = 50
SOURCE = Path(__file__).parents[1] / "src"


def cut(files: Iterable[Path], separator: str) -> Iterator[str]:
    for file in sorted(files):
        piece = ""
        for part in file.read_text(encoding="utf-8").split(separator):
            if len(piece := piece + part + separator) >= PIECE_CHARS:
                yield piece
                piece = ""


def write_real_text(folder: Path, files: int, texts: Path) -> None:
    prose = list(cut([*texts.rglob("*.txt"), *texts.rglob("*.md")], "\n\n"))
    pieces = {
        "md": cycle(cut(texts.rglob("*.md"), "\n\n")),
        "txt": cycle(prose),
        "html": cycle("<p>" + html.escape(each).replace("\n\n", "<p>") for each in prose),
        "py": cycle(cut(SOURCE.rglob("*.py"), "\n\n\n")),
    }
    for number, kind in zip(range(files), cycle(pieces)):
        (subfolder := folder / str(number // FILES_PER_FOLDER)).mkdir(parents=True, exist_ok=True)
        text = f"# File {number}\n\n{next(pieces[kind])}"
        (subfolder / f"{number}.{kind}").write_text(text, encoding="utf-8")


def cpu_seconds(who: int) -> float:
    return sum(resource.getrusage(who)[:2])


def import_folder(folder: Path) -> list[float]:
    """Seconds, and the CPU seconds of this process and of its parsers."""
    with tempfile.TemporaryDirectory() as home, Library(home) as library:
        started, cpu = time.perf_counter(), cpu_seconds(resource.RUSAGE_SELF)
        job = library.wait(library.submit(folder, include=["*.py"]).job_id, vectors=False)
        library.search("file", mode="text", rerank=False)  # A search sees all that is published.
        measured = [time.perf_counter() - started, cpu_seconds(resource.RUSAGE_SELF) - cpu]
        assert job.success_count == sum(path.is_file() for path in folder.rglob("*")), job.notices
        for file in job.files[:: max(1, len(job.files) // CHECKED_FILES)]:
            words = library.passages(file.id)[-1].text[:200]
            assert library.search(words, doc_ids=[file.id], mode="text", rerank=False), file
    return [*measured, cpu_seconds(resource.RUSAGE_CHILDREN)]


def measure(name: str, folder: Path, source: Path) -> float:
    command = [sys.executable, __file__, "--import-only", str(folder)]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(source)})
    seconds, main, parsers = json.loads(output)
    print(f"{name}: {seconds:.1f} s; CPU {main:.1f} s in the caller, {parsers:.1f} s in parsers")
    return float(seconds)


def main(scratch: Path, files: int, texts: Path | None, baseline: Path | None) -> None:
    write_notes(scratch / "first", 10)
    import_folder(scratch / "first")  # Models are downloaded before anything is timed.
    write_notes(scratch / "notes", files)
    if texts:
        write_real_text(scratch / "real text", files, texts)
    for kind in ["notes", "real text"] if texts else ["notes"]:
        seconds = measure(f"{files:,} files, {kind}", scratch / kind, SOURCE)
        if baseline:
            before = measure("  the baseline", scratch / kind, baseline)
            print(f"  {before / seconds:.1f} times as fast", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, nargs="?", help="a folder of .md and .txt files")
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--baseline", type=Path, help="the `src` folder of a version to compare")
    parser.add_argument("--import-only", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.import_only:
        print(json.dumps(import_folder(options.import_only)))
    else:
        with tempfile.TemporaryDirectory() as temporary:
            main(Path(temporary), options.files, options.texts, options.baseline)
