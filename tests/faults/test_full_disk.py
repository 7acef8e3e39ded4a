"""On a real, small file system, in a mount namespace of its own."""

import io
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest
from support.pdfs import table, write_pdf
from support.serving import COMMAND, bearer, running_server
from support.trees import found

from treeshelf import Library

RECOVERING = """
import os, sys
from treeshelf import Library, StorageError
with Library(sys.argv[1]) as library:
    (guide,) = library.documents()
    try:
        library.add_note(guide.id, "Lost.")
    except StorageError as error:
        print(error)
    assert library.search("steel", mode="text", via=None)
    os.remove(sys.argv[2])
    library.add_note(guide.id, "Pelicans.")
    print(library.search("pelicans lost", mode="text")[0].text)
"""


class Disk:
    def __init__(self, path, pid):
        self.path = path
        self.from_outside = Path(f"/proc/{pid}/root{path}")
        self.enter = ["nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials"]

    def fill(self, *, leaving=0, inodes=False):
        with suppress(OSError), (self.from_outside / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))
        size = (self.from_outside / "filler").stat().st_size
        os.truncate(self.from_outside / "filler", size - leaving)
        with suppress(OSError):
            for number in range(1000 * inodes):
                (self.from_outside / str(number)).touch()

    def run(self, *command):
        done = subprocess.run([*self.enter, *command], capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        return done.returncode, " ".join((done.stdout + done.stderr).split())

    def treeshelf(self, library, *arguments):
        return self.run(*COMMAND, "--library", library, *arguments)


@pytest.fixture
def disk(tmp_path):
    if not shutil.which("unshare"):
        pytest.skip("needs Linux's unshare")
    (path := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=4m,nr_inodes=200 tmpfs "$0" && echo && cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs user namespaces")
        yield Disk(path, holder.pid)


@pytest.fixture
def on_disk(saved_library, disk):
    """A library on the small disk, whose keyword index lacks the last edit."""
    with Library(saved_library) as library:
        library.add_note(library.documents()[0].id, "Herons nest here.")
    shutil.copytree(saved_library, disk.from_outside / "saved")
    return disk.path / "saved"


@pytest.mark.parametrize("inodes", [False, True], ids=["no blocks", "no inodes"])
def test_reading_and_a_backup_elsewhere_work(disk, on_disk, tmp_path, inodes):
    index = set((disk.from_outside / "saved/cache/keywords").iterdir())
    disk.fill(inodes=inodes)

    listed = disk.treeshelf(on_disk, "list")
    searched = disk.treeshelf(on_disk, "search", "herons")
    saved = disk.treeshelf(on_disk, "backup", tmp_path / "backup.zip")

    assert [status for status, _ in (listed, searched, saved)] == [0, 0, 0]
    assert "guide.md" in listed[1]
    assert "Herons nest here." in searched[1]
    assert index <= set((disk.from_outside / "saved/cache/keywords").iterdir())
    with Library(tmp_path / "restored") as restored:
        restored.restore_backup(tmp_path / "backup.zip")
        assert found(restored, "herons") == ["Herons nest here."]


def test_tables_are_given_as_they_are_if_they_cannot_be_refined(disk, tmp_path):
    rows = [("Tolls", "1,200", "950"), ("Fines", "40", "35")]
    with Library(tmp_path / "accounts") as library:
        (document,) = library.add(write_pdf(tmp_path / "a.pdf", [table(rows)]), embed=False)
    shutil.copytree(tmp_path / "accounts", disk.from_outside / "accounts")
    disk.fill()

    status, output = disk.treeshelf(disk.path / "accounts", "tables", document.id, "1")

    assert (status, "Tolls 1,200 950" in output) == (0, True)
    assert (
        "Tables 0 of 1 pages, and no process" in disk.treeshelf(disk.path / "accounts", "status")[1]
    )


def test_commits_that_a_kill_left_in_the_log_are_read(disk, saved_library):
    with Library(saved_library) as library:
        library.add_note(library.documents()[0].id, "Herons nest here.")
        shutil.copytree(
            saved_library, disk.from_outside / "saved", ignore=shutil.ignore_patterns("*-shm")
        )
    disk.fill()

    assert "Herons nest here." in disk.treeshelf(disk.path / "saved", "text", "guide")[1]


def test_an_open_library_writes_again_once_there_is_room(disk, on_disk):
    disk.fill()

    status, output = disk.run(sys.executable, "-c", RECOVERING, on_disk, disk.path / "filler")

    assert status == 0
    assert f"The disk of {on_disk} is full" in output
    assert "Pelicans." in output


def test_a_server_starts_and_answers(disk, saved_library):
    with Library(saved_library) as library:
        headers = bearer(library.services.access.sign_in_secret(library.user_id))
    shutil.copytree(saved_library, disk.from_outside / "saved")
    disk.fill()

    with running_server(disk.path / "saved", command=[*disk.enter, *COMMAND]) as url:
        reply = httpx2.get(f"{url}/api/search?query=steel", headers=headers)

    assert "Steel rusts." in reply.text


@pytest.mark.parametrize("room", [0, 100_000, 1_000_000])  # The last is enough for the database.
def test_a_backup_onto_a_full_disk_names_it_and_leaves_nothing(disk, saved_library, room):
    with Library(saved_library) as library:
        library.wait(library.upload([("noise.pdf", io.BytesIO(os.urandom(2 << 20)))]).job_id)
    disk.fill(leaving=room)

    status, output = disk.treeshelf(saved_library, "backup", disk.path / "backup.zip")

    assert status == 1
    assert f"the folder {disk.path} exists and that its disk has room" in output
    assert str(saved_library) not in output
    assert [file.name for file in disk.from_outside.iterdir()] == ["filler"]
