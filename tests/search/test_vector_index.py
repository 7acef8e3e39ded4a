"""The vector index of a library in SQLite, which is a file that every process maps."""

import errno
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support.held_files import hold

from treeshelf import Library
from treeshelf.index import vector_file
from treeshelf.index.vector_file import VectorFile
from treeshelf.index.vectors import unpack
from treeshelf.search import vector_scorer
from treeshelf.storage import change_feed
from treeshelf.storage.vectors import load_packed

pytestmark = pytest.mark.sqlite_only

DOCUMENTS, PASSAGES = 4, 151


@pytest.fixture(autouse=True)
def _hosted_embedder(provider, library, monkeypatch):
    # The provider's vectors count words, so they fail the questions that find a model's scale.
    monkeypatch.setattr(vector_scorer, "_measure_cosine_scale", lambda _: (0.0, 1.0))
    library.configure(embed=True, embedding_model="openai")


def notes(seed):
    """Every passage has the word "ledger", and a dozen rare ones."""
    rng = random.Random(seed)
    words = ["".join(rng.choices("bdgkmprtz", k=6)) for _ in range(2_000)]
    texts = (" ".join(["ledger", *rng.sample(words, 12)]) for _ in range(PASSAGES))
    return "\n".join(f"## {number}\n\n{text}\n" for number, text in enumerate(texts))


@pytest.fixture
def documents(add_files):
    return add_files({f"{seed}.md": notes(seed) for seed in range(DOCUMENTS)})


@pytest.mark.parametrize("mode", ["semantic", "hybrid"])
def test_a_passage_is_found_by_its_own_words_as_the_library_grows(library, add_files, mode):
    rng, passages = random.Random(0), []
    for seed in range(DOCUMENTS):
        (document,) = add_files({f"{seed}.md": notes(seed)})
        own = library.passages(document.id)
        passages += [own[0], own[-1], *rng.sample(own, 4)]
        for passage in passages:
            hits = library.search(passage.text, mode=mode)
            assert (hits.mode, hits[0].chunk_id) == (mode, passage.chunk_id)


@pytest.mark.parametrize("mode", ["semantic", "hybrid"])
def test_nothing_is_found_outside_the_scope_or_in_the_trash(library, documents, mode):
    first, *others = (document.id for document in documents)
    query = library.passages(first)[7].text

    def found(**options):
        hits = library.search(query, mode=mode, top_k=10, **options)
        assert len(hits) == 10
        return {hit.doc_id for hit in hits}

    assert first in found()
    assert found(doc_ids=others[:1]) == {others[0]}
    assert first not in found(doc_ids=others)
    library.remove(first)
    assert first not in found()


def finds_itself(library, passage):
    hits = library.search(passage.text, mode="semantic")
    return (hits.mode, hits[0].chunk_id) == ("semantic", passage.chunk_id)


def test_a_new_process_reads_no_vector_but_those_of_its_candidates(
    library, library_location, documents, monkeypatch
):
    monkeypatch.setattr(change_feed, "vectors_after", lambda *_: pytest.fail("It was rebuilt."))
    with Library(library_location) as other:
        assert finds_itself(other, library.passages(documents[2].id)[9])


def test_two_processes_follow_each_others_changes(library, library_location, documents):
    rng = random.Random(0)
    with Library(library_location) as other:
        for number in range(8):
            editor, searcher = rng.sample([library, other], 2)
            document = rng.choice(documents)
            old = rng.choice(editor.passages(document.id))
            text = " ".join(f"word{number}x{n}" for n in range(9))
            editor.edit(old.chunk_id, text=text)
            assert finds_itself(searcher, replace(old, text=text))
            editor.undo(document.id)
            assert finds_itself(searcher, old)


@pytest.mark.parametrize("damaged", ["*.matrix", "*.rows", "state.json"])
def test_a_file_that_was_cut_short_is_rebuilt(library, library_location, documents, damaged):
    passage = library.passages(documents[-1].id)[-1]
    library.close()
    (path,) = library_location.glob(f"cache/vectors/*/{damaged}")
    path.write_bytes(path.read_bytes()[:20])
    with Library(library_location) as reopened:
        assert finds_itself(reopened, passage)


