"""A document and its edits follow the content, and what was removed stays removed."""

import random
import shutil

import pytest
from support.serving import eventually
from support.syncing import paths, shelves, synced
from support.trees import found


def chapter(seed, changed=0):
    rng = random.Random(seed)
    words = [f"w{rng.getrandbits(16):x}" for _ in range(60)]
    words[:changed] = ["changed"] * changed
    return f"# Chapter\n\n{' '.join(words)}\n\n## End\n\nLast line of part{seed}.\n"


@pytest.fixture
def ids(library, folder):
    """Three chapters, each with a correction. The ids are by chapter number."""
    for number in (1, 2, 3):
        (folder / f"ch{number}.md").write_text(chapter(number))
    documents = dict(enumerate(library.add(folder), start=1))
    for number, document in documents.items():
        library.edit(library.passages(document.id)[-1].chunk_id, text=f"Mine{number}.")
    return {number: document.id for number, document in documents.items()}


def places(library, ids):
    """Where each chapter is, having checked that its edit is on its own text."""
    documents = {document.id: document for document in library.documents()}
    shown = {number: documents[doc_id] for number, doc_id in ids.items() if doc_id in documents}
    for number, document in shown.items():
        assert library.text(document.id).endswith(f"Mine{number}.")
        assert f"part{number}" in library.original(document.id).read_text()
        assert not document.conflict_count
    assert library.check() == []
    return [shown[number].library_path[6:] if number in shown else None for number in ids]


@pytest.mark.parametrize("changed", [0, 5])
def test_a_copy_whose_original_is_deleted_later(library, folder, ids, changed):
    (folder / "moved.md").write_text(chapter(1, changed))
    synced(library)
    library.add_text("A later note.")
    (folder / "ch1.md").unlink()
    synced(library)

    assert places(library, ids) == ["moved.md", "ch2.md", "ch3.md"]
    assert (len(library.documents()), library.trash()) == (4, [])
    assert bool(found(library, "changed")) == bool(changed)

    library.remove(ids[1])  # The copy's own document was dropped, and must leave nothing either.
    library.empty_trash()
    indexes = library.services.maintenance.indexes
    reader = indexes.keywords().reader(indexes.snapshot().watermarks)
    assert reader.keep_indexed(["part1", "mine1", "mine2"]) == ["mine2"]


@pytest.mark.parametrize("sync_between", [False, True])
def test_a_file_that_is_moved_and_changed(library, folder, ids, sync_between):
    (folder / "ch2.md").unlink()
    if sync_between:
        synced(library)
    (folder / "Done").mkdir()
    (folder / "Done/final.md").write_text(chapter(2, changed=5))
    (folder / "Done/other.md").write_text(chapter(9))
    synced(library)

    assert places(library, ids) == ["ch1.md", "Done/final.md", "ch3.md"]
    assert (len(library.documents()), len(found(library, "changed"))) == (4, 1)


@pytest.mark.parametrize("syncs", [(), (0,), (1,), (0, 1)])
def test_a_file_that_is_renamed_to_old_and_written_anew(library, folder, ids, syncs):
    steps = [
        lambda: (folder / "ch1.md").rename(folder / "ch1-old.md"),
        lambda: (folder / "ch1.md").write_text(chapter(1, changed=5)),
        lambda: (folder / "ch1-old.md").unlink(),
    ]
    for number, step in enumerate(steps):
        step()
        if number in (*syncs, 2):
            synced(library)

    assert places(library, ids) == ["ch1.md", "ch2.md", "ch3.md"]
    assert (len(library.documents()), len(found(library, "changed"))) == (3, 1)


def test_a_backup_copy_does_not_take_the_document(library, folder, ids):
    shutil.copyfile(folder / "ch1.md", folder / "backup.md")
    (folder / "ch1.md").write_text(chapter(1, changed=5))
    synced(library)

    assert places(library, ids) == ["ch1.md", "ch2.md", "ch3.md"]


@pytest.mark.parametrize("changed", [0, 5])
@pytest.mark.parametrize("order", [(2, 1, 3), (9, 1, 2, 3), (2, 3), (3, 1, 2)])
def test_files_that_are_renumbered_or_swapped(library, folder, ids, order, changed):
    for file in folder.iterdir():
        file.unlink()
    for place, number in enumerate(order, start=1):
        (folder / f"ch{place}.md").write_text(chapter(number, changed))
    synced(library)

    assert places(library, ids) == [
        f"ch{order.index(n) + 1}.md" if n in order else None for n in ids
    ]
    assert (len(library.documents()), len(library.trash())) == (len(order), 1 not in order)


def test_an_unrelated_file_does_not_inherit_the_edits(library, folder, ids):
    (folder / "ch1.md").unlink()
    (folder / "ch4.md").write_text(chapter(4))
    synced(library)

    assert places(library, ids) == [None, "ch2.md", "ch3.md"]


@pytest.mark.parametrize("linked", [True, False])
def test_a_folder_that_is_moved_is_listed_once(library, folder, ids, tmp_path, linked):
    (tmp_path / "disk").mkdir()
    moved = folder.rename(tmp_path / "disk/Books")
    if linked:
        folder.symlink_to(moved)
    (moved / "ch1.md").write_text(chapter(1, changed=50))

    library.add(moved)
    synced(library)

    assert places(library, ids) == ["ch1.md", "ch2.md", "ch3.md"]
    assert [(f.uri, f.document_count) for f in library.source_folders()] == [(str(moved), 3)]


def test_a_watched_folder_follows_a_copy_and_a_swap(library, folder, ids):
    library.start(folder)
    shutil.copy2(folder / "ch1.md", folder / "moved.md")
    eventually(lambda: len(library.documents()) == 4)
    (folder / "ch1.md").unlink()
    for old, new in (("ch2.md", "x.md"), ("ch3.md", "ch2.md"), ("x.md", "ch3.md")):
        (folder / old).rename(folder / new)

    wanted = {"Books/moved.md": ids[1], "Books/ch3.md": ids[2], "Books/ch2.md": ids[3]}
    eventually(lambda: {path: d.id for path, d in shelves(library).items()} == wanted)


@pytest.mark.parametrize("erased", [False, True])
def test_what_was_removed_stays_removed(library, folder, ids, tmp_path, erased):
    library.remove(ids[1])
    if erased:
        library.empty_trash()

    (folder / "ch1.md").write_text(chapter(1, changed=5))
    assert [(file.path, file.code) for file in synced(library).skipped] == [
        ("Books/ch1.md", "removed")
    ]
    assert len(library.add(folder)) == 2
    shutil.copy(folder / "ch1.md", folder / "copy.md")
    synced(library)
    (folder / "ch1.md").unlink()
    renamed = folder.rename(tmp_path / "Shelf")
    library.add(renamed)
    (renamed / "copy.md").rename(renamed / "first.md")
    synced(library)

    assert paths(library) == ["Shelf/ch2.md", "Shelf/ch3.md"]
    assert library.add(renamed / "first.md")[0].status == "ready"
    library.remove(ids[2])
    assert len(library.add(renamed, include_removed=True)) == len(library.documents()) == 3
