"""What a killed backup, restore or erasure left on disk is gone after the next run."""

import random
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from support.trees import found

from treeshelf import Library, UnreadableError

KILLED = """
import os, sys
from treeshelf import Library
from treeshelf.editing import first_editions
from treeshelf.index import indexes
from treeshelf.storage import backup, store
{target} = lambda *_: os._exit(9)
library = Library(sys.argv[1])
{call}
"""


def kill(library, target, call):
    script = KILLED.format(target=target, call=call)
    assert subprocess.run([sys.executable, "-c", script, library]).returncode == 9


def holding(folder, text):
    return [file for file in folder.rglob("*") if file.is_file() and text in file.read_bytes()]


def test_a_killed_batch_of_files(library, folder):
    for name in ("a", "b", "c"):
        (folder / f"{name}.md").write_text(f"Zinc {name} corrodes.")
    kill(library.location, "first_editions.list_blank", f"library.add({str(folder)!r})")
    assert holding(Path(library.location), b"Zinc b")

    added = library.add(folder)
    assert [(each.status, each.revision) for each in added] == [("ready", 1)] * 3
    library.remove(added[1].id)
    library.empty_trash()

    assert not holding(Path(library.location), b"Zinc b")
    assert library.check() == []


@pytest.mark.parametrize("next_run", ["on the library", "into the folder"])
def test_a_killed_backup(saved_library, tmp_path, library, next_run):
    (backups := tmp_path / "backups").mkdir()
    kill(saved_library, "backup._write_archive", f"library.backup({str(backups / 'a.zip')!r})")
    assert holding(backups, b"Steel rusts.")

    if next_run == "on the library":
        Library(saved_library).close()
    else:
        library.backup(backups / "b.zip")

    assert [file.name for file in backups.iterdir() if file.name != "b.zip"] == []


def test_a_killed_restore(saved_library, tmp_path):
    with Library(saved_library) as library:
        library.backup(archive := tmp_path / "backup.zip")
    kill(tmp_path / "new", "backup._copy_tables", f"library.restore_backup({str(archive)!r})")
    assert holding(tmp_path / "new", b"Steel rusts.")

    with Library(tmp_path / "new") as library:
        assert holding(tmp_path / "new/cache", b"Steel rusts.") == []
        library.restore_backup(archive)
        assert (found(library, "steel"), library.check()) == (["Steel rusts."], [])


def test_the_copies_that_the_first_release_left(saved_library, folder):
    copies = [folder / ".treeshelf-k3_x9a0q/0.db", saved_library / "cache/tmpk3_x9a0q/library.db"]
    mine = folder / ".treeshelf-projects/plan.md"
    for file in (*copies, mine):
        file.parent.mkdir()
        file.touch()

    with Library(saved_library) as library:
        library.backup(folder / "backup.zip")

    assert [file.exists() for file in (*copies, mine)] == [False, False, True]


@pytest.mark.parametrize("step", ["store.Store.finish_erasing", "indexes.Indexes.purge"])
def test_a_killed_erasure(saved_library, step):
    erase = "library.remove(library.documents()[0].id); library.empty_trash()"
    kill(saved_library, step, erase)
    assert holding(saved_library / "cache", b"steel")

    with Library(saved_library) as library:
        library.start()
        assert (
            holding(saved_library / "originals", b"") + holding(saved_library / "cache", b"steel")
            == []
        )
    assert holding(saved_library, b"Steel rusts.") == []


@pytest.mark.parametrize("erased_share", [0.2, 0.9], ids=["in place", "by rewriting"])
def test_erased_rows_leave_no_copy_in_other_pages(saved_library, erased_share):
    """SQLite's `secure_delete` misses the copies that stay behind when it moves a row."""
    rng, file = random.Random(0), saved_library / "library.db"
    erased = set(rng.sample(range(3000), int(3000 * erased_share)))
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("PRAGMA secure_delete=ON")
        database.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, name UNIQUE, text)")
        for number in [*range(3000), *rng.choices(range(3000), k=6000)]:
            word = "quagga " if number in erased else "okapi "
            text = word * rng.choice([rng.randint(1, 150)] * 20 + [2000])
            database.execute(
                "REPLACE INTO notes VALUES (?, ?, ?)", (number, f"{rng.random()}{word}", text)
            )
        database.execute("DELETE FROM notes WHERE text LIKE 'quagga%'")
        kept = database.execute("SELECT * FROM notes").fetchall()
    assert holding(saved_library, b"quagga")
    size = file.stat().st_size

    with Library(saved_library) as library, closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA cache_size=10000")
        database.execute("SELECT * FROM notes").fetchall()
        library.empty_trash()
        with database:  # It must not write the pages back as it had cached them.
            database.execute("UPDATE notes SET text = upper(text)")
        grep = subprocess.run(["grep", "-rl", "quagga", saved_library], capture_output=True)
        assert database.execute("SELECT id, name, lower(text) FROM notes").fetchall() == kept
        assert library.check() == []

    assert (grep.returncode, grep.stdout) == (1, b"")
    assert (file.stat().st_size < size) == (erased_share > 0.5)


def test_a_restore_that_fails_halfway_leaves_no_original(saved_library, library, tmp_path):
    with Library(saved_library) as source:
        source.add_text("A second file.", title="Second")
        source.backup(archive := tmp_path / "backup.zip")
    with zipfile.ZipFile(archive) as bundle:
        last = bundle.read(bundle.namelist()[-1])
    archive.write_bytes(archive.read_bytes().replace(last, bytes(len(last))))

    with pytest.raises(UnreadableError, match="damaged"):
        library.restore_backup(archive)

    assert (library.documents(), library.check()) == ([], [])
