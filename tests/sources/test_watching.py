"""Watched folders."""

import os
import subprocess
import sys
import time

import pytest
from support.serving import COMMAND, eventually, running_server
from support.syncing import paths, shelves
from support.trees import GUIDE, add_text, found, passage


def write_settled(path, text):
    """As if written two minutes ago, so that the watch need not wait for it."""
    (draft := path.with_name(".draft")).write_text(text)
    os.utime(draft, (time.time() - 120,) * 2)
    draft.replace(path)


def test_serve_catches_up_and_then_follows_the_folder(library, folder):
    guide = add_text(library, folder / "guide.md").id
    write_settled(folder / "gone.md", "Gone.")
    library.add(folder)
    library.edit(passage(library, guide, "Oak").chunk_id, text="Elm gates.")
    (folder / "gone.md").unlink()
    write_settled(folder / "a.md", "Alder.")
    (folder / "Loop").symlink_to(folder)

    with running_server(library.location, folder):
        eventually(lambda: found(library, "alder") and not found(library, "gone"))
        (folder / "guide.md").write_text(GUIDE.replace("flood", "spate"))
        eventually(lambda: found(library, "spate"))
        (folder / "Locks").mkdir()
        (folder / "guide.md").rename(folder / "Locks/moved.md")
        (folder / "a.md").unlink()
        eventually(lambda: paths(library) == ["Books/Locks/moved.md"])

    assert shelves(library)["Books/Locks/moved.md"].id == guide
    assert found(library, "elm") == ["Elm gates."]
    assert sorted(document.filename for document in library.trash()) == ["a.md", "gone.md"]


def test_mcp_follows_the_folder(library, folder):
    with subprocess.Popen([*COMMAND, "mcp", folder], stdin=subprocess.PIPE):
        for word in ("alder", "birch"):
            write_settled(folder / f"{word}.md", word)
            assert eventually(lambda word=word: found(library, word)) == [word]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells that a file has a writer")
def test_a_file_is_read_once_its_writer_is_done(library, folder):
    with (folder / "slow.md").open("w") as slow:
        print("First half.", file=slow, flush=True)
        os.utime(slow.name, (time.time() - 10,) * 2)  # a stalled download
        write_settled(folder / "other.md", "Other.")
        library.start(folder)
        eventually(lambda: found(library, "other"))
        assert paths(library) == ["Books/other.md"]
        print("Second half.", file=slow)

    assert eventually(lambda: found(library, "first")) == ["First half. Second half."]


def test_a_watch_outlasts_its_folders_absence(library, folder, tmp_path):
    write_settled(folder / "a.md", "Alder.")
    library.add(folder)
    folder.rename(away := tmp_path / "away")
    library.start(folder)
    eventually(lambda: library.source_folders()[0].state == "failed")
    assert paths(library) == ["Books/a.md"]

    write_settled(away / "b.md", "Birch.")
    away.rename(folder)

    eventually(lambda: found(library, "birch"))
    (source,) = library.source_folders()
    assert (source.error, source.watched, library.trash()) == (None, True, [])
    library.forget_folder(source.id)
    library.add(folder)
    library.start(folder)
    write_settled(folder / "c.md", "Cedar.")
    eventually(lambda: found(library, "cedar"))
