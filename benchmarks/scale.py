"""Times everyday work in a library of 2,000 documents and in one of 20,000, and gives the ratios.

The documents are short runs of real paragraphs, imported in the ordinary way and searched by
keyword. Half of them share one folder. The two libraries take turns, so that both meet the same
load on the machine.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright

from treeshelf import Library

_CALL_RUNS, _APP_RUNS = 15, 5
_PARAGRAPHS = 3
_FAMILY_SYLLABLES = [
    "an",
    "ber",
    "cor",
    "dal",
    "en",
    "fos",
    "gar",
    "hol",
    "is",
    "kin",
    "lam",
    "mor",
]

Timer = Callable[[str, Callable[[], object]], Any]


def fill(location: Path, texts: Path, count: int) -> None:
    paragraphs = [
        " ".join(block.split())
        for path in sorted(texts.rglob("*.md"))
        for block in path.read_text().split("\n\n")
        if block[:1].isalpha() and 150 < len(block) < 600
    ]
    rng = random.Random(0)

    def author() -> str:
        return f"{rng.choice('ABCDEFG')}. {''.join(rng.choices(_FAMILY_SYLLABLES, k=3)).title()}"

    with Library(location) as library, tempfile.TemporaryDirectory() as scratch:
        if library.stats().documents:
            return
        library.configure(embed=False, rerank=False)
        for number in range(count):
            folder = Path(scratch, "Library", f"Shelf {number % 80}" if number % 2 else "Inbox")
            folder.mkdir(parents=True, exist_ok=True)
            chosen = rng.sample(paragraphs, _PARAGRAPHS)
            title = " ".join([*filter(str.isalpha, chosen[0].split())][:4])
            (folder / f"{number}.md").write_text(
                f"---\nauthors: [{author()}, {author()}]\ndate: {rng.randrange(1950, 2025)}-01-01\n"
                f"tags: [topic{rng.randrange(30)}]\n---\n\n# {title} {number}\n\n"
                + "\n\n".join(chosen)
            )
        library.add(Path(scratch, "Library"))
        for source in library.source_folders():
            library.forget_folder(source.id)


def time_calls(library: Library, run: int, timed: Timer) -> None:
    stamp = time.time_ns()
    text = f"Barges waited at lock {stamp}.\n\n## Tolls\n\nEach paid by its load."
    path = f"Library/Inbox/{stamp}.md"
    doc_id = timed("paste", lambda: library.add_text(text, library_path=path)).id
    passage, middle = library.passages(doc_id)[0], library.stats().documents // 2
    library.search("barges")
    timed("edit", lambda: library.edit(passage.chunk_id, text=f"Barges queued {run} days."))
    timed("search after the edit", lambda: library.search("barges queued", mode="text"))
    timed("rename", lambda: library.update(doc_id, title=f"Locks {run}"))
    timed("move", lambda: library.move_document(doc_id, f"Library/Shelf 1/{stamp}.md"))
    timed("a page of documents()", lambda: library.documents(limit=60, offset=middle))
    timed(
        "a page of list_sources", lambda: library.call_tool("list_sources", {"cursor": str(middle)})
    )
    timed("move to the trash", lambda: library.remove(doc_id))
    timed("erase the paste", lambda: library.empty_trash([doc_id]))
    (imported,) = library.documents(limit=1, offset=random.Random(run).randrange(2 * middle - 1))
    library.remove(imported.id)
    timed("erase an imported file", lambda: library.empty_trash([imported.id]))


def time_app(browser: Browser, link: str, run: int, timed: Timer) -> None:
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(120_000)

        def then(act: Callable[[], object], *selectors: str) -> Callable[[], object]:
            # Playwright's own waits poll too slowly to be timed.
            found = "(selectors) => selectors.every((each) => document.querySelector(each))"
            return lambda: (act(), page.wait_for_function(found, arg=selectors, polling=10))

        def row(label: str, level: int) -> str:
            return f"[role=treeitem][aria-level='{level}'][aria-label^='{label}']"

        inbox, first = row("Inbox", 2), "[aria-level='3'][aria-checked]"
        idle = "[aria-busy=false] tbody"
        shown = (inbox, "tbody a", "button[title^=topic]")
        timed("open the web app", then(lambda: page.goto(link, wait_until="commit"), *shown))
        turn, sort = page.get_by_label("Next page"), page.locator("th button", has_text="Authors")
        timed(
            "the list's next page", then(turn.click, "[aria-label='Previous page']:enabled", idle)
        )
        timed("sort the list", then(sort.click, "[aria-label='Previous page']:disabled", idle))
        tag = page.locator("button[title^=topic]").first
        timed(
            "filter it by a tag", then(tag.click, "button[title^=topic][aria-pressed=true]", idle)
        )
        timed("open the largest folder", then(page.locator(inbox).click, first))
        page.get_by_role("tree").focus()
        page.keyboard.press("ArrowDown")
        page.keyboard.press("F2")
        page.get_by_role("dialog").get_by_role("textbox").fill(title := f"0 {time.time_ns()} {run}")
        timed("rename in the tree", then(lambda: page.keyboard.press("Enter"), row(title, 3)))


@contextmanager
def serve(location: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "treeshelf", "--library", location, "serve", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def main(scratch: Path, texts: Path, counts: list[int], *, with_app: bool) -> None:
    times: defaultdict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))

    def timer(count: int) -> Timer:
        def timed(name: str, act: Callable[[], object]) -> object:
            started = time.perf_counter()
            result = act()
            times[name][count].append(time.perf_counter() - started)
            return result

        return timed

    locations = {count: scratch / str(count) for count in counts}
    for count, location in locations.items():
        fill(location, texts, count)
    with ExitStack() as stack:
        libraries = {n: stack.enter_context(Library(each)) for n, each in locations.items()}
        for run in range(_CALL_RUNS):
            for count, library in libraries.items():
                time_calls(library, run, timer(count))
    if with_app:
        with ExitStack() as stack:
            links = {n: stack.enter_context(serve(each)) for n, each in locations.items()}
            chromium = stack.enter_context(sync_playwright()).chromium
            browser = chromium.launch(executable_path=shutil.which("chromium"))
            for run in range(_APP_RUNS):
                for count, link in links.items():
                    time_app(browser, link, run, timer(count))
    print(f"{'Median, in ms':26}{counts[0]:>9,}{counts[1]:>9,}    ratio")
    for name, by_count in times.items():
        small, large = (1e3 * statistics.median(by_count[count]) for count in counts)
        print(f"{name:26}{small:9.1f}{large:9.1f}{large / small:9.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, help="a folder of English Markdown files")
    parser.add_argument("--documents", type=int, nargs=2, default=[2_000, 20_000])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the libraries between runs")
    parser.add_argument("--no-app", action="store_true", help="leave out the web app")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        main(folder, arguments.texts, arguments.documents, with_app=not arguments.no_app)
