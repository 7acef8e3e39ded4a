"""The order of background work, pausing it, and what status says of it."""

import io
import threading

import psutil
import pytest
from support import provider_wire
from support.parsers import plant_parser
from support.providers import ProviderServer
from support.serving import eventually
from typer.testing import CliRunner

from treeshelf import Library
from treeshelf.cli.app import app
from treeshelf.ingest import yielding
from treeshelf.storage.search_signal import SearchSignal


@pytest.fixture
def provider(monkeypatch):
    with ProviderServer() as server:
        server.use(monkeypatch)
        yield server


@pytest.fixture
def library(provider, monkeypatch, library_location):
    """It has one worker, and its model shows what was embedded."""
    monkeypatch.setenv("TREESHELF_WORKERS", "1")
    with Library(library_location) as opened:
        opened.configure(rerank=False, embedding_model="openai:m")
        provider.calls.clear()
        yield opened


def files(**texts):
    return [(f"{name}.md", io.BytesIO(text.encode())) for name, text in texts.items()]


def notes(count):
    return files(**{f"note{n}": f"This is number{n}." for n in range(count)})


def sent(provider):
    """The texts of each request for vectors since the last call."""
    batches = [call.body["input"] for call in provider.posts]
    provider.calls.clear()
    return batches


def stages(library):
    return {s.stage: (s.state, s.done, s.total) for s in library.progress().stages}


def test_a_pause_holds_in_every_process_but_only_what_nobody_waits_for(
    provider, library, library_location, caplog, folder
):
    def run(command):
        return CliRunner().invoke(app, ["--library", str(library_location), command]).stdout

    run("pause")
    library.start()
    bulk = library.upload(notes(12))
    (folder / "quokkas.md").write_text("Quokkas live on Rottnest Island.")
    (added,) = library.add(folder)

    assert library.search("quokkas", mode="text", via=None)[0].doc_id == added.id
    assert "passages to give full vectors: 1" in caplog.text
    assert stages(library) == {"text": ("paused", 1, 13), "vectors": ("paused", 0, 1)}
    assert stages(library.as_user("guest")) == {}
    assert "Background work waits" in run("status")

    read = library.wait(bulk.job_id)
    assert (read.stage, read.success_count, read.done, read.paused) == ("vectors", 12, 0, True)
    assert "passages to give full vectors: 12" in read.notices[0]
    library.passages(read.files[9].id)
    library.search("number5", mode="text", top_k=1)
    library.retrievals()
    assert sent(provider) == []

    run("resume")
    eventually(lambda: not stages(library))
    first, opened, found, rest = sent(provider)
    assert [each[0].split()[-1] for each in (first, opened, found)] == [
        "Island.",
        "number9.",
        "number5.",
    ]
    assert len(rest) == 10


@pytest.mark.sqlite_only
def test_a_paste_passes_a_busy_worker_and_other_vectors_wait_for_unread_files(
    provider, library, library_location, monkeypatch, tmp_path
):
    hold = plant_parser(monkeypatch, tmp_path / "planted")
    bulk = library.upload([*notes(11), *files(slow="Snails crawl. " * 5_000)])
    eventually(lambda: stages(library)["text"] == ("running", 11, 12))

    assert library.add_text("Quokkas live on Rottnest Island.").embedded_count == 1
    with Library(library_location) as other:
        other.start()
        reading, vectors = other.progress().stages
        assert (reading.state, reading.total - reading.done) == ("running", 1)
        assert reading.rate > 0
        assert reading.seconds_left is None  # The file that is left is unlike those measured.
        assert (vectors.total - vectors.done, len(sent(provider))) == (11, 1)

    hold.unlink()
    assert library.wait(bulk.job_id).stage == "done"


@pytest.mark.sqlite_only
def test_status_gives_no_estimate_when_no_process_is_working(library, library_location):
    library.pause()
    library.upload(notes(11))
    library.close()
    with Library(library_location) as later:
        later.resume()
        (reading,) = later.progress().stages
    assert (reading.state, reading.total, reading.seconds_left) == ("stopped", 11, None)


def test_a_long_document_is_embedded_once_though_it_is_edited_meanwhile(
    provider, library, monkeypatch
):
    reached, proceed, plain = threading.Event(), threading.Event(), provider_wire.embeddings

    def embeddings(call, vectors):
        if call.body["input"][-1].endswith("Entry 127."):
            reached.set()
            proceed.wait(60)
        return plain(call, vectors)

    monkeypatch.setattr(provider_wire, "embeddings", embeddings)
    library.start()
    text = "\n\n".join(f"## Day {n}\n\nEntry {n}." for n in range(150))
    job = library.upload(files(diary=f"# Diary\n\n{text}"))
    assert reached.wait(60)
    assert stages(library) == {"vectors": ("running", 64, 150)}
    (measured,) = library.progress().stages
    assert measured.seconds_left == pytest.approx(86 / measured.rate)
    library.edit(library.passages(doc_id := job.files[0].id)[3].chunk_id, text="Rewritten.")
    proceed.set()

    library.wait(job.job_id)
    texts = [each for batch in sent(provider) for each in batch]
    assert len(texts) == len(set(texts)) == 151
    assert library.document(doc_id).embedded_count == 150


@pytest.mark.sqlite_only
def test_a_parser_stands_still_during_another_process_search_but_not_for_ever(
    library, monkeypatch, tmp_path
):
    def is_suspended():
        return any(each.status() == psutil.STATUS_STOPPED for each in psutil.Process().children())

    hold = plant_parser(monkeypatch, tmp_path / "planted")
    monkeypatch.setattr(yielding, "_MAX_WAIT_SECONDS", 0.3)
    job = library.upload([*files(slow="Snails crawl. " * 5_000), *notes(10)], embed=False)
    signal = eventually(lambda: next(library.services.store.cache.glob("searching"), None))
    with SearchSignal(signal.parent).searching():
        eventually(is_suspended)
        hold.unlink()
        assert library.wait(job.job_id).success_count == 11


def test_a_rename_embeds_only_changed_input_and_keeps_the_old_vectors_meanwhile(provider, library):
    def best(query):
        hits = library.search(query, mode="semantic", via=None)
        provider.calls.clear()
        return hits[0].text, round(hits[0].vector_score, 2)

    text = "# Canal\n\nOak gates.\n\n## Locks\n\n### Parts\n\n#### Paddles\n\nIron racks."
    document = library.add_text(text)
    gates, racks = best("oak gates"), best("iron racks")
    library.move_document(document.id, "Archive/Waterways.md")
    library.pause()
    library.edit(document.id, title="Waterways of the north")

    assert sent(provider) == []
    assert library.document(document.id).embedded_count == 1
    assert (best("oak gates"), best("iron racks")) == (gates, racks)
    assert best("waterways north")[1] == 0

    library.resume()
    library.start()
    eventually(lambda: not stages(library))
    assert sent(provider) == [["Waterways of the north > Canal\nOak gates."]]
    assert best("iron racks") == racks
    assert best("waterways north")[1] > 0


@pytest.mark.sqlite_only
def test_a_vector_that_holds_excluded_words_is_not_kept(library):
    text = "# Log\n\n" + "Secret plans abound. " * 7 + "\n\n" + "Plain fields stretch. " * 7
    document = library.add_text(text, passage_tokens=40, overlap=0.3)
    secret, plain = library.passages(document.id)
    assert library.search("secret plans", mode="semantic")[1].chunk_id == plain.chunk_id
    library.pause()
    library.edit(secret.chunk_id, excluded=True)

    assert not library.search("secret plans", mode="semantic")
