"""Windows refuses to replace or delete an open file, and virus scanners open every new one."""

import io
from functools import partial
from pathlib import Path

import pytest
import tantivy
from support.held_files import hold
from support.trees import GUIDE, found

from treeshelf import Library

pytestmark = pytest.mark.usefixtures("no_pauses")

SHARING_VIOLATION = (
    "Failed to open file for read: 'IoError { io_error: Os { code: 32, kind: Uncategorized, "
    'message: "The process cannot access the file because it is being used by another process." '
    '}, filepath: "meta.json" }\''
)
ACCESS_DENIED = "An IO error occurred: 'Access is denied. (os error 5)'"


def upload(library, name, text):
    (file,) = library.wait(library.upload([(name, io.BytesIO(text.encode()))]).job_id).files
    return library.document(file.id)


def test_a_second_copy_of_an_open_original_is_added(saved_library, monkeypatch):
    with Library(saved_library) as library:
        original = library.original(library.documents()[0].id)
        hold(monkeypatch, original.__eq__)

        assert upload(library, "copy.md", GUIDE).status == "ready"
    assert [file for file in (saved_library / "originals").rglob("*") if file.is_file()] == [
        original
    ]


def test_a_new_original_waits_for_the_scanner(saved_library, monkeypatch):
    refusals = iter([True] * 3)
    hold(monkeypatch, lambda path: path.name.startswith("incoming") and next(refusals, False))

    with Library(saved_library) as library:
        assert library.original(upload(library, "new.md", "New.").id).read_text() == "New."


def test_an_open_original_is_erased_once_it_is_free(saved_library, monkeypatch):
    with Library(saved_library) as library:
        original = library.original(guide := library.documents()[0].id)
        library.remove(guide)
        with monkeypatch.context() as patch:
            hold(patch, original.__eq__)
            assert library.empty_trash() == 1
        assert original.exists()

        library.start()
        assert not original.exists()


def scan(monkeypatch, call, message, times):
    """Makes one of Tantivy's calls fail so many times for an index on disk."""
    real, refusals = tantivy.Index, iter(range(times))

    def refuse(name):
        if name == call and next(refusals, None) is not None:
            raise ValueError(message)

    def open_index(path):
        refuse("read" if Path(path).name == "keywords" else "write")
        return real.open(path)

    index = partial(real)
    index.open = open_index
    monkeypatch.setattr(tantivy, "Index", index)


@pytest.mark.parametrize("times", [2, 1000], ids=["briefly", "for long"])
@pytest.mark.parametrize(
    ("call", "message"), [("read", SHARING_VIOLATION), ("write", ACCESS_DENIED)]
)
def test_a_held_index_is_kept_and_search_works(
    saved_library, monkeypatch, caplog, call, message, times
):
    segments = set((saved_library / "cache/keywords").glob("*.store"))
    with Library(saved_library) as library:
        guide = library.documents()[0].id
        with monkeypatch.context() as patch:
            scan(patch, call, message, times)
            for bird in ("Herons", "Egrets"):
                library.add_note(guide, f"{bird} nest here.")
                assert found(library, bird) == [f"{bird} nest here."]
        library.add_note(guide, "Storks nest here.")
        assert len(found(library, "nest")) == 3

    assert segments & set((saved_library / "cache/keywords").glob("*.store"))
    assert ("built in memory" in caplog.text) == (times > 2)


def test_an_index_that_cannot_be_deleted_is_still_rebuilt(saved_library, monkeypatch):
    with Library(saved_library) as library:
        hold(
            monkeypatch,
            lambda path: (
                path.suffix in {".json", ".store", ".idx", ".term", ".pos", ".fast", ".fieldnorm"}
            ),
        )
        library.check(repair=True)

        assert found(library, "steel") == ["Steel rusts."]
        monkeypatch.undo()
