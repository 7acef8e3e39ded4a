"""The same small library as each released format stored it. Add an archive for each new format."""

import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from support.serving import eventually
from support.trees import found, shape

from treeshelf import Library

ARCHIVES = sorted(Path(__file__).with_name("released").glob("format-*.zip"))


def restore_as_backup(folder, new):
    """A backup holds the same database, and the originals in one folder."""
    with zipfile.ZipFile(backup := new.with_suffix(".zip"), "w") as bundle:
        bundle.write(folder / "library.db", "library.db")
        for original in folder.glob("originals/*/*"):
            bundle.write(original, f"originals/{original.name}")
    library = Library(new)
    library.restore_backup(backup)
    return library


@pytest.mark.parametrize("backup", [False, True], ids=["folder", "backup"])
@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.stem)
def test_a_released_library_opens_whole(archive, backup, tmp_path):
    shutil.unpack_archive(archive, old := tmp_path / "saved")

    with restore_as_backup(old, tmp_path / "new") if backup else Library(old) as library:
        (guide,) = library.documents()
        assert shape(library, guide.id) == ["Gates", " Paddles", "Beams", "Floods"]
        assert library.outline(guide.id)[-1].keywords == ["spate"]
        assert found(library, "steel") == ["Steel gates rust."]
        assert [conflict.mine for conflict in library.conflicts(guide.id)] == ["Wind with care."]
        assert guide.embedded_count == guide.chunk_count == 4
        assert "Oak gates" in library.original(guide.id).read_text()
        assert [document.title for document in library.trash()] == ["Old"]
        assert found(library.as_user("guest"), "boat") == ["The guest's boat."]
        assert library.check() == []

        library.redo(guide.id)
        assert found(library, "lent") == ["Lent out."]
        library.add_note(guide.id, "Oiled in May.")
        assert library.passages(guide.id)[0].text == "Oiled in May."
        assert library.check() == []


@pytest.mark.parametrize("archive", ARCHIVES[1:], ids=lambda archive: archive.stem)
def test_a_long_document_keeps_what_the_second_format_added(archive, tmp_path):
    shutil.unpack_archive(archive, old := tmp_path / "saved")

    with Library(old, "keeper") as library:
        (log,) = library.documents(query="tag:water")
        assert [(a.quote, a.note) for a in library.annotations()] == [("35 inches", "A record.")]
        assert found(library, "gauge") == ["The gauge was broken."]
        library.undo(log.id)
        assert library.passages(log.id)[29].text == "The level stood at 30 inches."
        library.restore_edition(log.id, library.editions(log.id)[-1].id)
        assert library.passages(log.id)[-1].text.endswith("It was dry.")
        assert library.check() == []


@pytest.mark.parametrize("trigger", ["start", "sync", "staying open"])
def test_documents_of_an_older_parser_are_read_again_with_their_edits(
    tmp_path, monkeypatch, trigger
):
    shutil.unpack_archive(ARCHIVES[0], old := tmp_path / "shelf")

    with Library(old) as library:
        (guide,) = library.documents()
        before = library.passages(guide.id)
    if trigger == "staying open":
        monkeypatch.setattr("treeshelf.ingest.importer._REREAD_DELAY_SECONDS", 0)

    with Library(old) as library:
        if trigger != "staying open":
            getattr(library, trigger)()
        eventually(lambda: library.document(guide.id).metadata["parser"] != "markdown/1")

        assert guide.metadata["parser"] == "markdown/1"
        assert [library.resolve(p.chunk_id).passage.text for p in before] == [
            p.text for p in before
        ]
        assert shape(library, guide.id) == ["Gates", " Paddles", "Beams", "Floods"]
        assert found(library, "steel") == ["Steel gates rust."]


def test_passages_of_the_first_release_know_their_neighbours(tmp_path):
    shutil.unpack_archive(ARCHIVES[0], old := tmp_path / "saved")
    with closing(sqlite3.connect(old / "library.db")) as database, database:
        database.executescript(
            "CREATE TEMP TABLE copy AS SELECT * FROM passages WHERE text LIKE '%guest%';"
            "UPDATE copy SET id = 99, node = 2, position = 1, text = 'Its rope.';"
            "INSERT INTO passages SELECT * FROM copy;"
        )

    with Library(old) as library:
        guest = library.as_user("guest")
        boat, rope = guest.passages(guest.documents()[0].id)
        assert [guest.scoped.next_passage(each.chunk_id) for each in (boat, rope)] == [rope, None]


def test_passwords_leave_the_database_of_the_first_release(tmp_path):
    shutil.unpack_archive(ARCHIVES[0], old := tmp_path / "saved")
    with closing(sqlite3.connect(old / "library.db")) as database, database:
        database.execute("UPDATE documents SET options = json_set(options, '$.password', 'sesame')")

    with Library(old) as library:
        assert library.check() == []

    assert not [
        file for file in old.rglob("*") if file.is_file() and b"sesame" in file.read_bytes()
    ]