def test_the_file_of_a_database_that_was_put_back_is_rebuilt(library, library_location, tmp_path):
    library.add_text(notes(0), title="First")
    library.close()
    earlier = shutil.copy(library_location / "library.db", tmp_path)
    with Library(library_location) as reopened:
        reopened.add_text(notes(1), title="Lost")
    later = shutil.move(library_location / "cache", tmp_path / "later")
    shutil.copy(earlier, library_location)
    with Library(library_location) as reopened:  # Its passages get the lost ones' row ids.
        passage = reopened.passages(reopened.add_text(notes(2), title="New").id)[5]
    shutil.rmtree(library_location / "cache")
    shutil.move(later, library_location / "cache")
    with Library(library_location) as reopened:
        assert finds_itself(reopened, passage)


def test_erasing_a_document_leaves_none_of_its_vectors(library, library_location, documents):
    def count_stored():
        paths = library_location.glob("cache/vectors/*/*.matrix")
        return sum(np.count_nonzero(np.fromfile(path, np.int8)) for path in paths)

    counts = [count_stored()]
    for document in documents:
        library.remove(document.id)
        library.empty_trash()
        counts.append(count_stored())
    assert counts == sorted(set(counts), reverse=True)
    assert counts[-1] == 0


def test_a_search_finds_a_passage_whose_vector_another_process_replaces_meanwhile(
    library, library_location, documents, monkeypatch
):
    passage, search = library.passages(documents[0].id)[3], VectorFile.search

    def rename_first(*arguments):
        monkeypatch.setattr(VectorFile, "search", search)
        with Library(library_location) as other:
            other.edit(passage.section_id, title="Renamed")
            assert finds_itself(other, passage)
        return search(*arguments)

    monkeypatch.setattr(VectorFile, "search", rename_first)
    assert finds_itself(library, passage)


def fill_disk(monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(vector_file, "new_file", refuse)


def test_a_file_that_does_not_fit_gives_its_room_back(
    library, library_location, documents, monkeypatch
):
    passage = library.passages(documents[0].id)[0]
    library.close()
    shutil.rmtree(library_location / "cache/vectors")
    with Library(library_location) as reopened:
        with monkeypatch.context() as patch:
            fill_disk(patch)
            for _ in range(2):
                assert "No space left" in reopened.search("ledger").notice
        sizes = [path.stat().st_size for path in library_location.glob("cache/vectors/*/*")]
        assert (sizes, finds_itself(reopened, passage)) == ([0, 0], True)


@pytest.mark.parametrize("obstacle", ["a full disk", "a mapped copy", "a stray file"])
def test_nothing_keeps_an_erasure_from_the_vectors(
    library, library_location, documents, monkeypatch, obstacle
):
    root, kept = library_location / "cache/vectors", library.passages(documents[1].id)[0]
    (matrix,) = root.glob("*/*.matrix")
    with library.services.store.read() as tx:
        erased = [unpack(v).tobytes() for v in load_packed(tx, documents[0].id, "openai").values()]
    assert erased[0] in matrix.read_bytes()
    for name in ("0", "z"):  # Whatever the order of the folders, one of them comes later.
        shutil.copytree(matrix.parent, root / name)
    library.remove(documents[0].id)

    with monkeypatch.context() as patch:
        if obstacle == "a full disk":
            fill_disk(patch)
        elif obstacle == "a mapped copy":  # Windows deletes no such file.
            shutil.copy(matrix, matrix.with_stem("earlier"))
            hold(patch, lambda path: path.suffix == ".matrix")
        else:
            (root / ".DS_Store").touch()
        library.empty_trash()

    stored = b"".join(path.read_bytes() for path in root.glob("*/*.matrix"))
    assert not any(vector in stored for vector in erased)
    assert finds_itself(library, kept)


def test_a_repair_rebuilds_the_file(library, library_location, documents):
    (matrix,) = library_location.glob("cache/vectors/*/*.matrix")
    with matrix.open("r+b") as file:
        file.write(bytes(matrix.stat().st_size))
    library.check(repair=True)
    assert finds_itself(library, library.passages(documents[2].id)[9])
