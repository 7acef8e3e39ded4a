"""One library on several machines, each of which has caches of its own."""

import json
import subprocess
import uuid
from collections import Counter
from contextlib import contextmanager

import fsspec
import pytest
from support.pdfs import write_pdf
from support.providers import STALL, ProviderServer
from support.serving import COMMAND, eventually
from support.trees import add_text, found, passage

from treeshelf import Library, StorageError


@pytest.fixture
def machine(postgres_url, monkeypatch, tmp_path):
    def open_on(name):
        monkeypatch.setenv("TREESHELF_CACHE_FOLDER", str(tmp_path / name))
        return Library(postgres_url)

    return open_on


@contextmanager
def running(url, log, *arguments):
    command = [*COMMAND, "--library", url, *arguments, "--json-logs"]
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_an_edit_on_one_machine_is_found_on_another(machine, folder):
    with machine("east") as east, machine("west") as west:
        guide = add_text(east, folder / "guide.md", embed=False).id
        assert len(found(west, "oak")) == 1

        east.edit(passage(east, guide, "Oak").chunk_id, text="Steel gates rust.")

        assert (found(west, "oak"), found(west, "steel")) == ([], ["Steel gates rust."])


def test_an_erasure_reaches_the_index_of_another_machine(machine, tmp_path):
    def holds_word():
        return any(b"quagga" in path.read_bytes() for path in tmp_path.glob("west/*/keywords/*"))

    with machine("east") as east, machine("west") as west:
        erased, _ = (east.add_text(text, embed=False) for text in ("A quagga.", "An okapi."))
        assert (found(west, "quagga"), holds_word()) == (["A quagga."], True)

        east.remove(erased.id)
        east.empty_trash()

        assert (found(west, "okapi"), holds_word()) == (["An okapi."], False)


def test_originals_at_a_url_are_shared_and_erased(machine, monkeypatch, folder):
    bucket = f"memory://{uuid.uuid4().hex}"
    monkeypatch.setenv("TREESHELF_ORIGINALS", bucket)
    book = write_pdf(folder / "book.pdf", ["Oak gates last for years."])

    def stored():
        files = fsspec.filesystem("memory")
        return [files.cat(key) for key in files.find(bucket) if not key.endswith(".txt")]

    with machine("east") as east, machine("west") as west:
        (document,) = east.add(book, embed=False)

        assert stored() == [book.read_bytes()] == [west.original(document.id).read_bytes()]
        assert west.page_image(document.id, 1).startswith(b"\x89PNG")
        assert west.check() == []

        east.remove(document.id)
        east.empty_trash()
        assert stored() == []


def test_a_repair_keeps_an_unused_original_at_a_url(machine, monkeypatch):
    bucket, files = f"memory://{uuid.uuid4().hex}", fsspec.filesystem("memory")
    monkeypatch.setenv("TREESHELF_ORIGINALS", bucket)

    with machine("east") as east:
        (home,) = files.ls(bucket, detail=False)
        files.pipe(f"{home}/aa/{'a' * 64}", b"The only copy.")

        assert [defect.repairable for defect in east.check(repair=True)] == [True]
        assert east.check() == []
    assert files.cat(f"{home}/recovered/{'a' * 64}") == b"The only copy."


def test_a_machine_that_cannot_see_the_originals_is_refused(machine, monkeypatch, tmp_path, folder):
    with machine("east") as east:
        guide = add_text(east, folder / "guide.md", embed=False).id
    monkeypatch.setenv("TREESHELF_ORIGINALS", str(tmp_path / "mounted"))

    with pytest.raises(StorageError, match="Mount or move that folder"):
        machine("west")

    (tmp_path / "library/originals").rename(tmp_path / "mounted")
    with machine("west") as west:
        assert west.original(guide).read_bytes() == (folder / "guide.md").read_bytes()


def test_a_backup_moves_a_library_from_sqlite(machine, tmp_path, folder):
    def seen(library):
        modes = ("text", "semantic", "hybrid")
        hits = [library.search("boat gates", mode=mode, rerank=False) for mode in modes]
        return library.documents(), library.contents(guide), library.history(guide), hits

    with Library(tmp_path / "laptop") as laptop:
        guide = add_text(laptop, folder / "guide.md").id
        laptop.edit(passage(laptop, guide, "Oak").chunk_id, text="Steel gates suit a wide boat.")
        laptop.add(folder / "guide.md")  # waits for the edit's vector
        laptop.backup(tmp_path / "backup.zip")
        before = seen(laptop)

    with machine("east") as east:
        east.restore_backup(tmp_path / "backup.zip")

        assert seen(east) == before
        east.undo(guide)
        add_text(east, folder / "more.md", "Oak beams.", embed=False)
        assert len(found(east, "oak")) == 2


def test_a_dead_workers_task_is_taken_over(machine, postgres_url, monkeypatch, tmp_path, folder):
    for number in range(8):
        (folder / f"{number}.md").write_text(f"Lock number {number} has oak gates.")
    monkeypatch.setenv("TREESHELF_WORKERS", "1")
    logs = [tmp_path / "first.log", tmp_path / "second.log"]
    with ProviderServer() as provider:
        provider.use(monkeypatch)
        with machine("east") as east:
            east.configure(embedding_model="openai:text-embedding-3-small")
        provider.faults.append(STALL)
        with running(postgres_url, logs[0], "serve", "--port", "0", folder) as first:
            eventually(lambda: not provider.faults)
            first.kill()

        with running(postgres_url, logs[1], "worker"), machine("west") as west:
            eventually(lambda: west.stats().embedded == 8)
            assert [(d.status, d.revision) for d in west.documents()] == [("ready", 1)] * 8
            assert len(found(west, "oak", top_k=20)) == 8

    events = [json.loads(line) for log in logs for line in log.read_text().splitlines()]
    done = Counter((e["stage"], e["document"]) for e in events if e["message"] == "task")
    assert set(done.values()) == {1}
