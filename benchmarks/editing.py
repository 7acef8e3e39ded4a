"""One edit, its undo and redo, and one page for an agent, in a document and one ten times as long.

The documents are a generated CSV file and a generated book with chapters and sections, and each
has a highlight with a note. The two take turns, and figures are medians of processor time. No
vectors are made, unless `--embed` is given.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from treeshelf import Library, Passage, Section

RUNS = 5
LOGGED_EDITS = 50
Action = Callable[[], object]


def write_csv(rows: int) -> str:
    rng = random.Random(0)
    lines = (
        f"{n},name{rng.randrange(9999)},city {rng.randrange(300)},{1e3 * rng.random():.2f}\n"
        for n in range(rows)
    )
    return "id,name,city,amount\n" + "".join(lines)


def write_book(sections: int) -> str:
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlucm", k=rng.randint(2, 9))) for _ in range(20_000)]

    def phrase(count: int) -> str:
        return " ".join(rng.choices(words, k=count)).capitalize()

    blocks = ["# A long book"]
    for number in range(sections):
        blocks.append(f"{'###' if number % 10 else '##'} {phrase(3)}")
        blocks += (" ".join(f"{phrase(14)}." for _ in range(6)) for _ in range(5))
    return "\n\n".join(blocks)


def list_edits(library: Library, doc_id: str) -> dict[str, Action]:
    nodes = library.contents(doc_id)
    later = nodes[len(nodes) // 2 :]
    section = next((n for n in later if isinstance(n, Section) and n.level == 3), None)
    passage = next(
        n for n in later[later.index(section) if section else 0 :] if isinstance(n, Passage)
    )
    chunk_id, (first, second, *_) = passage.chunk_id, (n for n in nodes if isinstance(n, Passage))
    library.annotate(chunk_id, " ".join(passage.text.split(" ")[2:7]), note="Check this.")
    edits: dict[str, Action] = {
        "correct": lambda: library.edit(chunk_id, text=f"{passage.text} More."),
        "exclude": lambda: library.edit(chunk_id, excluded=True),
        "add a note": lambda: library.add_note(chunk_id, "A note."),
        "split": lambda: library.split_passage(chunk_id, passage.text.index(" ", 200)),
        "join": lambda: library.join_passages(chunk_id),
        "move": lambda: library.move(chunk_id, before_id=second.chunk_id),
    }
    if section is None:
        table_id, row = f"{first.chunk_id}-t0", int(passage.text.split()[0])
        return edits | {"cell": lambda: library.edit_cell(table_id, row, 1, "Another")}
    return edits | {
        "rename section": lambda: library.edit(section.id, title="Another title"),
        "summary": lambda: library.edit(section.id, summary="What it says."),
        "exclude section": lambda: library.edit(section.id, excluded=True),
        "start section": lambda: library.split_section(chunk_id, title="A new section"),
        "merge section": lambda: library.merge_section(section.id),
        "move section": lambda: library.move(section.id, before_id=first.section_id),
    }


def time_call(action: Action) -> float:
    started = time.process_time()
    action()
    return time.process_time() - started


def time_command(location: Path, *arguments: str) -> float:
    command = [sys.executable, "-m", "treeshelf", "--library", str(location), *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return usage.ru_utime + usage.ru_stime


def measure(file: Path, text: str, *, embed: bool) -> Iterator[tuple[str, float]]:
    file.write_text(text)
    with Library(location := file.with_suffix(".library")) as library:
        doc_id = library.add(file, embed=embed)[0].id
        for name, edit in list_edits(library, doc_id).items():
            for _ in range(RUNS):
                yield name, time_call(edit)
                yield "undo", time_call(lambda: library.undo(doc_id))
                yield "redo", time_call(lambda: library.redo(doc_id))
                library.undo(doc_id)
        passages = library.passages(doc_id)
        late = passages[len(passages) * 3 // 4].chunk_id
        page = {"source_id": doc_id, "cursor": f"{late}.0"}
        for _ in range(RUNS):
            yield "page", time_call(lambda: library.call_tool("get_source_content", page))
        for number, each in enumerate(random.Random(0).sample(passages, LOGGED_EDITS)):
            seconds = time_call(partial(library.edit, each.chunk_id, text=f"{each.text} More."))
            if number >= LOGGED_EDITS - RUNS:
                yield f"{LOGGED_EDITS}th edit", seconds
    for number in range(3):
        yield "command", time_command(location, "edit", "note", late, f"Note {number}")


def main(scratch: Path, rows: int, sections: int, *, embed: bool) -> None:
    kinds = (("rows", ".csv", write_csv, rows), ("sections", ".md", write_book, sections))
    for unit, suffix, write, size in kinds:
        runs = [
            measure(scratch / f"{each} {unit}{suffix}", write(each), embed=embed)
            for each in (size // 10, size)
        ]
        times = defaultdict(list)
        for (name, short), (_, long) in zip(*runs, strict=True):
            times[name].append((short, long))
        print(f"{unit:<16}{size // 10:>10,}{size:>10,}")
        for name, pairs in times.items():
            short, long = map(statistics.median, zip(*pairs, strict=True))
            figures = f"{1e3 * short:>7.1f} ms{1e3 * long:>7.1f} ms"
            print(f"{name:<16}{figures}{long / short:>7.2f} times", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--sections", type=int, default=2_000)
    parser.add_argument("--embed", action="store_true", help="make vectors, which takes long")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), options.rows, options.sections, embed=options.embed)
